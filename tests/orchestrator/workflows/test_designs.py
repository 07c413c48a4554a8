"""Registration, the sequential stop and `compare`, through real runs on the stand-in."""

import json
import shutil
import subprocess
import sys

import pytest

from orchestrator.analysis.summary import summarise
from orchestrator.workflows.compare import compare_sources
from routekit.errors import InputError
from tests.support import orchestrator

SHORT = ("--agent", "reference", "--traffic", "none", "--route", "0", "--reruns", "0", "--json")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Registered with one seed, and then given a second."""
    folder = tmp_path_factory.mktemp("studies") / "a"
    for seeds in (1, 2):
        done = orchestrator("run", *SHORT, "--seeds", seeds, "--out", folder, cwd=folder.parent)
        assert done.returncode == 0, done.stderr
    return folder


def changed_copy(study, folder, change):
    manifest = shutil.copytree(study, folder) / "study.json"
    content = json.loads(manifest.read_text())
    change(content)
    manifest.write_text(json.dumps(content))
    return folder


def test_a_seed_added_later_is_exploratory(study):
    summary = json.loads((study / "summary.json").read_text())
    assert (
        summary["registration"]["sha256"] == json.loads((study / "registration.json").read_text())["sha256"]
    )
    assert (summary["routes"][0]["baseline"]["seeds"], summary["exploratory"]["episodes"]) == ([0], 2)


def test_the_margin_cannot_change_once_there_are_scores(study, tmp_path):
    (tmp_path / "orchestrator.yaml").write_text("design: {margin_ds: 20}")
    done = orchestrator("run", *SHORT, "--seeds", 2, "--out", study, cwd=tmp_path)
    assert done.returncode == 2 and "design.margin_ds: was 5.0, is now 20.0" in done.stderr


def test_a_hopeless_design_is_refused_before_anything_starts(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text("design: {target_ds: 5}")
    done = orchestrator("run", "--out", "study", cwd=tmp_path)
    assert done.returncode == 2 and "The nearest that does is 214 routes" in done.stderr
    assert not (tmp_path / "study").exists()


def test_a_sequential_run_stops_by_itself_and_stays_stopped(tmp_path):
    design = "design: {stopping: sequential, estimand: these, target_ds: 25, margin_ds: 100}"
    (tmp_path / "orchestrator.yaml").write_text(design)
    for _ in range(2):
        done = orchestrator("run", *SHORT, "--route", "1", "--out", "study", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        registration = json.loads(done.stdout)["registration"]
        assert (registration["look"], registration["stop"]) == (1, "equivalence")
        assert registration["looks"][-1]["seeds"] > 2
        assert len(list(tmp_path.glob("study/episodes/*/*/*/attempt-*"))) == 2 * 2 * 2
    assert "can detect a difference of about" in done.stderr


def test_two_studies_are_compared_on_one_engine(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "b")
    summary = summarise(compare_sources([study, copy], "ue5"))
    assert (summary["sides"], summary["simulator"]) == ({"baseline": "a", "candidate": "b"}, "standin")
    assert (summary["difference"]["mean"], summary["facts"]["candidate"]["engine"]) == (0, "ue5")


def test_a_studys_own_result_files_still_say_stand_in(study):
    summary = summarise(compare_sources([study / "results/ue4", study / "results/ue5"]))
    assert (summary["simulator"], summary["harnesses"]["baseline"]) == ("standin", "executor")
    assert len(summary["routes"][0]["baseline"]["runs"]) == 2


def test_a_studys_result_files_keep_their_reruns_and_their_label_when_copied_away(study, tmp_path):
    copy = shutil.copytree(study / "results/ue4", tmp_path / "ue4")
    shutil.copy(copy / "seed-0.json", copy / "seed-0-rerun-1.json")
    summary = summarise(compare_sources([copy]))
    cell = summary["routes"][0]["baseline"]
    assert (summary["simulator"], cell["seeds"], len(cell["reruns"])) == ("standin", [0, 1], 1)


def test_a_margin_that_a_registered_study_would_ignore_is_refused(study):
    done = orchestrator("compare", study, "--margin", 20, cwd=study.parent)
    assert done.returncode == 2 and "registered its own margin" in done.stderr


def test_two_engines_result_files_are_never_averaged_as_one_side(study):
    for location in (study / "results", study.parent, study.parent / "*/results/*/seed-0.json"):
        with pytest.raises(InputError, match="not runs of one side"):
            compare_sources([location])


def test_a_study_that_cannot_be_written_to_still_gives_its_table(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "b", ignore=shutil.ignore_patterns("results"))
    (copy / "results").touch()
    done = orchestrator("report", copy, "--json", cwd=tmp_path)
    assert done.returncode == 2 and "--out DIR` writes it elsewhere" in done.stderr
    assert json.loads(done.stdout)["routes"][0]["id"] == "0"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(rules="bench2drive"), "--rules NAME re-scores"),
        (lambda manifest: manifest["settings"]["limits"].update(blocked_s=60), "the same `limits`"),
        (lambda manifest: manifest["routes"][0].update(geometry_hash="other"), "their points differ"),
    ],
)
def test_studies_of_different_exams_are_never_paired(study, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        compare_sources([study, changed_copy(study, tmp_path / "b", change)])


def test_rescoring_lets_studies_under_different_rules_be_paired(study, tmp_path):
    other = changed_copy(study, tmp_path / "b", lambda manifest: manifest.update(rules="leaderboard-2.1"))
    summary = summarise(compare_sources([study, other], rules="leaderboard-2.1"))
    assert (summary["rules"], summary["difference"]["mean"]) == ("leaderboard-2.1", 0)


def test_a_pilot_gives_the_plan_its_episode_time(study):
    plan = json.loads(orchestrator("plan", "--pilot", study, "--json", cwd=study.parent).stdout)
    assert plan["assumptions"]["episode_minutes"] < 2 and "stand-in" in plan["assumptions_from"]


@pytest.mark.parametrize("roads_kept", [True, False])
def test_the_report_draws_both_paths_without_carla(study, tmp_path, roads_kept):
    copy = shutil.copytree(
        study, tmp_path / "b", ignore=None if roads_kept else shutil.ignore_patterns("*.roads.json")
    )
    script = "import sys; sys.modules['carla'] = None; from orchestrator.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "report", copy], check=True, capture_output=True)
    page = (copy / "report.html").read_text()
    assert 'class="driven baseline"' in page and 'class="driven candidate"' in page
    assert (page == (study / "report.html").read_text()) == roads_kept
