"""Keeps the secrets in an agent's environment out of everything that a study stores."""

import os
from collections.abc import Mapping
from pathlib import Path

from routekit.episode.secrets import MASK as MASK
from routekit.episode.secrets import NAMES_VARIABLE, SECRET_NAME, mask, pieces
from routekit.errors import InputError

SHORTEST_UNDECLARED = 16  # a caller's AUTH_USER may well be part of a path; a token is longer


def is_secret(name: str, value: str | None) -> bool:
    """Secret are the variables that the config takes from the caller, and any that is named like one."""
    return value is None or SECRET_NAME.search(name) is not None


def declaration(agent_env: Mapping[str, str | None]) -> dict[str, str]:
    """The variable that tells a harness which others to mask."""
    names = [name for name, value in agent_env.items() if value is None]
    return {NAMES_VARIABLE: " ".join(names)} if names else {}


class Secrets:
    def __init__(self, *environments: Mapping[str, str | None]) -> None:
        declared = [item for environment in environments for item in environment.items()]
        self._declared = {name for name, _ in declared}
        self._named = [
            (name, value or os.environ.get(name, ""))
            for name, value in [*os.environ.items(), *declared]
            if is_secret(name, value)
        ]
        self._pieces = pieces(value for _, value in self._named)

    def mask(self, text: str) -> str:
        return mask(text, self._pieces)

    def refuse_in_agent_config(self, text: str) -> None:
        """That text must reach the agent as it is, so it is stored as it is."""
        for name, value in self._named:
            telling = name in self._declared or len(value) >= SHORTEST_UNDECLARED
            if telling and any(piece in text for piece in pieces([value])):
                raise InputError(
                    f"agent.config: holds the value of the secret {name}, and a study stores that text; "
                    f"list {name} under `agent.env`, and let the agent read it from its environment"
                )

    def copy_log(self, source: Path, target: Path, start: int = 0) -> None:
        """Copy the log from byte `start` on."""
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            source.open(encoding="utf-8", errors="replace") as lines,
            target.open("w", encoding="utf-8") as copy,
        ):
            lines.seek(start)
            copy.writelines(map(self.mask, lines))
