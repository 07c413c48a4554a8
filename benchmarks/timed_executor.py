"""The executor, which also writes the wall and CPU seconds of each call of the agent to `calls.txt`."""

import time
from pathlib import Path

from executor_ue5.harness import Executor
from routekit.agents.hosting.agent import HostedAgent
from routekit.episode.entry_point import main


def timed(call, file):
    def wrapper(*arguments):
        wall_s, cpu_s = time.perf_counter(), time.thread_time()
        control = call(*arguments)
        print(time.perf_counter() - wall_s, time.thread_time() - cpu_s, file=file, flush=True)
        return control

    return wrapper


if __name__ == "__main__":
    with Path("calls.txt").open("w") as calls:
        HostedAgent.__call__ = timed(HostedAgent.__call__, calls)
        main(Executor)
