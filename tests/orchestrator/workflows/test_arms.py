"""Two agents on two engines in one command. Agent b stops on ue5; agent a stalls once, and breaks."""

import csv
import json
import shutil

import pytest
from PIL import Image

from orchestrator.workflows.compare import compare
from orchestrator.workflows.publish import load, rescore
from tests.orchestrator.studies import STOPPING_AGENT
from tests.support import orchestrator


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arms")
    once = str(folder / "once")
    breaks = f"if self.ticks > 150: os.mkdir({once!r}); os.abort()"
    (folder / "a.py").write_text(
        STOPPING_AGENT.format(stops=f"not on_ue5 and not os.path.exists({once!r})", meanwhile=breaks)
    )
    (folder / "b.py").write_text(STOPPING_AGENT.format(stops="on_ue5", meanwhile="pass"))
    (folder / "orchestrator.yaml").write_text("{limits: {blocked_s: 6}, design: {estimand: these}, slots: 1}")
    options = ("--route", 0, "--seeds", 4, "--reruns", 0, "--traffic", "none", "--out", "s")
    done = orchestrator("run", "--agent", "a.py", "--agent", "b.py", "--engine", "both", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "s"


def test_the_interaction_shows_the_agent_that_fails_on_ue5_alone(study):
    summary = json.loads((study / "summary.json").read_text())
    assert [arm["mean"] > 99 for arm in summary["arms"]] == [True, True, True, False]
    assert [contrast["difference"]["mean"] < -50 for contrast in summary["contrasts"]] == [
        False,
        True,
        False,
        True,
    ]
    (found,) = summary["interactions"]
    assert (found["agents"], found["engines"], found["verdict"]) == (["a", "b"], ["ue4", "ue5"], "different")
    assert found["low"] < found["mean"] < found["high"] < 0
    page = (study / "report.html").read_text()
    assert 'class="driven arm4"' in page and "Stopped for good" in page


def test_the_stalled_attempt_is_found_also_when_rescored_or_copied(study, tmp_path):
    copy = shutil.copytree(study / "results/a/ue4", tmp_path / "copy")
    for results in (
        load(study),
        rescore(study, "leaderboard-2.1"),
        compare(copy),
    ):
        (retry,) = (one for one in results.summary.retried if one.broken_drive)
        assert (retry.seed, retry.ds, retry.broken_drive.state) == (0, 100, "stalled")
        assert results.summary.arms[0].mean_with_broken_drives < 85


def test_each_row_of_the_episodes_file_leads_to_its_attempt(study):
    rows = list(csv.DictReader((study / "episodes.csv").read_text().splitlines()))
    assert len(rows) == 16 and all((study / row["folder"] / "trace.gz").exists() for row in rows)
    assert {(row["agent"], row["engine"]) for row in rows if row["vehicle_blocked"] == "1"} == {("b", "ue5")}


def test_a_clip_shows_all_four_arms(study):
    done = orchestrator("clip", study, "--route", 0, "--at", 0)
    assert Image.open(done.stdout.strip()).size == (968, 898) and "b/ue5 at" in done.stderr


def test_a_study_of_several_agents_can_be_a_source(study):
    summary = compare(study, engine="ue5").summary
    assert summary.main.names == ["s/a", "s/b"] and summary.difference.mean < -50


def test_explain_says_what_its_controls_mean_for_each_agent(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    done = orchestrator("explain", copy, "--json")
    assert done.returncode == 0, done.stderr
    suspects = {each["agent"]: each["suspects"] for each in json.loads(done.stdout)["agents"]}
    assert suspects == {"a": [], "b": ["world", "physics"]}
    assert "Agent b&#39;s DS on ue5 minus ue4 is" in (copy / "report.html").read_text()
