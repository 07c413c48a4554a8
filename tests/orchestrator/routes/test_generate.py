import itertools
import json
import math
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from orchestrator.config.resolving import named_profiles
from orchestrator.routes.check import RouteFileCheck
from orchestrator.routes.drivable import is_drivable
from orchestrator.routes.generate import RouteSetSpec, generate, generate_set
from orchestrator.routes.measure import route_type
from orchestrator.routes.quota import DEFAULT_QUOTA, TYPES, parse_quota, subset_positions
from routekit.errors import InputError
from routekit.routes.route import DensePoint, RoadOption
from routekit.routes.route_xml import read_routes
from tests import gridley
from tests.gridley import EAST_Y, LEFT, STRAIGHT, route
from tests.support import ROOT, client_python, orchestrator, shared

QUOTA = parse_quota(DEFAULT_QUOTA)


def drawn(text=gridley.TEXT, **recipe):
    return generate(RouteSetSpec("Gridley", QUOTA, **recipe), {"map": gridley.planner(text)})


@pytest.fixture(scope="module")
def route_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my sets é")
    done = orchestrator("routes", "generate", "--map", gridley.FILE, "--out", folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ([4, 1, 1, 5], "lane_change"),
        ([1, 2, 2, 3, 3, 3], "right"),
        ([1, 1, 2], "left"),
        ([4, 4, 3], "straight"),
        ([4], "lanefollow"),
    ],
)
def test_a_routes_type_is_a_vote_over_its_road_options(options, kind):
    assert route_type([DensePoint(0, 0, 0, 0, 0, 0, RoadOption(option)) for option in options]) == kind


@pytest.mark.parametrize("seed", range(3))
def test_the_quota_is_met_exactly_by_routes_of_100_to_200_m(seed):
    pairs = drawn(seed=seed)
    assert Counter(pair.type for pair in pairs) == QUOTA
    for pair in pairs:
        assert 100 <= pair.length_m <= 200
        assert pair.baseline.dense == gridley.planner().plan(pair.baseline.route.keypoints)


def test_a_quota_set_is_shorter_and_overlaps_less_than_a_random_one():
    def length_and_fresh_share(pairs):
        cells = [(round(p.x / 2), round(p.y / 2)) for pair in pairs for p in pair.baseline.dense]
        return len(cells), len(set(cells)) / len(cells)

    chosen, random = (length_and_fresh_share(drawn(pool=pool)) for pool in (False, True))
    assert chosen[0] < random[0] and chosen[1] > random[1]


def test_every_prefix_of_a_pool_keeps_the_proportions_and_no_two_routes_share_their_ends():
    pairs = drawn(count=150, pool=True)
    for size in range(1, 151):
        got = Counter(pair.type for pair in pairs[:size])
        assert all(abs(got[kind] - size * QUOTA[kind] / 20) < 1 for kind in TYPES)
    for a, b in itertools.combinations((pair.baseline.route.keypoints for pair in pairs), 2):
        assert max(map(math.dist, a, b)) >= 3


def test_a_type_that_the_map_lacks_is_admitted_and_the_rest_fill_in(tmp_path):
    planner = gridley.planner(gridley.TEXT.replace('laneChange="both"', 'laneChange="none"'))
    route_set = generate_set(RouteSetSpec("Gridley", QUOTA), {"map": planner})
    assert [row["got"] for row in route_set.record["quota"].values()] == [5, 6, 6, 0, 3]
    assert "too few drivable routes of type lane_change" in "".join(route_set.write(tmp_path, [], False))


def test_only_routes_that_are_the_same_on_both_engines_maps_are_drawn():
    recipe = RouteSetSpec("Gridley", {"left": 2})
    near, far = ({"ue4": gridley.planner(), "ue5": gridley.planner(gridley.shifted(m))} for m in (0.3, 1.0))
    assert [list(pair.measured) for pair in generate(recipe, near)] == [["ue4", "ue5"]] * 2
    with pytest.raises(InputError, match="no drivable route"):
        generate_set(recipe, far)


@pytest.mark.parametrize(
    ("places", "drivable"),
    [
        (STRAIGHT, True),
        (LEFT, True),
        ([(160, EAST_Y), STRAIGHT[1]], False),
        ([(196, EAST_Y), STRAIGHT[1]], False),
        ([STRAIGHT[0], (198, EAST_Y)], False),
        ([(100, EAST_Y), (125, EAST_Y), (145, EAST_Y + 3.5)], True),
        ([(100, EAST_Y), (155, EAST_Y), (163, EAST_Y + 3.5), (240, EAST_Y + 3.5)], False),
    ],
    ids=["straight", "left", "starts at the line", "tail in a junction", "ends at once", "room", "no room"],
)
def test_a_route_is_drivable_only_with_room_at_its_ends_and_lane_changes(places, drivable):
    assert is_drivable(gridley.planner().plan(route(places).keypoints), gridley.planner()) == drivable


