"""Records which environment variables the agent's own code reads.

A read from `os.environ` is seen as it happens. Reads from a copy of it, or in a child process, cannot be seen, so
for those the source text is searched for names.
"""

from __future__ import annotations

import os
import re
import sys
from types import FrameType
from typing import Any, Callable, Iterator, Mapping

from routekit.agents.inputs.roots import PathRoots, tidy
from routekit.episode.inputs import SECRET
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
_NAME = r"([A-Z][A-Z0-9_]{2,})"
_LOOK_UP = re.compile(
    rf"""\[["']{_NAME}["']\](?!\s*=[^=])|(?:get|getenv|pop|setdefault)\(\s*["']{_NAME}["']"""
    rf"""|["']{_NAME}["']\s+(?:not\s+)?in\b|\$\{{?{_NAME}\b"""
)
_PREFIXES = re.compile(r"startswith\(([^)]*)")


def looked_up_in(source: str) -> list[str]:
    """The names that Python or shell code seems to look up. `MODEL_*` stands for a test of a prefix."""
    names = ["".join(groups) for groups in _LOOK_UP.findall(source)]
    return names + [
        f"{name}*" for name in re.findall(rf"""["']{_NAME}["']""", " ".join(_PREFIXES.findall(source)))
    ]


def counts(name: str) -> bool:
    """Whether the variable can be an input of the agent, unlike those that differ from one attempt to the next."""
    return not _OF_THE_ATTEMPT.fullmatch(name)


def value_of(name: str, environment: Mapping[str, str], roots: PathRoots) -> tuple[str, str | None]:
    """The value to store for a variable, and the path that it holds, if any. Of a secret, only that it is set."""
    if name.endswith("*"):
        names = sorted(each for each in environment if each.startswith(name[:-1]) and counts(each))
        return ", ".join(f"{each}={value_of(each, environment, roots)[0]}" for each in names) or "unset", None
    text = environment.get(name)
    if text is None:
        return "unset", None
    text = _URL_USER.sub("", text)  # the rest of such a URL counts
    if is_secret(name, text) or name in os.environ.get(NAMES_VARIABLE, "").split():
        return SECRET, None
    text = mask_own(text)
    if text.startswith("/"):
        return roots.name(tidy(text)) or text, tidy(text)
    # A longer text may be a secret that nobody declared.
    return (repr(text) if len(text) < SHORTEST else f"a text with hash {text_hash(ascii(text))}"), None


def watch_variables(roots: PathRoots, on_read: Callable[[str], None], on_copy: Callable[[], None]) -> None:
    """`on_read` gets the name of each variable that the process did not set itself, once."""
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
                on_read(key)
            return str(super().__getitem__(key))

        def __setitem__(self, key: str, value: str) -> None:
            done.add(key)
            super().__setitem__(key, value)

        def __iter__(self) -> Iterator[str]:
            if is_asked_by_agent(sys._getframe(1)):
                on_copy()
            for key in super().__iter__():
                listed[key] = key
                yield key

    os.environ.__class__ = WatchedEnviron
