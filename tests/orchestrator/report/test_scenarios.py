"""Scenarios in the summary, the terminal, the files and `compare`."""

import csv
import json
import re
import shutil
import tarfile
from dataclasses import replace

import pytest

from orchestrator.analysis.summary import summarise
from orchestrator.report.outputs import write_outputs
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.provenance import ArmOrigin, with_provenance
from orchestrator.results.settings import StudySettings
from orchestrator.study import FORMAT
from orchestrator.study.folder import StudyFolder
from orchestrator.workflows.compare import compare, compare_sources
from orchestrator.workflows.publish import rescore, write_report
from routekit.episode.result import AttemptResult, ScenarioOutcome
from routekit.errors import InputError
from routekit.routes.route_xml import read_routes
from routekit.rules import RULES
from tests.orchestrator.made_up import comparison, episode, printed, record, result_file, with_retries
from tests.support import ROOT, shared

KINDS = [("Accident",), ("Accident",), ("ParkingExit",), ("Accident", "ControlLoss"), ()]


def with_scenarios(study, kinds, untriggered=()):
    """`untriggered` has arms and route ids."""
    routes = [replace(route, scenarios=own) for route, own in zip(study.routes, kinds, strict=True)]

    def played(arm, one):
        time_s = None if (arm.name, one.route_id) in untriggered else 0.0
        return replace(
            one, scenarios=[ScenarioOutcome(f"{k}_1", k, time_s) for k in kinds[int(one.route_id)]]
        )

    return replace(study.with_episodes(lambda arm: [played(arm, one) for one in arm.episodes]), routes=routes)


SCORES = comparison([[100], [80], [100], [100], [100]], [[20], [60], [100], [50], [90]])
STUDY = with_scenarios(SCORES, KINDS, {("ue5", "0"), ("ue5", "2")})


def sentences(study):
    return " ".join(printed(study, 100).split())


def test_a_failed_drive_is_told_from_a_completed_route_whose_scenario_never_started():
    found = summarise(STUDY).as_json()["untriggered"]
    assert [(one["side"], one["route"], one["kind"], one["route_completed"]) for one in found] == [
        ("ue5", "0", "Accident", False),
        ("ue5", "2", "ParkingExit", True),
    ]
    text = sentences(STUDY)
    assert re.search(
        r"Warning: 1 scenario on 1 route never triggered.* ParkingExit_1 of route 2, seed 0 on ue5", text
    )
    assert "failed before it reached 1 of 10 scenarios. It is Accident_1 of route 0" in text
    assert re.findall(r"^(\d) .*\? *$", printed(STUDY, 100), re.MULTILINE) == ["2"]


def test_no_warning_is_given_where_all_triggered_or_there_are_none():
    text = sentences(with_scenarios(SCORES, KINDS))
    assert "Every scenario triggered (10 of 10)." in text and "Warning" not in text
    assert "scenario" not in sentences(SCORES).lower()


def test_the_breakdown_by_kind_adds_up_and_an_arm_counts_a_route_under_each_kind():
    summary = summarise(STUDY)
    assert {group.name: (group.routes, group.contribution) for group in summary.main.scenario_kinds} == {
        "Accident": (2, -20),
        "several kinds": (1, -10),
        "no scenario": (1, -2),
        "ParkingExit": (1, 0),
    }
    assert summary.difference.mean == -32
    assert [tuple(dict(kind).values()) for kind in summary.arms[1].scenario_kinds] == [
        ("Accident", 3, pytest.approx(130 / 3), 0, 3, 2),
        ("ControlLoss", 1, 50, 0, 1, 1),
        ("ParkingExit", 1, 100, 1, 1, 0),
    ]


