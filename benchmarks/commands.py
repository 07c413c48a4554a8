"""The commands that need no simulator, at a usual size and at ten times that: `python -m benchmarks.commands`.

The large study repeats the small one's attempts under more seeds. `compare` on result files has its own benchmark.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from orchestrator.config.engines import package_folder
from orchestrator.study.folder import StudyFolder

TOWN = package_folder("carla_standin") / "data" / "Gridley.xodr"


def measure(*arguments):
    """Wall seconds and peak MB of the command's own process."""
    started = time.monotonic()
    command = [sys.executable, "-m", "orchestrator", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return time.monotonic() - started, usage.ru_maxrss / 1024


def with_seeds(original, folder, seeds):
    study = StudyFolder(Path(shutil.copytree(original, folder)))
    manifest = study.manifest()
    manifest.route_seeds = [(route.id, seed, 0) for seed in range(seeds) for route in manifest.routes]
    study.save(manifest)
    (study.folder / "registration.json").unlink()
    for episode in manifest.episodes:
        if episode.seed:
            source = study.attempts.folder(episode._replace(seed=0))
            shutil.copytree(source, study.attempts.folder(episode), copy_function=os.link)
    return study.folder


def commands(study, routes, count):
    pool = routes / "routes.xml"
    return {
        "--help": ["--help"],
        "status": ["status", study],
        "report": ["report", study],
        "rescore": ["rescore", study, "--rules=leaderboard-2.1"],
        "compare": ["compare", study],
        "plan --pilot": ["plan", f"--pilot={study}", f"--routes={count}"],
        "clip": ["clip", study, "--route=0", "--at=5"],
        "routes generate --pool": [
            "routes",
            "generate",
            f"--map={TOWN}",
            f"--pool={count}",
            f"--out={routes}",
        ],
        "routes check": ["routes", "check", pool, f"--map={TOWN}"],
        "routes subset": ["routes", "subset", pool, f"--count={count // 2}"],
    }


def main(folder):
    measure("run", "--seeds=1", "--reruns=0", f"--out={folder / 'driven'}")
    usual, large = (
        commands(
            with_seeds(folder / "driven", folder / f"study{scale}", 5 * scale),
            folder / f"routes{scale}",
            100 * scale,
        )
        for scale in (1, 10)
    )
    print("| Command | 120 episodes, or 100 routes | Ten times that |\n|---|--:|--:|")
    for name in usual:
        figures = ("{:.2f} s, {:.0f} MB".format(*measure(*size[name])) for size in (usual, large))
        print(f"| `{name}` | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
