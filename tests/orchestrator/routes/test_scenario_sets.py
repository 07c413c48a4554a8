import functools
import json
import subprocess
from collections import Counter
from dataclasses import replace

import carla
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from executor_ue5.build_only import cpu_limit
from orchestrator.config.resolving import named_profiles
from orchestrator.routes.check import RouteFileCheck
from orchestrator.routes.placing.balance import balanced, kind_of, sites_of
from orchestrator.routes.placing.proposals import RULES, Proposals
from orchestrator.routes.placing.scenario_set import ScenarioSetSpec, generate_scenario_set
from orchestrator.routes.scenario_kinds import kinds_needing, published_kinds
from orchestrator.routes.subset import choose_subset
from orchestrator.workflows.scenario_routes import ScenarioRoutes, parse_kinds
from routekit.errors import BrokenAttempt, InputError
from routekit.routes.route import Point, RoadOption, Route, Scenario, Trigger
from routekit.routes.route_xml import read_routes
from tests import gridley
from tests.support import ROOT, checkout_variables, client_python, orchestrator, shared

EVERY_KIND = sorted(RULES)
NOT_ON_GRIDLEY = {"CrossingBicycleFlow", "HighwayCutIn", "VanillaNonSignalizedTurn"}


def all_build(pairs):
    return [None] * len(pairs)


def generated(kinds=EVERY_KIND, build=all_build, text=gridley.TEXT, **recipe):
    spec = ScenarioSetSpec("Gridley", tuple(kinds), **recipe)
    return generate_scenario_set(spec, {"map": gridley.planner(text)}, build, {})


@functools.cache
def proposals(text=gridley.TEXT):
    return Proposals("Gridley", {"map": gridley.planner(text)})


def placed(kind, text=gridley.TEXT):
    """Each proposal's plan, the waypoint of its trigger, and its parameters."""
    plans = [pair.baseline for pair in proposals(text).of(kind, 1)]
    assert plans
    for plan in plans:
        [scenario] = plan.route.scenarios
        yield plan, gridley.planner(text).snap(Point(*scenario.trigger[:3])), scenario.parameters


