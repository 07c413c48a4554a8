"""A study's arms: each of its agents on each of its engines."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from orchestrator.config.engines import Engine
from orchestrator.config.sections import AgentConfig
from routekit.episode.file import Setup


@dataclass(frozen=True)
class Arm:
    """One agent on one engine, with the harness that drives it and what that harness is told."""

    name: str  # `agent/engine`, or the part that varies if only one does
    agent_name: str
    agent: AgentConfig
    engine: Engine
    harness: str  # leaderboard or executor; for the controls of `explain`, also replay or capture
    setup: Setup
    slot: str  # arms with the same agent and engine share this name, and can run in the same containers

    @property
    def renders(self) -> bool:
        """Whether its server needs a GPU."""
        return self.engine.real and self.setup.rendering

    def map_name(self, town: str) -> str:
        return self.engine.profile.map_name(town)


def environments_of(arms: Iterable[Arm]) -> list[Mapping[str, str | None]]:
    """Every `env` and `server_env` section of these arms."""
    return [section for arm in arms for section in (arm.agent.env, arm.engine.settings.server_env)]
