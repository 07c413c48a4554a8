"""Registration, the sequential stop and `compare`, through real runs on the stand-in."""

import json
import shutil
import subprocess
import sys

import pytest

from orchestrator.workflows.compare import compare, compare_sources
from orchestrator.workflows.publish import write_report
from routekit.errors import InputError
from tests.orchestrator.made_up import record, result_file, summary_json
from tests.support import checkout, orchestrator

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
        done = orchestrator("run", *SHORT, "--route", "1", "--out", "study", "--slots", "1", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        registration = json.loads(done.stdout)["registration"]
        assert (registration["look"], registration["stop"]) == (1, "equivalence")
        assert registration["looks"][-1]["seeds"] > 2
        assert len(list(tmp_path.glob("study/episodes/*/*/*/attempt-*"))) == 2 * 2 * 2
    assert "can detect a difference of about" in done.stderr


def test_two_studies_are_compared_on_one_engine(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "b")
    summary = summary_json(compare_sources([study, copy], "ue5"))
    assert (summary["sides"], summary["simulator"]) == ({"baseline": "a", "candidate": "b"}, "standin")
    assert (summary["difference"]["mean"], summary["facts"]["candidate"]["engine"]) == (0, "ue5")


def test_a_studys_own_result_files_still_say_stand_in(study):
    summary = summary_json(compare_sources([study / "results/ue4", study / "results/ue5"]))
    assert (summary["simulator"], summary["harnesses"]["baseline"]) == ("standin", "executor")
    assert len(summary["routes"][0]["baseline"]["runs"]) == 2


def test_result_files_of_release_0_1_keep_their_reruns_and_their_label_when_copied_away(tmp_path):
    for name in ("seed-0", "seed-1", "seed-0-rerun-1"):
        result_file(tmp_path / "ue4" / f"{name}.json", [record()])
    (tmp_path / "ue4/STAND-IN.txt").touch()
    summary = summary_json(compare_sources([tmp_path / "ue4"]))
    cell = summary["routes"][0]["baseline"]
    assert (summary["simulator"], cell["seeds"], len(cell["reruns"])) == ("standin", [0, 1], 1)
    result_file(tmp_path / "ue5/seed-0.json", [record(50)])
    with pytest.raises(InputError, match="not episodes of one arm"):
        compare_sources([tmp_path])


def test_our_records_keep_their_origin_through_bench2drives_own_merge(study, tmp_path):
    copy = shutil.copytree(study / "results/ue5", tmp_path / "ue5")
    tool = checkout("b2d") / "tools/merge_route_json.py"
    subprocess.run([sys.executable, "-B", tool, "-f", copy], check=True, capture_output=True)
    (arm,) = compare(shutil.move(copy / "merged.json", tmp_path)).summary.arms
    assert (arm.simulator, arm.engine, arm.facts["traffic"], arm.totals.scored) == (
        "standin",
        "ue5",
        "none",
        2,
    )


def test_what_else_differed_is_said_in_every_format(study, tmp_path):
    other = changed_copy(
        study, tmp_path / "b", lambda manifest: manifest["arms"][0]["facts"].update(server="0.9.14")
    )
    summary = compare(study, other, shutil.copytree(study, tmp_path / "c"), out=tmp_path / "out").summary
    assert [contrast.names for contrast in summary.contrasts] == [["a", "b"], ["a", "c"]]
    for name in ("summary.json", "table.csv", "table.md", "table.tex", "report.html"):
        assert "b: 0.9.14" in (tmp_path / "out" / name).read_text()


def test_no_command_loses_scores_when_the_episodes_are_removed(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "b", ignore=shutil.ignore_patterns("episodes"))
    before = json.loads((copy / "summary.json").read_text())
    stored = (copy / "results/ue4/seed-0.json").read_text()
    after = json.loads(orchestrator("report", copy, "--json").stdout)
    assert [after[key] for key in ("routes", "difference")] == [
        before[key] for key in ("routes", "difference")
    ]
    for command in (
        ("rescore", copy, "--rules", "bench2drive"),
        ("run", *SHORT, "--seeds", 1, "--out", copy),
    ):
        done = orchestrator(*command, cwd=tmp_path)
        assert done.returncode == 2 and "Restore `episodes`" in done.stderr
    assert (copy / "results/ue4/seed-0.json").read_text() == stored
    shutil.rmtree(copy / "results")
    with pytest.raises(InputError, match="rests on 4 scored episodes, and only 0 are left"):
        write_report(copy)
    assert json.loads((copy / "summary.json").read_text()) == after


def test_a_study_that_lost_one_episodes_folder_keeps_its_score(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "b")
    shutil.rmtree(copy / "episodes/ue5/route-0/seed-0")
    assert write_report(copy).exit_status == 0
    assert (copy / "results/ue5/seed-0.json").read_text() == (study / "results/ue5/seed-0.json").read_text()


def test_a_margin_that_a_registered_study_would_ignore_is_refused(study):
    done = orchestrator("compare", study, "--margin", 20, cwd=study.parent)
    assert done.returncode == 2 and "registered its own margin" in done.stderr


def test_two_engines_result_files_are_never_averaged_as_one_arm(study, tmp_path):
    copy = shutil.copytree(study / "results", tmp_path / "copy")
    for location in (copy, study / "results", study.parent, study.parent / "*/results/*/seed-0.json"):
        with pytest.raises(InputError, match="not episodes of one arm"):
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
        (lambda manifest: manifest["settings"].update(traffic="seeded"), r"traffic \(none and seeded\)"),
        (lambda manifest: manifest["settings"].update(dropped_scenarios=True), "their scenarios"),
        (lambda manifest: manifest["routes"][0].update(weather_hash="other"), "the weather of route '0'"),
        (
            lambda manifest: manifest["arms"][0]["facts"].update(own_weather={"wetness": 1}),
            "engine's weather",
        ),
    ],
)
def test_studies_of_different_tests_are_never_paired(study, tmp_path, change, cause):
    other = changed_copy(study, tmp_path / "b", change)
    write_report(other)
    for source in (other, shutil.copytree(other / "results/ue4", tmp_path / "copied away")):
        with pytest.raises(InputError, match=cause):
            compare_sources([study, source])


def test_rescoring_lets_studies_under_different_rules_be_paired(study, tmp_path):
    other = changed_copy(study, tmp_path / "b", lambda manifest: manifest.update(rules="leaderboard-2.1"))
    summary = summary_json(compare_sources([study, other], rules="leaderboard-2.1"))
    assert (summary["rules"], summary["difference"]["mean"]) == ("leaderboard-2.1", 0)


def test_a_pilot_gives_the_plan_its_episode_time(study):
    plan = json.loads(orchestrator("plan", "--pilot", study, "--json", cwd=study.parent).stdout)
    assert plan["assumptions"]["episode_minutes"] < 2 and "stand-in" in plan["assumptions_from"]


@pytest.mark.parametrize("roads_kept", [True, False])
def test_the_report_draws_both_paths_without_carla(study, tmp_path, roads_kept):
    copy = shutil.copytree(
        study, tmp_path / study.name, ignore=None if roads_kept else shutil.ignore_patterns("*.roads.json")
    )
    script = "import sys; sys.modules['carla'] = None; from orchestrator.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "report", copy], check=True, capture_output=True)
    page = (copy / "report.html").read_text()
    assert 'class="driven baseline"' in page and 'class="driven candidate"' in page
    assert (page == (study / "report.html").read_text()) == roads_kept