def test_every_file_shows_the_kinds_and_what_never_triggered(tmp_path):
    write_outputs(STUDY, summarise(STUDY), tmp_path)
    for name in ("report.html", "table.md", "table.tex"):
        text = (tmp_path / name).read_text().replace("<wbr>", "")
        assert "Accident, ControlLoss" in text and "never triggered although" in text
    page = (tmp_path / "report.html").read_text()
    assert "By kind of scenario" in page and "the route ended at 20% (stuck)" in page and "2 of 3" in page
    table, episodes = (
        list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        for name in ("table.csv", "episodes.csv")
    )
    assert [row["route"] for row in table if row["untriggered"] == "true"] == ["2"]
    assert [row["untriggered"] for row in episodes if row["untriggered"]] == ["Accident_1", "ParkingExit_1"]


def test_a_scenarios_name_stays_text(tmp_path):
    study = with_scenarios(comparison([[100]]), [("=<script>[bold]\x1b",)], {("ue4", "0")})
    write_outputs(study, summarise(study), tmp_path)
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert not any(",=" in (tmp_path / name).read_text() for name in ("table.csv", "episodes.csv"))
    assert "[bold]" in printed(study, 100) and "\x1b" not in printed(study, 100)


@pytest.mark.parametrize(("rules", "penalty"), [("leaderboard-2.0", 0.49), ("leaderboard-2.1", 1 / 1.8)])
def test_time_outs_and_failures_to_yield_are_listed_with_the_other_infractions(tmp_path, rules, penalty):
    bad = record(penalty=penalty, scenario_timeouts=["late"], yield_emergency_vehicle_infractions=["no"])
    study = comparison([[100]], [[bad]], rules=rules)
    summary = summarise(study)
    parts = {part.name: part.contribution for part in summary.main.parts}
    each = pytest.approx(-50 * (1 - penalty))
    assert parts["scenario_timeouts"] == each and parts["yield_emergency_vehicle_infractions"] == each
    write_outputs(study, summary, tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "Scenario timeout" in page and "Not yielding to an emergency vehicle" in page
    row = list(csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines()))[1]
    assert row["scenario_timeouts"] == row["yield_emergency_vehicle_infractions"] == "1"


def test_220_routes_with_retries_stay_short_in_the_terminal():
    kinds = [(f"NonSignalizedJunctionLeftTurnEnterFlow{n % 44}",) for n in range(220)]
    study = comparison([[100]] * 220, [[100 - n % 44] for n in range(220)])
    study = with_retries(
        with_scenarios(study, kinds, {("ue5", str(n)) for n in range(99)}), "ue5", range(150), None
    )
    lines = printed(study, width=80).splitlines()
    assert len(lines) < 120 and max(map(len, lines)) <= 80
    assert "EnterFlow43 -43.0 (5 routes)" in sentences(study)


