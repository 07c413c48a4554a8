"""Sees the variables that the agent's own code reads by name."""

from __future__ import annotations

import os
import re
import sys
from types import FrameType
from typing import Any, Callable, Iterator

from routekit.agents.inputs.roots import Roots, tidy
from routekit.episode.secrets import NAMES_VARIABLE, SHORTEST, is_secret, mask_own
from routekit.files import text_hash

# These say where and when an attempt runs, and not what the agent is.
_OF_THE_ATTEMPT = re.compile(
    r"SAVE_PATH|ROUTES|TMPDIR|TMP|TEMP|HOME|PWD|OLDPWD|PATH|PYTHONPATH|LD_LIBRARY_PATH|USER|LOGNAME|HOSTNAME"
    r"|DISPLAY|TERM|COLUMNS|LINES|SHELL|SHLVL|STY|CARLA_CACHE_DIR|GPU_DEVICE_ORDINAL|\w+_VISIBLE_DEVICES"
    r"|(SLURMD?|SUBMITIT|SSH|TMUX|XDG|APPTAINER|SINGULARITY)(_\w+)?"
)
_URL_USER = re.compile(r"(?<=://)[^/\s]*@")
_READ_FOR_THEIR_CALLER = ("os", "collections.abc", "_collections_abc")


def value_of(name: str, text: str | None, roots: Roots) -> tuple[str, str | None]:
    """What is stored for a variable, and the path that it holds. Of a secret, only that it is set."""
    if text is None:
        return "unset", None
    text = _URL_USER.sub("", text)  # the rest of such a URL counts
    if is_secret(name, text) or name in os.environ.get(NAMES_VARIABLE, "").split():
        return "a secret", None
    text = mask_own(text)
    if text.startswith("/"):
        return roots.name(tidy(text)) or text, tidy(text)
    # A longer text may be a secret that nobody declared.
    return (repr(text) if len(text) < SHORTEST else f"a text with hash {text_hash(ascii(text))}"), None


def watch_variables(roots: Roots, on_read: Callable[[str, str, str | None], None]) -> None:
    """`on_read` gets the item, value and path once for each variable that the process did not set itself."""
    done: set[str] = set()
    own_code: dict[str, bool] = {}
    listed: dict[str, str] = {}  # the very key objects that iteration gave out, as to `dict(os.environ)`
    plain: Any = type(os.environ)

    def is_asked_by_agent(frame: FrameType | None) -> bool:
        while frame and (
            frame.f_globals.get("__name__") in _READ_FOR_THEIR_CALLER or frame.f_code.co_name == "expandvars"
        ):
            frame = frame.f_back
        file = frame.f_code.co_filename if frame else "<none>"
        if file not in own_code:  # OmegaConf reads what the agent's config tells it to
            own_code[file] = roots.is_own_code(file) or "/omegaconf/resolvers/" in file
        return own_code[file]

    class WatchedEnviron(plain):  # type: ignore[misc]
        def __getitem__(self, key: str) -> str:
            if key not in done and listed.get(key) is not key and is_asked_by_agent(sys._getframe(1)):
                done.add(key)
                if not _OF_THE_ATTEMPT.fullmatch(key):
                    on_read(f"variable {key}", *value_of(key, self.get(key), roots))
            return str(super().__getitem__(key))

        def __setitem__(self, key: str, value: str) -> None:
            done.add(key)
            super().__setitem__(key, value)

        def __iter__(self) -> Iterator[str]:
            for key in super().__iter__():
                listed[key] = key
                yield key

    os.environ.__class__ = WatchedEnviron