def test_the_command_writes_routes_mapping_and_picture(route_set):
    mapping = json.loads((route_set / "mapping.json").read_text())
    assert mapping["quota"] == {kind: {"wanted": count, "got": count} for kind, count in QUOTA.items()}
    plans = [verdict.plan for verdict in RouteFileCheck(route_set / "routes.xml", [gridley.FILE]).verdicts]
    stated = [(row["id"], row["type"], row["length_m"]) for row in mapping["routes"]]
    assert stated == [(plan.route.id, plan.type, plan.length_m) for plan in plans]
    with Image.open(route_set / "routes.png") as picture:
        assert len(picture.getcolors(2**20)) > 100


@pytest.mark.parametrize("client", ["0.9.15", "0.10.0"])
def test_either_client_generates_the_same_files_from_a_seed(route_set, tmp_path, client):
    command = [client_python(client), "-m", "orchestrator", "routes", "generate", "--map", gridley.FILE]
    subprocess.run([*command, "--seed", "42", "--out", tmp_path], check=True, cwd=ROOT)
    for name in ("routes.xml", "mapping.json"):
        assert (tmp_path / name).read_bytes() == (route_set / name).read_bytes()


def test_another_set_is_not_overwritten_without_force(route_set):
    before = (route_set / "routes.xml").read_bytes()
    done = orchestrator("routes", "generate", "--map", gridley.FILE, "--out", route_set, "--seed", 1)
    assert done.returncode == 2 and "--force" in done.stderr
    assert (route_set / "routes.xml").read_bytes() == before


@pytest.mark.parametrize("text", ["", "left", "left=-1", "u_turn=2", "left=1,left=2", "left=0"])
def test_a_bad_quota_is_refused(text):
    with pytest.raises(InputError, match="--quota"):
        parse_quota(text)


@given(st.lists(st.sampled_from(TYPES), min_size=5, max_size=200), st.data())
def test_a_subset_has_the_size_asked_and_every_type(types, data):
    count = data.draw(st.integers(len(set(types)), len(types)))
    kept = subset_positions(types, count)
    assert len(set(kept)) == count and {types[position] for position in kept} == set(types)


def test_a_subset_of_half_keeps_the_proportions_with_the_mapping_or_the_map(route_set, tmp_path):
    source = route_set / "routes.xml"
    assert orchestrator("routes", "subset", source, "--count", 10, "--out", tmp_path).returncode == 0
    quota_counts = json.loads((tmp_path / "mapping.json").read_text())["quota"]
    assert all(abs(quota_counts[kind]["got"] - QUOTA[kind] / 2) <= 0.5 for kind in TYPES)
    kept = read_routes(tmp_path / "routes.xml")
    assert len(kept) == 10 and all(route in read_routes(source) for route in kept)
    printed = orchestrator("routes", "subset", source, "--count", 10, "--map", gridley.FILE).stdout
    assert printed == (tmp_path / "routes.xml").read_text()


def test_a_subset_refuses_a_stale_mapping_and_never_replaces_its_input(route_set, tmp_path):
    (tmp_path / "mapping.json").write_bytes((route_set / "mapping.json").read_bytes())
    done = orchestrator("routes", "subset", gridley.route_file(tmp_path / "r.xml", route(LEFT)), "--count", 1)
    assert done.returncode == 2 and "does not describe" in done.stderr
    done = orchestrator(
        "routes", "subset", route_set / "routes.xml", "--count", 9, "--out", route_set, "--force"
    )
    assert done.returncode == 2 and "never overwritten" in done.stderr


def test_the_embedded_routes_cover_every_type_a_stop_sign_and_lights():
    planner = gridley.planner()
    shipped = read_routes(ROOT / "orchestrator/data/routes.xml")
    pairs = drawn(count=12, lengths_m=(70, 110))
    assert shipped == [pair.baseline.route for pair in pairs]
    assert {pair.type for pair in pairs} == set(TYPES)
    passed = [
        {mark.type for point in pair.baseline.dense[:-10:4] for mark in planner.snap(point).get_landmarks(5)}
        for pair in pairs
    ]
    assert sum("206" in marks for marks in passed) >= 1 and sum("1000001" in marks for marks in passed) >= 3


@pytest.mark.parametrize(("name", "count"), [("20", 20), ("10", 10), ("pool", 150)])
def test_the_ready_made_sets_are_what_their_mapping_says(name, count):
    folder = ROOT / f"configs/town10hd-{name}"
    check = RouteFileCheck(
        folder / "routes.xml", [shared("data/maps/Town10HD.xodr")], named_profiles(["both"])
    )
    rows = json.loads((folder / "mapping.json").read_text())["routes"]
    assert len(rows) == count and not any(verdict.findings for verdict in check.verdicts)
    assert [row["engines"]["map"]["hash"] for row in rows] == [
        verdict.plan.hash for verdict in check.verdicts
    ]


def test_routes_from_both_engines_live_maps_are_those_of_the_file(route_set, tmp_path):
    done = orchestrator(
        "routes", "generate", "--engine", "both", "--town", "Gridley", "--out", ".", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert read_routes(tmp_path / "routes.xml") == read_routes(route_set / "routes.xml")
    engines = json.loads((tmp_path / "mapping.json").read_text())["routes"][0]["engines"]
    assert engines["ue4"] == engines["ue5"]
