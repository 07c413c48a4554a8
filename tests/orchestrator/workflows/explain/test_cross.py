"""`orchestrator explain --cross` on the stand-in. benchmarks/planted_split.py checks the shares at full size."""

import json
import shutil

import pytest

from orchestrator.study.folder import StudyFolder
from orchestrator.workflows.explain.cross import cross_study
from orchestrator.workflows.explain.pipeline import explain_study
from orchestrator.workflows.explain.subject import Subject
from routekit.errors import InputError
from tests.orchestrator.workflows.explain.test_findings import controls
from tests.support import ROOT, orchestrator

SHORT = {"route_ids": [4], "seeds": 1, "reruns": 0, "traffic": "none", "limits": {"max_ticks": 70}}


def study(folder, **settings):
    (folder / "study.yaml").write_text(json.dumps(SHORT | settings))
    done = orchestrator("run", "--config", "study.yaml", "--out", "étude 1", "--json", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "étude 1", json.loads(done.stdout)


def attempts(folder):
    return sorted(folder.glob("episodes/controls/**/attempt-*"))


def test_an_agent_is_crossed_once_and_only_while_it_is_unchanged(tmp_path):
    agent = tmp_path / "code" / "agent.py"
    agent.parent.mkdir()
    shutil.copy(ROOT / "benchmarks" / "planted_agent.py", agent)
    folder, summary = study(tmp_path, agent={"file": str(agent), "config": "look physics steering"})

    done = orchestrator("explain", folder, "--cross", "--json", timeout=900)
    assert done.returncode == 0, done.stderr
    assert "7 more episodes, 5 of them with two servers" in " ".join(done.stderr.split())
    found = json.loads(done.stdout)
    cross, arms = found["cross"], found["cross"]["arms"]
    assert found == json.loads((folder / "explain.json").read_text()) and not found["world"]["ran"]
    assert cross["total"]["mean"] == summary["difference"]["mean"]
    assert arms["baseline"] > max(arms["other_rendering"], arms["other_world"]) + 2
    assert arms["candidate"] < min(arms["other_rendering"], arms["other_world"]) - 2
    sham = cross["sham"]
    assert (sham["moves"], sham["scores"]["gap"], len(sham["pictures"])) == (False, 0, 2)
    steering = cross["steering"]
    assert steering["engine"] == "ue5" and steering["world"]["mean"] < steering["curve"]["mean"] < -1
    [frames] = cross["frames"]
    assert (folder / frames["first"]).read_bytes() != (folder / frames["second"]).read_bytes()
    assert json.loads((folder / "summary.json").read_text()) == summary
    page = (folder / "report.html").read_text()
    assert "rendering accounts for" in page and "drawn by ue5" in page and "What differs between" not in page

    with_controls = Subject.of(StudyFolder(folder), None).publish(controls=controls("world"))
    assert with_controls.as_json()["cross"] == cross

    driven = attempts(folder)
    done = orchestrator("explain", folder, "--cross")
    assert "nothing is left to drive" in done.stderr and "rendering accounts for" in done.stdout
    assert json.loads((folder / "explain.json").read_text())["world"]["differs"], "the controls are kept too"

    agent.write_text(agent.read_text().replace("2.0, 0.5", "2.0, 0.6"))
    done = orchestrator("explain", folder, "--cross")
    assert (
        done.returncode == 2 and "agent.py" in done.stderr and "have changed" in " ".join(done.stderr.split())
    )
    assert attempts(folder) == driven

    manifest = StudyFolder(folder).manifest()
    manifest.config["engines"]["ue5"] = {"server": "localhost:9"}
    StudyFolder(folder).save(manifest)
    with pytest.raises(InputError, match="needs two servers of each engine"):
        cross_study(StudyFolder(folder), None, {}, False)
    with pytest.raises(InputError, match="give its address, as in --server ue5=localhost:9"):
        explain_study(StudyFolder(folder), None, None, {}, False)


def test_an_agent_without_a_rendered_sensor_is_told_so_and_nothing_is_driven(tmp_path):
    folder, _ = study(tmp_path, agent="reference", limits={"max_ticks": 5})
    done = orchestrator("explain", folder, "--cross")
    assert done.returncode == 0 and "rendering cannot reach it" in " ".join(done.stdout.split())
    assert attempts(folder) == []
