"""The user's evaluator, imported: which fork it is, and the modules that we patch."""

from __future__ import annotations

import argparse
import ast
import contextlib
import hashlib
import inspect
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from routekit.criteria.endings import COMPLETE_PERCENTAGE
from routekit.episode.file import Checkouts
from routekit.errors import InputError
from routekit.rules import BENCH2DRIVE, LEADERBOARD_2_0, LEADERBOARD_2_1, Rules
from routekit.world.upstream import import_from_checkout

_EVALUATOR = "leaderboard.leaderboard_evaluator"
_GARAGE_EVALUATOR = f"{_EVALUATOR}_local"
_USE_EXECUTOR = "or drive this engine with `--harness executor`"
_NEEDED_METHODS = {
    "LeaderboardEvaluator": (
        *("_setup_simulation", "_load_and_wait_for_world"),
        *("_load_and_run_scenario", "_register_statistics"),
    ),
    "RouteScenario": (
        "_get_route",
        "_create_behavior",
        "_create_test_criteria",
        "_spawn_ego_vehicle",
        "build_scenarios",
    ),
    "ScenarioManager": ("load_scenario", "run_scenario", "_tick_scenario"),
    "StatisticsManager": ("compute_route_statistics",),
    "RouteIndexer": ("get_next_config",),
}


@dataclass(frozen=True)
class Checkout:
    paths: Checkouts
    evaluator: Any  # these three are modules
    scenario: Any
    manager: Any
    rules: Rules  # the formula that it scores with
    complete_percentage: float  # where it ends a route, as written

    @property
    def is_garage_local(self) -> bool:
        return bool(self.evaluator.__name__ == _GARAGE_EVALUATOR)

    def flags(self) -> list[str]:
        """What makes a score differ from one that this fork would publish."""
        if self.complete_percentage == COMPLETE_PERCENTAGE:
            return []
        return [
            f"this fork ends a route at {self.complete_percentage:g}%, and it was driven to {COMPLETE_PERCENTAGE}%"
        ]

    def option_defaults(self) -> dict[str, Any]:
        """The evaluator's command-line options, read from its source, since only its `main` builds the parser."""
        tree = ast.parse(Path(self.evaluator.__file__).read_bytes())
        calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
        options = (_option(call) for call in calls if getattr(call.func, "attr", "") == "add_argument")
        return dict(filter(None, options))

    def facts(self) -> dict[str, Any]:
        if _module_file(self.paths, _GARAGE_EVALUATOR).is_file():
            fork = "carla_garage"
        else:
            fork = "bench2drive" if self.rules is BENCH2DRIVE else "leaderboard"
        return {
            "fork": fork,
            "module": self.evaluator.__name__,
            "rules": self.rules.name,
            "leaderboard": _revision(Path(self.paths.leaderboard, "leaderboard")),
            "scenario_runner": _revision(Path(self.paths.scenario_runner, "srunner")),
        }


def import_checkout(paths: Checkouts, garage_agent: bool) -> Checkout:
    """carla_garage has a second evaluator for its own agents. The checkouts must be on `sys.path`."""
    local = garage_agent and _module_file(paths, _GARAGE_EVALUATOR).is_file()
    name = _GARAGE_EVALUATOR if local else _EVALUATOR
    evaluator = import_from_checkout(name)
    _check_methods(evaluator)
    scenario, manager, statistics = (
        sys.modules[getattr(evaluator, owner).__module__]
        for owner in ("RouteScenario", "ScenarioManager", "StatisticsManager")
    )
    _check_completion(scenario)
    return Checkout(
        paths,
        evaluator,
        scenario,
        manager,
        _formula(statistics),
        scenario.RouteCompletionTest.PERCENTAGE_THRESHOLD,
    )


def _option(call: ast.Call) -> tuple[str, Any] | None:
    """The name and default that an `add_argument` call gives, if it spells them out."""
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    with contextlib.suppress(ValueError, TypeError, argparse.ArgumentError):
        keywords = {
            key: ast.literal_eval(given[key]) for key in ("action", "default", "dest") if key in given
        }
        parser = argparse.ArgumentParser(add_help=False)
        option = parser.add_argument(*map(ast.literal_eval, call.args), **keywords)
        return option.dest, option.default
    return None


def _module_file(paths: Checkouts, name: str) -> Path:
    return Path(paths.leaderboard, *name.split(".")).with_suffix(".py")


def _check_methods(evaluator: ModuleType) -> None:
    for owner, methods in _NEEDED_METHODS.items():
        for method in methods:
            if not hasattr(getattr(evaluator, owner, None), method):
                raise InputError(
                    f"{evaluator.__file__}: it has no {owner}.{method}; use leaderboard 2.0 or 2.1, "
                    f"Bench2Drive or carla_garage, {_USE_EXECUTOR}"
                )


def _check_completion(scenario: Any) -> None:
    """Refuse the one setting that no patch makes equal to the executor's."""
    completion = scenario.RouteCompletionTest
    if completion.PERCENTAGE_THRESHOLD != COMPLETE_PERCENTAGE and os.environ.get("DATAGEN"):
        raise InputError(
            f"{inspect.getfile(completion)}: it ends a route at {completion.PERCENTAGE_THRESHOLD}%, "
            f"and the scorer at {COMPLETE_PERCENTAGE}%; unset DATAGEN, {_USE_EXECUTOR}"
        )


def _formula(statistics: Any) -> Rules:
    """The fork's scoring formula, recognised by its minimum-speed penalty, which differs in all three."""
    slow = statistics.TrafficEventType.MIN_SPEED_INFRACTION
    if slow in statistics.PENALTY_VALUE_DICT:
        return LEADERBOARD_2_1
    return BENCH2DRIVE if "unused" in statistics.PENALTY_PERC_DICT.get(slow, ["unused"]) else LEADERBOARD_2_0


def _revision(package: Path) -> dict[str, str | None]:
    """The commit, if there is one, and a hash of the source, which also sees uncommitted edits."""
    digest = hashlib.sha256()
    for file in sorted(package.rglob("*.py")):
        digest.update(file.relative_to(package).as_posix().encode() + b"\0" + file.read_bytes() + b"\0")
    commit = None
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "-C", str(package), "rev-parse", "HEAD"]
        commit = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return {"commit": commit, "source": digest.hexdigest()[:16]}
