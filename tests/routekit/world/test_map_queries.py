"""In a harness, every client library answers map queries as the plain 0.9.15 client does."""

import json
import math
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routekit.routes.rtree import SegmentTree
from tests import gridley
from tests.support import ROOT, client_python, shared


def answers(client, opendrive, *options):
    command = [client_python(client), "-m", "tests.routekit.world.map_answers", *options]
    return json.loads(subprocess.check_output(command, input=opendrive, text=True, cwd=ROOT).splitlines()[-1])


def differing(first, second):
    return [query for query in first if first[query] != second[query]]


@pytest.mark.parametrize("town", ["Gridley", "shuffled", "Town10HD"])
def test_the_0_10_0_client_takes_the_forks_and_snaps_to_the_roads_of_0_9_15(town):
    if town == "Town10HD":
        text = shared("data/maps/Town10HD.xodr").read_text()
    else:
        text = gridley.shuffled(1) if town == "shuffled" else gridley.TEXT
    published = answers("0.9.15", text)
    assert {"get_waypoint", "previous", "get_waypoints"} <= set(differing(published, answers("0.10.0", text)))
    assert differing(published, answers("0.10.0", text, "--as-in-a-harness")) == []


def test_the_0_9_15_client_is_left_untouched():
    script = (
        "import carla, routekit.world.upstream as upstream\n"
        "methods = lambda: [dict(vars(kind)) for kind in (carla.Map, carla.Waypoint, carla.Junction)]\n"
        "before = methods(); upstream.provide_modules(None); print(before == methods())"
    )
    assert subprocess.check_output([client_python("0.9.15"), "-c", script], cwd=ROOT, text=True) == "True\n"


points = st.tuples(*[st.integers(-50, 50).map(float)] * 3)


@settings(max_examples=25)
@given(st.lists(points, min_size=40, max_size=120), points)
def test_the_tree_finds_a_nearest_item_among_those_admitted(places, query):
    tree = SegmentTree((place, place, number) for number, place in enumerate(places))
    found = tree.nearest(query, lambda number: number % 2)
    assert found % 2
    assert math.dist(places[found], query) == pytest.approx(min(math.dist(p, query) for p in places[1::2]))
