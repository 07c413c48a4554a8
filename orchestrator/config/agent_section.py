"""The config's `agent` section."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from orchestrator.config.sections import Image, Program, Variable
from orchestrator.config.yaml_file import AnyCase, ExistingPath, Section
from routekit.trace.model import HIGHEST_TICK_HZ, LOWEST_TICK_HZ


class BridgeConfig(Section):
    """The agent's own environment, the same for every engine."""

    python: Program | None = None
    image: Image | None = None


class AgentConfig(Section):
    file: str = "noisy"  # or the name of a built-in agent
    config: str = ""
    profile: Annotated[str, AnyCase] = "leaderboard"
    track: str | None = None
    tick_hz: Annotated[float, Field(ge=LOWEST_TICK_HZ, le=HIGHEST_TICK_HZ)] | None = None
    workdir: ExistingPath = Field(default=Path(), validate_default=True)
    python_path: list[ExistingPath] = []
    mounts: list[ExistingPath] = []
    env: dict[Variable, str | None] = {}  # None: a secret, taken from the caller's environment
    network: bool = False
    bridge: BridgeConfig | None = None
    vram_gb: Annotated[float, Field(ge=0)] | None = None
