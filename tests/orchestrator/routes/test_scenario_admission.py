import ast
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.config.resolving import named_profiles
from orchestrator.routes.check import RouteFileCheck
from orchestrator.routes.findings import describe
from orchestrator.routes.geometry import check_route
from orchestrator.routes.route_plan import EngineRoutes, admit, plan_routes
from orchestrator.routes.scenario_admission import ScenarioSupport, check_scenarios
from orchestrator.routes.scenario_kinds import published_kinds
from orchestrator.routes.scenario_triggers import check_triggers, check_triggers_without_map
from routekit.errors import InputError
from routekit.routes.route import Trigger
from routekit.routes.route_xml import read_routes
from routekit.routes.scenario_classes import checkout_kinds
from tests import gridley
from tests.gridley import EAST_Y, LEFT, STRAIGHT, route, route_file
from tests.orchestrator.scenario_routes import empty_checkouts, route_with, scenario
from tests.support import checkout, shared

PLACE = {"x": "1", "y": "2", "z": "0"}
MAPS = {name: {"Gridley": gridley.TEXT} for name in ("ue4", "ue5")}


def findings_of(*scenarios, support=None):
    found = list(check_scenarios(route_with(*scenarios), support or ScenarioSupport()))
    return [finding.refuses for finding in found], "\n".join(describe(found))


@pytest.mark.parametrize(
    ("bad", "advice"),
    [
        (scenario("Acident"), "no kind 'Acident' among the published ones; did you mean Accident?"),
        (scenario("ACCIDENT"), "did you mean Accident?"),
        (scenario("Meteor"), "set SCENARIO_RUNNER_ROOT if it is your own"),
        (scenario("HighwayExit", start_actor_flow=PLACE), "lacks <end_actor_flow>, which has no default"),
        (scenario("HighwayCutIn", other_actor_location={"x": "1", "y": "2"}), "lacks the attribute z"),
        (scenario(distance="40 m"), "<distance> has value='40 m'; make it a number above 0"),
        (scenario(distance="nan"), "make it a number above 0"),
        (scenario(distance=-5), "make it a number above 0"),
        (scenario(direction="Left"), "make it left or right"),
        (scenario(distnace=40), "did you mean <distance>?"),
        (scenario("AccidentTwoWays", frequency=50), 'write it like <frequency from="20" to="50"/>'),
        (scenario("DynamicObjectCrossing", crossing_angle=91), "from -90 to 90"),
        (scenario(other_actor=PLACE), "<other_actor>"),
        (scenario()._replace(trigger=None), "has no trigger; add a <trigger_point"),
    ],
)
def test_an_unsound_scenario_is_refused_with_its_route_its_name_and_the_remedy(bad, advice):
    refuses, text = findings_of(scenario("ControlLoss"), bad)
    assert refuses == [True] and text.startswith(f"route 0 (scenario {bad.name}): ") and advice in text


@pytest.mark.parametrize(
    "odd", [scenario("ControlLoss", distance=40), scenario("ParkingCutIn", direction=40)]
)
def test_what_published_routes_get_wrong_without_harm_is_only_noted(odd):
    assert findings_of(odd)[0] == [False]


@pytest.mark.parametrize(
    ("kind", "apart_m", "refuses"), [("Accident", 30, [True]), ("Accident", 300, []), ("ControlLoss", 30, [])]
)
def test_a_repeated_name_is_refused_only_where_two_time_outs_could_be_confused(kind, apart_m, refuses):
    assert findings_of(scenario(kind), scenario(kind, 110 + apart_m))[0] == refuses


def test_kinds_are_those_of_the_checkout_which_is_never_imported(tmp_path):
    empty_checkouts(tmp_path, ["Meteor"])
    support = ScenarioSupport(tmp_path)
    assert findings_of(scenario("Meteor", mass=3), support=support) == ([], "")
    assert "did you mean Meteor?" in findings_of(scenario("Meteors"), support=support)[1]
    assert "only in Bench2Drive's scenario_runner" in findings_of(scenario("T_Junction"), support=support)[1]
    with pytest.raises(InputError, match="has no srunner/scenarios; point SCENARIO_RUNNER_ROOT"):
        findings_of(scenario(), support=ScenarioSupport(tmp_path / "agents"))


def planned(scenarios=(), places=STRAIGHT):
    return check_route(route(places, scenarios=tuple(scenarios)), gridley.planner())[0]


@pytest.mark.parametrize(
    ("trigger", "cause"),
    [
        ({"y": EAST_Y + 3.5}, r'is 3.5 m off the route.*x="110.0" y="181.8" z="0.0" yaw="-?0"'),
        ({"yaw": 180.0}, "yaw is 180° off"),
        ({"yaw": 10.5}, "must be within 10°"),
        ({"z": 2.5}, "2.5 m above the road"),
        ({"z": -2.5}, "2.5 m below the road, so it never fires"),  # upstream would build this one
    ],
)
def test_a_trigger_that_the_dense_route_misses_is_refused(trigger, cause):
    with pytest.raises(InputError, match=rf"route 0 \(scenario ParkedObstacle_1\): .*{cause}"):
        plan_routes([EngineRoutes("ue4", [route_with(scenario(**trigger))], "r.xml")], MAPS)


def test_a_trigger_far_from_the_keypoints_is_refused_without_a_map():
    with pytest.raises(InputError, match="its trigger is far off the route"):
        admit([EngineRoutes("ue4", [route_with(scenario(x=3000))], "r.xml")])


