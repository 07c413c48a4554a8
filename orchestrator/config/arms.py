"""A study's arms: each of its agents on each of its engines."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from orchestrator.config.agent_profile import AgentProfile
from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.engines import Engine
from routekit.episode.file import Setup


@dataclass(frozen=True)
class Arm:
    """One agent on one engine, with the harness that drives it and what that harness is told."""

    name: str  # `agent/engine`, or the part that varies if only one does
    agent_name: str
    agent: AgentConfig
    profile: AgentProfile
    engine: Engine
    harness: str  # leaderboard or executor; for the controls of `explain`, also replay or capture
    setup: Setup
    slot: str  # arms with the same agent and engine share this name, and can run in the same containers

    @property
    def renders(self) -> bool:
        """Whether the server that has the agent's cameras needs a GPU."""
        return self.engine.real and self.setup.rendering

    @property
    def world_renders(self) -> bool:
        """Whether the simulating server needs one. A crossed engine's does only to compare a sham's frames."""
        return self.renders and (self.setup.mirror is None or self.setup.mirror.compares_frames)

    @property
    def servers(self) -> list[tuple[Engine, bool]]:
        """Each server's plain engine, and whether it needs a GPU."""
        return list(zip(self.engine.parts, (self.world_renders, self.renders), strict=False))

    @property
    def launched_servers(self) -> list[tuple[Engine, bool]]:
        """The same, without those that the user has started."""
        return [(engine, renders) for engine, renders in self.servers if not engine.server_address]


def environments_of(arms: Iterable[Arm]) -> list[Mapping[str, str | None]]:
    """Every `env` and `server_env` section of these arms."""
    sections: list[Mapping[str, str | None]] = []
    for arm in arms:
        sections += [arm.agent.env, *(part.settings.server_env for part in arm.engine.parts)]
    return sections
