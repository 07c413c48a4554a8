import json
import subprocess

import carla
import pytest

from benchmarks import planner_parity
from routekit.errors import InputError
from routekit.planner import Planner, UnreachableError
from routekit.routes.route_xml import read_routes
from routekit.routes.topology import lane_of, ordered_topology
from tests import gridley
from tests.support import ROOT, checkout, client_python, shared

TOWNS = ["Gridley", "Town10HD", "Town02", "Town06"]

NATIVE_ORDER = """
import carla, json, sys
segments = carla.Map("town", sys.stdin.read()).get_topology()
print(json.dumps([[[w.road_id, w.section_id, w.lane_id] for w in segment] for segment in segments]))
"""
DIGESTS = """
import json, sys
from benchmarks.planner_parity import Planner, Point, digest, our_plan
opendrive, routes = json.load(sys.stdin)
planner = Planner(opendrive)
print(json.dumps([digest(our_plan(planner, [Point(*point) for point in route])) for route in routes]))
"""


def town_text(town):
    return gridley.TEXT if town == "Gridley" else shared(f"data/maps/{town}.xodr").read_text()


def run_on(client, script, given):
    command = [client_python(client), "-c", script]
    return json.loads(subprocess.check_output(command, input=given, text=True, cwd=ROOT))


@pytest.mark.parametrize("town", [*TOWNS, "shuffled"])
def test_segments_come_in_the_order_of_the_0_9_15_client(town):
    text = gridley.shuffled(1) if town == "shuffled" else town_text(town)
    ours = [[list(lane_of(end)) for end in segment] for segment in ordered_topology(carla.Map(town, text))]
    assert ours == run_on("0.9.15", NATIVE_ORDER, text)


@pytest.mark.parametrize("client", ["0.9.15", "0.10.0"])
def test_either_client_plans_what_the_official_planner_recorded(client):
    """When the town changes, record the file anew with benchmarks/planner_parity.py."""
    rows = map(json.loads, (ROOT / "tests/routekit/official_plans.jsonl").read_text().splitlines())
    routes, recorded = zip(*rows, strict=True)
    assert run_on(client, DIGESTS, json.dumps([gridley.TEXT, routes])) == list(recorded)


@pytest.mark.parametrize("town", TOWNS)
def test_plans_equal_the_official_planners_point_for_point(town):
    agents, python = checkout("carla/PythonAPI/carla"), client_python("0.9.15")
    planner = gridley.planner(town_text(town))
    routes = planner_parity.random_routes(planner, 25, seed=1, junctions=False)
    official = planner_parity.official_plans(python, agents, planner.opendrive, routes)
    assert [planner_parity.our_plan(planner, route) for route in routes] == official


def test_the_route_on_which_the_clients_disagree_has_the_0_9_15_clients_points():
    [route] = read_routes(shared("cases/client-order.xml"))
    assert len(gridley.planner(town_text("Town10HD")).plan(route.keypoints)) == 154


def test_an_unreachable_leg_is_named():
    keypoints = gridley.route([(70, gridley.EAST_Y), *gridley.STRAIGHT]).keypoints
    with pytest.raises(UnreachableError, match="from keypoint 2 to keypoint 3"):
        gridley.planner(gridley.without_junctions()).plan(keypoints)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not well-formed"),
        (gridley.TEXT[:5000], "not well-formed"),
        ("<routes/>", "not an OpenDRIVE map"),
        ("<OpenDRIVE/>", "no driving lane"),
        (gridley.TEXT.replace('connectingRoad="100"', 'connectingRoad="7777"'), "cannot load"),
        (gridley.TEXT.replace("<planView>", "<gone>").replace("</planView>", "</gone>"), "cannot load"),
        (gridley.TEXT.replace('x="194" y="-180"', 'x="nan" y="-180"'), "cannot load"),
        (gridley.TEXT.replace('x="194" y="-180"', 'x="194" y="-150"'), "never meets the lane"),
    ],
    ids=["empty", "cut", "foreign", "no roads", "dangling link", "no geometry", "nan", "torn road"],
)
def test_a_broken_map_is_an_input_error_and_not_a_crash(text, cause):
    with pytest.raises(InputError, match=rf"town\.xodr:? .*{cause}"):
        Planner(text, "town.xodr")


def test_both_clients_give_one_plan_for_published_routes_whose_keypoints_are_ties():
    script = """
import json, sys
from orchestrator.routes.check import Path
from orchestrator.routes.check import RouteFileCheck
xml, town = map(Path, json.load(sys.stdin))
print(json.dumps([verdict.plan.dense for verdict in RouteFileCheck(xml, [town]).verdicts]))
"""
    files = [str(shared(f"data/{name}")) for name in ("routes/town10/Town10HD_lr.xml", "maps/Town10HD.xodr")]
    old, new = (run_on(client, script, json.dumps(files)) for client in ("0.9.15", "0.10.0"))
    assert len(old) == 12 and old == new