def at(attributes):
    return carla.Location(*(float(attributes[axis]) for axis in "xyz"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenarios")
    generated(count=60).write(folder, [], force=False)
    return folder


def test_every_published_kind_has_a_rule():
    assert RULES.keys() == published_kinds().keys()


def test_a_set_has_every_kind_that_fits_and_passes_the_route_checks(folder):
    check = RouteFileCheck(folder / "routes.xml", [gridley.FILE])
    findings = [finding.message for verdict in check.verdicts for finding in verdict.findings]
    assert len(check.verdicts) == 60 and all("has no bicycle" in message for message in findings)
    assert {kind_of(verdict.route) for verdict in check.verdicts} == RULES.keys() - NOT_ON_GRIDLEY
    record = json.loads((folder / "mapping.json").read_text())
    assert (
        record["left_out"].keys() == NOT_ON_GRIDLEY
        and "biking lane" in record["left_out"]["CrossingBicycleFlow"]
    )
    assert [row["engines"]["map"]["hash"] for row in record["routes"]] == [
        v.plan.hash for v in check.verdicts
    ]


def test_the_seed_decides_the_set():
    first, again, other = (generated(["Accident", "T_Junction"], seed=seed).xml for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("kind", "length_m", "oncoming"), [("Accident", 16, False), ("AccidentTwoWays", 16, True)]
)
def test_an_obstacle_stands_before_the_next_junction_with_a_lane_to_pass_it_on(kind, length_m, oncoming):
    for _, trigger, parameters in placed(kind):
        for ahead_m in range(1, int(parameters["distance"]["value"]) + length_m + 1, 3):
            [lane] = trigger.next(ahead_m)
            assert not lane.is_junction and (lane.get_left_lane().lane_id * lane.lane_id < 0) == oncoming
            assert lane.get_right_lane().lane_type != carla.LaneType.Driving


@pytest.mark.parametrize(
    ("kind", "turn", "lit"),
    [
        ("SignalizedJunctionLeftTurn", RoadOption.LEFT, True),
        ("SignalizedJunctionRightTurn", RoadOption.RIGHT, True),
        ("NonSignalizedJunctionLeftTurn", RoadOption.LEFT, False),
        ("NonSignalizedJunctionRightTurn", RoadOption.RIGHT, False),
    ],
)
def test_a_turn_goes_the_way_that_its_name_says_with_lights_or_without(kind, turn, lit):
    for plan, trigger, _ in placed(kind):
        assert {point.option for point in plan.dense} == {RoadOption.LANEFOLLOW, turn}
        assert bool(trigger.get_landmarks_of_type(30, "1000001")) == lit


def test_a_flow_that_the_ego_merges_into_ends_on_its_route_and_starts_off_it():
    for plan, _, parameters in placed("EnterActorFlow"):
        start_m, end_m = (
            min(at(parameters[tag]).distance(carla.Location(*point[:3])) for point in plan.dense)
            for tag in ("start_actor_flow", "end_actor_flow")
        )
        assert start_m > 20 and end_m < 3


def with_biking_lanes(text):
    return text.replace('type="sidewalk"', 'type="biking"')


def test_the_bicycle_flow_is_not_placed_on_a_lane_that_ends_at_the_junction():
    assert not list(proposals(with_biking_lanes(gridley.TEXT)).of("CrossingBicycleFlow", 1))


def test_the_bicycle_flow_is_placed_on_biking_lanes_but_not_on_one_that_circles_a_small_block():
    """There the scenario's class would plan for ever."""
    text = with_biking_lanes(shared("data/maps/Town10HD.xodr").read_text())
    starts = [at(parameters["start_actor_flow"]) for _, _, parameters in placed("CrossingBicycleFlow", text)]
    assert all(
        gridley.planner(text).map.get_waypoint(start, False, carla.LaneType.Biking) for start in starts
    )
    assert min(start.distance(carla.Location(83.9, 58.5)) for start in starts) > 5


def test_a_map_without_junctions_hosts_the_kinds_that_need_none():
    route_set = generated(["Accident", "T_Junction"], text=gridley.without_junctions())
    assert {kind_of(route) for route in route_set.routes} == {"Accident"}
    with pytest.raises(InputError, match=r"hosts none of these kinds.*\n.*T_Junction: needs a turn"):
        generated(["T_Junction"], text=gridley.without_junctions())


def test_a_route_that_does_not_build_is_replaced_and_a_kind_that_never_does_is_named():
    def breaks(route):
        return kind_of(route) == "ControlLoss" or route.scenarios[0].trigger.x < 150

    route_set = generated(
        ["Accident", "ControlLoss"],
        lambda pairs: ["no room" if breaks(p.baseline.route) else None for p in pairs],
    )
    assert len(route_set.routes) == 8 and not any(map(breaks, route_set.routes))
    assert any("left out ControlLoss" in line and "no room" in line for line in route_set.summary)


def test_the_user_is_told_when_the_count_does_not_suit_the_map():
    assert "too few places for 9 routes" in generated(["HighwayExit"], count=9).summary[-1]
    assert "2 kinds fit" in generated(["HighwayExit", "Accident"], count=1).summary[-1]


def test_a_kind_with_many_places_fills_in_for_those_with_few():
    scarce = [
        "HighwayExit",
        "EnterActorFlow",
        "EnterActorFlowV2",
        "InterurbanActorFlow",
        "MergerIntoSlowTraffic",
    ]
    assert Counter(map(kind_of, generated(["ControlLoss", *scarce], count=50).routes))["ControlLoss"] == 45


def test_a_kind_that_barely_fits_is_hosted_whatever_the_seed():
    text = shared("data/maps/Town10HD.xodr").read_text()
    assert all(generated(["AccidentTwoWays"], text=text, seed=seed).routes for seed in range(40, 45))


def made_up(kind, site):
    scenario = Scenario("s", f"Kind{kind}", Trigger(200.0 * site, 0.0, 0.0, 0.0), {})
    return Route("0", "Gridley", (), scenarios=(scenario,))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 7)), min_size=1, max_size=50), st.integers(1, 60))
def test_kinds_get_equal_numbers_while_they_last_and_every_prefix_has_its_share(places, count):
    routes = [made_up(*place) for place in places]
    order = balanced(routes, count)
    assert len(order) == len(set(order)) == min(count, len(routes))
    kinds, offered = [kind_of(routes[position]) for position in order], Counter(map(kind_of, routes))
    totals = Counter(kinds)
    assert all(totals[kind] >= min(offered[kind], max(totals.values()) - 1) for kind in offered)
    for length in range(len(kinds)):
        so_far = Counter(kinds[:length])
        for a in totals:  # no kind is a whole route ahead of another's pace
            assert all((so_far[a] - 1) / totals[a] <= (so_far[b] + 1) / totals[b] for b in totals)


def test_no_site_comes_twice_before_each_has_come_once():
    routes = [made_up(kind, site) for kind in range(3) for site in range(9)]
    assert len(set(sites_of([routes[position] for position in balanced(routes, 9)]))) == 9


@pytest.mark.parametrize("maps", [[], [gridley.FILE]])
def test_a_subset_keeps_the_kinds_with_their_scenarios_and_rows(folder, maps):
    routes = {route.id: route for route in read_routes(folder / "routes.xml")}
    rows = {row["id"]: row for row in json.loads((folder / "mapping.json").read_text())["routes"]}
    subset = choose_subset(folder / "routes.xml", 43, maps, drop_scenarios=False)
    assert len({kind_of(route) for route in subset.routes}) == 43
    assert [(routes[r.id], rows[r.id]) for r in subset.routes] == [
        *zip(subset.routes, subset.record["routes"], strict=True)
    ]
    with pytest.raises(InputError, match="from 1 to 60"):
        choose_subset(folder / "routes.xml", 61, [], drop_scenarios=False)


