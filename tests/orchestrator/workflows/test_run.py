import csv
import itertools
import json
import shutil

import pytest

import orchestrator as api
from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.results.leaderboard_1_0 import NOT_THE_PUBLISHED_TEST
from orchestrator.routes.configured import DEFAULT_ROUTES
from routekit.errors import InputError
from tests.orchestrator.made_up import result_file
from tests.orchestrator.studies import scores, summary_of
from tests.support import orchestrator, shared

OPTIONS = (
    "--engine",
    "both",
    "--agent",
    "reference",
    "--route",
    "0",
    "--route",
    "1",
    "--seeds",
    "2",
    "--reruns",
    "1",
)
PARKED = """
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
import carla

def get_entry_point():
    return "Parked"

class Parked(AutonomousAgent):
    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, input_data, timestamp):
        return carla.VehicleControl(brake=1.0)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "étude n°1"
    return folder, summary_of(orchestrator("run", *OPTIONS, "--out", folder, "--json"))


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "moved")


def test_the_embedded_run_pairs_every_route_and_says_that_it_is_the_stand_in(finished):
    folder, summary = finished
    assert (summary["format"], summary["simulator"], summary["rules"]) == (1, "standin", "leaderboard-2.0")
    assert summary["sides"] == {"baseline": "ue4", "candidate": "ue5"}
    assert [row["id"] for row in summary["routes"]] == ["0", "1"]
    for row in summary["routes"]:
        assert row["delta"] == pytest.approx(row["candidate"]["mean"] - row["baseline"]["mean"])
        for arm in (row["baseline"], row["candidate"]):
            assert len(arm["runs"]) == 2
            assert arm["reruns"] == arm["runs"][:1]  # a deterministic agent repeats itself
            assert arm["band"][0] < arm["band"][1]
    assert json.loads((folder / "summary.json").read_bytes()) == summary
    assert "stand-in" in (folder / "report.html").read_text()
    assert len(list(csv.reader((folder / "table.csv").read_text().splitlines()))) >= 3


def test_results_files_are_in_the_leaderboards_layout_and_hold_the_tables_scores(finished):
    folder, summary = finished
    assert {path.name for path in folder.glob("results/ue5/*.json")} == {
        "seed-0.json",
        "seed-1.json",
        "seed-0-rerun-1.json",
    }
    results = json.loads((folder / "results/ue5/seed-1.json").read_bytes())
    assert results["entry_status"] == "Finished"
    stored = [record["scores"]["score_composed"] for record in results["_checkpoint"]["records"]]
    assert stored == [row["candidate"]["runs"][1] for row in summary["routes"]]


def test_a_moved_study_resumes_without_driving_again_and_reports_the_same(finished, copy):
    before = sorted(copy.glob("episodes/*/*/*/*"))
    assert scores(summary_of(orchestrator("run", *OPTIONS, "--out", copy, "--json"))) == scores(finished[1])
    assert sorted(copy.glob("episodes/*/*/*/*")) == before
    assert scores(summary_of(orchestrator("report", copy, "--json"))) == scores(finished[1])


def test_rescoring_keeps_the_studys_own_results(finished, copy):
    same = summary_of(orchestrator("rescore", copy, "--rules", "leaderboard-2.0", "--json"))
    other = summary_of(orchestrator("rescore", copy, "--rules", "bench2drive", "--json"))
    assert scores(same) == scores(finished[1])
    assert other["rules"] == "bench2drive"
    for route, (ue4, _) in scores(other).items():  # it has no minimum-speed penalty
        assert all(new >= old for new, old in zip(ue4, scores(same)[route][0], strict=True))
    assert json.loads((copy / "summary.json").read_bytes()) == finished[1]


def test_under_the_1_0_rules_a_study_pairs_with_that_evaluators_files_and_claims_no_more(copy, tmp_path):
    study = api.rescore(copy, "leaderboard-1.0")
    assert NOT_THE_PUBLISHED_TEST in study.summary.notes
    ours = json.loads((copy / "rescored/leaderboard-1.0/results/ue4/seed-0.json").read_bytes())
    assert (
        ours["comparability"] == NOT_THE_PUBLISHED_TEST and "scores" in ours["_checkpoint"]["global_record"]
    )
    records = [{**record, "carla_orchestrator": None} for record in ours["_checkpoint"]["records"]]
    theirs = result_file(tmp_path / "theirs.json", records)
    assert api.compare(theirs).summary.notes.count(NOT_THE_PUBLISHED_TEST) == 0
    both = api.compare(theirs, copy, rules="leaderboard-1.0").summary
    assert NOT_THE_PUBLISHED_TEST in both.notes
    driven_m = sum(route.length_m for route in study.comparison.routes)
    assert sum(record["meta"]["route_length"] for record in records) < 0.9 * driven_m  # between the keypoints
    assert both.arm_metrics[0].km_driven == pytest.approx(driven_m / 1000)
    records[0]["meta"]["route_length"] += 50
    with pytest.raises(InputError, match="drove different routes"):
        api.compare(result_file(theirs, records), copy, rules="leaderboard-1.0")


def test_rescoring_names_a_trace_that_is_cut_off(copy):
    trace = sorted(copy.glob("episodes/ue5/route-1/seed-0/*/trace.gz"))[-1]
    trace.write_bytes(trace.read_bytes()[:-200])
    done = orchestrator("rescore", copy, "--rules", "leaderboard-2.1")
    assert done.returncode == 2
    assert str(trace) in done.stderr


def test_rescoring_refuses_a_drive_that_was_ended_sooner_than_the_new_rules_would(tmp_path):
    (tmp_path / "parked.py").write_text(PARKED)
    options = ("--engine", "ue5", "--route", "0", "--seeds", "1", "--reruns", "0", "--traffic", "none")
    summary_of(
        orchestrator(
            "run", *options, "--agent=parked.py", "--rules=bench2drive", "--out=s", "--json", cwd=tmp_path
        )
    )
    done = orchestrator("rescore", tmp_path / "s", "--rules", "leaderboard-2.0")
    assert done.returncode == 2
    assert "too early" in done.stderr


def test_with_one_engine_that_engine_is_the_baseline(tmp_path):
    options = ("--engine", "ue5", "--route", "2", "--seeds", "1", "--reruns", "0", "--traffic", "none")
    summary = summary_of(orchestrator("run", *options, "--agent", "reference", "--json", cwd=tmp_path))
    assert summary["sides"] == {"baseline": "ue5", "candidate": None}
    assert summary["routes"][0]["baseline"]["runs"] == [100.0]


def test_both_engines_drive_the_route_that_the_ue4_client_plans(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text("limits: {max_ticks: 5}\nseeds: 1\nreruns: 0\nout: study\n")
    inputs = ("--map", shared("data/maps/Town10HD.xodr"), "--routes", shared("cases/client-order.xml"))
    assert orchestrator("run", *inputs, cwd=tmp_path).returncode == 0
    ue4, ue5 = (
        json.loads(path.read_bytes()) for path in sorted(tmp_path.glob("study/**/attempt-1/episode.json"))
    )
    assert (ue4["server"]["map_name"], ue5["server"]["map_name"]) == ("Town10HD", "Town10HD_Opt")
    assert ue4["dense_route"] == ue5["dense_route"]
    assert len(ue4["dense_route"]) == 154


@pytest.mark.parametrize(
    ("file", "content", "option", "cause"),
    [
        ("c.yaml", "seed: 1", "--config", 'did you mean "seeds"'),
        ("absent.xml", None, "--routes", "does not exist"),
        ("r.xml", "<routes><route>", "--routes", "line 1"),
        ("r.xml", DEFAULT_ROUTES.read_text().replace("Gridley", "Atlantis"), "--routes", "Atlantis"),
        ("m.xodr", "<html/>", "--map", "give --routes"),
        ("absent.py", None, "--agent", "no such agent file"),
        ("agent.py", "import no_such_library", "--agent", "no_such_library"),
        ("agent.py", "speed = 1", "--agent", "get_entry_point"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_input_gets_one_message_before_any_server_starts(tmp_path, file, content, option, cause):
    if content is not None:
        (tmp_path / file).write_text(content)
    # Any server that started would leave a failed launch in the study.
    doomed = "{server_args: ['--fault=always:vulkan']}"
    (tmp_path / "orchestrator.yaml").write_text(f"engines: {{ue4: {doomed}, ue5: {doomed}}}")
    done = orchestrator("run", option, file, "--out", "study", cwd=tmp_path)
    assert done.returncode == 2
    assert file in done.stderr and cause in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "study").exists()


def test_a_folder_of_other_files_is_never_made_a_study(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert orchestrator("run", "--out", tmp_path).returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_smoke_drives_twenty_seconds_at_most_and_prints_no_score(tmp_path):
    done = orchestrator(
        "smoke", "--agent", "reference", "--agent-config", "", "--route", "1", "--json", cwd=tmp_path
    )
    report = summary_of(done)
    assert report["simulator"] == "standin"
    for engine in ("ue4", "ue5"):
        details = {check["name"]: check["detail"] for check in report["engines"][engine]["checks"]}
        assert float(details["drive"].split()[0]) <= 20.1
        assert "score" not in details


def test_traffic_is_seeded_alike_on_both_sides_and_in_reruns_but_apart_between_routes_and_seeds():
    episodes = episodes_of(itertools.product(["1", "11"], range(12), range(2)), ["ue4", "ue5"])
    assert len({episode.traffic_seed for episode in episodes}) == 2 * 12
    assert Episode("ue4", "1", 0).traffic_seed == Episode("ue5", "1", 0, repeat=2).traffic_seed
