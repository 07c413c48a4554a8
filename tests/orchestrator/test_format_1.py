"""What release 0.1.0 stored opens whole.

format-1.tar.xz was made by running commit bb71dd9 on the agent and the two configs in it: `run --out finished` and
`explain finished`; `run --out unfinished`, interrupted; and `calibrate --config nightly.yaml --baseline`. The
reports and the nights' studies were then deleted.
"""

import csv
import json
import tarfile

import pytest

from tests.support import ROOT, orchestrator


@pytest.fixture
def old(tmp_path):
    with tarfile.open(ROOT / "tests/orchestrator/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def answer(old, *arguments, status=0):
    run = orchestrator(*arguments, "--json", cwd=old)
    assert run.returncode == status, run.stderr
    return json.loads(run.stdout)


def keys(value, path=""):
    """Every key of a JSON value, with its path."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if not isinstance(value, dict):
        return set()
    return {found for key, item in value.items() for found in (f"{path}/{key}", *keys(item, f"{path}/{key}"))}


def scores(summary):
    return [
        (row["id"], row["baseline"]["runs"], row["candidate"]["runs"], row["delta"])
        for row in summary["routes"]
    ]


def stored_files(study):
    kept = ("study.json", "registration.json", "episodes/**/*", "maps/**/*.x*")
    return {file: file.read_bytes() for pattern in kept for file in study.glob(pattern) if file.is_file()}


def test_report_gives_the_same_scores_and_every_key_and_leaves_the_record_as_it_is(old):
    before, files = json.loads((old / "finished/summary.json").read_text()), stored_files(old / "finished")
    now = answer(old, "report", "finished")
    assert scores(now) == scores(before) and now["routes"][1]["baseline"]["endings"] == ["stuck", "stuck"]
    assert now["registration"]["sha256"] == before["registration"]["sha256"]
    assert [attempt["reason"] for attempt in now["failed_attempts"]] == ["the client was ended by SIGABRT"]
    assert {key for key in keys(before) if "/what_if/" not in key} <= keys(now), (
        "a clean drive has no what-if"
    )
    assert stored_files(old / "finished") == files
    assert "Pull-away" in (old / "finished/report.html").read_text(), "what `explain` found"
    with (old / "finished/episodes.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 12


def test_its_traces_give_the_stored_scores_again_and_a_clip(old):
    before = json.loads((old / "finished/summary.json").read_text())
    assert scores(answer(old, "rescore", "finished", "--rules", "leaderboard-2.0")) == scores(before)
    assert orchestrator("clip", "finished", "--route", "1", "--at", "5", cwd=old).returncode == 0
    assert [clip.read_bytes()[8:12] for clip in (old / "finished/clips").iterdir()] == [b"WEBP"]


def test_compare_takes_the_study_and_its_result_files(old):
    before = json.loads((old / "finished/summary.json").read_text())
    files = answer(old, "compare", "finished/results/ue4", "finished/results/ue5")
    assert scores(files) == scores(answer(old, "compare", "finished")) == scores(before)
    assert files["simulator"] == "standin"


def test_status_counts_its_episodes(old):
    assert answer(old, "status", "finished")["sides"]["ue5"] == {
        "scored": 6, "missing": 0, "to_do": 0, "failed_attempts": 1,
    }  # fmt: skip
    assert sum(arm["to_do"] for arm in answer(old, "status", "unfinished")["sides"].values()) == 10


def test_repeating_a_finished_studys_command_reports_it(old):
    before = json.loads((old / "finished/summary.json").read_text())
    assert scores(answer(old, "run", "--out", "finished")) == scores(before)


def test_an_unfinished_study_is_reported_but_not_continued(old):
    files = stored_files(old / "unfinished")
    refusal = orchestrator("run", "--out", "unfinished", cwd=old)
    assert refusal.returncode == 2 and "0.1.0" in refusal.stderr
    assert stored_files(old / "unfinished") == files
    assert answer(old, "report", "unfinished", status=1)["registration"]["stop"] is None


def test_a_calibration_history_takes_another_night_and_tests_it_against_the_old_baseline(old):
    night = answer(old, "calibrate", "--config", "nightly.yaml", "--out", "calibration")
    assert (night["baseline_nights"], len(night["nights"]), night["status"]) == (10, 11, "quiet")
    assert "carla_orchestrator" in night["changed"]
    assert keys(json.loads((old / "calibration/summary.json").read_text())) == keys(night)
