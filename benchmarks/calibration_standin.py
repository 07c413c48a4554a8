"""`orchestrator calibrate` on the stand-in: a baseline, ordinary nights of `noisy`, then two degraded ones.

python -m benchmarks.calibration_standin [FOLDER]     exits 1 on a false alarm or on none for the last night
"""

import json
import subprocess
import sys
import tempfile

ORDINARY_NIGHTS = 6
MILD, SEVERE = "lapses=6", "lapses=12"  # one night of twelve routes can miss the first


def night(folder: str, *options: str) -> int:
    command = [
        sys.executable,
        "-m",
        "orchestrator",
        "calibrate",
        "--engine",
        "ue5",
        "--out",
        folder,
        "--json",
    ]
    done = subprocess.run([*command, *options], stdout=subprocess.PIPE, text=True)
    summary = json.loads(done.stdout)
    arm = summary["sides"]["ue5"]
    print(
        f"night {len(summary['nights'])} {' '.join(options)}: {summary['status']}, exit status {done.returncode}, "
        f"mean {arm['nightly_means'][-1]:.1f} against {arm['baseline_mean']:.1f}",
        flush=True,
    )
    return done.returncode


def main(folder: str) -> int:
    ordinary = [night(folder, "--baseline"), *(night(folder) for _ in range(ORDINARY_NIGHTS))]
    night(folder, "--agent-config", MILD)
    degraded = night(folder, "--agent-config", SEVERE)
    return int(any(ordinary) or degraded != 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else scratch))