def test_a_trigger_in_the_last_hundredth_is_never_reached_and_one_that_is_crossed_first_is_noted():
    start = planned().dense[0]
    east = [start._replace(x=float(x), y=0.0) for x in range(800)]
    [late] = check_triggers(route_with(scenario(x=798, y=0.0)), east)
    assert late.refuses and "complete before its trigger" in late.message
    south = [start._replace(x=50.0, y=float(y), yaw=90.0) for y in range(-20, 20)]
    [early] = check_triggers(route_with(scenario(x=50, y=0.0)), south + east)
    assert not early.refuses and "starts early" in early.message


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.floats(0, 0.9), st.floats(-1, 1), st.floats(-1, 1), st.floats(-9, 9), st.sampled_from([-360, 0, 360])
)
def test_any_trigger_beside_a_point_of_the_route_is_admitted(share, dx, dy, turn, laps):
    plan = planned(places=LEFT)
    point = plan.dense[int(share * len(plan.dense))]
    near = scenario()._replace(trigger=Trigger(point.x + dx, point.y + dy, point.z, point.yaw + turn + laps))
    driven = replace(plan.route, scenarios=(near,))
    assert [*check_triggers(driven, plan.dense), *check_triggers_without_map(driven)] == []


def test_the_hash_covers_scenarios_but_not_their_names_or_spelling():
    others = [
        [],
        [scenario(distance=41)],
        [scenario(x=111, distance=40)],
        [scenario("Accident", distance=40)],
    ]
    hashes = [planned(scenarios).hash for scenarios in ([scenario(distance=40)], *others)]
    assert len(set(hashes)) == 5 and hashes[1] == "4078cb1184d347a8"  # as in release 0.1.0
    assert planned([scenario(name="other", distance="40.0")]).hash == hashes[0]


def test_engines_with_their_own_files_pair_only_routes_with_equal_scenarios():
    ours = [route_with(scenario(), route_id=name) for name in "012"]
    theirs = [ours[0], route_with(route_id="1"), route_with(scenario(distance=40), route_id="2")]
    plan = plan_routes([EngineRoutes("ue4", ours, "a.xml"), EngineRoutes("ue5", theirs, "b.xml")], MAPS)
    assert [pair.id for pair in plan.routes] == ["0"]
    assert sum("is left out" in note for note in plan.notes) == 4


def test_repair_keeps_sound_scenarios_and_no_route_that_is_left_empty(tmp_path):
    sound, bicycles = scenario("ControlLoss"), scenario("VehicleTurningRoute", 150)
    routes = [
        route_with(sound, scenario(y=170.0), scenario("Meteor"), bicycles),
        route_with(scenario(distance="far"), route_id="1"),
        route_with(scenario(), scenario(x=130), route_id="2"),
        route_with(route_id="3"),
    ]
    routes = [replace(each, town="Town10HD") for each in routes]  # a town that the engine has
    engines, copy = named_profiles(["ue5"]), tmp_path / "copy.xml"
    check = RouteFileCheck(route_file(tmp_path / "r.xml", *routes), [gridley.FILE], engines)
    said = "\n".join(check.write_repaired(copy, force=False))
    assert check.refused == 3 and "route 0: 3 of 4 scenarios removed" in said and "route 1: left out" in said
    renamed = [scenario(name="ParkedObstacle_1_1"), scenario(x=130, name="ParkedObstacle_1_2")]
    assert [(each.id, [*each.scenarios]) for each in read_routes(copy)] == [
        ("0", [sound]),
        ("2", renamed),
        ("3", []),
    ]
    assert RouteFileCheck(copy, [gridley.FILE], engines).refused == 0


def test_the_table_says_what_upstreams_classes_read():
    leaderboard, bench2drive = checkout("scenario_runner"), checkout("b2d") / "scenario_runner"
    classes = {
        node.name: node
        for folder in (leaderboard, bench2drive)
        for file in folder.glob("srunner/scenarios/*.py")
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    }

    def source(name):
        bases = [base.id for base in classes[name].bases if base.id != "BasicScenario"]
        return ast.unparse(classes[name]) + "".join(map(source, bases))

    assert len(published_kinds()) == 46
    for name, kind in published_kinds().items():
        text = source(name)
        places = set(re.findall(r"to_location\(config.other_parameters\['(\w+)", text))
        read = set(re.findall(r"(?:other_parameters\[|_parameter\(config, )'(\w+)", text))
        ranges = set(re.findall(r"get_interval_parameter\(config, '(\w+)", text))
        forms = kind.parameters
        assert set(forms) == read, name
        assert ({tag for tag in forms if forms[tag] == "place"}) == places, name
        assert ({tag for tag in forms if forms[tag] == "range"}) == ranges, name
        assert kind.times_out == ("ScenarioTimeout(" in text), name
        assert kind.bench2drive == (name not in checkout_kinds(leaderboard)), name
        assert ("walker" in kind.models) == ("'walker.*'" in text), name
        assert ("bicycle" in kind.models) == bool(re.search(r"diamondback|BicycleFlow\(self._plan", text)), (
            name
        )


@pytest.mark.parametrize("name", ["bench2drive/bench2drive220.xml", "lb20/routes_devtest.xml"])
def test_published_files_are_admitted_unedited(name):
    routes = read_routes(shared(f"data/routes/{name}"))
    [admitted] = admit([EngineRoutes("ue4", routes, name)])
    assert admitted.routes == routes and all(each.scenarios for each in routes)
