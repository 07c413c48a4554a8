"""Work and waits of the evaluator that cannot change the score of a route without scenarios."""

from __future__ import annotations

import contextlib
import functools
import importlib
import re
import runpy
import sys
import threading
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, Iterator

from leaderboard_ue4.hooks import around, nothing
from routekit.world.upstream import data_provider, game_time

_PARKED_CARS = "leaderboard.utils.parked_vehicles"
_POLL_S = 0.05


@contextlib.contextmanager
def light_imports(root: Path) -> Iterator[None]:
    """The evaluator imports setuptools only to check the client's version, and 3 MB of parked cars."""
    parked_cars = sys.modules.setdefault(_PARKED_CARS, _parked_cars(root))
    vars(importlib.import_module("leaderboard.utils"))["parked_vehicles"] = parked_cars
    stubs: dict[str, Any] = {
        "pkg_resources": SimpleNamespace(get_distribution=lambda _: SimpleNamespace(version="leaderboard")),
        "distutils.version": SimpleNamespace(LooseVersion=str),
    }
    displaced = {name: sys.modules[name] for name in stubs if name in sys.modules}
    sys.modules.update(stubs)
    try:
        yield
    finally:
        for name in stubs:
            del sys.modules[name]
        sys.modules.update(displaced)


def _parked_cars(root: Path) -> ModuleType:
    """A module that runs the real one only when asked for a town that it lists."""
    file = root / "leaderboard" / "utils" / "parked_vehicles.py"

    def slots_of(town: str) -> Any:
        if town.startswith("__") or not re.search(rf"\n{re.escape(town)} *=", "\n" + file.read_text("utf-8")):
            raise AttributeError(town)
        return runpy.run_path(str(file))[town]

    module = ModuleType(_PARKED_CARS)
    vars(module)["__getattr__"] = slots_of
    return module


class _NoWatchdog:
    """The host watches the heartbeat instead. The evaluator's take a second each to stop."""

    __init__ = start = stop = pause = resume = update = nothing

    def get_status(self) -> bool:
        return True


class _BuiltOnUse:
    def __init__(self, build: Callable[..., Any], *arguments: Any) -> None:
        self._built = functools.lru_cache(maxsize=None)(lambda: build(*arguments))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._built(), name)


def skip_needless_work(evaluator: Any, scenario: Any, manager: Any) -> None:
    """The arguments are the fork's modules."""
    evaluator.Watchdog = manager.Watchdog = _NoWatchdog
    scenario.RouteScenario.get_all_scenario_classes = lambda _: {}
    around(manager.ScenarioManager, "build_scenarios_loop", _only_for_parked_cars)
    around(sys.modules[data_provider().__module__], "GlobalRoutePlanner", _BuiltOnUse)  # scenarios' planner
    if hasattr(scenario, "RouteLightsBehavior"):  # carla_garage's autopilot fork has none
        around(scenario.RouteLightsBehavior, "update", _only_if_it_can_get_dark)
    _wake_pseudo_sensors()


def _only_if_it_can_get_dark(update: Callable[[Any], Any], lights: Any) -> Any:
    """The street lights ask the server for the weather on every tick, even where nothing changes it."""
    status = update(lights)
    changing = any(type(node).__name__ == "RouteWeatherBehavior" for node in lights.parent.children)
    if not changing and not lights._prev_night_mode:
        lights.update = lambda: status
    return status


def _only_for_parked_cars(loop: Callable[..., None], manager: Any, *arguments: Any) -> None:
    """The route's end waits for this thread, which sleeps a second at a time."""
    if manager.scenario.available_parking_locations:
        loop(manager, *arguments)


def _wake_pseudo_sensors() -> None:
    """The speedometer's thread polls the clock every millisecond, and each tick waits for it."""
    sensors: Any = sys.modules["leaderboard.envs.sensor_interface"]
    alarms: dict[int, threading.Event] = {}

    def sleep(seconds: float) -> None:
        alarm = alarms.setdefault(threading.get_ident(), threading.Event())
        alarm.wait(max(seconds, _POLL_S))
        alarm.clear()

    def ring(on_carla_tick: Callable[..., None], *arguments: Any) -> None:
        on_carla_tick(*arguments)
        for alarm in list(alarms.values()):
            alarm.set()

    sensors.time = SimpleNamespace(**{**vars(sensors.time), "sleep": sleep})
    around(game_time(), "on_carla_tick", ring)
