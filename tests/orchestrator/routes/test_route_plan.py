import json
from dataclasses import replace

import pytest

from benchmarks.planner_parity import random_routes
from orchestrator.routes.geometry import check_route
from orchestrator.routes.route_plan import EngineRoutes, admit, plan_routes
from orchestrator.routes.scenario_admission import ScenarioSupport
from routekit.errors import InputError
from routekit.routes.route import Route, Scenario, Weather
from tests import gridley
from tests.gridley import EAST_Y, LEFT, STRAIGHT, WEST_Y, route
from tests.orchestrator.scenario_routes import empty_checkouts, route_with, scenario

ROUTES = [route(STRAIGHT, "4"), route(LEFT, "2")]
NO_TRIGGER = Scenario("crash", "Accident", None, {})


def engines(routes=ROUTES, own=None):
    candidate = EngineRoutes("ue5", own or routes, "own.xml" if own else "r.xml", {"Gridley"}, weather=False)
    return [EngineRoutes("ue4", routes, "r.xml"), candidate]


def maps(candidate=gridley.TEXT):
    return {"ue4": {"Gridley": gridley.TEXT}, "ue5": {"Gridley": candidate}}


def test_both_engines_drive_one_dense_route_and_the_mapping_records_it():
    route_plan = plan_routes(engines(), maps())
    assert [(pair.id, pair.type) for pair in route_plan.routes] == [("4", "straight"), ("2", "left")]
    for pair, source in zip(route_plan.routes, ROUTES, strict=True):
        assert pair.driven("ue4") == pair.driven("ue5")
        assert pair.driven("ue5").dense == gridley.planner().plan(source.keypoints)
    row = json.loads(json.dumps(route_plan.mapping))["routes"][0]
    assert row["engines"]["ue4"] == row["engines"]["ue5"] and row["length_m"] == pytest.approx(139, abs=1.5)
    assert route_plan.notes == ()


def test_one_engine_needs_no_partner():
    route_plan = plan_routes(engines()[1:], {"ue5": maps()["ue5"]})
    assert [pair.driven("ue5").route for pair in route_plan.routes] == ROUTES


def test_lanes_within_the_tolerance_pair_on_the_baselines_route():
    route_plan = plan_routes(engines(), maps(gridley.shifted(0.3)))
    pair = route_plan.routes[0]
    assert not pair.approximate and pair.driven("ue5") == pair.baseline
    assert pair.measured["ue5"].hash != pair.hash
    assert route_plan.mapping["maps"]["ue4"] != route_plan.mapping["maps"]["ue5"]


def test_the_same_roads_in_another_file_order_refuse_nothing():
    other, routes = gridley.shuffled(3), []
    for number, keypoints in enumerate(random_routes(gridley.planner(), 300, seed=2, junctions=False)):
        candidate = Route(str(number), "Gridley", tuple(keypoints[:2]))
        plan, _ = check_route(candidate, gridley.planner())
        if plan and plan.length_m < 250 and plan.dense != gridley.planner(other).plan(candidate.keypoints):
            routes.append(candidate)
    assert routes, "the order should change some plans"
    route_plan = plan_routes(engines(routes), maps(other))
    assert all(pair.driven("ue5") == pair.driven("ue4") for pair in route_plan.routes)


def test_maps_that_really_differ_are_refused_with_the_remedy():
    with pytest.raises(
        InputError, match=r"routes 4, 2: the engines' maps differ.*1\.0 m apart.*file of its own"
    ):
        plan_routes(engines(), maps(gridley.shifted(1.0)))


def test_a_file_per_engine_is_matched_by_type_and_length_and_labelled_approximate():
    own = [route([(130, EAST_Y), (210, EAST_Y)], "8"), route([(90, EAST_Y), (235, EAST_Y)], "9")]
    route_plan = plan_routes(engines(own=own), maps(gridley.shifted(1.0)))
    [pair] = route_plan.routes
    assert pair.approximate and pair.driven("ue5").route == replace(own[1], id="4")
    assert pair.driven("ue5").dense[0].y == pytest.approx(EAST_Y + 1)
    first, second = route_plan.mapping["mismatches"]
    assert "r.xml: route 2 (left" in first and "own.xml: route 8 (straight" in second
    assert first in route_plan.notes and "route 4: approximate" in route_plan.notes[-1]


