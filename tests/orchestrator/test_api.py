"""The Python API, as docs/api.md shows it."""

import csv
import json
import logging
import pickle
import re
import subprocess
import sys

import pandas
import pytest

import orchestrator
from tests import support

SHORT = {"route_ids": [0, 1], "seeds": 1, "reruns": 0, "traffic": "none", "limits": {"max_ticks": 60}}

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_the_guides_example_runs_and_prints_only_what_it_prints_itself(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text(json.dumps(SHORT))
    example = re.search(r"```python\n(.*?)```", (support.ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    run = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert [line.split()[:2] for line in run.stdout.splitlines()] == [["ue4", "ue5"]]


def test_run_load_and_the_command_agree_and_progress_is_logged(tmp_path, caplog, capfd):
    caplog.set_level(logging.INFO, "orchestrator")
    study = orchestrator.run(out="s", agent=["reference", "noisy"], engine="ue4", **SHORT)
    assert capfd.readouterr() == ("", "")
    assert [record.progress.done for record in caplog.records if hasattr(record, "progress")][-1] == 4

    frame = pandas.DataFrame(study.episodes)
    with (tmp_path / "s/episodes.csv").open() as file:
        assert list(frame.columns) == next(csv.reader(file))
    assert dict(frame.groupby("arm").ds.mean()) == pytest.approx(
        {arm.name: arm.mean for arm in study.summary.arms}
    )

    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert orchestrator.load("s").episodes == study.episodes
    assert pickle.loads(pickle.dumps(study)).summary.as_json() == study.summary.as_json()
    assert stamps == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert json.loads(support.orchestrator("report", "s", "--json").stdout) == study.summary.as_json()
    compared = orchestrator.compare("s/results/reference", "s/results/noisy")
    assert compared.summary.contrasts[0].difference.mean == study.summary.contrasts[0].difference.mean


def test_a_study_that_cannot_go_on_raises_with_its_results_so_far(tmp_path):
    (tmp_path / "agent.py").write_text(
        "from routekit.agents.reference import *\nReferenceAgent.run_step = lambda *_: 1 / 0"
    )
    with pytest.raises(orchestrator.Unfinished, match="crashed in 5 episodes") as stopped:
        orchestrator.run(agent="agent.py", engine="ue4", slots=1, **{**SHORT, "seeds": 4})
    assert stopped.value.results.summary.scored_episodes == 5


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: orchestrator.run(seed=3), 'did you mean "seeds"'),
        (lambda: orchestrator.run("absent.yaml"), "absent.yaml: No such file"),
        (lambda: orchestrator.run(agent="noisy", agents={"a": "noisy"}), "both `agent` and `agents`"),
        (lambda: orchestrator.run(map=["a.xodr", "b.xodr"]), r"map.1: .*b.xodr does not exist"),
        (lambda: orchestrator.load("nowhere"), "not a study"),
        (lambda: orchestrator.compare(), "nothing to compare"),
    ],
)
def test_bad_input_raises_input_error(call, advice):
    with pytest.raises(orchestrator.InputError, match=advice):
        call()


def test_importing_the_package_loads_no_heavy_library_and_every_name_resolves():
    code = "import sys, orchestrator; sys.exit(bool({'numpy', 'pydantic', 'carla'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(getattr(orchestrator, name) for name in orchestrator.__all__)
    assert support.orchestrator("--version").stdout == f"carla-orchestrator {orchestrator.__version__}\n"
