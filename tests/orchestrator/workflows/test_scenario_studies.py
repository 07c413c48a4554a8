"""Scenario routes from the config to the study: defaults, refusals before launch, and a few real drives."""

import csv
import json
from dataclasses import replace

import pytest
import yaml

from orchestrator.config.loading import load_config
from orchestrator.routes.configured import read_engine_routes
from orchestrator.routes.route_plan import plan_routes
from orchestrator.workflows.explain.tasks import plan_controls
from orchestrator.workflows.new_study import scenario_note
from orchestrator.workflows.runner import arms_of
from routekit.errors import InputError
from tests import gridley
from tests.gridley import route_file
from tests.orchestrator.made_up import record, result_file
from tests.orchestrator.scenario_routes import empty_checkouts, route_with, scenario
from tests.orchestrator.studies import summary_of
from tests.support import checkouts_section, orchestrator, shared

BICYCLES = scenario("VehicleTurningRoute", 150)
ROUTES = [
    route_with(scenario()),
    route_with(scenario("ControlLoss"), BICYCLES, route_id="1"),
    route_with(BICYCLES, route_id="2"),
    route_with(scenario("HardBreakRoute"), route_id="3"),
    route_with(route_id="4"),
]


@pytest.fixture
def resolve(tmp_path, monkeypatch):
    """From a config's keys to its arms and their routes, with checkouts."""
    monkeypatch.chdir(tmp_path)
    for variable, folder in empty_checkouts(tmp_path / "checkout").items():
        monkeypatch.setenv(variable, folder)
    route_file(tmp_path / "r.xml", *ROUTES)

    def resolved(**keys):
        config = load_config(None, {"routes": "r.xml", **keys})
        arms = list(arms_of(config).values())
        return arms, read_engine_routes(arms, config.route_selection)

    return resolved


def planned(routes):
    return plan_routes(routes, {each.name: {each.routes[0].town: gridley.TEXT} for each in routes})


@pytest.mark.parametrize(
    ("keys", "traffic", "matches"),
    [
        ({"engine": "ue4"}, "official", False),
        ({"engine": ["ue4", "0.9.15"]}, "official", False),
        ({"engine": "0.9.16"}, "official", False),
        ({"engine": ["ue4", "0.9.16"]}, "official", True),
        ({"engine": ["ue4", "0.9.16"], "matching_models": False}, "official", False),
        ({"engine": "ue4", "matching_models": True}, "official", True),
        ({"engine": "ue5", "route_ids": ["0"]}, "official", True),
        ({"engine": "ue5", "route_ids": ["0"], "traffic": "none"}, "none", True),
        ({"route_ids": ["4"]}, "seeded", False),
        ({"drop_scenarios": True, "matching_models": False}, "seeded", False),
    ],
)
def test_the_picked_routes_decide_the_traffic_and_the_engines_the_models(resolve, keys, traffic, matches):
    arms, _ = resolve(**keys)
    assert {(arm.setup.traffic, arm.setup.match_models) for arm in arms} == {(traffic, matches)}


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({}, r"routes 1 \(scenario VehicleTurningRoute_1\), 2 .*ue5 .* has no bicycle.*--drop-kind Cross"),
        ({"engine": "ue4", "traffic": "seeded"}, "`seeded` traffic does not make way.*`official`"),
        ({"engine": "ue4", "traffic": "none"}, r":\n.*route 3 \(scenario HardBreakRoute_1\): .* is empty.*$"),
        ({"matching_models": False}, "cannot be false, because ue5"),
        ({"drop_kinds": "VehicleTurnRoute"}, "did you mean VehicleTurningRoute"),
        ({"drop_kinds": "VehicleTurningRoute", "route_ids": ["2"]}, "no route is left"),
        ({"drop_kinds": " , "}, "drop_kinds: is blank"),
        ({"towns": ["Town1"]}, "no route in the town 'Town1'; its towns are Gridley"),
    ],
)
def test_what_cannot_be_played_is_refused(resolve, keys, advice):
    with pytest.raises(InputError, match=advice):
        resolve(**keys)


