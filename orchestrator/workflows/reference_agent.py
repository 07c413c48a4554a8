"""The built-in `reference` driver in place of a user's agent, for `selftest` and `explain`."""

from pathlib import Path

from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.secrets import is_secret


def reference_agent(replaced: AgentConfig, profile: str, tick_hz: float) -> AgentConfig:
    """The config of `reference`, with those of the replaced agent's settings that imports may depend on."""
    reference = AgentConfig(file="reference", profile=profile, tick_hz=tick_hz)
    if replaced.bridge:  # then the client ran without any of them
        return reference
    return reference.model_copy(
        update={
            "env": {name: value for name, value in replaced.env.items() if not is_secret(name, value)},
            "python_path": [Path(path) for path in replaced.python_path if Path(path).exists()],
            "mounts": [Path(path) for path in replaced.mounts if Path(path).exists()],
        }
    )
