"""Gives the agent the base class that it was written for, whichever checkout drives."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from typing import Any

from routekit.episode.interface import CALLS_1_0, AgentInterface
from routekit.errors import InputError
from routekit.world import substitutes
from routekit.world.client import HOST
from routekit.world.upstream import BASE_MODULES, data_provider, game_time


def provide_base_class(interface: AgentInterface) -> None:
    """Call after `provide_modules`, and before the agent is imported."""
    if interface.evaluator:
        for name in BASE_MODULES:
            _load_from(Path(interface.evaluator), name)
    if interface.calls == CALLS_1_0:
        for module in _base_modules():
            _act_as_version_1(module)
    if interface.plan_spacing_m:
        for base in {module.AutonomousAgent for module in _base_modules()}:
            _space_plan(base, interface.plan_spacing_m)


def _base_modules() -> list[Any]:
    present = (name for name in BASE_MODULES if name in sys.modules or importlib.util.find_spec(name))
    return [importlib.import_module(name) for name in present]


def _load_from(evaluator: Path, name: str) -> None:
    file = evaluator.joinpath(*name.split(".")).with_suffix(".py")
    if not file.is_file():
        return
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    package, _, member = name.rpartition(".")
    setattr(sys.modules[package], member, module)
    sys.dont_write_bytecode = True  # the folder is the user's
    try:
        spec.loader.exec_module(module)
    except ImportError as error:
        raise InputError(
            f"{file}: {error}; the agent's base class needs more of its own evaluator, so point LEADERBOARD_ROOT "
            "and SCENARIO_RUNNER_ROOT at the agent's copies"
        ) from error


def _act_as_version_1(module: Any) -> None:
    """In leaderboard 1.0 the constructor takes the config and calls `setup`, and `get_data` takes no frame."""
    base = module.AutonomousAgent
    sets_up = "setup" in base.__init__.__code__.co_names

    class AutonomousAgent(base):  # type: ignore[misc, valid-type]
        def __init__(self, path_to_conf_file: str, *others: Any) -> None:
            takes_config = "path_to_conf_file" in base.__init__.__code__.co_varnames
            super().__init__(*((path_to_conf_file, *others) if takes_config else (HOST, 0, False)))
            if not sets_up:
                self.setup(path_to_conf_file)
            get_data = self.sensor_interface.get_data
            self.sensor_interface.get_data = lambda *_: get_data(game_time().get_frame())

        @staticmethod
        def get_ros_version() -> int:
            return -1

    module.AutonomousAgent = AutonomousAgent


def _space_plan(base: Any, spacing_m: float) -> None:
    """Make the base class downsample `_global_plan` at this spacing.

    A second plan that some forks keep is left alone.
    """
    set_global_plan = base.set_global_plan

    def spaced(
        agent: Any, global_plan_gps: list[Any], global_plan_world_coord: list[Any], *others: Any
    ) -> None:
        set_global_plan(agent, global_plan_gps, global_plan_world_coord, *others)
        kept = substitutes.downsample_route(global_plan_world_coord, spacing_m)
        agent._global_plan = [global_plan_gps[index] for index in kept]
        agent._global_plan_world_coord = [global_plan_world_coord[index] for index in kept]

    base.set_global_plan = spaced


def give_hero_access(gps_plan: list[Any]) -> None:
    """Add what Bench2Drive's base class has to a base class that lacks it."""
    base = sys.modules[BASE_MODULES[0]].AutonomousAgent
    if not hasattr(base, "get_metric_info"):
        base.hero_actor = data_provider().get_hero_actor()
        base.get_hero = lambda _: None
        base.get_metric_info = _metric_info
        base._plan_gps_HACK = gps_plan


def _metric_info(agent: Any) -> dict[str, list[float]]:
    hero = agent.hero_actor
    pose = hero.get_transform()
    vectors = {
        "acceleration": hero.get_acceleration(),
        "angular_velocity": hero.get_angular_velocity(),
        "forward_vector": pose.get_forward_vector(),
        "right_vector": pose.get_right_vector(),
        "location": pose.location,
    }
    info = {name: [vector.x, vector.y, vector.z] for name, vector in vectors.items()}
    return {**info, "rotation": [pose.rotation.roll, pose.rotation.pitch, pose.rotation.yaw]}
