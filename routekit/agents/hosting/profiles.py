"""What each family of agents expects of its evaluator. Needs no `carla`."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class AgentProfile:
    """The repository root is the folder above the agent file's, as with `team_code/agent.py`."""

    rules: str  # the default for this family
    plan_spacing_m: float | None = None  # None: as the agent's base class has it
    mount_radius_m: float = 3.0
    save_name_suffix: bool = False  # "+NAME" is appended to the config
    hero_access: bool = False  # the base class has `hero_actor` and `get_metric_info`
    garage_calls: bool = False  # constructor, `setup`, each step and `destroy` take carla_garage's arguments
    imports_from_root: bool = False
    works_in_root: bool = False
    seeds_global_generators: bool = False
    environment: tuple[tuple[str, str], ...] = ()  # defaults; the user's own values win


PROFILES = {
    "leaderboard": AgentProfile(rules="leaderboard-2.0"),
    "bench2drive": AgentProfile(
        rules="bench2drive",
        plan_spacing_m=50.0,
        mount_radius_m=100.0,
        save_name_suffix=True,
        hero_access=True,
        imports_from_root=True,
        environment=(("IS_BENCH2DRIVE", "True"),),
    ),
    "carla_garage": AgentProfile(
        rules="leaderboard-2.0",
        garage_calls=True,
        imports_from_root=True,
        works_in_root=True,
        seeds_global_generators=True,
    ),
}
