"""`orchestrator selftest`, through the command."""

import json
from dataclasses import replace

import pytest

from orchestrator.routes.scenario_kinds import published_kinds
from orchestrator.workflows.selftest import harness_agreement
from orchestrator.workflows.selftest_kinds import kinds_resting_on
from routekit.episode.result import AttemptResult
from routekit.routes.route_xml import read_routes, routes_xml
from routekit.world.injection import CHECKS, INFRACTIONS
from routekit.world.injection import outcome as check_outcome
from routekit.world.injection.places import pick_routes
from tests.executor_ue5.drives import GRIDLEY, ROUTES, drive, episode_of, official_checkouts, planner
from tests.support import client_python, orchestrator, standin

RED_LIGHTS_OFF = """
import sys
if 'executor_ue5' in sys.orig_argv:
    from routekit.criteria.red_lights import RedLights
    RedLights.judge = lambda *_: None
"""


def selftest(folder, *options, env=None):
    done = orchestrator("selftest", "--json", *options, cwd=folder, env=env, timeout=900)
    assert done.stdout, done.stderr
    checks = json.loads(done.stdout)["checks"]
    return done.returncode, {(check["engine"], check["name"]): check["outcome"] for check in checks}


@pytest.fixture
def route_without_a_stop_sign():
    def passes_one(route):
        return "stop_sign" in pick_routes(GRIDLEY.read_text(), {"0": planner(GRIDLEY).plan(route.keypoints)})

    return next(route for route in reversed(read_routes(ROUTES)) if not passes_one(route))


def test_baselines_are_clean_and_every_violation_is_detected_on_both_profiles(tmp_path):
    expected = {
        (engine, name): "detected" if name in INFRACTIONS else "clean"
        for engine in ("ue4", "ue5")
        for name in CHECKS
    }
    assert selftest(tmp_path) == (0, expected)


def test_0_9_16_passes_with_its_own_client(tmp_path):
    engines = {"newer": {"profile": "0.9.16", "python": client_python("0.9.16")}}
    (tmp_path / "orchestrator.yaml").write_text(json.dumps({"engine": "newer", "engines": engines}))
    status, outcomes = selftest(tmp_path)
    assert (status, len(outcomes)) == (0, len(CHECKS))


@pytest.mark.parametrize(
    ("version", "traits", "wrong"),
    [
        ("0.10.0", {"steering_exponent": 1, "cars_sleep": True}, "steering"),
        ("0.9.15", {"steering_exponent": 2}, "steering"),
        ("0.10.0", {"steering_exponent": 2, "cars_sleep": False}, "waking"),
        ("1.0", {}, None),
    ],
)
def test_a_profile_that_the_server_contradicts_fails_it(tmp_path, version, traits, wrong):
    (tmp_path / "mine.yaml").write_text(json.dumps({"version": version, "traits": traits}))
    (tmp_path / "orchestrator.yaml").write_text("engine: mine\nengines: {mine: {profile: mine.yaml}}")
    outcomes = {("mine", name): "mismatch" if name == wrong else "clean" for name in ("steering", "waking")}
    assert selftest(tmp_path, "--check", "steering", "--check", "waking") == (bool(wrong), outcomes)


@pytest.mark.parametrize(
    ("fault", "name", "outcome", "kind"),
    [
        ("slow-walkers", "walker_speed", "mismatch", "PedestrianCrossing"),
        ("late-walkers", "walker_speed", "mismatch", "DynamicObjectCrossing"),
        ("ghost-walkers", "pedestrian_collision", "missed", "ParkingCrossingPedestrian"),
        ("no-constant-velocity", "constant_velocity", "mismatch", "EnterActorFlow"),
        ("stuck-doors", "doors", "mismatch", "VehicleOpensDoorTwoWays"),
        ("sinking-actors", "underground", "mismatch", "ConstructionObstacle"),
    ],
)
def test_a_server_that_lacks_what_scenarios_need_fails_the_check_for_those_kinds(
    tmp_path, fault, name, outcome, kind
):
    with standin("--profile=0.10.0", f"--fault={fault}") as port:
        result = drive(episode_of(port, engine="ue5", injection=name), tmp_path)
    assert check_outcome(name, result) == outcome
    assert kind in kinds_resting_on(name)


