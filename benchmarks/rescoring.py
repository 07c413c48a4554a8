"""Re-score 1,000 episodes of 1,000 ticks: `python -m benchmarks.rescoring [EPISODES]`.

Each episode is the same made-up drive in traffic, with lights, stop signs and collisions, in a file of its own.
"""

import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

from routekit.rules import LEADERBOARD_2_1
from routekit.scorer import rescore
from routekit.trace import Body, Pose
from tests.routekit.ticks import RED, cruise, header, hit, light_at, sign_at, write_trace

LENGTH_M = 504  # at half a metre a tick, 99% of it takes 1,000 ticks


def write_episode(folder):
    lights = [light_at(float(x), id=x) for x in range(50, LENGTH_M, 100)]
    road = header(LENGTH_M, lights, [sign_at(100.0), sign_at(300.0)])
    ticks = [
        tick._replace(
            look_ahead=tick.look_ahead if abs(tick.location[0] % 200 - 100) <= 4 else (),
            tail_lane=tick.tail_lane if abs(tick.location[0] % 100 - 48) <= 15 else (0, 0),
        )
        for tick in cruise(0, LENGTH_M + 5, lights=RED * len(lights), traffic_mps=12.0)
    ]
    cars = [
        Pose(Body(id, "vehicle.mini.cooper", (2.0, 1.0, 0.75)), id * 7.0, 3.5, 180.0) for id in range(2, 12)
    ]
    folder.mkdir()
    return write_trace(folder, ticks, road, [hit(tick) for tick in range(200, 240)], others=cars)


def main():
    episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with tempfile.TemporaryDirectory() as scratch:
        first = write_episode(Path(scratch, "0"))
        for number in range(1, episodes):
            shutil.copytree(first, Path(scratch, str(number)))
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        for number in range(1, episodes + 1):
            record = rescore(Path(scratch, str(number - 1)), LEADERBOARD_2_1, LEADERBOARD_2_1.limits)
            if number in (episodes // 10, episodes):
                print(
                    f"{number} episodes of {record['meta']['duration_game'] * 20:.0f} ticks on one core: "
                    f"{time.perf_counter() - wall_s:.1f} s, {time.process_time() - cpu_s:.1f} s of CPU, "
                    f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
                )


if __name__ == "__main__":
    main()
