"""Seeded traffic, before any car moves."""

import itertools
import math
import subprocess

import carla
from hypothesis import given, settings
from hypothesis import strategies as st

from routekit.routes.route_xml import read_routes
from routekit.world.traffic import traffic_flags
from routekit.world.traffic.plan import plan_traffic
from tests.executor_ue5.drives import GRIDLEY, ROUTES, planner
from tests.support import CLIENT_VERSION, ROOT, client_python

TOWN = carla.Map("Gridley", GRIDLEY.read_text())
DENSE = [planner(GRIDLEY).plan(route.keypoints) for route in read_routes(ROUTES)]


@settings(max_examples=25)
@given(st.integers(0, len(DENSE) - 1), st.integers(0, 2**31))
def test_a_few_cars_start_apart_outside_junctions_with_one_on_the_route(number, seed):
    route = DENSE[number]
    cars = plan_traffic(TOWN, route, seed, models=5)
    starts = [route[0][:2], *(car.start[:2] for car in cars)]
    assert 4 <= len(cars) <= 6 and all(0 <= car.model < 5 for car in cars)
    assert min(itertools.starmap(math.dist, itertools.combinations(starts, 2))) > 3
    assert not any(TOWN.get_waypoint(carla.Location(*car.start)).is_junction for car in cars)
    assert cars[0].role == "lead" and min(math.dist(point[:2], cars[0].start[:2]) for point in route) < 0.5


def test_the_seed_alone_decides_the_plan():
    plans = [repr(plan_traffic(TOWN, DENSE[0], seed, models=5)) for seed in (0, 1, 2, 0)]
    assert plans[0] == plans[3] and len(set(plans)) == 3


def every_plan():
    return repr([plan_traffic(TOWN, route, seed, models=5) for route in DENSE for seed in range(3)])


def test_both_client_libraries_make_the_same_plans():
    other = client_python("0.9.15" if CLIENT_VERSION == "0.10.0" else "0.10.0")
    script = "from tests.routekit.world.test_traffic_plan import every_plan; print(every_plan(), end='')"
    theirs = subprocess.run(
        [other, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout
    assert theirs.split("PlannedCar") == every_plan().split("PlannedCar")


def test_a_car_that_did_not_spawn_is_flagged():
    assert traffic_flags({"traffic": {"planned": 5, "spawned": 4}}) == ["1 of 5 seeded cars did not spawn"]
    assert traffic_flags({"traffic": {"planned": 5, "spawned": 5}}) == traffic_flags({}) == []
    assert traffic_flags({"traffic": {"planned": 5}}) == []  # the agent crashed before any was tried
