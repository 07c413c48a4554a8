"""Runs the executor on each attempt folder that it reads, in a fork that has the heavy imports behind it.

    python -m benchmarks.fork_server [MODULE...]

It answers each line with the executor's exit status. The agent and the checkouts are imported anew each time.
"""

import importlib
import os
import signal
import sys

from executor_ue5.harness import Executor
from routekit.episode.entry_point import main

TIMEOUT_S = 400  # the 0.9.15 Traffic Manager can deadlock


def drive(folder):
    os.chdir(folder)
    log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    signal.alarm(TIMEOUT_S)
    sys.argv[1:] = [folder]
    main(Executor)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        importlib.import_module(name)
    for line in sys.stdin:
        child = os.fork() or drive(line.rstrip("\n"))
        print(os.waitpid(child, 0)[1], flush=True)