def test_outcomes_outlast_rescoring_and_the_removal_of_the_episodes(tmp_path):
    with tarfile.open(ROOT / "tests/orchestrator/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    study = StudyFolder(tmp_path / "finished")
    manifest = study.manifest()
    routes = [replace(route, scenarios=("Accident",), site="0") for route in manifest.routes]
    arms = [arm.model_copy(update={"facts": {"agent": "reference"}}) for arm in manifest.arms]
    study.save(manifest.model_copy(update={"routes": routes, "arms": arms, "format": FORMAT}))
    for path in study.folder.glob("episodes/ue?/*/*/*/result.json"):
        time_s = None if "ue5/route-1/seed-1" in path.as_posix() else 2.5
        outcomes = [ScenarioOutcome("Accident_1", "Accident", time_s)]
        replace(AttemptResult.read(path.parent), scenarios=outcomes).write(path.parent)

    def facts(results):
        stored = json.loads((results.folder / "summary.json").read_text())
        kind = stored["arms"][1]["scenario_kinds"][0]
        cases = [(one["side"], one["route"], one["seed"]) for one in stored["untriggered"]]
        return cases, kind["triggered"], kind["planned"], stored["difference"]["sites"]

    expected = ([("ue5", "1", 1)], 5, 6, 1)
    assert facts(write_report(study.folder)) == facts(rescore(study.folder, "leaderboard-2.1")) == expected
    shutil.rmtree(study.folder / "episodes")
    assert facts(write_report(study.folder)) == expected


def our_files(folder, routes, **settings):
    """An arm's result file under Bench2Drive's rules, with 100 on every route."""
    shared_settings = {"traffic": "official", "runtime": "process", "carla_orchestrator": "0", **settings}
    origin = ArmOrigin(
        **{
            "simulator": "carla",
            "rules": "bench2drive",
            "agent": "a",
            "engine": "ue4",
            "harness": "leaderboard",
        },
        settings=StudySettings(limits=RULES["bench2drive"].limits, **shared_settings),
        facts={},
        notes=[],
    )
    records = []
    for route in routes:
        own = record(route=route.id)
        outcomes = [ScenarioOutcome(kind, kind, 1.0) for kind in route.scenarios]
        scored = replace(episode(route.id, 0, 0, own), record=own, scenarios=outcomes)
        records.append(with_provenance(scored, route, origin))
    return result_file(folder / "seed-0.json", records).parent


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scenarios": (), "scenario_hash": None}, r"scenarios of route '7' \(Accident and none\)"),
        ({"scenarios": ("Accident", "ControlLoss")}, r"\(none and ControlLoss\)"),
        ({"scenario_hash": "b"}, "triggers or parameters"),
    ],
)
def test_studies_with_other_scenarios_on_a_route_are_never_paired(tmp_path, change, cause):
    route = RouteInfo("7", geometry_hash="a", scenarios=("Accident",), scenario_hash="a")
    first, same = (our_files(tmp_path / name, [route]) for name in "ab")
    assert compare(first, same).summary.difference.routes == 1
    with pytest.raises(InputError, match=cause):
        compare_sources([first, our_files(tmp_path / "c", [replace(route, geometry_hash="b", **change)])])


def published(path, ids):
    extra = {"scenario_name": "Accident_1", "town_name": "Town12", "save_name": "x"}
    return result_file(path, [{**record(60, route=id), **extra} for id in ids])


@pytest.mark.parametrize("order", [1, -1])
def test_a_published_file_takes_the_sites_of_the_study_beside_it(tmp_path, order):
    routes = [RouteInfo(str(n), scenarios=("Accident",), site=str(n % 10)) for n in range(20)]
    sources = [published(tmp_path / "paper.json", range(20)), our_files(tmp_path / "ours", routes)]
    results = compare(*sources[::order])
    found = results.summary.difference
    assert (found.mean, found.routes, found.sites) == (40 * order, 20, 10)
    assert "Every scenario triggered (20 of 20); the files of paper do not" in sentences(results.comparison)
    assert "not the same test" not in " ".join(results.summary.notes)


def test_a_published_file_is_refused_or_remarked_on_where_the_study_was_another_test(tmp_path):
    paper = published(tmp_path / "paper.json", "7")
    with pytest.raises(InputError, match=r"scenarios of route '7' \(Accident and none\)"):
        compare(paper, our_files(tmp_path / "bare", [RouteInfo("7")]))
    dry = our_files(tmp_path / "dry", [RouteInfo("7", scenarios=("Accident",))], dropped_weather=True)
    assert "dry was driven without the routes' weather" in " ".join(compare(paper, dry).summary.notes)


def test_a_study_of_bench2drive_pairs_with_uniads_published_file(tmp_path):
    routes = [
        RouteInfo(route.id, town=route.town, scenarios=tuple(one.kind for one in route.scenarios))
        for route in read_routes(shared("data/routes/bench2drive/bench2drive220.xml"))
    ]
    paper = shared("data/results/bench2drive/zoo/UniAD-Base.json")
    found = compare(paper, our_files(tmp_path / "ours", routes)).summary.main
    assert (found.difference.routes, len(found.scenario_kinds)) == (218, 44)
    assert found.difference.mean == pytest.approx(100 - 46.2335, abs=1e-4)
    assert tuple(dict(found.bench2drive_headline).values()) == pytest.approx((45.8132, 100), abs=1e-4)
