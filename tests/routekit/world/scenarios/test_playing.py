"""The checkout's scenarios, live, under both harnesses. These need the upstream checkouts."""

import shutil
from dataclasses import replace

import pytest

from routekit.rules import Limits
from routekit.trace import Switch, read_trace
from tests.executor_ue5.drives import (
    agent_file,
    drive,
    episode_of,
    official_checkouts,
    seen_by_agent,
    setup_of,
)
from tests.gridley_scenarios import PARKED, TURNING, TWO_WAYS, WALKER, at, on_avenue
from tests.support import ROOT, client_python, standin

HARNESSES = ("leaderboard_ue4", "executor_ue5")
ROGUE = ROOT / "benchmarks/rogue_agent.py"
THREE = on_avenue(
    at("DynamicObjectCrossing", name="a", distance=20),
    at("DynamicObjectCrossing", 90, name="b", distance=20),
    at("ParkedObstacle", 120, name="c", distance=20),
)


def episode(port, route, agent=ROGUE, config="1,rush", match_models=False, max_ticks=400, **options):
    setup = setup_of(agent, checkouts=official_checkouts(), limits=Limits(max_ticks=max_ticks), config=config)
    return episode_of(port, replace(setup, match_models=match_models), route, **options)


def under_both(planned, folder):
    return [drive(planned, folder / harness, harness=harness) for harness in HARNESSES]


def path(folder):
    return [tick.location for tick in read_trace(folder).ticks()]


@pytest.mark.parametrize(("engine", "route", "counted"), [("ue4", TURNING, 2), ("ue5", WALKER, 1)])
def test_both_harnesses_count_a_pedestrian_as_often_as_upstream(ports, tmp_path, engine, route, counted):
    planned = episode(ports[engine], route, engine=engine, match_models=engine == "ue5")
    official, ours = under_both(planned, tmp_path)
    assert official.disagreements == [] and official.record["scores"] == ours.record["scores"]
    assert len(official.official_record["infractions"]["collisions_pedestrian"]) == counted
    assert official.scenarios == ours.scenarios and ours.scenarios[0].triggered_s > 0


def test_control_noise_comes_from_the_seed_under_both_harnesses(port, tmp_path):
    route = on_avenue(at("ControlLoss"))
    under_both(episode(port, route, max_ticks=200), tmp_path)
    drive(episode(port, route, max_ticks=200, seed=1), tmp_path / "other")
    assert path(tmp_path / HARNESSES[0]) == path(tmp_path / HARNESSES[1]) != path(tmp_path / "other")


def test_an_oncoming_car_sets_off_straight_under_both_harnesses(port, tmp_path):
    under_both(episode(port, TWO_WAYS, config="1,halt", max_ticks=420), tmp_path)
    for harness in HARNESSES:
        trace = read_trace(tmp_path / harness)
        poses = [pose for number in range(len(trace)) for pose in trace.others(number)]
        oncoming = [pose.x for pose in poses if "vehicle" in pose.body.type_id and pose.x > 180]
        assert oncoming and oncoming == pytest.approx([181.75] * len(oncoming), abs=0.01)


def test_every_scenario_in_range_is_built_before_the_first_tick(port, tmp_path):
    for result in under_both(episode(port, THREE, stop_after_s=0.05), tmp_path):
        assert [(len(one.actors), one.triggered_s) for one in result.scenarios] == [(2, None)] * 3


def test_far_scenarios_are_built_during_the_drive_without_costing_the_agent_a_tick(port, tmp_path):
    head = "from benchmarks.rogue_agent import RogueAgent; import routekit.world.scenarios.player as player"
    agent = agent_file(tmp_path, "", f"{head}; player.BUILD_RANGE_M = 25")
    agent.write_text(agent.read_text().replace("Mine(AutonomousAgent)", "Mine(RogueAgent)"))
    route = on_avenue(at("DynamicObjectCrossing", 110, distance=25))
    official, ours = under_both(episode(port, route, agent), tmp_path)
    assert official.disagreements == [] and official.scenarios == ours.scenarios
    assert ours.scenarios[0].triggered_s and path(tmp_path / HARNESSES[0]) == path(tmp_path / HARNESSES[1])
    trace = read_trace(tmp_path / HARNESSES[0])
    frames = [tick.frame for tick in trace.ticks()]
    assert frames == list(range(frames[0], frames[0] + official.ticks))
    seen = [any("prop" in pose.body.type_id for pose in trace.others(number)) for number in range(len(trace))]
    assert not any(seen[:60]) and any(seen)


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_scenario_that_upstream_would_skip_makes_the_attempt_missing(tmp_path, harness):
    route = on_avenue(at("HazardAtSideLane", distance=20))
    with standin("--profile", "0.10.0") as port:
        result = drive(episode(port, route, engine="ue5", match_models=True), tmp_path, harness=harness)
    assert (result.outcome, result.record) == ("missing", None)
    assert result.reason == (
        "the scenario HazardAtSideLane_1 (HazardAtSideLane) could not be built: this engine has no bicycle"
    )


