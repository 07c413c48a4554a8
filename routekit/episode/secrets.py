"""What counts as a secret. A harness masks its own messages, since the host may die before it can."""

from __future__ import annotations

import os
import re
from typing import Iterable
from urllib.parse import unquote

MASK = "[secret]"
NAMES_VARIABLE = "AGENT_SECRET_NAMES"  # those that the config declares, whatever they are called
SECRET_NAME = re.compile(
    r"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(^|_)((API|ACCESS|SECRET)?KEY|AUTH))($|_)"
    r"|(^|_)(PAT|PASS)$|_PWD$|^SSHPASS$",
    re.IGNORECASE,
)
URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,256}:)([^\s/'\"]{1,512})@")
SWITCH = re.compile(r"\d{1,3}|true|false|yes|no|on|off", re.IGNORECASE)  # SECOND_PASS=1 is a setting
SHORTEST = 6  # masking "1" or "true" would garble a log and hide nothing


def is_secret(name: str, value: str | None) -> bool:
    """One that the config takes from the caller (None), is named like a secret, or holds a URL's password."""
    if value is None or value == MASK or URL_PASSWORD.search(value):
        return True
    return bool(SECRET_NAME.search(name)) and not SWITCH.fullmatch(value)


def pieces(values: Iterable[str]) -> list[str]:
    """The values line by line and the passwords of their URLs, longest first: one secret may hold another."""
    found: set[str] = set()
    for value in values:
        passwords = [match[2] for match in URL_PASSWORD.finditer(value)]
        found.update(value.splitlines(), passwords, map(unquote, passwords))
    return sorted((piece for piece in found if len(piece) >= SHORTEST), key=len, reverse=True)


def mask(text: str, secrets: Iterable[str]) -> str:
    """Without those, and without the password of any URL."""
    for secret in secrets:
        text = text.replace(secret, MASK)
    return URL_PASSWORD.sub(rf"\1{MASK}@", text)


def mask_own(text: str) -> str:
    """Without the secrets of this process's environment."""
    declared = os.environ.get(NAMES_VARIABLE, "").split()
    variables = {name: value for name, value in os.environ.items() if name != NAMES_VARIABLE}
    secrets = (value for name, value in variables.items() if name in declared or is_secret(name, value))
    return mask(text, pieces(secrets))
