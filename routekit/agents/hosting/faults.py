"""Whose fault an exception in the agent's code is: the machinery's, the set-up's, or the driver's."""

from __future__ import annotations

import contextlib
import errno
import re
import traceback
from pathlib import Path
from typing import Iterator

import carla

from routekit.episode.secrets import mask_own
from routekit.errors import BrokenAttempt, InputError

_RESOURCE_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ESTALE}
_RESOURCE_TEXT = re.compile(
    r"(?i:out of memory|can(?:no|')t allocate memory|no space left on device)|std::bad_alloc"
    r"|OutOfMemoryError|ResourceExhaustedError|CUDA|cuDNN|CUDNN|CUBLAS|NCCL|NVIDIA driver"
)
_CLIENT_TEXT = re.compile(
    r"while waiting for the simulator|std::exception|std::bad_cast|rpc::rpc_error|SensorReceivedNoData"
    r"|did not match C\+\+ signature|No to_python|module 'carla[.\w]*' has no attribute"
)
_OWNER_OF_MISSING_ATTRIBUTE = re.compile(r"'(\w+)'(?: object)? has no attribute")
_MAX_MESSAGE_CHARS = 300


class AgentCrashed(Exception):
    """The agent's own code failed while it drove. That is a result: `Failed - Agent crashed`."""


@contextlib.contextmanager
def blame(agent_file: Path, doing: str, driving: bool = False) -> Iterator[None]:
    """Turn whatever the agent raises into BrokenAttempt, InputError or AgentCrashed, in one line."""
    try:
        yield
    except (InputError, BrokenAttempt, AgentCrashed):
        raise
    except (Exception, SystemExit) as error:
        line = f"{place_of_error(error, agent_file)}: {_summary(error)}"
        if any(map(_is_machinery, _causes(error))):
            raise BrokenAttempt(f"the agent's machinery failed at {line}") from error
        if driving and not isinstance(error, ImportError):
            raise AgentCrashed(line) from error
        raise InputError(f"{line} (while {doing}){_remedy(error)}") from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those that it was raised over: agents often wrap what their model raised."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _is_machinery(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno in _RESOURCE_ERRNOS
    if isinstance(error, (ImportError, KeyError, NameError, SyntaxError)):  # these only quote names
        return False
    text = f"{type(error).__name__}: {error}"
    owner = _OWNER_OF_MISSING_ATTRIBUTE.search(text)
    in_client = _CLIENT_TEXT.search(text) or (owner and hasattr(carla, owner.group(1)))
    return bool(isinstance(error, MemoryError) or _RESOURCE_TEXT.search(text) or in_client)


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


def _remedy(error: BaseException) -> str:
    if not isinstance(error, ImportError):
        return ""
    if (error.name or "").partition(".")[0] in ("leaderboard", "srunner", "agents"):
        return "; point LEADERBOARD_ROOT, SCENARIO_RUNNER_ROOT and CARLA_ROOT at the agent's own checkouts"
    return "; install it in the environment that runs the agent"
