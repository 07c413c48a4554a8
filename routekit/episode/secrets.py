"""What counts as a secret. A harness masks its own messages, since the host may die before it can."""

from __future__ import annotations

import os
import re
from typing import Iterable

MASK = "[secret]"
NAMES_VARIABLE = "AGENT_SECRET_NAMES"  # those that the config declares, whatever they are called
SECRET_NAME = re.compile(
    r"(^|_)(API)?(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|KEY|AUTH)($|_)", re.IGNORECASE
)
SHORTEST = 6  # masking "1" or "true" would garble a log and hide nothing


def pieces(values: Iterable[str]) -> list[str]:
    """The values line by line, longest first: one secret may hold another."""
    lines = {line for value in values for line in value.splitlines() if len(line) >= SHORTEST}
    return sorted(lines, key=len, reverse=True)


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def mask_own(text: str) -> str:
    """Without the secrets of this process's environment."""
    declared = os.environ.get(NAMES_VARIABLE, "").split()
    names = [name for name in os.environ if name in declared or SECRET_NAME.search(name)]
    return mask(text, pieces(os.environ[name] for name in names if name != NAMES_VARIABLE))