def test_a_dropped_kind_leaves_every_arm_and_takes_only_the_routes_that_it_would_leave_empty(resolve):
    plan = planned(resolve(drop_kinds="vehicleturningroute, HazardAtSideLane")[1])
    expected = [ROUTES[0], replace(ROUTES[1], scenarios=ROUTES[1].scenarios[:1]), *ROUTES[3:]]
    for engine in ("ue4", "ue5"):
        assert [route.driven(engine).route for route in plan.routes] == expected
    assert plan.dropped_kinds == ("VehicleTurningRoute",)
    assert [note.partition("r.xml: ")[2] for note in plan.notes] == [
        "route 1: driven without the dropped kinds (VehicleTurningRoute)",
        "route 2: left out of every arm, having no scenario but the dropped kinds (VehicleTurningRoute)",
    ]


def test_a_profile_file_can_give_an_engine_bicycles_if_it_lists_as_many(resolve, tmp_path):
    def with_bicycles(*models):
        profile = {"version": "0.10.0", "substitutions": {"bicycle": list(models)}}
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(profile))
        return resolve(engines={"ue5": {"profile": "mine.yaml"}})

    assert with_bicycles("a", "b", "c")[1][1].routes == ROUTES
    with pytest.raises(InputError, match="bicycle: the profile of ue4 lists 3 and that of ue5 1"):
        with_bicycles("a")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"simulator": "carla"}, "own models and draws, so scores are comparable with those published"),
        ({}, "but the server is the stand-in."),
        (
            {"simulator": "carla", "rules": "leaderboard-1.0"},
            "but leaderboard 1.0 has none of these scenarios.",
        ),
        ({"simulator": "carla", "traffic": "none"}, "but there is no background traffic."),
        ({"simulator": "carla", "engine": "both"}, "substitution table on every engine, so scores are not"),
    ],
)
def test_the_note_says_whether_published_scores_are_comparable(resolve, tmp_path, keys, said):
    route_file(tmp_path / "r.xml", replace(ROUTES[0], town="Town10HD"))
    (tmp_path / "Town10HD.xodr").write_text(gridley.TEXT)
    maps = {} if "simulator" in keys else {"map": "Town10HD.xodr"}
    arms, routes = resolve(**{"engine": "ue4", **maps, **keys})
    assert said in scenario_note(arms, planned(routes))


def test_a_bench2drive_checkout_gives_its_rules_unless_others_are_named(resolve, tmp_path):
    assert resolve(engine="ue4")[0][0].setup.rules == "leaderboard-2.0"
    empty_checkouts(tmp_path / "checkout", minimum_speed="unused")
    setup = resolve(engine="ue4")[0][0].setup
    assert (setup.rules, setup.limits.max_ticks) == ("bench2drive", 4000)
    assert resolve(engine="ue4", rules="leaderboard-2.1")[0][0].setup.rules == "leaderboard-2.1"


@pytest.mark.parametrize(
    ("keys", "harnesses"),
    [
        ({}, ["leaderboard", "executor"]),
        ({"harness": "leaderboard"}, ["leaderboard", "executor"]),
        (
            {"engines": {"ue4": {"harness": "executor"}, "ue5": {"harness": "Leaderboard"}}},
            ["executor", "leaderboard"],
        ),
        (
            {"harness": "executor", "engines": {"ue5": {"harness": "leaderboard"}}},
            ["executor", "leaderboard"],
        ),
    ],
)
def test_either_engine_takes_either_harness(resolve, keys, harnesses):
    assert [arm.harness for arm in resolve(route_ids=["0"], **keys)[0]] == harnesses


def test_towns_pick_routes_and_each_map_serves_its_town(resolve, tmp_path):
    towns = ["Gridley", "North", "South", "Town12"]
    route_file(
        tmp_path / "r.xml", *(replace(each, town=town) for each, town in zip(ROUTES, towns, strict=False))
    )
    maps = [tmp_path / "North.xodr", tmp_path / "South.xodr", tmp_path / "south_opt.xodr"]
    for file in maps:
        file.write_text(gridley.TEXT)
    with pytest.raises(
        InputError, match="lacks the town Town12; --town Gridley --town North --town South drives"
    ):
        resolve(engine="ue4", map=maps[:2])
    [picked] = resolve(engine="ue4", map=maps[:2], towns=["south", "North_Opt"])[1]
    assert [route.id for route in picked.routes] == ["1", "2"]
    with pytest.raises(InputError, match="has no route 0 in North; its ids in North are 1"):
        resolve(engine="ue4", map=maps[0], towns="North", route_ids=["0"])
    with pytest.raises(InputError, match="named after one town"):
        resolve(map=maps)


