"""A pilot without a stall limit, and the same study with one, under both harnesses."""

import csv
import json
import shutil
from dataclasses import asdict

import pytest
from typer.testing import CliRunner

import orchestrator
from orchestrator.analysis.calibration import summarise_history
from orchestrator.cli import app
from orchestrator.report.calibration import write_calibration
from orchestrator.results.calibration import CalibrationHistory, Night
from orchestrator.study.calibration import conditions_of
from orchestrator.study.conditions import arm_conditions
from orchestrator.study.folder import StudyFolder
from orchestrator.workflows.calibrate import _refuse_another_panel
from routekit.errors import InputError
from routekit.trace import read_trace
from tests import support
from tests.executor_ue5.drives import official_checkouts
from tests.orchestrator.made_up import record, result_file
from tests.orchestrator.studies import STOPPING_AGENT

STALL_S = 3


def run(folder, out, **limits):
    leaderboard, scenario_runner, _ = asdict(official_checkouts()).values()
    carla = str(support.checkout("carla"))
    config = {
        **{"agent": "pausing.py", "route_ids": [0], "seeds": 1, "reruns": 0, "traffic": "none"},
        "rules": "bench2drive",
        "limits": {"max_ticks": 220, **limits},
        "checkouts": {"leaderboard": leaderboard, "scenario_runner": scenario_runner, "carla": carla},
    }
    (folder / "orchestrator.yaml").write_text(json.dumps(config))
    return support.orchestrator("run", "--out", out, cwd=folder)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """The agent stands for five seconds, and then drives on."""
    folder = tmp_path_factory.mktemp("stall")
    (folder / "pausing.py").write_text(STOPPING_AGENT.format(stops="self.ticks < 160", meanwhile="pass"))
    for done in (run(folder, "pilot"), run(folder, "limited", stall_s=STALL_S)):
        assert done.returncode == 0, done.stderr  # 1 would be a disagreement with the official record
    return folder / "pilot", folder / "limited"


