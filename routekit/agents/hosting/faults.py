"""Classifies an exception in the agent's code: a failure to retry, a bad set-up, or a crash that is scored."""

from __future__ import annotations

import bdb
import contextlib
import errno
import os
import re
import shutil
import sys
import traceback
from pathlib import Path
from typing import Any, Iterator

import carla

from routekit.agents.hosting.remedies import read_only_remedy, remedy
from routekit.agents.inputs.roots import packages_folder
from routekit.episode import debugger
from routekit.episode.secrets import mask_own
from routekit.errors import BrokenAttempt, InputError

_RESOURCE_ERRNOS = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ESTALE, errno.EROFS),
    *(errno.ENOMEM, errno.EMFILE, errno.ENFILE),
}
_MACHINERY_TEXT = re.compile(
    r"(?i:out of memory|can(?:no|')t allocate memory|no space left on device)|std::bad_alloc"
    r"|\b(CUDA|cuDNN|CUDNN|CUBLAS|NCCL)(\b|_)|NVIDIA driver|AF_UNIX path too long"
    r"|while waiting for the simulator|std::exception|std::bad_cast|rpc::rpc_error"
    r"|did not match C\+\+ signature|No to_python"
)
_MACHINERY_TYPES = {  # by name: the packages that such a type must come from
    "OutOfMemoryError": ("torch", "cupy"),
    "ResourceExhaustedError": ("tensorflow",),
    "SensorReceivedNoData": ("leaderboard", "routekit"),
}
_MISSING_ATTRIBUTE = re.compile(r"(module )?'([\w.]+)'(?: object)? has no attribute")
_FULL_BYTES = 1 << 20
_MAX_MESSAGE_CHARS = 300


class AgentCrashed(Exception):
    """The agent's own code failed while it drove. That is a result: `Failed - Agent crashed`."""


@contextlib.contextmanager
def blame(agent_file: Path, doing: str, driving: bool = False) -> Iterator[None]:
    """Turn whatever the agent raises into BrokenAttempt, InputError or AgentCrashed, in one line."""
    try:
        with debugger.raising_debugger_exits():
            yield
    except (InputError, BrokenAttempt, AgentCrashed):
        raise
    except (Exception, SystemExit) as error:
        line = f"{place_of_error(error, agent_file)}: {_summary(error)}"
        if any(map(_wants_a_terminal, _causes(error))):
            cause = "the agent waits for a terminal, and has none"
            raise InputError(f"{line}: {cause}; {debugger.REMEDY}") from error
        if full := _full_folder():  # libraries report that in many ways, some without an errno
            raise BrokenAttempt(f"the disk of {full} is full, and the agent failed at {line}") from error
        if any(map(_is_machinery, _causes(error))):
            raise BrokenAttempt(f"the agent's machinery failed at {line}{read_only_remedy(error)}") from error
        if driving and not isinstance(error, ImportError):
            raise AgentCrashed(line) from error
        raise InputError(f"{line} (while {doing}){remedy(error, agent_file)}") from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those that it was raised over: agents often wrap what their model raised."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _wants_a_terminal(error: BaseException) -> bool:
    """Whether the error comes from `input()`, or from a debugger in one of the agent's worker processes."""
    is_unanswered = isinstance(error, EOFError) and "EOF when reading a line" in str(error)
    return is_unanswered or isinstance(error, bdb.BdbQuit)


def _is_machinery(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno in _RESOURCE_ERRNOS
    if isinstance(error, AttributeError):
        return _is_missing_from_client(error)
    if isinstance(error, (ImportError, KeyError, NameError, SyntaxError)):  # these only quote names
        return False
    kind = type(error)
    package = kind.__module__.partition(".")[0]
    if isinstance(error, MemoryError) or package in _MACHINERY_TYPES.get(kind.__name__, ()):
        return True
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    agents_own = (
        file is not None and packages_folder(file) is None and not file.startswith(sys.base_prefix + "/lib")
    )
    return not agents_own and _MACHINERY_TEXT.search(str(error)) is not None


def _is_missing_from_client(error: AttributeError) -> bool:
    """Whether the missing attribute is the CARLA client's. Those differ by release, which is not the agent's fault.

    The class's name alone does not tell, since other libraries have an `Image` too.
    """
    match = _MISSING_ATTRIBUTE.search(str(error))
    if match is None or match[1]:
        return match is not None and match[2].partition(".")[0] == "carla"
    in_client = getattr(carla, match[2], None)
    if not isinstance(in_client, type):
        return False
    owner = getattr(error, "obj", None)  # from Python 3.10 on
    if owner is not None:
        return owner is in_client or type(owner) is in_client
    at_hand = {kind for kind in map(type, _values_at(error)) if kind.__name__ == match[2]}
    return (at_hand or _classes_named(match[2])) == {in_client}


def _values_at(error: BaseException) -> Iterator[Any]:
    """The local variables, and their attributes, that the failing function names."""
    for frame, _ in list(traceback.walk_tb(error.__traceback__))[-1:]:
        for value in frame.f_locals.values():
            yield value
            with contextlib.suppress(Exception):
                yield from [each for name, each in vars(value).items() if name in frame.f_code.co_names]


def _classes_named(name: str) -> set[type]:
    seen: set[type] = set()
    waiting: list[type] = [object]
    while waiting:
        new: set[type] = set(type.__subclasses__(waiting.pop())) - seen
        seen |= new
        waiting += new
    return {kind for kind in seen if kind.__name__ == name}


def _full_folder() -> str | None:
    """The agent's TMPDIR or SAVE_PATH if its disk is full, else None."""
    for folder in filter(None, map(os.environ.get, ("TMPDIR", "SAVE_PATH"))):
        with contextlib.suppress(OSError):
            if shutil.disk_usage(folder).free < _FULL_BYTES:
                return folder
    return None


def place_of_error(error: BaseException, agent_file: Path) -> str:
    """The deepest line in the agent's own folder, which tells the user more than one inside a library."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}"
    own = [
        f"{frame.filename}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if agent_file.parent in Path(frame.filename).parents and "site-packages" not in frame.filename
    ]
    return own[-1] if own else str(agent_file)


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(mask_own(str(error)).split())[:_MAX_MESSAGE_CHARS]}"