def test_controls_play_scenarios_only_where_a_car_drives_the_route(resolve):
    arms = {"controls/ue4-leaderboard": None, "controls/ue4-capture": None}
    plan = plan_controls(planned(resolve(route_ids=["0"])[1]).routes, arms)
    played = {(task.episode.arm.split("-")[1], len(task.route.scenarios)) for task in plan.tasks}
    assert played == {("executor", 1), ("leaderboard", 1), ("replay", 0), ("capture", 0)}


@pytest.mark.parametrize("command", [["run"], ["smoke"], ["calibrate", "--out", "nights"], ["compose"]])
def test_each_command_refuses_scenarios_without_a_checkout_and_starts_nothing(tmp_path, command):
    route_file(tmp_path / "r.xml", ROUTES[0])
    (tmp_path / "orchestrator.yaml").write_text("routes: r.xml")
    done = orchestrator(*command, cwd=tmp_path)
    assert done.returncode == 2 and not list(tmp_path.rglob("*.log"))
    for part in ("r.xml: route 0 (scenario ParkedObstacle_1)", "SCENARIO_RUNNER_ROOT", "--drop-scenarios"):
        assert part in done.stderr


def test_a_file_of_220_routes_is_refused_in_a_few_lines(tmp_path):
    xml = shared("data/routes/bench2drive/bench2drive220.xml")
    done = orchestrator(
        "run", "--agent", "noisy", "--routes", xml, cwd=tmp_path, env=empty_checkouts(tmp_path / "checkout")
    )
    assert done.returncode == 2 and len(done.stderr.splitlines()) <= 6
    for part in ("lacks the towns", "only in Bench2Drive's", "--drop-kind", "--drop-weather"):
        assert part in done.stderr


def test_a_scenario_study_runs_on_both_engines_and_is_never_mixed_with_the_bare_routes(tmp_path):
    checkouts = checkouts_section()
    harnesses = {"ue4": {"harness": "executor"}, "ue5": {"harness": "leaderboard"}}
    config = {"checkouts": checkouts, "engines": harnesses, "traffic": "none", "seeds": 1, "reruns": 0}
    (tmp_path / "orchestrator.yaml").write_text(
        yaml.safe_dump({**config, "routes": "r.xml", "rules": "bench2drive"})
    )
    route_file(tmp_path / "r.xml", *ROUTES[1:3])
    command = ["run", "--agent", "reference", "--drop-kind", "VehicleTurningRoute", "--json", "--out"]

    done = orchestrator(*command, "a", cwd=tmp_path)
    summary = summary_of(done)
    assert [arm["harness"] for arm in summary["arms"]] == ["executor", "leaderboard"]
    assert "substitution table" in done.stderr and "substitution table" in json.dumps(summary["notes"])
    [planned] = json.loads((tmp_path / "a/study.json").read_bytes())["routes"]
    assert planned["past_junction"] == pytest.approx((66 + 8) / 140, abs=0.02)  # for Traffic Signs
    with (tmp_path / "a/episodes.csv").open() as file:
        assert [(row["route"], row["scenarios"]) for row in csv.DictReader(file)] == [
            ("1", "ControlLoss")
        ] * 2

    records = [
        {
            **record(60, route=name, length_m=summary["routes"][0]["length_m"]),
            "scenario_name": "ControlLoss_1",
            "town_name": "Gridley",
            "save_name": "x",
        }
        for name in "17"
    ]
    result_file(tmp_path / "paper.json", records)
    compared = summary_of(
        orchestrator("compare", "paper.json", "a", "--engine", "ue4", "--json", cwd=tmp_path)
    )
    assert compared["difference"]["routes"] == 1  # and the route that the study never planned is not missing
    for sources in (["a"], ["a", "a/results/ue4"]):
        done = orchestrator("compare", *sources, "--routes", "r.xml", cwd=tmp_path)
        assert done.returncode == 2 and "a study knows its own routes" in done.stderr

    assert summary_of(orchestrator(*command, "a", cwd=tmp_path))["routes"] == summary["routes"]
    route_file(tmp_path / "r.xml", route_with(scenario("ControlLoss", 112), route_id="1"))
    for change in ([], ["--drop-scenarios"]):
        done = orchestrator(*command, "a", *change, cwd=tmp_path)
        assert done.returncode == 2 and "cannot be resumed" in done.stderr
    summary_of(orchestrator(*command, "bare", "--drop-scenarios", cwd=tmp_path))
    assert orchestrator("compare", "a", "bare", "--engine", "ue4", cwd=tmp_path).returncode == 2