def command(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return done.stdout


def test_the_pilot_foretells_the_run_with_the_limit_under_both_harnesses(studies):
    pilot, limited = studies
    found = json.loads(command("plan", "--pilot", pilot, "--stall-s", STALL_S, "--stall-s", 9, "--json"))
    short, long = found["stall_limits"]["prices"]
    real, rescored = orchestrator.load(limited).comparison, orchestrator.rescore(pilot, stall_s=STALL_S)
    assert [arm.harness for arm in real.arms] == ["leaderboard", "executor"]
    for foretold, driven, again in zip(
        short["ended"], real.episodes, rescored.comparison.episodes, strict=True
    ):
        assert driven.score.status == "Failed - Stall limit"
        assert foretold["ticks_with_limit"] == len(read_trace(driven.folder)) < foretold["ticks"] == 220
        assert foretold["ds_with_limit"] == driven.ds < foretold["ds"]
        for one in (again, driven):
            del one.record["meta"]["duration_system"]
        assert again.record == driven.record
    assert short["ticks_saved"] == sum(220 - len(read_trace(one.folder)) for one in real.episodes)
    assert 0 < short["slot_s_saved"] < found["stall_limits"]["slot_s"]
    assert (long["ended"], long["ticks_saved"], long["ds_change"]) == ([], 0, {"ue4": 0, "ue5": 0})
    assert f"{real.episodes[0].ds:.2f}" in command("plan", "--pilot", pilot, "--stall-s", STALL_S)


def test_a_pilot_prices_no_limit_beyond_its_own_and_counts_its_lost_traces(studies, tmp_path):
    copy = shutil.copytree(studies[1], tmp_path / "copy")
    next(copy.rglob("trace.gz")).write_bytes(b"")
    found = json.loads(command("plan", "--pilot", copy, "--stall-s", 2, "--stall-s", 9, "--json"))
    prices = found["stall_limits"]
    assert ([one["stall_s"] for one in prices["prices"]], prices["episodes"]) == ([2], 1)
    assert (prices["own_stall_s"], prices["without_trace"]) == (STALL_S, 1)


def test_every_table_names_the_limit(studies, tmp_path):
    pilot, limited = studies
    rescored = orchestrator.rescore(pilot, stall_s=STALL_S).folder
    assert rescored == pilot / "rescored/bench2drive-stall-3"
    orchestrator.compare(
        rescored / "results/ue4", limited / "bench2drive/ue5/seed-0/merged.json", out=tmp_path
    )
    for folder in (limited, rescored, tmp_path):
        files = [folder / name for name in ("report.html", "table.md", "table.tex")]
        for file in (*files, *folder.glob("results/*/*.json"), *folder.glob("bench2drive/*/*/merged.json")):
            assert "after 3 s without progress, so these are not official scores" in file.read_text(), file
        for name in ("table.csv", "episodes.csv"):
            assert {row["stall_s"] for row in csv.DictReader((folder / name).read_text().splitlines())} == {
                "3.0"
            }
        assert json.loads((folder / "summary.json").read_text())["stall_s"] == STALL_S
    assert "rules with a stall limit of 3 s" in command("report", limited)
    assert "stall limit" not in command("report", pilot)


def test_a_calibration_names_the_limit(studies, tmp_path):
    scores = {arm: {"0": 50.0} for arm in ("ue4", "ue5")}
    night = Night(study="night", time="2025-01-01T00:00:00Z", status="baseline", scores=scores, missing=0)
    terms = conditions_of(StudyFolder(studies[1]).manifest())
    history = CalibrationHistory(terms=terms, routes=["0"], nights=[night])
    write_calibration(summarise_history(history), tmp_path)
    assert "rules with a stall limit of 3 s" in (tmp_path / "report.html").read_text()
    assert json.loads((tmp_path / "summary.json").read_text())["stall_s"] == STALL_S


def test_scores_with_and_without_the_limit_are_never_paired(studies, tmp_path):
    pilot, limited = studies
    published = result_file(tmp_path / "theirs.json", [{**record(length_m=0), "save_name": "theirs"}])
    for other in (pilot, published):
        with pytest.raises(InputError, match=r"differ in their stall limit \(3 s and none\)"):
            orchestrator.compare(limited, other)
    assert orchestrator.compare(pilot, limited, stall_s=STALL_S).summary.difference.mean == 0
    with pytest.raises(InputError, match="only a study can be re-scored"):
        orchestrator.compare(published, stall_s=STALL_S)


def test_a_limit_can_be_shortened_but_not_lengthened_or_removed(studies):
    pilot, limited = studies
    assert (
        orchestrator.rescore(limited, stall_s=2).episodes[0].game_s
        < orchestrator.load(limited).episodes[0].game_s
    )
    for longer in ("off", 4):
        with pytest.raises(InputError, match=r"ended 2 of its episodes.*not lengthened or removed"):
            orchestrator.rescore(limited, stall_s=longer)
    for bad in ("soon", 0, "nan"):
        with pytest.raises(InputError, match="should be from 2 to 3600 seconds, or off"):
            orchestrator.rescore(pilot, stall_s=bad)


def test_a_study_or_a_calibration_cannot_go_on_under_another_limit(studies):
    pilot, limited = (StudyFolder(folder).manifest() for folder in studies)
    assert "limits.stall_s" not in pilot.identity
    without, limit = (arm_conditions(each, each.arms[0]) for each in (pilot, limited))
    assert limit == {**without, "limits.stall_s": STALL_S}, "what --reuse compares"
    done = run(studies[0].parent, "limited")
    assert done.returncode == 2 and "limits.stall_s: was 3.0, is now not set" in done.stderr
    history = CalibrationHistory(terms=conditions_of(limited), routes=["0"])
    assert conditions_of(pilot).changed_since(history.terms) == ["limits.stall_s"]
    with pytest.raises(InputError, match=r"another `limits\.stall_s`"):
        _refuse_another_panel(studies[0], history, pilot, [])