def test_files_with_nothing_alike_are_refused():
    with pytest.raises(InputError, match="no routes alike"):
        plan_routes(engines(ROUTES[:1], own=ROUTES[1:]), maps())


def test_all_refused_routes_are_named_in_one_error():
    routes = [*ROUTES, route([(120, 240), STRAIGHT[1]], "5"), route(STRAIGHT[::-1], "6")]
    with pytest.raises(
        InputError, match=r"--repair.*\n.*r\.xml: route 5: keypoint 1 .*\n.*r\.xml: route 6: a detour"
    ):
        plan_routes(engines(routes), maps())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"town": "Town12"}, "route 9: ue5 lacks the town Town12"),
        ({"id": "04"}, "route 04: an earlier route has the same id"),
        ({"scenarios": (NO_TRIGGER,)}, r"route 9 \(scenario crash\): it has no trigger"),
        ({"weathers": (Weather(0, {"fog_density": 9}),)}, "route 9: .*ue5 cannot show; --drop-weather"),
    ],
)
def test_what_an_engine_cannot_drive_is_refused_without_a_map(change, cause):
    with pytest.raises(InputError, match=cause) as raised:
        admit(engines([*ROUTES, replace(route(LEFT, "9"), **change)]))
    assert "--repair" not in str(raised.value)


def test_default_weather_spelled_out_is_accepted_everywhere():
    routes = [route(LEFT, weathers=(Weather(0, {"cloudiness": 50, "wetness": 0}),))]
    assert admit(engines(routes)) == engines(routes)


def test_dropped_scenarios_and_weather_leave_both_sides_and_are_noted():
    routes = [route(LEFT, scenarios=(NO_TRIGGER,), weathers=(Weather(0, {"fog_density": 9}),))]
    route_plan = plan_routes(engines(routes), maps(), drop_scenarios=True, drop_weather=True)
    assert [route_plan.routes[0].driven(engine).route for engine in ("ue4", "ue5")] == [route(LEFT)] * 2
    assert route_plan.notes == (
        "r.xml: route 0: driven without scenarios",
        "r.xml: route 0: driven without the weather that the file sets",
    )


def test_a_keypoint_where_two_lanes_meet_is_nudged_so_that_the_evaluator_plans_the_same_route():
    on_the_seam = route([STRAIGHT[0], (194, EAST_Y), STRAIGHT[1]])
    route_plan = plan_routes(engines([on_the_seam]), maps())
    plan = route_plan.routes[0].driven("ue4")
    assert plan.route == route([STRAIGHT[0], (194.005, EAST_Y), STRAIGHT[1]])
    assert plan.dense == gridley.planner().plan(plan.route.keypoints)
    assert "moved up to 0.005 m" in route_plan.notes[0]


def test_at_the_users_word_flaws_are_driven_as_the_evaluator_would_and_listed(tmp_path):
    empty_checkouts(tmp_path)
    # Published routes repeat names, and the scenario that is skipped must not take its namesake with it.
    sound, astray, buried = (scenario(name="a"), scenario(name="a", y=900), scenario(name="c", x=130, z=-9))
    routes = [route([(100, EAST_Y), (110, WEST_Y)], "1"), route_with(sound, astray, buried)]
    engine = EngineRoutes("ue4", routes, "r.xml", support=ScenarioSupport(tmp_path, "official"))
    with pytest.raises(InputError, match="--allow-flaws drives them"):
        plan_routes([engine], maps())
    route_plan = plan_routes([replace(engine, allow_flaws=True)], maps())
    detour, with_scenarios = (pair.driven("ue4") for pair in route_plan.routes)
    assert detour.dense == gridley.planner().plan(routes[0].keypoints)
    assert with_scenarios.route.scenarios == (sound, buried)
    flaws = [note.rpartition("the run ")[2] for note in route_plan.notes if "a flaw" in note]
    assert flaws == ["drives on", "skips the scenario", "drives on"]
    with pytest.raises(InputError, match="no lanes lead"):
        plan_routes([replace(engine, allow_flaws=True)], {"ue4": {"Gridley": gridley.without_junctions()}})
