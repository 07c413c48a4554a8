"""Every change that this harness makes to the user's evaluator, each with its reason.

The changes live in this process only; no file of the checkout is touched. The evaluator's planning, set-up, tick
loop, criteria and statistics run as written.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import signal
import sys
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, Iterator, NoReturn
from xml.etree import ElementTree

import carla

from leaderboard_ue4.checkout import Checkout
from leaderboard_ue4.escape import escaping
from leaderboard_ue4.postponed_imports import postponed_imports
from leaderboard_ue4.scenario_hooks import ScenarioHooks
from routekit.criteria.endings import COMPLETE_PERCENTAGE
from routekit.episode.file import EpisodeFile, ServerInfo
from routekit.episode.sensor_specs import KINDS, OPENDRIVE, SPEEDOMETER, Spec, blueprint_attributes
from routekit.errors import BrokenAttempt
from routekit.rules import BENCH2DRIVE, Limits
from routekit.world.client import (
    TIMEOUT_S,
    connect,
    find_blueprint,
    make_synchronous,
    open_traffic_manager,
    weather_is_enabled,
)
from routekit.world.driving.controls import acknowledge_controls
from routekit.world.sensors import mount_of
from routekit.world.upstream import data_provider, postpone_route_planner

Wrapper = Callable[..., Any]  # takes the original, then the original's arguments

_PARKED_CARS = "leaderboard.utils.parked_vehicles"
_SENSOR_INTERFACE = "leaderboard.envs.sensor_interface"
_FAR_AWAY_M = 1e6


@contextlib.contextmanager
def patched_imports() -> Iterator[None]:
    """The patches that must be in place while the evaluator is imported."""
    _hide_parked_cars()
    with postponed_imports("pkg_resources", "requests"):  # for its package check, and for results at a URL
        yield


def _hide_parked_cars() -> None:
    """Compiling their table takes a second and 200 MB. The scenario player spawns them, under both harnesses."""
    module = sys.modules.setdefault(_PARKED_CARS, ModuleType(_PARKED_CARS))
    vars(importlib.import_module("leaderboard.utils"))["parked_vehicles"] = module


def patch_evaluator(
    checkout: Checkout, episode: EpisodeFile, hooks: ScenarioHooks, run_scenario: Wrapper, register: Wrapper
) -> None:
    """Apply all the other patches, for one episode."""
    _use_our_server(checkout, episode.server, episode.setup.tick_s)
    _use_the_agents_rate(checkout, episode.setup.tick_s)
    _read_the_speed_on_every_tick()
    _start_no_processes(checkout)
    _accept_any_client_package(checkout)
    _leave_time_outs_to_the_host(checkout)
    _let_ctrl_c_out(checkout)
    _leave_sensor_checks_to_the_host(checkout)
    _use_the_agents_sensor_attributes(checkout)
    _let_failures_out(checkout)
    _admit_routes_without_scenarios(checkout)
    _use_the_studys_ego(episode.server.ego_blueprint)
    _acknowledge_controls(checkout)
    _use_the_studys_limits(checkout, episode.setup.limits)
    if hooks.ending_rules:
        _leave_the_ending_to_the_recorder(checkout)
    _use_the_studys_traffic(checkout, hooks)
    _read_scenarios_on_any_python(checkout)
    _build_scenarios_on_simulation_time(checkout, hooks)
    _keep_lights_off_in_fixed_daylight(checkout)
    _record_the_drive(checkout, hooks, run_scenario, register)
    postpone_route_planner(episode.route)  # the evaluator itself never uses the provider's planner


def _use_our_server(checkout: Checkout, server: ServerInfo, tick_s: float) -> None:
    """Bench2Drive would start a server, and kill others by name; carla_garage would pick its own port."""

    class LateTrafficManager:
        """Starts at its first use, after the town is loaded. Before, it would map the last episode's town."""

        def __init__(self, client: carla.Client) -> None:
            self._client = client

        def __getattr__(self, name: str) -> Any:
            return getattr(self._opened, name)

        @functools.cached_property
        def _opened(self) -> carla.TrafficManager:
            return open_traffic_manager(self._client, server)

    def set_up_simulation(*_: Any) -> tuple[Any, ...]:
        client = connect(server)
        make_synchronous(client.get_world(), tick_s)
        if checkout.is_garage_local:  # which keeps a town that is loaded, with all that happened in it
            client.load_world(server.map_name, reset_settings=False)
        port = [server.traffic_manager_port] if checkout.is_garage_local else []
        return (client, TIMEOUT_S, LateTrafficManager(client), *port)

    checkout.evaluator.LeaderboardEvaluator._setup_simulation = set_up_simulation


def _use_the_agents_rate(checkout: Checkout, tick_s: float) -> None:
    """One checkout may drive agents of several rates. The known forks read this only in the set-up that we replace."""
    checkout.evaluator.LeaderboardEvaluator.frame_rate = 1 / tick_s


