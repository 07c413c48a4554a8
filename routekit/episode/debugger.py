"""What a debugger and Ctrl-C do in the process that has the agent.

In a study, standard input is /dev/null and nobody can answer, so a breakpoint is refused. Under `orchestrator
redrive` the debugger runs, and quitting it ends the drive as Ctrl-C does. Neither is ever the agent's crash.

Both are noted in a file of the attempt's folder, since an exception alone would not do: an agent may catch everything
and drive on, and its workers and a bridged agent are other processes than the harness.
"""

from __future__ import annotations

import bdb
import contextlib
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Any, Iterator

from routekit.errors import InputError
from routekit.files import write_atomically

INTERRUPTED_FILE = "interrupted"
BREAKPOINT_FILE = "breakpoint"  # holds the refusal
INTERRUPTED_STATUS = 128 + signal.SIGINT
REMEDY = "remove it, or debug one episode of a study at a terminal with `orchestrator redrive STUDY`"

attempt_folder: Path | None = None  # set by `prepare_debuggers`


def is_interactive() -> bool:
    try:
        return not os.path.samestat(os.fstat(0), Path(os.devnull).stat())
    except OSError:
        return False


def prepare_debuggers(folder: Path) -> None:
    """Call it before the agent is imported. `breakpoint()`, pdb and ipdb all go through `bdb.Bdb`."""
    global attempt_folder
    attempt_folder = folder
    set_trace, set_quit = bdb.Bdb.set_trace, bdb.Bdb.set_quit

    def trace_or_refuse(debugger: bdb.Bdb, frame: FrameType | None = None) -> None:
        frame = frame or sys._getframe(1)
        if _is_a_worker():
            cause = "a breakpoint in a worker process, which has no terminal even in a redrive; remove it"
        elif not is_interactive():
            cause = f"a breakpoint, which nobody can answer here; {REMEDY}"
        else:
            return set_trace(debugger, frame)
        refusal = f"{frame.f_code.co_filename}:{frame.f_lineno}: {cause}"
        write_atomically(folder / BREAKPOINT_FILE, refusal)
        raise InputError(refusal)

    def end_the_drive(debugger: bdb.Bdb) -> None:
        if is_interactive():
            (folder / INTERRUPTED_FILE).touch()
        set_quit(debugger)

    patched: Any = bdb.Bdb
    patched.set_trace, patched.set_quit = trace_or_refuse, end_the_drive


def _is_a_worker() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None


@contextlib.contextmanager
def raising_debugger_exits() -> Iterator[None]:
    """Raises InputError after a refused breakpoint and KeyboardInterrupt after a quit, whatever the block did."""
    try:
        yield
    finally:
        if attempt_folder and os.access(attempt_folder / BREAKPOINT_FILE, os.F_OK):
            raise InputError((attempt_folder / BREAKPOINT_FILE).read_text(encoding="utf-8")) from None
        if attempt_folder and was_interrupted(attempt_folder):
            raise KeyboardInterrupt from None


@contextlib.contextmanager
def noting_ctrl_c(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if is_interactive():
            (folder / INTERRUPTED_FILE).touch()
        raise


def was_interrupted(folder: Path) -> bool:
    """It avoids `Path.exists`, whose answers are recorded as the agent's inputs."""
    return os.access(folder / INTERRUPTED_FILE, os.F_OK)