def test_a_failure_names_the_scenario_kinds_that_it_spoils(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text("engines: {ue5: {server_args: [--fault, stuck-doors]}}")
    done = orchestrator("selftest", "--engine", "ue5", "--check", "doors", cwd=tmp_path)
    assert done.returncode == 1
    assert "Do not trust these scenarios there: VehicleOpensDoorTwoWays" in done.stdout


def test_every_kind_that_a_check_names_is_a_published_one():
    named = {kind for name in CHECKS for kind in kinds_resting_on(name)}
    assert set() < named <= set(published_kinds())


def test_a_criterion_that_is_switched_off_fails_it(tmp_path):
    (tmp_path / "sabotage").mkdir()
    (tmp_path / "sabotage/sitecustomize.py").write_text(RED_LIGHTS_OFF)
    (tmp_path / "orchestrator.yaml").write_text("agent: {python_path: [sabotage]}")
    outcomes = {("ue5", "red_light"): "missed", ("ue5", "stop_sign"): "detected"}
    assert selftest(tmp_path, "--engine", "ue5", "--check", "red_light", "--check", "stop_sign") == (
        1,
        outcomes,
    )


def test_it_needs_no_agents_bridge_or_secret_and_tests_each_engine_once(tmp_path):
    (tmp_path / "a.py").write_text("raise ImportError")
    bridged = {"file": "a.py", "bridge": {"python": "/no/python"}, "env": {"PYTHONHOME": "/nowhere"}}
    with_secret = {"file": "a.py", "env": {"UNSET_TOKEN": None}}
    for agents, engines in (
        ({"a": bridged, "b": with_secret}, ["ue5", "ue4", "ue4-executor"]),
        ({"b": with_secret}, ["ue5"]),
    ):
        config = {"agents": agents, "engine": engines, "engines": {"ue4-executor": {"profile": "0.10.0"}}}
        (tmp_path / "orchestrator.yaml").write_text(json.dumps(config))
        assert selftest(tmp_path, "--check", "baseline") == (
            0,
            {(name, "baseline"): "clean" for name in engines},
        )


def test_a_violation_that_no_route_allows_fails_it(tmp_path, route_without_a_stop_sign):
    (tmp_path / "one.xml").write_text(routes_xml([route_without_a_stop_sign]))
    options = ("--engine", "ue4", "--routes", "one.xml", "--check", "stop_sign")
    assert selftest(tmp_path, *options) == (1, {("ue4", "stop_sign"): "did not happen"})


def test_a_violation_that_the_server_does_not_allow_has_no_witness(port, tmp_path, route_without_a_stop_sign):
    episode = episode_of(port, route=route_without_a_stop_sign, injection="stop_sign")
    injection = drive(episode, tmp_path).facts["injection"]
    assert not injection["witnessed"] and "passes a stop sign" in injection["detail"]


def test_with_checkouts_both_harnesses_give_reference_the_same_score(tmp_path):
    checkouts = official_checkouts()
    env = {
        "LEADERBOARD_ROOT": checkouts.leaderboard,
        "SCENARIO_RUNNER_ROOT": checkouts.scenario_runner,
        "CARLA_ROOT": checkouts.agents,
    }
    found = selftest(tmp_path, "--engine", "ue4", "--check", "both_harnesses", env=env)
    assert found == (0, {("ue4", "both_harnesses"): "clean"})


def test_another_score_or_a_disagreement_with_the_official_record_fails_it():
    def scored(driving_score):
        record = {"status": "Completed", "infractions": {}, "scores": {"score_composed": driving_score}}
        return AttemptResult("scored", record=record)

    assert harness_agreement(scored(70), scored(70))[0] == "clean"
    assert harness_agreement(scored(70), scored(70.000001))[0] == "missed"
    assert harness_agreement(replace(scored(70), disagreements=["red_light"]), scored(70))[0] == "missed"


@pytest.mark.parametrize(
    ("name", "cause"), [("red-light", "choose from"), ("both_harnesses", "LEADERBOARD_ROOT")]
)
def test_a_check_that_cannot_run_is_bad_input(tmp_path, name, cause):
    done = orchestrator("selftest", "--check", name, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr
