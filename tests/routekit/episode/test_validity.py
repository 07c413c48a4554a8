import pytest

from routekit.episode.validity import FallDetector, check_dense_route, check_first_gnss, physics_stall
from routekit.errors import BrokenAttempt
from routekit.routes.route import DensePoint, RoadOption
from routekit.trace import Control, read_trace
from tests.routekit.ticks import at, hit, stand, write_trace

THROTTLE = Control(0.8, 0.0, 0.0, False, False)
ROUTE = [DensePoint(float(x), 0.0, 0.0, 0.0, 0.0, 0.0, RoadOption.LANEFOLLOW) for x in range(5)]


def watch_a_fall(y):
    watch = FallDetector()
    for depth_m in range(10):
        watch.check(at(5.0, location=(5.0, y, -float(depth_m))))


def test_sinking_through_the_road_is_invalid_but_driving_off_its_edge_is_not():
    watch_a_fall(y=6.0)
    with pytest.raises(BrokenAttempt, match=r"fell through the map at \(x=5.0, y=0.5, z=-4.0\)"):
        watch_a_fall(y=0.5)


def test_a_flipped_latitude_100_m_from_the_origin_is_invalid():
    start = {"lat": 0.0009, "lon": 0.0002, "z": 0.0}
    check_first_gnss((0.00092, 0.00021, 1.0), start)
    with pytest.raises(BrokenAttempt, match="200 m from the route's start"):
        check_first_gnss((-0.0009, 0.0002, 0.0), start)


@pytest.mark.parametrize(
    ("planned", "complaint"),
    [
        (ROUTE[:4], "4 points here, 5 in the study"),
        ([*ROUTE[:4], ROUTE[4]._replace(y=0.5)], "at point 4"),
        ([*ROUTE[:4], ROUTE[4]._replace(option=RoadOption.LEFT)], "LEFT"),
    ],
)
def test_unequal_dense_routes_are_invalid(planned, complaint):
    check_dense_route(ROUTE, ROUTE)
    with pytest.raises(BrokenAttempt, match=complaint):
        check_dense_route(planned, ROUTE)


def test_throttle_without_motion_or_contact_is_a_physics_stall(tmp_path):
    write_trace(tmp_path, stand(3.0, 19) + stand(3.0, 110, control=THROTTLE))
    assert "from 1.0 s at (x=3.0, y=0.0, z=0.0)" in physics_stall(read_trace(tmp_path))


@pytest.mark.parametrize(
    ("control", "contacts"),
    [
        (THROTTLE, [hit(tick, "static.wall", 0) for tick in range(300)]),
        (THROTTLE._replace(brake=1.0), []),
        (THROTTLE._replace(throttle=0.0), []),
    ],
)
def test_pushing_a_wall_or_choosing_to_stand_is_no_stall(tmp_path, control, contacts):
    write_trace(tmp_path, stand(3.0, 300, control=control), contacts=contacts)
    assert physics_stall(read_trace(tmp_path)) is None
