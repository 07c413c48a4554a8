"""Keeps the secrets in an agent's environment out of everything that a study stores."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

MASK = "[secret]"
SECRET_NAME = re.compile(
    r"(^|_)(API)?(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|KEY|AUTH)($|_)", re.IGNORECASE
)
SHORTEST = 6  # masking "1" or "true" would garble a log and hide nothing


def is_secret(name: str, value: str | None) -> bool:
    """Secret are the variables that the config takes from the caller, and any that is named like one."""
    return value is None or SECRET_NAME.search(name) is not None


class Secrets:
    def __init__(self, agent_env: Mapping[str, str | None]) -> None:
        variables = [*os.environ.items(), *agent_env.items()]
        values = {value or os.environ.get(name, "") for name, value in variables if is_secret(name, value)}
        lines = {line for value in values for line in value.splitlines() if len(line) >= SHORTEST}
        self._values = sorted(lines, key=len, reverse=True)

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def copy_log(self, source: Path, target: Path, start: int = 0) -> None:
        """Copy the log from byte `start` on."""
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            source.open(encoding="utf-8", errors="replace") as lines,
            target.open("w", encoding="utf-8") as copy,
        ):
            lines.seek(start)
            copy.writelines(map(self.mask, lines))
