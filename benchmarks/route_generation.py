"""Time and memory of `orchestrator routes generate`, through the command line.

    python -m benchmarks.route_generation MAP.xodr [--python PYTHON_WITH_0.9.15 --agents CARLA/PythonAPI/carla]

With --agents, the official planner measures every route of the quota sets too.
"""

import argparse
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.planner_parity import official_plans
from routekit.routes.opendrive import read_opendrive
from routekit.routes.route_xml import read_routes


def generate(map_file, folder, *options):
    """Returns mapping.json, the wall time, and a line of measurements."""
    command = ["orchestrator", "routes", "generate", "--map", map_file, "--out", folder, *options]
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - started
    assert status == 0
    mapping = json.loads((folder / "mapping.json").read_text())
    quota_counts = ", ".join(f"{kind} {row['got']}/{row['wanted']}" for kind, row in mapping["quota"].items())
    cost = f"{wall_s:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"
    return mapping, wall_s, f"{cost}; {quota_counts}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--agents")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    keypoints, stated_m, pool_s = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(options.seeds):
            folder = Path(scratch, f"seed-{seed}")
            mapping, _, line = generate(options.map, folder, "--seed", seed)
            keypoints += [route.keypoints for route in read_routes(folder / "routes.xml")]
            stated_m += [row["length_m"] for row in mapping["routes"]]
            print(f"seed {seed}: {line}")
        for size in (100, 1000):
            _, wall_s, line = generate(options.map, Path(scratch, f"pool-{size}"), "--pool", size)
            pool_s.append(wall_s)
            print(f"pool of {size}: {line}")
    print(f"ten times the pool takes {pool_s[1] / pool_s[0]:.1f} times as long")
    if options.agents:
        plans = official_plans(options.python, options.agents, read_opendrive(options.map), keypoints)
        lengths_m = [sum(math.dist(a[:3], b[:3]) for a, b in itertools.pairwise(plan)) for plan in plans]
        worst_m = max(abs(a - b) for a, b in zip(lengths_m, stated_m, strict=True))
        print(
            f"the official planner's length is within {worst_m:.4f} m of the stated one on {len(plans)} routes"
        )


if __name__ == "__main__":
    main()
