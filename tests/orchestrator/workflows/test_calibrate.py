import json
import shutil

import numpy as np
import pytest

from orchestrator.analysis.calibration import first_status, second_status
from orchestrator.analysis.drift import ALARM_P, drift
from orchestrator.results.calibration import CalibrationHistory
from orchestrator.study.calibration import changed_conditions, with_borrowed_bands
from orchestrator.study.folder import StudyFolder
from orchestrator.study.inputs import FoundInputs
from orchestrator.workflows.calibrate import calibration_folder
from routekit.episode.inputs import Inputs
from routekit.files import file_hash
from tests.orchestrator.study.readers import reader
from tests.support import ROOT, orchestrator

CONFIG = """
engine: ue5
route_ids: [0, 1, 2, 3]
traffic: none
slots: 1
limits: {blocked_s: 20}
agent: {file: noisy, config: lapses=0}
design: {calibration: nightly}
"""
ROUTES = [str(route) for route in range(20)]


def calibrate(folder, *options):
    return orchestrator("calibrate", "--out", "nightly", *options, cwd=folder)


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    (folder / "orchestrator.yaml").write_text(CONFIG)
    return folder, calibrate(folder)


@pytest.fixture
def one_night(first_night, tmp_path):
    return shutil.copytree(first_night[0], tmp_path / "node")


@pytest.fixture
def with_baseline(one_night):
    """The agent has no lapses, so nine more nights would repeat the first."""
    history = CalibrationHistory.read(one_night / "nightly")
    history.nights *= 10
    history.write(one_night / "nightly")
    return one_night


def noisy_baseline():
    return dict(zip(ROUTES, np.random.default_rng(0).normal(70, 8, (20, 10)).tolist(), strict=True))


@pytest.mark.parametrize(
    ("moves", "level", "scatter"),
    [([2, -2], False, False), ([-9, -9], True, False), ([25, -25], False, True)],
)
def test_drift_is_a_move_of_the_mean_or_of_the_routes(moves, level, scatter):
    test = drift(noisy_baseline(), {route: 70 + moves[int(route) % 2] for route in ROUTES})
    assert (test.level_p <= ALARM_P, test.scatter_p <= ALARM_P) == (level, scatter)


def test_two_routes_are_too_few_to_test():
    assert drift(noisy_baseline(), {"0": 0, "1": 0}) is None


def test_without_a_baseline_there_is_no_all_clear(first_night):
    folder, done = first_night
    assert done.returncode == 0, done.stderr
    assert "Not tested: The baseline has 1 of its 10 nights" in done.stdout
    assert "stand-in" in done.stdout and "stand-in" in (folder / "nightly/report.html").read_text()


