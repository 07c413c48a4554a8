"""Builds a route's scenarios on simulation time, gives each its own draws, and follows what they do."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, Callable, Iterator

import carla

from routekit.episode.file import EpisodeFile
from routekit.episode.result import ScenarioOutcome
from routekit.errors import BrokenAttempt, InputError
from routekit.routes.scenario_classes import checkout_kinds
from routekit.trace import Mark
from routekit.trace.model import ticks_in
from routekit.world.scenarios.draws import ScenarioDraws
from routekit.world.scenarios.marks import ScenarioWatcher, route_test_marks
from routekit.world.scenarios.parked_cars import ParkedCars
from routekit.world.scenarios.stepwise import StepwiseCall
from routekit.world.upstream import data_provider, import_from_checkout

BUILD_RANGE_M = 500.0  # upstream's. On a large map, the ground and the lights farther away may not be loaded.
_LOOK_EVERY_S = 1.0  # as upstream, but of simulated time
_VARIABLE = "ScenarioRouteNumber"


def variable_of(index: int) -> str:
    """The blackboard variable that is true while the route's scenario of that index runs."""
    return f"{_VARIABLE}{index}"


class ScenarioPlayer:
    """Decides when each scenario is built. The harness builds it from `classes`, and owns its behaviour tree.

    Upstream skips a scenario that fails to build and scores the empty road. Here that is a BrokenAttempt.
    """

    def __init__(self, episode: EpisodeFile, globals_are_seeded: bool) -> None:
        self._episode, self._scenarios = episode, episode.route.scenarios
        self._draws = [ScenarioDraws(episode, i, globals_are_seeded) for i in range(len(self._scenarios))]
        self._unbuilt = list(range(len(self._scenarios)))
        self._building: tuple[int, StepwiseCall] | None = None
        self._watchers: dict[int, ScenarioWatcher] = {}
        self._actors: dict[int, list[str]] = {}
        self._failures: dict[int, Exception] = {}
        self._parked_cars = ParkedCars(episode)
        self._claimed_spaces: list[carla.Location] = []
        self._ticks, self._ticks_per_look = 0, ticks_in(_LOOK_EVERY_S, episode.setup.tick_s)

    def classes(self) -> dict[str, Callable[..., Any]]:
        """A constructor for each of the route's kinds."""
        kinds = {scenario.kind for scenario in self._scenarios}
        return {kind: functools.partial(self._construct, self._find_class(kind)) for kind in kinds}

    def start(self, ego: carla.Vehicle, build: Callable[[int], None]) -> None:
        """Build all that is in range, which ticks the world. Call before the provider's runtime mode is set."""
        self._ego, self._build = ego, build
        place = ego.get_location()
        for index in self._in_range(place):
            with self._draws[index].in_use():
                self._build_one(index)
        self._parked_cars.spawn_near(place, self._claimed_spaces)

    def step(self) -> None:
        """Go on building what has come into range, an actor a tick. Call before the scenarios are triggered."""
        self._ticks += 1
        if self._building is None and self._ticks % self._ticks_per_look == 0:
            place = self._ego.get_location()
            if near := self._in_range(place):
                self._building = near[0], StepwiseCall(functools.partial(self._build_one, near[0]))
            else:
                self._parked_cars.spawn_near(place, self._claimed_spaces)
        if self._building is not None:
            index, call = self._building
            with self._draws[index].in_use():
                call.resume()
            if call.done:
                self._building, self._ticks = None, -1  # look for the next one at once

    def marks(self, frame: int) -> list[Mark]:
        """What changed on this frame. Call after the scenarios' tick and before the criteria's."""
        if not self._watchers:
            return []
        own = (mark for watcher in self._watchers.values() for mark in watcher.marks(frame))
        return [*route_test_marks(frame), *own]

    def outcomes(self) -> list[ScenarioOutcome]:
        outcomes = []
        for index, (name, kind, *_) in enumerate(self._scenarios):
            watcher = self._watchers.get(index)
            times = (watcher.triggered_s, watcher.ended_s) if watcher else (None, None)
            triggered_s, ended_s = (time_s and round(time_s, 2) for time_s in times)
            outcomes.append(ScenarioOutcome(name, kind, triggered_s, ended_s, self._actors.get(index, [])))
        return outcomes

    def _in_range(self, ego: carla.Location) -> list[int]:
        triggers = ((index, self._scenarios[index].trigger) for index in self._unbuilt)
        return [i for i, at in triggers if at and ego.distance(carla.Location(*at[:3])) < BUILD_RANGE_M]

    def _build_one(self, index: int) -> None:
        self._unbuilt.remove(index)
        try:
            self._build(index)
        except Exception as error:
            self._failures.setdefault(index, error)
        if index in self._failures:
            raise self._broken(index, "could not be built", self._failures[index]) from self._failures[index]

    def _construct(self, kind: type, world: carla.World, egos: list[Any], config: Any, **options: Any) -> Any:
        index = int(config.route_var_name[len(_VARIABLE) :])
        try:
            scenario = kind(world, egos, config, **options)
        except Exception as error:
            self._failures[index] = error  # the evaluator swallows it
            raise
        self._claimed_spaces += scenario.get_parking_slots()
        self._actors[index] = [_described(actor) for actor in scenario.other_actors if actor is not None]
        self._watchers[index] = ScenarioWatcher(index, scenario)
        scenario.behavior_tree.tick = functools.partial(self._tick, index, scenario.behavior_tree.tick)
        return scenario

    def _tick(self, index: int, tick: Callable[[], Iterator[Any]]) -> Iterator[Any]:
        """Tick a scenario with its own random draws.

        It is a generator because py_trees may call it without running it.
        """
        self._watchers[index].note_trigger()
        try:
            with self._draws[index].in_use():
                nodes = list(tick())
        except Exception as error:
            raise self._broken(index, "failed while it ran", error) from error
        if nodes[-1].status.name == "FAILURE":  # upstream would end the route there, and score it
            raise self._broken(index, "failed while it ran", BrokenAttempt(f"{nodes[-1].tip().name} gave up"))
        yield from nodes

    def _broken(self, index: int, what: str, error: Exception) -> BrokenAttempt:
        name, kind, *_ = self._scenarios[index]
        cause = (
            error if isinstance(error, (BrokenAttempt, InputError)) else f"{type(error).__name__}: {error}"
        )
        return BrokenAttempt(f"the scenario {name} ({kind}) {what}: {cause}")

    def _find_class(self, kind: str) -> type:
        """The class of this kind. Only its own module is imported, where upstream imports them all."""
        assert self._episode.setup.checkouts
        checkout = Path(self._episode.setup.checkouts.scenario_runner)
        if kind not in checkout_kinds(checkout):
            raise InputError(
                f"{checkout} has no scenario class {kind}; use a checkout that has it, or add --drop-kind {kind}"
            )
        found: type = getattr(import_from_checkout(checkout_kinds(checkout)[kind]), kind)
        return found


def _described(actor: carla.Actor) -> str:
    place = data_provider().get_location(actor) or actor.get_location()
    return f"{actor.type_id} at x={place.x:.1f}, y={place.y:.1f}"
