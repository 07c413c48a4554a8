"""What our driver takes for an obstacle."""

import carla

from routekit.world.driving.line import Line
from routekit.world.driving.obstacles import ObstacleDetector
from tests.carla_standin.clients import INNER_LANE_Y, Session, at
from tests.support import CLIENT_VERSION, standin


def test_a_car_that_waits_under_the_road_is_no_obstacle():
    with standin("--profile", CLIENT_VERSION) as port, Session(port) as session:
        ego, car = session.car(at(200)), session.car(at(215))
        line = Line((complex(x, INNER_LANE_Y), 0.0) for x in range(200, 250))
        detector, is_seen = ObstacleDetector(session.world, ego, line), []
        for z in (0, -50):
            car.set_location(carla.Location(215, INNER_LANE_Y, z))
            session.run(0.05)
            is_seen.append(detector.nearest(session.world.get_snapshot(), 0.0, 0) is not None)
    assert is_seen == [True, False]