def test_kinds_are_read_as_people_type_them():
    assert parse_kinds("t_junction, Accident,ACCIDENT,") == ("Accident", "T_Junction")


@pytest.mark.parametrize(
    ("wanted", "advice"),
    [
        ("Acident", "no kind 'Acident'; did you mean Accident"),
        ("Accident,all", "give `all`, or some of Accident, AccidentTwoWays"),
        ("", "give `all`"),
        ("all", "Set LEADERBOARD_ROOT"),
    ],
)
def test_an_unknown_kind_or_a_missing_checkout_is_refused(wanted, advice):
    with pytest.raises(InputError, match=advice):
        ScenarioRoutes(wanted, None, None)


def test_options_that_mean_nothing_for_scenarios_are_refused(tmp_path):
    options = ["--scenarios", "all", "--length", 50, 80]
    done = orchestrator("routes", "generate", "--map", gridley.FILE, "--out", tmp_path, *options)
    assert done.returncode == 2 and "drop --quota, --length and --pool" in done.stderr


@pytest.fixture
def checkouts(monkeypatch):
    for name, path in checkout_variables().items():
        monkeypatch.setenv(name, path)


@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        ("T_Junction", "only Bench2Drive's scenario_runner"),
        ("HazardAtSideLane", r"ue5 \(CARLA 0.10.0\) has no bicycle"),
    ],
)
def test_a_named_kind_that_cannot_be_played_is_refused(checkouts, kind, advice):
    with pytest.raises(InputError, match=advice):
        ScenarioRoutes(kind, ["both"], None)


def test_the_checkouts_own_class_decides_what_builds(checkouts):
    sound, other = (pair for pair, _ in zip(proposals().of("Accident", 1), range(2), strict=False))
    route = other.baseline.route
    [scenario] = route.scenarios
    upwards = scenario._replace(parameters={"direction": {"value": "up"}})
    broken = replace(
        other, measured={"map": replace(other.baseline, route=replace(route, scenarios=(upwards,)))}
    )
    # Twice in one place: the first one's cars must be gone.
    causes = ScenarioRoutes("Accident", None, None).build(gridley.TEXT, [sound, broken, sound])
    assert causes[0] is causes[2] is None and "'right' or 'left'" in causes[1]


def test_a_class_that_never_returns_is_given_up():
    with pytest.raises(BrokenAttempt, match="still being built"), cpu_limit(0.02):
        while True:
            pass


def test_either_client_generates_the_same_set(checkouts, tmp_path):
    options = [
        "--scenarios",
        "StaticCutIn,EnterActorFlow,PedestrianCrossing,HighwayCutIn",
        "--map",
        gridley.FILE,
    ]
    for client in ("0.9.15", "0.10.0"):
        command = [client_python(client), "-m", "orchestrator", "routes", "generate", *options]
        done = subprocess.run(
            [*command, "--out", tmp_path / client], cwd=ROOT, capture_output=True, text=True
        )
        assert done.returncode == 0 and "left out HighwayCutIn: needs" in done.stdout, done.stderr
    assert (tmp_path / "0.9.15/routes.xml").read_text() == (tmp_path / "0.10.0/routes.xml").read_text()


def shipped(name):
    return read_routes(ROOT / f"configs/town10hd-{name}/routes.xml")


def test_the_ready_made_set_suits_every_checkout_and_engine_and_the_sequential_design():
    routes = shipped("scenarios")
    kinds, sites = [kind_of(route) for route in routes], sites_of(routes)
    assert len(routes) >= 120 and len(set(kinds)) >= 30
    assert not any(
        published_kinds()[kind].bench2drive or kind in kinds_needing(["bicycle"]) for kind in kinds
    )
    assert len(set(sites[: len(routes) // 4])) >= 20
    for length in range(len(routes)):
        so_far = Counter(kinds[:length])
        assert all(abs(so_far[kind] - n * length / len(routes)) < 1.5 for kind, n in Counter(kinds).items())


def test_the_short_set_is_the_subset_with_one_route_of_each_kind():
    short = choose_subset(ROOT / "configs/town10hd-scenarios/routes.xml", 30, [], drop_scenarios=False).routes
    assert shipped("scenarios-30") == short
    assert len(set(map(kind_of, short))) == 30 and len(set(sites_of(short))) >= 10


def test_the_ready_made_set_passes_the_checks_and_is_what_its_mapping_says():
    folder = ROOT / "configs/town10hd-scenarios"
    check = RouteFileCheck(
        folder / "routes.xml", [shared("data/maps/Town10HD.xodr")], named_profiles(["both"])
    )
    rows = json.loads((folder / "mapping.json").read_text())["routes"]
    assert not any(verdict.findings for verdict in check.verdicts)
    assert [row["engines"]["map"]["hash"] for row in rows] == [
        verdict.plan.hash for verdict in check.verdicts
    ]
