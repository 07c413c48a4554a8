"""Make `leaderboard`, `srunner` and `agents` importable: the user's own checkouts, or our substitutes."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
from types import ModuleType
from typing import Any, Sequence

import carla

from routekit.episode.file import Checkouts
from routekit.errors import InputError
from routekit.routes.route import DensePoint, RoadOption, Route
from routekit.trace.model import START_RAISE_M
from routekit.world import substitutes
from routekit.world.client import supply_missing_names, transform_of

BASE_MODULES = ("leaderboard.autoagents.autonomous_agent", "leaderboard.autoagents.autonomous_agent_local")
_PROVIDER = "srunner.scenariomanager.carla_data_provider"
_TIMER = "srunner.scenariomanager.timer"
_LOCAL_PLANNER = "agents.navigation.local_planner"
_SUBSTITUTED = {
    **dict.fromkeys(BASE_MODULES, ("AutonomousAgent", "Track")),
    "leaderboard.envs.sensor_interface": ("SensorInterface",),
    "leaderboard.utils.route_manipulation": ("downsample_route",),
    _PROVIDER: ("CarlaDataProvider",),
    _TIMER: ("GameTime",),
}


def provide_modules(checkouts: Checkouts | None) -> None:
    """Prepare this process for code written for the 0.9.15 leaderboard. Call it before any such import."""
    supply_missing_names()
    if hasattr(carla.Waypoint, "next"):  # behind the bridge, `carla` may have only value types
        from routekit.world.map_queries import answer_like_0_9_15

        answer_like_0_9_15()
    if checkouts is not None:
        sys.dont_write_bytecode = True  # the checkouts are the user's
        sys.path[:0] = [checkouts.leaderboard, checkouts.scenario_runner, checkouts.agents]
        for name in (_PROVIDER, _TIMER, BASE_MODULES[0]):
            import_from_checkout(name)
        return
    for name, members in _SUBSTITUTED.items():
        vars(_empty_module(name)).update({member: getattr(substitutes, member) for member in members})


def provide_road_options() -> None:
    """Supply `RoadOption` under its usual name, unless CARLA's `agents` package, or the user's, is there."""
    if "agents" not in sys.modules and importlib.util.find_spec("agents") is None:
        vars(_empty_module(_LOCAL_PLANNER)).update(RoadOption=RoadOption)


def import_from_checkout(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"cannot import {name} from the checkouts: {error}; check their paths, "
            "and install this package's `leaderboard` extra where the agent runs"
        ) from error


def _empty_module(name: str) -> ModuleType:
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__path__ = []
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(_empty_module(parent), child, module)
    return sys.modules[name]


def data_provider() -> Any:
    """The `CarlaDataProvider` that the agent sees."""
    return sys.modules[_PROVIDER].CarlaDataProvider


def postpone_route_planner(route: Route) -> None:
    """Have the provider build its graph of the town on first use, which without scenarios is never.

    Call it before `set_world`. A route with scenarios is left alone: they use the graph during the drive, and
    building a large town's would take longer than a tick may.
    """
    module: Any = sys.modules[_PROVIDER]
    if route.scenarios or not hasattr(module, "GlobalRoutePlanner"):  # our substitute has none
        return
    planner = module.GlobalRoutePlanner

    class PostponedPlanner:
        def __init__(self, *arguments: Any) -> None:
            self._built = functools.lru_cache(maxsize=None)(functools.partial(planner, *arguments))

        def __getattr__(self, name: str) -> Any:
            return getattr(object.__getattribute__(self, "_built")(), name)

    module.GlobalRoutePlanner = PostponedPlanner


def game_time() -> Any:
    """The `GameTime` that the agent sees."""
    return sys.modules[_TIMER].GameTime


def register_actor(actor: carla.Actor, transform: carla.Transform | None = None) -> None:
    """Tell the provider of an actor that it did not spawn itself."""
    data_provider()._carla_actor_pool[actor.id] = actor
    data_provider().register_actor(actor, transform)


def road_option(value: int) -> Any:
    """A member of the `RoadOption` that the agent sees."""
    return getattr(sys.modules.get(_LOCAL_PLANNER), "RoadOption", RoadOption)(value)


def world_plan(dense_route: Sequence[DensePoint]) -> list[tuple[carla.Transform, Any]]:
    """The dense route as the evaluator hands it to agents and to its traffic."""
    plan = [(transform_of(point), road_option(point.option.value)) for point in dense_route]
    plan[0][0].location.z += START_RAISE_M
    return plan
