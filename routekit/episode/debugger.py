"""What a debugger and Ctrl-C do in the process that has the agent.

In a study, standard input is /dev/null and nobody can answer, so a breakpoint is refused. Under `orchestrator
redrive` the debugger runs, and quitting it ends the drive as Ctrl-C does. Neither is ever the agent's crash.
"""

from __future__ import annotations

import bdb
import contextlib
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Iterator

from routekit.errors import InputError

INTERRUPTED_FILE = "interrupted"  # in the attempt's folder; a bridged agent tells its harness by this
INTERRUPTED_STATUS = 128 + signal.SIGINT
REMEDY = "remove it, or debug one episode of a study at a terminal with `orchestrator redrive STUDY`"

_pending: list[BaseException] = []  # kept, since an agent may catch everything and drive on


def is_interactive() -> bool:
    try:
        return not os.path.samestat(os.fstat(0), Path(os.devnull).stat())
    except OSError:
        return False


def prepare_debuggers(folder: Path) -> None:
    """Call it before the agent is imported. `breakpoint()`, pdb and ipdb all go through `bdb.Bdb`."""
    set_quit = bdb.Bdb.set_quit

    def refuse(_: bdb.Bdb, frame: FrameType | None = None) -> None:
        frame = frame or sys._getframe(1)
        place = f"{frame.f_code.co_filename}:{frame.f_lineno}"
        _pending.append(InputError(f"{place}: a breakpoint, which nobody can answer here; {REMEDY}"))
        raise _pending[0]

    def end_the_drive(debugger: bdb.Bdb) -> None:
        (folder / INTERRUPTED_FILE).touch()
        _pending.append(KeyboardInterrupt())
        set_quit(debugger)

    if is_interactive():
        bdb.Bdb.set_quit = end_the_drive  # type: ignore[method-assign, assignment]
    else:
        bdb.Bdb.set_trace = refuse  # type: ignore[method-assign, assignment]


@contextlib.contextmanager
def minding_debuggers() -> Iterator[None]:
    """Raises InputError after a refused breakpoint and KeyboardInterrupt after a quit, whatever the block did."""
    try:
        yield
    finally:
        if _pending:
            raise _pending[0] from None


@contextlib.contextmanager
def noting_ctrl_c(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if is_interactive():
            (folder / INTERRUPTED_FILE).touch()
        raise


def was_interrupted(folder: Path) -> bool:
    return (folder / INTERRUPTED_FILE).exists()
