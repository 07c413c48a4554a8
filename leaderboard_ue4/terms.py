"""Holding any fork of the evaluator to our server, our ports, the study's ego and the study's limits."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Callable, NoReturn

import carla

from leaderboard_ue4.checkout import Checkout
from leaderboard_ue4.hooks import around, nothing
from routekit.episode.file import ServerInfo
from routekit.errors import BrokenAttempt
from routekit.rules import Limits
from routekit.world.client import TIMEOUT_S, connect, find_blueprint, make_synchronous, open_traffic_manager
from routekit.world.upstream import data_provider

_FAR_AWAY_M = 1e6


def attach_to(checkout: Checkout, server: ServerInfo) -> None:
    """Bench2Drive would start a server, and kill others by name; carla_garage would pick its own port."""

    def set_up_simulation(*_: Any) -> tuple[Any, ...]:
        client = connect(server)
        make_synchronous(client.get_world())
        if checkout.is_garage_local:  # which keeps a town that is loaded, with all that happened in it
            client.load_world(server.map_name, reset_settings=False)
        traffic_manager = open_traffic_manager(client, server)
        traffic_manager.set_synchronous_mode(True)
        traffic_manager.set_hybrid_physics_mode(True)
        port = [server.traffic_manager_port] if checkout.is_garage_local else []
        return (client, TIMEOUT_S, traffic_manager, *port)

    checkout.evaluator.LeaderboardEvaluator._setup_simulation = set_up_simulation
    checkout.evaluator.subprocess = _NoProcesses()


class _NoProcesses:
    """The known forks start theirs in code that we never call. This stops the others."""

    def __getattr__(self, name: str) -> NoReturn:
        raise BrokenAttempt(f"the evaluator tried to run a program of its own (subprocess.{name})")


def admit_route(checkout: Checkout, config: Any) -> None:
    """Bench2Drive names a record after its first scenario and a weather table in the working directory."""
    if hasattr(checkout.evaluator, "get_weather_id"):
        checkout.evaluator.get_weather_id = nothing
        off_route = carla.Transform(carla.Location(_FAR_AWAY_M, _FAR_AWAY_M))  # so it is dropped unbuilt
        config.scenario_configs = [SimpleNamespace(name="NoScenario", trigger_points=[off_route])]


def use_ego(blueprint: str) -> None:
    """The evaluator would silently take another car if its own were missing."""

    def create(
        original: Callable[..., Any], model: str, role: str = "scenario", *rest: Any, **options: Any
    ) -> Any:
        if role == "hero":
            model = find_blueprint(data_provider().get_world().get_blueprint_library(), blueprint).id
        return original(model, role, *rest, **options)

    around(data_provider(), "create_blueprint", create)


def impose_limits(checkout: Checkout, limits: Limits) -> None:
    """All but the tick cap, which the drive applies."""

    def blocked_test(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        return original(*arguments, **{**options, "max_time": limits.blocked_s})

    def affected(original: Callable[..., bool], test: Any, waypoints: Any, sign: Any) -> bool:
        extent = sign.trigger_volume.extent
        test.imposed_extent = carla.Vector3D(
            *(max(half, limits.min_stop_extent_m) for half in (extent.x, extent.y))
        )
        return original(test, waypoints, sign)

    def inside(original: Callable[..., bool], test: Any, point: Any, centre: Any, _: Any) -> bool:
        return original(test, point, centre, test.imposed_extent)

    around(checkout.scenario, "ActorBlockedTest", blocked_test)
    around(checkout.scenario.RunningStopTest, "is_actor_affected_by_stop", affected)
    around(checkout.scenario.RunningStopTest, "point_inside_boundingbox", inside)
