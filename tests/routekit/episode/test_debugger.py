"""Whatever waits for a terminal that a study does not have is refused, and never scored as a crash."""

import subprocess
import sys

import pytest

from tests.support import ROOT

STEP = """\
import multiprocessing, pathlib, pdb, sys
from routekit.agents.hosting.faults import blame
from routekit.episode.debugger import prepare_debuggers
prepare_debuggers(pathlib.Path(sys.argv[1]))
with blame(pathlib.Path(__file__), "driving", driving=True):
    {line}
"""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pdb.set_trace()", "a breakpoint, which nobody can answer"),
        ("input()", "EOFError: EOF when reading a line: the agent waits for a terminal"),
        (
            "worker = multiprocessing.Process(target=lambda: breakpoint()); worker.start(); worker.join(); 1 / 0",
            "a breakpoint in a worker process",
        ),
    ],
)
def test_the_refusal_names_the_line(tmp_path, line, cause):
    (agent := tmp_path / "agent.py").write_text(STEP.format(line=line))
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({str(agent)!r})", tmp_path]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith(f"routekit.errors.InputError: {agent}:6: {cause}")
