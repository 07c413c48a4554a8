"""`python -IS reaper.py SCRIPT` runs a job, and kills all that it started once it ends, or on SIGTERM.

As a subreaper it inherits every orphan of the job, also one that left with `setsid` or by forking twice.
It is copied into containers, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import sys
from pathlib import Path

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
AWAITED = {signal.SIGTERM, signal.SIGCHLD}


def prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def start(script: str) -> int:
    """Start the job in its own process group, so that a SIGTERM for the reaper never reaches an agent's handler."""
    if (job := os.fork()) == 0:
        os.setpgid(0, 0)
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, AWAITED)
        os.execvp("bash", ["bash", script])
    return job


def wait_for(job: int) -> int:
    """Its status as a shell gives it. Orphans that end meanwhile are collected."""
    while signal.sigwait(AWAITED) == signal.SIGCHLD:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            pid, status = ended
            if pid == job:
                return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    # The job first: an agent that saw its model server die would record a crash.
    os.kill(job, signal.SIGKILL)
    return 128 + signal.SIGKILL


def kill_descendants() -> None:
    """Kill all children, again and again: as a subreaper, this process inherits the children of those killed."""
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for stat in Path("/proc").glob("[0-9]*"):
                with contextlib.suppress(OSError, IndexError):
                    if int((stat / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                        os.kill(int(stat.name), signal.SIGKILL)
            signal.sigtimedwait({signal.SIGCHLD}, 0.05)


if __name__ == "__main__":
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED)
    exit_status = wait_for(start(sys.argv[1]))
    kill_descendants()
    os._exit(exit_status)
