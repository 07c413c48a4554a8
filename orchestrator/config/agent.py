"""What an agent's section implies: the folders that it reads, and its environment."""

import os
from pathlib import Path

from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.secrets import with_secrets
from routekit.agents.hosting.profiles import PROFILES


def expand_homes(text: str) -> str:
    """Expand `~` in each `+`-separated part, since a container has another home."""
    return "+".join(os.path.expanduser(part) for part in text.split("+"))  # noqa: PTH111 (Path would tidy the text)


def agent_folder(agent: AgentConfig) -> Path | None:
    """The folder that the agent imports from; None for a built-in one."""
    file = Path(agent.file)
    if not file.is_absolute():
        return None
    return file.parent.parent if PROFILES[agent.profile].imports_from_root else file.parent


def agent_config_paths(agent: AgentConfig) -> list[Path]:
    """The files and folders that the agent's config text names, between its `+` signs."""
    named = [agent.workdir / part for part in expand_homes(agent.config).split("+") if part]
    return [Path(os.path.normpath(path)) for path in named if os.path.exists(path)]  # noqa: PTH110 (never raises)


def agent_environment(agent: AgentConfig) -> dict[str, str]:
    return with_secrets(agent.env, "agent.env")
