"""What must stay the same for episodes to belong in one table."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from orchestrator.config import Config
from orchestrator.secrets import is_secret
from orchestrator.sides import Side
from orchestrator.study.weights import named_files
from routekit.errors import InputError
from routekit.hashing import file_hash

ABSENT = "absent"


def settings_identity(config: Config, sides: Mapping[str, Side]) -> dict[str, Any]:
    """The part that the config and its files decide. Where things lie, and how many slots run, is free."""
    setup = next(iter(sides.values())).setup
    agent = config.agent
    identity = {
        "engines": list(sides),
        "agent": Path(agent.file).name,
        "agent.config": agent.config,
        "agent.profile": agent.profile,
        "agent.track": agent.track,
        **{f"agent.env.{name}": value for name, value in agent.env.items() if not is_secret(name, value)},
        **{f"the file {name}": file_hash(file) for name, file in named_files(agent).items()},
        "traffic": setup.traffic,
        "rules": setup.rules,
        **{f"limits.{name}": value for name, value in asdict(setup.limits).items()},
        "rendering": config.rendering,
        "simulator": "carla" if config.real else "standin",
    }
    for name, side in sides.items():
        identity[f"{name} harness"] = side.harness
        identity[f"{name} server_args"] = config.engines[side.engine].server_args
        identity[f"{name} vehicles"] = [side.profile.ego, *side.profile.traffic]
    return identity


def refuse_changes(study: Path, before: Mapping[str, Any], now: Mapping[str, Any], *, whole: bool) -> None:
    if listing := changes(before, now, whole=whole):
        raise InputError(
            f"{study}: cannot be resumed, because its episodes would not be comparable:\n{listing}\n"
            "Undo that to resume, or give another --out to start a new study."
        )


def changes(before: Mapping[str, Any], now: Mapping[str, Any], *, whole: bool) -> str:
    """A line for each. With `whole`, an entry that has gone is a change too."""
    keys = {**before, **now} if whole else now
    lines = [
        f"  {key}: was {_short(before.get(key, ABSENT))}, is now {_short(now.get(key, ABSENT))}"
        for key in keys
        if before.get(key, ABSENT) != now.get(key, ABSENT)
    ]
    return "\n".join(lines[:10] + ([f"  and {len(lines) - 10} more"] if len(lines) > 10 else []))


def _short(value: Any) -> str:
    text = str(value)
    return text[:12] if len(text) == 64 and " " not in text else text[:80] or '""'
