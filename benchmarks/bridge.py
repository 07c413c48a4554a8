"""Six 1600x900 cameras and a lidar through the bridge: the time that it adds to a tick, and its memory.

python -m orchestrator.runtimes.netns python -m benchmarks.bridge [--ticks N] [--memory-ticks N] [--python AGENTS]
"""

import argparse
import contextlib
import sys
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.sensor_path import SPECS, STANDING
from routekit.agents.hosting.recording import FILE_NAME as RECORDING
from routekit.episode.heartbeat import last_beat
from routekit.files import write_json
from routekit.rules import Limits
from tests.executor_ue5.drives import agent_file, episode_of, finish, setup_of, start
from tests.support import standin

AGENT = STANDING.format(specs=SPECS)


@contextlib.contextmanager
def episode(ticks, python, record=False):
    """Gives the attempt's folder and its processes. With no `python`, the agent is in-process."""
    with tempfile.TemporaryDirectory() as scratch, standin() as port:
        folder = Path(scratch)
        limits = Limits(blocked_s=1e6, max_ticks=ticks)
        setup = setup_of(agent_file(folder, AGENT), "seeded", limits=limits, bridged=bool(python))
        setup = replace(setup, record=record)
        write_json(folder / "setup.json", asdict(setup))
        episode_of(port, setup).write(folder)
        processes = [start(folder, harness="benchmarks.timed_executor")]
        if python:
            processes.append(start(folder, "--stall-s=300", python=python, harness="routekit.agents.bridge"))
        try:
            yield folder, processes
        finally:
            for process in processes:
                process.kill()


def agent_ms(ticks, python):
    """From the harness's call of the agent until it has the control: median, mean, and the harness's CPU."""
    with episode(ticks, python) as (folder, processes):
        assert finish(processes[0], 3600) == 0, (folder / "log").read_text()[-2000:]
        wall_ms, cpu_ms = 1000 * np.loadtxt(folder / "calls.txt").T
        return np.array([np.median(wall_ms), wall_ms.mean(), cpu_ms.mean()])


def watch_memory(ticks, python):
    """Resident memory counts the shared blocks in each process that has touched them."""
    with episode(ticks + 50, python, record=True) as (folder, processes):
        for mark in range(ticks // 5, ticks + 1, ticks // 5):
            while last_beat(folder).ticks < mark:
                assert processes[0].poll() is None, (folder / "log").read_text()[-2000:]
                time.sleep(0.05)
            harness, agent = (psutil.Process(process.pid).memory_info().rss / 1e6 for process in processes)
            recording_mb = (folder / RECORDING).stat().st_size / 1e6
            print(
                f"tick {mark}: harness {harness:.0f} MB, agent {agent:.0f} MB, recording {recording_mb:.1f} MB",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=400)
    parser.add_argument("--memory-ticks", type=int, default=5000)
    parser.add_argument("--python", default=sys.executable, help="the agent's interpreter")
    options = parser.parse_args()
    if options.ticks:
        direct, bridged = agent_ms(options.ticks, None), agent_ms(options.ticks, options.python)
        print(f"{'ms a tick':<12}{'median':>8}{'mean':>8}{'CPU':>8}")
        for name, row in (("in-process", direct), ("bridged", bridged), ("added", bridged - direct)):
            print(f"{name:<12}" + "".join(f"{value:>8.2f}" for value in row), flush=True)
    if options.memory_ticks:
        watch_memory(options.memory_ticks, options.python)


if __name__ == "__main__":
    main()