def _read_the_speed_on_every_tick() -> None:
    """The speedometer waits for more than a tick's time, on a clock of 32-bit steps.

    Those are a hair long at 10, 20 and 40 Hz. At 25 and 50 Hz they are a hair short, and the reading never comes.
    """

    def start(original: Wrapper, reader: Any, vehicle: Any, frequency_hz: float) -> None:
        original(reader, vehicle, 2 * frequency_hz)

    _wrap(sys.modules[_SENSOR_INTERFACE].SpeedometerReader, "__init__", start)


def _start_no_processes(checkout: Checkout) -> None:
    """The known forks start and kill programs only in code that we never call. An unknown one may do so elsewhere."""

    class NoProcesses:
        def __getattr__(self, name: str) -> NoReturn:
            raise BrokenAttempt(f"the evaluator tried to run a program of its own (subprocess.{name})")

    checkout.evaluator.subprocess = NoProcesses()


def _accept_any_client_package(checkout: Checkout) -> None:
    """The evaluator looks up a package named `carla`, and 0.10.0's is `carla-ue5-api`. We check versions ourselves."""
    unchecked = SimpleNamespace(version="leaderboard")
    checkout.evaluator.pkg_resources = SimpleNamespace(get_distribution=lambda _: unchecked)


def _leave_time_outs_to_the_host(checkout: Checkout) -> None:
    """The evaluator's watchdogs would score a stalled machine as the agent's crash. Our own watchdog retries it."""

    class NoWatchdog:
        __init__ = start = stop = pause = resume = update = _nothing

        def get_status(self) -> bool:
            return True

    checkout.evaluator.Watchdog = checkout.manager.Watchdog = NoWatchdog


def _let_ctrl_c_out(checkout: Checkout) -> None:
    """The evaluator would only end its loop, so that a redrive which its user stops would look like a failure."""
    checkout.evaluator.LeaderboardEvaluator._signal_handler = staticmethod(signal.default_int_handler)


def _leave_sensor_checks_to_the_host(checkout: Checkout) -> None:
    """The agent's sensors are checked once, by the same code under both harnesses, whatever the fork allows."""
    checkout.evaluator.validate_sensor_configuration = _nothing


def _use_the_agents_sensor_attributes(checkout: Checkout) -> None:
    """They are those of the agent's own evaluator, which need not be this one, and the executor sets the same."""

    def preprocess(original: Wrapper, wrapper: Any, spec: Spec) -> Any:
        if spec["type"] in (SPEEDOMETER, OPENDRIVE):
            return original(wrapper, spec)
        blueprint = find_blueprint(data_provider().get_world().get_blueprint_library(), spec["type"])
        attributes = {
            name: text for name, text in blueprint_attributes(spec).items() if blueprint.has_attribute(name)
        }
        return spec["type"], spec["id"], mount_of(spec), attributes

    checkout.evaluator.sensors_to_icons = {type_id: kind.listed_as for type_id, kind in KINDS.items()}
    _wrap(
        sys.modules[checkout.manager.AgentWrapperFactory.__module__].AgentWrapper,
        "_preprocess_sensor_spec",
        preprocess,
    )


def _let_failures_out(checkout: Checkout) -> None:
    """The evaluator would print a failure of its set-up and score the route as 0. We retry the attempt."""
    _wrap(checkout.evaluator.LeaderboardEvaluator, "_load_and_wait_for_world", escaping)
    _wrap(checkout.evaluator.RouteScenario, "__init__", escaping)
    _wrap(checkout.evaluator.ScenarioManager, "load_scenario", escaping)


def _admit_routes_without_scenarios(checkout: Checkout) -> None:
    """Bench2Drive names a record after its first scenario, and after a weather table in the working directory."""

    def with_placeholder(next_config: Callable[[Any], Any], indexer: Any) -> Any:
        config = next_config(indexer)
        if not config.scenario_configs:
            off_route = carla.Transform(carla.Location(_FAR_AWAY_M, _FAR_AWAY_M))  # so it is dropped unbuilt
            config.scenario_configs = [SimpleNamespace(name="NoScenario", trigger_points=[off_route])]
        return config

    if hasattr(checkout.evaluator, "get_weather_id"):
        checkout.evaluator.get_weather_id = _nothing
        _wrap(checkout.evaluator.RouteIndexer, "get_next_config", with_placeholder)


def _use_the_studys_ego(blueprint: str) -> None:
    """The evaluator asks for 0.9.15's Lincoln, and would silently take another car where that is missing."""

    def create(original: Wrapper, model: str, rolename: str = "scenario", *rest: Any, **options: Any) -> Any:
        if rolename == "hero":
            model = find_blueprint(data_provider().get_world().get_blueprint_library(), blueprint).id
        return original(model, rolename, *rest, **options)

    _wrap(data_provider(), "create_blueprint", create)


def _acknowledge_controls(checkout: Checkout) -> None:
    """`apply_control` does not wait, and a server's threads can let the next tick overtake it. A batch waits."""

    def spawn(original: Callable[[Any], Any], scenario: Any) -> Any:
        ego = original(scenario)
        if ego is not None:
            acknowledge_controls(data_provider().get_client(), ego)
        return ego

    _wrap(checkout.evaluator.RouteScenario, "_spawn_ego_vehicle", spawn)


