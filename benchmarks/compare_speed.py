"""`orchestrator compare` on Bench2Drive-sized result files and on ten times that, with `carla` unimportable.

python -m benchmarks.compare_speed
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from routekit.events import Kind

WITHOUT_CARLA = "import sys; sys.modules['carla'] = None; from orchestrator.cli import main; main()"
SEEDS = 3
TIMINGS = 3


def record(rng: random.Random, route: int) -> dict[str, object]:
    """As large as a real one: about 3 kB, most of it the twenty minimum-speed messages."""
    infractions: dict[str, list[str]] = {kind.value: [] for kind in Kind}
    speeds = [rng.uniform(50, 200) for _ in range(20)]
    infractions[Kind.MIN_SPEED.value] = [
        f"Average speed is {s:.2f}% of the surrounding traffic's one" for s in speeds
    ]
    collisions = rng.choice((0, 0, 1, 2))
    infractions[Kind.VEHICLE.value] = ["Agent collided against object with type=vehicle.audi.tt"] * collisions
    completion, penalty = rng.choice((100, 100, 100, rng.uniform(10, 60))), 0.6**collisions
    return {
        "route_id": f"RouteScenario_{route}_rep0",
        "scenario_name": f"Scenario{route % 44}_1",
        "save_name": f"RouteScenario_{route}_rep0",
        "status": "Completed" if completion == 100 else "Failed - Agent got blocked",
        "infractions": infractions,
        "scores": {
            "score_route": completion,
            "score_penalty": penalty,
            "score_composed": completion * penalty,
        },
        "meta": {"route_length": 150.0, "duration_game": 20.0, "duration_system": rng.uniform(50, 500)},
        "town_name": "Town12",
    }


def write_arm(folder: Path, routes: int) -> None:
    folder.mkdir()
    rng = random.Random(folder.name)
    for seed in range(SEEDS):
        content = {"_checkpoint": {"records": [record(rng, route) for route in range(routes)]}}
        (folder / f"seed-{seed}.json").write_text(json.dumps(content, indent=4))


def measure(folder: Path, options: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    started = time.perf_counter()
    command = [sys.executable, "-c", WITHOUT_CARLA, "compare", "a", "b", *options]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    for routes in (220, 2200):
        with tempfile.TemporaryDirectory() as scratch:
            for arm in "ab":
                write_arm(Path(scratch, arm), routes)
            for options in ([], ["--out", "report"]):
                wall_s, cpu_s, peak_mb = min(measure(Path(scratch), options) for _ in range(TIMINGS))
                job = f"{routes} routes x {SEEDS} seeds{', with the report' * bool(options)}"
                print(f"{job:<40}{wall_s:6.2f} s{cpu_s:6.2f} s of CPU{peak_mb:6.0f} MB")


if __name__ == "__main__":
    main()
