"""What counts as a secret. A harness masks its own messages, since the host may die before it can."""

from __future__ import annotations

import json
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
# In a model, KEY and TOKEN also name an entry of a dict and a piece of text.
_ONLY_FOR_CREDENTIALS = re.compile(
    r"SECRET|PASS|CREDENTIAL|AUTH|API|ACCESS|PRIVATE|LICEN|PAT$|PWD$", re.IGNORECASE
)
_MODEL_WORD = (
    "(use|num|max|min|state|dict|prune|sort|ckpt|checkpoint|weights?|ema|metric|loss|label|input|output|feature"
    "|sensor|camera|image|layer|backbone|encoder|decoder|cls|bos|eos|pad|sep|unk|mask|start|stop|end)"
)
_MODEL_NAME = re.compile(rf"(^|_){_MODEL_WORD}_(key|token)$", re.IGNORECASE)
_MODEL_VALUE = re.compile(rf"(^|[._]){_MODEL_WORD}($|[._])")
_PLAIN_WORDS = re.compile(
    r"[a-z]{1,12}\d?([._]([a-z]{1,12}\d?|\d{1,3})){0,5}\.?|<[/|a-z_]{1,20}>|\[[A-Z]{3,4}\]"
)


def is_secret(name: str, value: str | None) -> bool:
    """Whether a variable is a secret: it has no value in the config, is named like one, or holds a URL's password."""
    if value is None or value == MASK or URL_PASSWORD.search(value):
        return True
    return bool(SECRET_NAME.search(name)) and not _is_setting(name, value)


def _is_setting(name: str, value: str) -> bool:
    """Whether a variable that is named like a secret is only a setting, as in STATE_KEY=model_ema.

    In doubt it is a secret, because settings are stored in the study.
    """
    if SWITCH.fullmatch(value):
        return True
    if _ONLY_FOR_CREDENTIALS.search(name):
        return False
    is_about_a_model = _MODEL_NAME.search(name) or _MODEL_VALUE.search(value)
    return 0 < len(value) < SHORTEST or bool(is_about_a_model and _PLAIN_WORDS.fullmatch(value))


def pieces(values: Iterable[str]) -> list[str]:
    """The strings to mask: each line of the values and each URL's password.

    Each also comes as Python and JSON would print it. The longest are first, since one may contain another.
    """
    found: set[str] = set()
    for value in values:
        passwords = [match[2] for match in URL_PASSWORD.finditer(value)]
        found.update(value.splitlines(), passwords, map(unquote, passwords))
    forms = {form for piece in found if len(piece) >= SHORTEST for form in _printed_forms(piece)}
    return sorted(forms, key=len, reverse=True)


def _printed_forms(text: str) -> list[str]:
    data = os.fsencode(text)
    quoted = [repr(text), repr(data)[1:], json.dumps(text), json.dumps(text, ensure_ascii=False)]
    # Beside a double quote, repr escapes single quotes.
    beside_a_double_quote = [repr('"' + text)[2:-1], repr(b'"' + data)[3:-1]]
    return [text, *beside_a_double_quote, *(each[1:-1] for each in quoted)]


def mask(text: str, secrets: Iterable[str]) -> str:
    """The text with those secrets, and the password of any URL, masked."""
    for secret in secrets:
        text = text.replace(secret, MASK)
    return URL_PASSWORD.sub(rf"\1{MASK}@", text)


def own_secrets() -> dict[str, str]:
    """The secrets in this process's environment, by name."""
    declared = os.environ.get(NAMES_VARIABLE, "").split()
    variables = {name: value for name, value in os.environ.items() if name != NAMES_VARIABLE}
    return {name: value for name, value in variables.items() if name in declared or is_secret(name, value)}


def mask_own(text: str) -> str:
    return mask(text, pieces(own_secrets().values()))
