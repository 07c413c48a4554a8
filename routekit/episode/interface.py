"""How an agent is called and what it is given. The host works this out from its profile and its own evaluator."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from routekit.episode.sensor_specs import SensorRules

GARAGE_CALLS = "carla_garage"  # the constructor, `setup`, each step and `destroy` take further arguments
CALLS_1_0 = "leaderboard-1.0"  # the constructor takes the config and calls `setup`; the plan comes afterwards


@dataclass(frozen=True)
class AgentInterface:
    """The defaults are the official leaderboard 2.0's."""

    calls: str = "leaderboard"
    config_suffix: str = ""  # appended to the config, with the episode's name for `{name}`
    # The agent's own evaluator, which has its base class. Set only if the study uses other checkouts.
    evaluator: str | None = None
    plan_spacing_m: float | None = None  # None: as the base class has it
    sensors: SensorRules = field(default_factory=SensorRules)
    hero_access: bool = False  # the base class has `hero_actor` and `get_metric_info`
    seed_generators: bool = False  # `random`, NumPy and torch get the traffic's seed
    import_folders: list[str] = field(default_factory=list)  # besides the agent file's own
    workdir: str | None = None  # None: the folder that the process starts in
    # None unsets a variable, and `{folder}` is the attempt's folder for the agent.
    variables: dict[str, str | None] = field(
        default_factory=lambda: {"SAVE_PATH": "{folder}/", "ROUTES": "{folder}/route.xml"}
    )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> AgentInterface:
        return cls(**{**data, "sensors": SensorRules(**data.get("sensors", {}))})