def test_a_degraded_agent_raises_the_alarm_after_a_second_pass(with_baseline):
    done = calibrate(with_baseline, "--agent-config", "lapses=100,seed=1", "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["status"], summary["changed"]) == (3, "alarm", ["agent.config"])
    assert summary["sides"]["ue5"]["second_pass"]["shift"] < 0
    assert summary["baseline_nights"] == summary["sides"]["ue5"]["routes"][0]["nights"] == 10


def test_a_second_pass_drives_the_same_test_and_judges_only_the_suspect_engine(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text(
        "{route_ids: [0, 1, 4], traffic: none, limits: {max_ticks: 20}, agent: reference}"
    )
    calibrate(tmp_path)
    history = CalibrationHistory.read(tmp_path / "nightly")
    history.nights[0].scores["ue5"] = dict.fromkeys(history.routes, 100.0)
    history.nights *= 10
    history.write(tmp_path / "nightly")
    summary = json.loads(calibrate(tmp_path, "--json").stdout)
    assert summary["alarm"] and [arm["second_pass"] is None for arm in summary["sides"].values()] == [
        True,
        False,
    ]
    first, *_, second = (StudyFolder(path).manifest() for path in sorted(tmp_path.glob("nightly/nights/*")))
    assert first.identity == second.identity


def test_only_scores_like_the_baselines_are_quiet_or_clear_a_suspicion(with_baseline):
    history = CalibrationHistory.read(with_baseline / "nightly")
    usual, lost = history.nights[0].scores, {"ue5": {"0": 100.0}}
    assert (first_status(history, usual), second_status(history, usual)) == ("quiet", "unconfirmed")
    assert (first_status(history, lost), second_status(history, lost)) == ("untested", "alarm")


def test_the_last_baseline_night_ends_a_baseline_job(with_baseline):
    history = CalibrationHistory.read(with_baseline / "nightly")
    del history.nights[8:]
    history.write(with_baseline / "nightly")
    summary = json.loads(calibrate(with_baseline, "--baseline", "--json").stdout)
    assert [night["status"] for night in summary["nights"]] == ["baseline"] * 10


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--route", "5"), "other routes"), (("--agent", "reference"), "baseline is unfinished")],
)
def test_a_baseline_takes_no_night_under_other_conditions(one_night, options, cause):
    before = (one_night / "nightly/history.json").read_bytes()
    done = calibrate(one_night, *options)
    assert done.returncode == 2 and cause in done.stderr
    assert (one_night / "nightly/history.json").read_bytes() == before
    assert len(list((one_night / "nightly/nights").iterdir())) == 1


def test_a_refused_first_night_leaves_no_folder(tmp_path):
    assert calibrate(tmp_path, "--route", "99").returncode == 2
    assert not list(tmp_path.iterdir())


def test_status_and_report_take_a_calibrations_folder(one_night):
    (one_night / "nightly/report.html").unlink()
    for command in ("status", "report"):
        done = orchestrator(command, "nightly", "--json", cwd=one_night)
        assert done.returncode == 0 and json.loads(done.stdout)["status"] == "baseline"
        assert (one_night / "nightly/report.html").exists() == (command == "report")


def test_a_new_baseline_keeps_the_old_history_and_waits_for_its_first_night(with_baseline):
    folder = with_baseline / "nightly"
    old = (folder / "history.json").read_bytes()
    assert calibrate(with_baseline, "--new-baseline", "--route", "no such route").returncode == 2
    assert (folder / "history.json").read_bytes() == old
    assert calibrate(with_baseline, "--new-baseline", "--route", "0").returncode == 0
    assert [path.read_bytes() for path in folder.glob("history-until-*")] == [old]
    assert (CalibrationHistory.read(folder).routes, len(CalibrationHistory.read(folder).nights)) == (["0"], 1)


def test_a_night_that_overlaps_another_is_skipped(one_night):
    with calibration_folder(one_night / "nightly"):
        done = calibrate(one_night, "--new-baseline")
    assert done.returncode == 1 and "still running" in done.stderr
    assert len(CalibrationHistory.read(one_night / "nightly").nights) == 1


def test_a_run_borrows_bands_only_under_the_same_conditions(with_baseline):
    options = ("--route", "0", "--seeds", "1", "--reruns", "0", "--out", "study", "--json")
    summary = json.loads(orchestrator("run", *options, cwd=with_baseline).stdout)
    assert summary["routes"][0]["baseline"]["band_from"] == "calibration"
    manifest = StudyFolder(with_baseline / "study").manifest()
    manifest.settings = manifest.settings.model_copy(update={"slots": 4})
    manifest.arms[0].calibration_scores = {}
    history = CalibrationHistory.read(with_baseline / "nightly")
    changed = changed_conditions(history, manifest, {"ue5": FoundInputs(Inputs(), Inputs())}, set())
    crowded = with_borrowed_bands(manifest, history, changed)
    assert not crowded.arms[0].calibration_scores and crowded.notes[-1].endswith("these differ: slots.")


def test_new_weights_stop_a_baseline_are_named_after_it_and_borrow_no_bands(tmp_path):
    rig = reader(tmp_path, "open('w.pth').read()", design={"calibration": "nightly"})
    (tmp_path / "w.pth").write_text("good")
    night, folder = ("calibrate", "--out", "nightly", "--json"), tmp_path / "nightly"
    first = rig.command(*night)
    assert first.returncode == 0 and "never test for drift" in first.stderr
    (tmp_path / "w.pth").write_text("bad!")
    subject, refusal = f"the file {tmp_path}/w.pth", rig.command(*night)
    assert refusal.returncode == 2 and f"unfinished, and these have changed: {subject}." in refusal.stderr
    assert len(list(folder.glob("nights/*/episodes"))) == 1
    history = CalibrationHistory.read(folder)
    history.nights *= 10
    history.write(folder)
    assert json.loads(rig.command(*night).stdout)["changed"] == [subject]
    assert rig.run().returncode == 0
    assert StudyFolder(rig.study).manifest().notes[-1].endswith(f"these differ: {subject}.")


def test_a_history_of_0_1_0_takes_a_night_and_knows_its_agent(tmp_path):
    rig = reader(tmp_path, "open('w.pth').read()")
    rig.config["agent"]["config"] = "w.pth"
    (tmp_path / "w.pth").write_text("good")
    night, folder = ("calibrate", "--out", "nightly", "--json"), tmp_path / "nightly"
    rig.command(*night)
    history = CalibrationHistory.read(folder)
    for key in ("inputs", "carla_orchestrator", "carla_orchestrator's client code", "ue4 traits"):
        del history.terms.conditions[key]
    history.terms.conditions |= {
        "the agent's agent.py": file_hash(rig.agent_file),
        "the file w.pth": file_hash(tmp_path / "w.pth"),
    }
    history.write(folder)
    assert json.loads(rig.command(*night).stdout)["changed"] == ["carla_orchestrator"]
    (tmp_path / "w.pth").write_text("bad!")
    assert "have changed: carla_orchestrator, the file w.pth." in rig.command(*night).stderr


def test_the_shipped_compose_file_runs_a_night(tmp_path):
    shipped = (ROOT / "compose/calibrate.yaml").read_text()
    assert shipped == orchestrator("compose", "--calibrate", cwd=tmp_path).stdout
    assert "-m orchestrator calibrate" in shipped