def _use_the_studys_limits(checkout: Checkout, limits: Limits) -> None:
    """Forks differ in the time to be blocked, the smallest stop zone, the tick cap and where a route ends."""

    def blocked_test(original: Wrapper, *arguments: Any, **options: Any) -> Any:
        return original(*arguments, **{**options, "max_time": limits.blocked_s})

    def is_affected(original: Wrapper, test: Any, waypoints: Any, sign: Any) -> Any:
        extent = sign.trigger_volume.extent
        test.study_extent = carla.Vector3D(
            *(max(half, limits.min_stop_extent_m) for half in (extent.x, extent.y))
        )
        return original(test, waypoints, sign)

    def is_inside(original: Wrapper, test: Any, point: Any, centre: Any, _: Any) -> Any:
        return original(test, point, centre, test.study_extent)

    def uncapped_tick(original: Wrapper, manager: Any) -> None:
        manager.tick_count = 0  # by which Bench2Drive applies its own cap; the drive applies the study's
        original(manager)

    checkout.scenario.RouteCompletionTest.PERCENTAGE_THRESHOLD = COMPLETE_PERCENTAGE
    _wrap(checkout.scenario, "ActorBlockedTest", blocked_test)
    _wrap(checkout.scenario.RunningStopTest, "is_actor_affected_by_stop", is_affected)
    _wrap(checkout.scenario.RunningStopTest, "point_inside_boundingbox", is_inside)
    if limits.max_ticks != BENCH2DRIVE.limits.max_ticks:
        _wrap(checkout.evaluator.ScenarioManager, "_tick_scenario", uncapped_tick)


def _leave_the_ending_to_the_recorder(checkout: Checkout) -> None:
    """Leaderboard 1.0 may allow more time, and may see the goal reached later. Its other endings are no later."""
    running = checkout.scenario.py_trees.common.Status.RUNNING

    def without_ending(update: Wrapper, test: Any) -> Any:
        update(test)
        return running

    _wrap(checkout.scenario.RouteCompletionTest, "update", without_ending)
    _wrap(checkout.scenario.RouteTimeoutBehavior, "update", lambda *_: running)


def _use_the_studys_traffic(checkout: Checkout, hooks: ScenarioHooks) -> None:
    """All arms get the same traffic."""
    _wrap(checkout.scenario, "BackgroundBehavior", hooks.create_traffic)


def _read_scenarios_on_any_python(checkout: Checkout) -> None:
    """The route parser calls `Element.getchildren`, which Python 3.9 removed."""

    class Element(ElementTree.Element):
        def getchildren(self) -> list[Any]:
            return list(self)

    def parse(file: str) -> Any:
        builder = ElementTree.TreeBuilder(element_factory=Element)
        return ElementTree.parse(file, ElementTree.XMLParser(target=builder))

    vars(sys.modules[checkout.scenario.RouteParser.__module__])["ET"] = SimpleNamespace(parse=parse)


def _build_scenarios_on_simulation_time(checkout: Checkout, hooks: ScenarioHooks) -> None:
    """The evaluator leaves every second scenario, and all far ones, to a thread that wakes once a wall second."""
    checkout.evaluator.ScenarioManager.build_scenarios_loop = _nothing
    _wrap(checkout.evaluator.RouteScenario, "build_scenarios", hooks.build_scenarios)
    _wrap(checkout.evaluator.RouteScenario, "_create_behavior", hooks.extend_behaviour)


def _keep_lights_off_in_fixed_daylight(checkout: Checkout) -> None:
    """A server without weather reports a sun on the horizon, which the evaluator would take for night."""

    def is_night(original: Wrapper, lights: Any, weather: Any) -> bool:
        return can_darken() and bool(original(lights, weather))

    can_darken = functools.lru_cache(maxsize=None)(lambda: weather_is_enabled(data_provider().get_world()))
    _wrap(checkout.scenario.RouteLightsBehavior, "_get_night_mode", is_night)


def _record_the_drive(
    checkout: Checkout, hooks: ScenarioHooks, run_scenario: Wrapper, register: Wrapper
) -> None:
    """These check the planned route, write the trace, end the drive, and compare the two records of it."""
    _wrap(checkout.evaluator.RouteScenario, "_get_route", hooks.check_route)
    _wrap(checkout.evaluator.RouteScenario, "_create_test_criteria", hooks.add_recorder)
    _wrap(checkout.scenario.CollisionTest, "_count_collisions", hooks.record_collision)
    _wrap(checkout.evaluator.ScenarioManager, "run_scenario", run_scenario)
    _wrap(checkout.evaluator.LeaderboardEvaluator, "_register_statistics", register)


def _wrap(owner: Any, name: str, wrapper: Wrapper) -> None:
    """Calls of `owner.name(...)` become `wrapper(original, ...)`. For a method, `self` comes after it."""
    original = getattr(owner, name)

    @functools.wraps(original, updated=())
    def wrapped(*arguments: Any, **options: Any) -> Any:
        return wrapper(original, *arguments, **options)

    setattr(owner, name, wrapped)


def _nothing(*_: Any, **__: Any) -> None:
    pass
