"""Follows docs/tutorial.md as a reader would: saves its files, runs its commands and checks what it shows.

A code block that opens with a comment naming a file is that file. An `sh` block is run, unless `<!-- not run -->`
stands before it, and the `text` block after it is its output, where `...` stands for anything.
"""

import math
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

import pytest
from scipy import stats

import orchestrator
from tests.support import ROOT

PAGE = (ROOT / "docs/tutorial.md").read_text()
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\| ([^|]+) \| ([^|]+) \| ([-+]?[\d.]+) \|$", re.MULTILINE)
TO_PYTHON = str.maketrans({"\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "²": "**2", "√": "sqrt"})
# CI names an environment that has the wheel, and so no access to this checkout.
PYTHON = Path(os.environ.get("TEST_WHEEL_PYTHON", sys.executable))


def shows(output, excerpt):
    """Whether the output holds the excerpt, wherever its lines break."""
    parts = (re.escape(" ".join(part.split())) for part in excerpt.split("..."))
    return re.search(".*".join(parts), " ".join(output.split())) is not None


def run(commands, folder):
    path = f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", commands],
        cwd=folder,
        env={**os.environ, "PATH": path, "COLUMNS": "200"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{commands}\n{done.stdout}"
    return done.stdout


def worked_steps():
    """The rows of the worked examples: each step's arithmetic, and its result as printed."""
    return {step: (sums, result) for step, sums, result in STEP.findall(PAGE.translate(TO_PYTHON))}


def test_the_tutorial_gives_what_it_shows(tmp_path):
    output, outputs_checked = None, 0
    for not_run, language, text in BLOCK.findall(PAGE):
        if language == "text":
            assert shows(output, text), f"The tutorial shows:\n{text}\nThe command printed:\n{output}"
            output, outputs_checked = None, outputs_checked + 1
        elif language != "sh":
            (tmp_path / re.match(r"# (\S+)\n", text)[1]).write_text(text)
        elif not not_run:
            output = run(text, tmp_path)
    assert outputs_checked == PAGE.count("```sh") - PAGE.count("<!-- not run -->") > 0

    first, linear = (
        orchestrator.load(tmp_path / "studies" / name).summary.contrasts[0] for name in ("first", "linear")
    )
    differences = [route.delta for route in first.routes]
    assert {route.delta for route in linear.routes} == {0}
    found = {
        "Sum of the differences": sum(differences),
        "Mean": first.difference.mean,
        "Sum of their squares": sum(difference**2 for difference in differences),
        "Standard deviation": statistics.stdev(differences),
        "Standard error": first.difference.like.se,
        "Half the interval": stats.t.ppf(0.975, first.difference.like.df) * first.difference.like.se,
        "Lower end": first.difference.low,
        "Upper end": first.difference.high,
        "Least standard error": linear.difference.like.se,
        "Half the least interval": linear.difference.high,
    }
    by_hand = {step: float(result) for step, (_, result) in worked_steps().items()}
    assert by_hand == pytest.approx(found, rel=0.002, abs=0.05)  # the page rounds at each step


@pytest.mark.parametrize("step", worked_steps())
def test_each_step_of_the_worked_example_adds_up(step):
    arithmetic, result = worked_steps()[step]
    decimals = len(result.partition(".")[2])
    assert round(eval(arithmetic, {"sqrt": math.sqrt}), decimals) == float(result)


def test_an_excerpt_must_match_in_figures_and_in_order():
    output = "0  left   80.0\n1  right  70.0\nMean  75.0\n"
    assert shows(output, "0 left 80.0\n...\nMean 75.0")
    assert not shows(output, "0 left 80.0\nMean 75.0")
    assert not shows(output, "0 left 80.0\n...\nMean 75.1")
    assert not shows(output, "Mean 75.0\n...\n0 left 80.0")
