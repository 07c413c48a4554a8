"""What it costs to record an agent's inputs: with and without the watch, in one new process for each episode.

    python -m benchmarks.input_watch --python EXE

EXE needs torch and safetensors. Prints the CPU seconds of the process and its watcher, since wall time on a busy
machine says little.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from routekit.episode.inputs import Inputs

EPISODE = """\
import sys
from pathlib import Path
from routekit.agents.inputs.hooks import InputWatch
from routekit.episode.file import Agent, Setup
watch = sys.argv[1:] and InputWatch(Setup(Agent(__file__), None, "", "", None), Path(sys.argv[1]), Path.cwd())
watch and watch.before_import()
{body}
watch and watch.catch_up()
"""
LOAD = "import safetensors; safetensors.safe_open('w.safetensors', 'np').get_tensor('w').sum()"
MAKE = (
    "import numpy, safetensors.numpy as s; s.save_file({'w': numpy.ones(2**28, 'float32')}, 'w.safetensors')"
)
CASES = {
    "nothing": "",
    "import torch": "import torch",
    "1 GiB through safetensors": LOAD,
    "4,000 ticks that each open a file": "for _ in range(4000): open(__file__).close()",
}


def cpu_s(command, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        command, cwd=folder, env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True)
    parser.add_argument("--episodes", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([options.python, "-c", MAKE], cwd=folder, check=True)
        time.sleep(2)  # a younger file is hashed anew
        for case, body in CASES.items():
            (folder / "agent.py").write_text(EPISODE.format(body=body))
            command, plain, watched = [options.python, folder / "agent.py"], [], []
            (folder / "study/running").mkdir(parents=True, exist_ok=True)
            for _ in range(options.episodes):
                attempt = Path(tempfile.mkdtemp(dir=folder / "study/running"))
                plain.append(cpu_s(command, folder))
                watched.append(cpu_s([*command, attempt], folder))
            each = ", ".join(f"{seconds:.2f}" for seconds in watched)
            used = Inputs.read(attempt).values
            print(
                f"{case}: {statistics.median(plain):.2f} s unwatched; watched {each}; {len(used)} items",
                flush=True,
            )
            assert body != LOAD or "file <agent>/w.safetensors" in used


if __name__ == "__main__":
    main()
