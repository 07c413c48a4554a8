"""Gridley, and the lights and signs that the stand-in derives from any town."""

import itertools
import math
import subprocess
import sys

import carla
import numpy as np
import pytest

from carla_standin.geometry import Footprint, Pose
from carla_standin.signals import Signals
from carla_standin.town import OWN_TOWN, Town
from tests.support import ROOT, shared


@pytest.fixture(scope="module", params=["Gridley", "Town10HD", "Town02", "Town06"])
def town(request):
    return Town(OWN_TOWN if request.param == "Gridley" else shared(f"data/maps/{request.param}.xodr"))


def lane_of(waypoint):
    return waypoint.road_id, waypoint.lane_id


def waypoint_at(town, pose):
    return town.map.get_waypoint(carla.Location(*pose[:3]))


def stop_line(waypoint):
    while not (following := waypoint.next(0.5)[0]).is_junction:
        waypoint = following
    return waypoint


def test_the_committed_town_is_what_its_generator_writes():
    written = subprocess.check_output([sys.executable, ROOT / "tools/make_town.py"], text=True)
    assert written == OWN_TOWN.read_text()


def test_every_lane_of_gridley_joins_others_without_a_gap():
    for waypoint in Town(OWN_TOWN).map.generate_waypoints(0.9):
        for neighbours in (waypoint.next(1.0), waypoint.previous(1.0)):
            steps = [each.transform.location.distance(waypoint.transform.location) for each in neighbours]
            assert steps
            assert steps == pytest.approx([1.0] * len(steps), abs=0.2)


def test_a_lights_trigger_leads_to_the_stop_line_of_each_lane_it_governs_and_no_other(town):
    lights = Signals(town, itertools.count(1)).lights
    assert lights
    for light in lights:
        centre = light.pose.carrying(Pose(*light.centre))
        offsets = np.arange(-0.9 * light.extent[0], 0.9 * light.extent[0]).tolist()
        found = [stop_line(waypoint_at(town, centre.carrying(Pose(offset)))) for offset in offsets]
        governed = [stop_line(waypoint_at(town, lane.pose)) for lane in light.lanes]
        assert set(map(lane_of, found)) == set(map(lane_of, governed))
        # The criterion looks 15 m around the car's centre, which is 3.5 m past the line by then.
        assert all(line.transform.location.distance(carla.Location(*centre[:3])) < 11.5 for line in found)


def test_each_stop_has_one_sign_whose_trigger_is_centred_on_its_lane_and_stays_within_it(town):
    stops = [
        each
        for each in Signals(town, itertools.count(1)).actors
        if each.description.type_id == "traffic.stop"
    ]
    centres = [stop.pose.carrying(Pose(*stop.centre)) for stop in stops]
    for stop, centre in zip(stops, centres, strict=True):
        lane = waypoint_at(town, centre)
        assert lane.transform.location.distance(carla.Location(*centre[:3])) == pytest.approx(1.0, abs=0.01)
        assert 1.0 < 1.2 * min(stop.extent[:2]) <= 1.2 * max(stop.extent[:2]) < lane.lane_width
    assert all(math.dist(a[:2], b[:2]) > 2.5 for a, b in itertools.combinations(centres, 2))


def test_no_hedge_stands_within_reach_of_a_car_in_its_lane(town):
    for waypoint in town.map.generate_waypoints(7.0):
        place, ahead = waypoint.transform.location, waypoint.transform.get_forward_vector()
        corners = Footprint(place.x, place.y, ahead.x, ahead.y, 2.5, 2.0).corners()
        assert max(town.beyond_verge(x, y, place.z).depth_m for x, y in corners) < 0
