"""Peak memory and CPU time of the rendering gap, from PNG files to intervals, on made-up frames.

python -m benchmarks.kid_memory [--frames 5000] [--distinct 500] [--model NAME]     exits 1 above 2 GB

It needs the `kid` extra. Beyond the distinct frames, routes repeat: that spares the model's time, but no memory.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from orchestrator.workflows.explain.features import FeatureModel
from orchestrator.workflows.explain.pipeline import DEFAULT_MODEL
from orchestrator.workflows.explain.rendering import RouteFrames, rendering_gap
from orchestrator.workflows.explain.tasks import MAX_POSES, ScoredAttempt
from routekit.episode.result import AttemptResult

LIMIT_GB = 2.0


def capture(folder: Path, brightest: int, rng: np.random.Generator) -> ScoredAttempt:
    folder.mkdir()
    frames = [{"file": f"{pose}.png", "fault": None} for pose in range(MAX_POSES)]
    for frame in frames:
        blocks = Image.fromarray(rng.integers(brightest, size=(9, 16, 3), dtype=np.uint8))
        blocks.resize((640, 360), Image.Resampling.NEAREST).save(folder / frame["file"], compress_level=1)
    return ScoredAttempt(folder, AttemptResult("scored", facts={"frames": frames}))


def main(frames: int, distinct: int, model: str, folder: Path) -> int:
    rng, captures = np.random.default_rng(0), []
    for number in range(distinct // MAX_POSES):
        baseline, candidate = (capture(folder / f"{number}-{top}", top, rng) for top in (200, 255))
        captures.append((baseline, candidate, baseline))
    routes = [
        RouteFrames(str(n), "straight", captures[n % len(captures)]) for n in range(frames // MAX_POSES)
    ]
    started = time.process_time()
    kid = rendering_gap(routes, folder, FeatureModel(model)).kid
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"{kid.frames} frames an engine, {model} on {kid.model.device}: KID {kid.value:.4f}, "
        f"{time.process_time() - started:.0f} s of CPU time, {peak_gb:.2f} GB at the peak"
    )
    return int(peak_gb > LIMIT_GB)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--frames", type=int, default=5000)
    parser.add_argument("--distinct", type=int, default=500)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(given.frames, given.distinct, given.model, Path(scratch)))
