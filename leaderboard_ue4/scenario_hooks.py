"""What we add to the evaluator's route scenario: traffic, the scenario player, the recorder, a check of the route."""

from __future__ import annotations

import itertools
import math
from typing import Any, Callable

from leaderboard_ue4.checkout import Checkout
from leaderboard_ue4.parity import CollisionCallback
from routekit.episode.entry_point import AttemptFolder
from routekit.episode.file import EpisodeFile
from routekit.episode.validity import check_dense_route
from routekit.errors import BrokenAttempt, InputError
from routekit.float32 import vector_of
from routekit.routes.route import DensePoint, RoadOption
from routekit.rules import RULES
from routekit.trace import Contact
from routekit.world.client import client_version, reported_weather, weather_is_enabled
from routekit.world.driving.controls import SleepingCars
from routekit.world.recorder import Recorder
from routekit.world.scenarios.player import ScenarioPlayer, variable_of
from routekit.world.traffic import Traffic, make_traffic
from routekit.world.traffic.official import match_models
from routekit.world.upstream import data_provider, game_time, register_actor


class ScenarioHooks:
    """The evaluator calls these while it builds the scenario. Each is first given the function that it wraps."""

    recorder: Recorder

    def __init__(self, checkout: Checkout, episode: EpisodeFile, attempt: AttemptFolder) -> None:
        self._module, self._episode, self._attempt = checkout.scenario, episode, attempt
        self._manager_file = checkout.manager.__file__
        self._player = ScenarioPlayer(episode, episode.setup.agent.interface.seed_generators)
        rules = RULES[episode.setup.rules]
        # The study's rules, if they end a route elsewhere than the checkout would. Our recorder then ends it.
        self.ending_rules = rules if rules.major_version != checkout.rules.major_version else None
        self._traffic: Traffic | None = None
        self._facts: dict[str, Any] = {}
        self.collisions: list[CollisionCallback] = []

    def facts(self) -> dict[str, Any]:
        traffic = self._traffic.facts() if self._traffic else {"mode": "official"}
        return {**self._facts, **self._sleeping_cars.facts(), "traffic": traffic}

    def close(self) -> None:
        self.recorder.close()
        if self._traffic:
            self._traffic.close()
        data_provider().get_world().tick()  # or the evaluator would still see them, and remove them again

    def check_route(self, plan: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        route = plan(*arguments)
        check_dense_route([_dense_point(*item) for item in route], self._episode.dense_route)
        return route

    def create_traffic(self, background: Callable[..., Any], ego: Any, route: Any, name: str) -> Any:
        if self._episode.setup.traffic == "official":
            behaviour = background(ego, route, name=name)
            match_models(behaviour, self._episode)
            return behaviour
        client, world = data_provider().get_client(), data_provider().get_world()
        manager = client.get_trafficmanager(self._episode.server.traffic_manager_port)
        self._traffic = make_traffic(client, world, manager, ego, self._episode, register_actor)
        return self._node(name, self._traffic.step)

    def extend_behaviour(self, create: Callable[[Any], Any], scenario: Any) -> Any:
        behaviour, client = create(scenario), data_provider().get_client()
        self._sleeping_cars = SleepingCars(
            client, scenario.world, scenario.ego_vehicles[0], self._episode.setup
        )
        behaviour.insert_child(self._node("BuildScenarios", self._player.step), 0)
        behaviour.add_child(self._node("SleepingCars", self._sleeping_cars.step))
        return behaviour

    def add_recorder(self, create: Callable[[Any], Any], scenario: Any) -> Any:
        """As the first of the criteria it sees the state that they judge, and the switches that they clear."""
        criteria, world, ego = create(scenario), scenario.world, scenario.ego_vehicles[0]
        self.recorder = Recorder(world, ego, self._episode, self._attempt, self._player)
        weather = reported_weather(world) if weather_is_enabled(world) else "fixed"
        self._facts = {"client": client_version(), "ego": ego.type_id, "weather": weather}

        ticks = itertools.count(1)

        def record() -> None:
            if next(ticks) != self._attempt.heartbeat.ticks:
                raise InputError(
                    f"{self._manager_file}: it does not step the agent once on every tick, as the executor does; "
                    "use `--harness executor`, with `agent.tick_hz` at the rate that the agent is made for"
                )
            self.recorder.tick(world.get_snapshot(), game_time().get_time())

        def ends() -> bool:
            return self.recorder.ended if self.ending_rules else self.recorder.stalled

        criteria.insert_child(self._node("Recorder", record, ends), 0)
        return criteria

    def build_scenarios(self, build: Callable[..., None], scenario: Any, ego: Any, **options: Any) -> None:
        """The player decides when each is built, and the evaluator's own method is given one at a time."""
        configs = {config.route_var_name: config for config in scenario.scenario_configurations}
        scenario.all_scenario_classes, scenario.INIT_THRESHOLD = self._player.classes(), math.inf

        def build_one(index: int) -> None:
            if variable_of(index) not in configs:
                raise BrokenAttempt("its trigger is not on the route")
            scenario.missing_scenario_configurations = [configs[variable_of(index)]]
            build(scenario, ego, **options)

        self._player.start(ego, build_one)

    def _node(self, name: str, step: Callable[[], object], ends: Callable[[], bool] = lambda: False) -> Any:
        """A behaviour that runs on every tick. With `ends`, it ends the route as a failed criterion does."""
        py_trees = self._module.py_trees

        def update() -> Any:
            step()
            return py_trees.common.Status.FAILURE if ends() else py_trees.common.Status.RUNNING

        node = py_trees.behaviour.Behaviour(name)
        node.update = update
        return node

    def record_collision(self, count: Callable[[Any, Any], None], test: Any, event: Any) -> None:
        other = event.other_actor
        self.collisions.append(
            CollisionCallback(Contact(event.frame, other.id, other.type_id), game_time().get_frame())
        )
        count(test, event)


def _dense_point(pose: Any, option: Any) -> DensePoint:
    turned = pose.rotation
    return DensePoint(
        *vector_of(pose.location), turned.pitch, turned.yaw, turned.roll, RoadOption(option.value)
    )
