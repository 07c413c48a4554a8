"""What forks of the evaluator do for their agents, supplied whichever checkout is in use."""

from __future__ import annotations

import random
import sys
from typing import Any

import numpy as np

from routekit.world import substitutes
from routekit.world.upstream import BASE_MODULES, data_provider


def space_plans(spacing_m: float) -> None:
    """Make the base classes thin the plan at this spacing, whatever they ask for."""
    for module in (substitutes, *map(sys.modules.get, BASE_MODULES)):
        thin = getattr(module, "downsample_route", None)
        if thin:
            vars(module)["downsample_route"] = lambda route, _, thin=thin: thin(route, spacing_m)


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


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
