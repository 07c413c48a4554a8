import itertools
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.routes.site_groups import route_sites
from routekit.routes.route import Route, Scenario, Trigger
from routekit.routes.route_xml import read_routes
from tests.support import shared


def route(id, *places, town="Town10HD"):
    """Each place is x, y and yaw."""
    scenarios = (Scenario(f"s{x}", "Accident", Trigger(x, y, 0, yaw), {}) for x, y, yaw in places)
    return Route(str(id), town, (), scenarios=tuple(scenarios))


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (route("b", (30, 3.5, 10)), True),
        (route("b", (0, 0, 359), town="Town10HD_Opt"), True),
        (route("b", (51, 0, 0)), False),
        (route("b", (0, 3.5, 180)), False),
        (route("b", (10, 10, -90)), False),
        (route("b", (0, 0, 0), town="Town01"), False),
    ],
)
def test_a_site_is_a_piece_of_road_in_one_direction(other, same):
    assert route_sites([route("a", (0, 0, 0)), other]) == {"a": "a", "b": "a" if same else "b"}


def test_routes_without_a_trigger_have_no_site():
    unplayable = Route("c", "Town10HD", (), scenarios=(Scenario("s", "Accident", None, {}),))
    assert route_sites([route("a"), route("b", (0, 0, 0)), unplayable]) == {"b": "b"}


def test_a_row_of_triggers_does_not_chain_into_one_site():
    sites = route_sites(route(n, (20 * n + n * n / 100, 0, 0)) for n in range(20))
    assert set(Counter(sites.values()).values()) <= {2, 3}


def test_long_routes_share_a_site_only_if_most_of_their_triggers_do():
    places = [(200 * n, 0, 0) for n in range(6)]
    routes = [
        route("a", *places[:3]),
        route("b", *places[1:4]),
        route("c", *places[3:]),
        route("d", places[0]),
    ]
    assert route_sites(routes) == {"a": "a", "b": "a", "c": "c", "d": "d"}


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 20), st.sampled_from([0, 180])), max_size=12))
def test_every_two_routes_of_a_site_are_close_and_equal_triggers_are_never_apart(places):
    sites = route_sites(route(n, place) for n, place in enumerate(places))
    for (a, one), (b, other) in itertools.combinations(enumerate(places), 2):
        if sites[str(a)] == sites[str(b)]:
            assert math.dist(one[:2], other[:2]) <= 50 and one[2] == other[2]
        else:
            assert one != other


def test_bench2drives_routes_are_nearly_all_apart():
    sites = route_sites(read_routes(shared("data/routes/bench2drive/bench2drive220.xml")))
    assert Counter(Counter(sites.values()).values()) == {1: 176, 2: 14, 3: 4, 4: 1}