def test_one_seed_gives_like_actors_in_the_same_places_with_each_engines_own_client(ports, tmp_path):
    route = on_avenue(at("Accident", distance=30), at("DynamicObjectCrossing", 120, distance=20))

    def actors(engine, client, seed):
        planned = episode(
            ports[engine], route, engine=engine, match_models=True, seed=seed, stop_after_s=0.05
        )
        result = drive(planned, tmp_path / f"{engine}{seed}", python=client_python(client))
        table = planned.server.substitutions.items()
        position = {model: (group, models.index(model)) for group, models in table for model in models}
        listed = (actor.split(" at ") for scenario in result.scenarios for actor in scenario.actors)
        return [(position.get(model, model), place) for model, place in listed]

    on_ue4 = actors("ue4", "0.9.15", 5)
    assert len(on_ue4) == 6 and on_ue4 == actors("ue5", "0.10.0", 5) != actors("ue5", "0.10.0", 6)


def test_without_matching_models_the_draw_is_upstreams_whatever_the_seed(port, tmp_path):
    first, second = (
        drive(episode(port, PARKED, seed=seed, stop_after_s=0.05), tmp_path / str(seed)) for seed in (0, 1)
    )
    assert first.scenarios == second.scenarios and first.scenarios[0].actors


def test_the_trace_has_the_trigger_the_marks_and_the_props(port, tmp_path):
    result = drive(episode(port, WALKER, max_ticks=100), tmp_path)
    trace = read_trace(tmp_path)
    assert trace.header.scenarios == (("DynamicObjectCrossing_1", "DynamicObjectCrossing", (66, 185.25, 0)),)
    (mark,) = trace.marks
    (tick,) = (tick for tick in trace.ticks() if tick.frame == mark.frame)
    assert mark[1:] == (Switch.RUNNING, True, 0) and abs(tick.location[0] - 66) < 3
    assert round(tick.time_s, 2) == result.scenarios[0].triggered_s
    assert "static.prop.vendingmachine" in [pose.body.type_id for pose in trace.others(0)]


@pytest.mark.parametrize("harness", HARNESSES)
def test_the_leaderboards_parked_cars_fill_the_spaces_that_no_scenario_claims(port, tmp_path, harness):
    route = on_avenue(at("ParkingCrossingPedestrian", distance=35))
    planned = episode(port, route, agent_file(tmp_path, SEES_PARKED_CARS, PROVIDER), stop_after_s=0.05)
    copy = tmp_path / "checkout"
    shutil.copytree(f"{planned.setup.checkouts.leaderboard}/leaderboard", copy / "leaderboard")
    spaces = [{"location": (x, 189.0, 0.0), "rotation": (0, 0, 0), "mesh": "car"} for x in (70, 80, 101, 140)]
    (copy / "leaderboard/utils/parked_vehicles.py").write_text(f"Gridley = {spaces}")
    checkouts = replace(planned.setup.checkouts, leaderboard=str(copy))
    planned = replace(planned, setup=replace(planned.setup, traffic="official", checkouts=checkouts))
    drive(planned, tmp_path / "attempt", harness=harness)
    assert seen_by_agent(tmp_path / "attempt")["xs"] == [70, 80, 140]


PROVIDER = "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider as Provider"
SEES_PARKED_CARS = """
    def run_step(self, *_):
        keep(xs=sorted(car.get_location().x for car in Provider.get_world().get_actors().filter("*.mesh")))
        return carla.VehicleControl()
"""
