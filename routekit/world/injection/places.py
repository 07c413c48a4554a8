"""What each check needs of its route, found from the road network alone."""

from __future__ import annotations

from typing import Callable, Mapping, NamedTuple, Sequence

import carla

from routekit.routes.route import LANE_CHANGES, DensePoint
from routekit.routes.signal_types import LIGHT, STOP_SIGN
from routekit.world.injection import CHECKS
from routekit.world.lanes import in_lane_order, lanes_under, oncoming_lane, open_road

Dense = Sequence[DensePoint]

_MARGIN_POINTS = 15  # to gain speed before a violation, and to get clear after it
WRONG_LANE_POINTS = 35
_NEXT_LANE_M = 5.0
_WAY_OFF_M = 60
_FAR_OFF_M = 36.0
_CLEAR_OF_GOAL_M = 20.0


class Need(NamedTuple):
    words: str  # "a route that ..."
    met: Callable[[carla.Map, Dense], object]


def oncoming_stretch(town: carla.Map, route: Dense) -> tuple[carla.Waypoint, carla.Waypoint] | None:
    """Where the route starts a long stretch right beside an oncoming lane, and that lane there."""
    lanes = lanes_under(town, route)
    for first in range(5, len(lanes) - WRONG_LANE_POINTS):
        start, stretch = lanes[first], lanes[first : first + WRONG_LANE_POINTS]
        if all((lane.road_id, lane.lane_id) == (start.road_id, start.lane_id) for lane in stretch):
            beside = None if start.is_junction else oncoming_lane(start)
            if beside and beside.transform.location.distance(start.transform.location) < _NEXT_LANE_M:
                return start, beside
    return None


def way_off(town: carla.Map, route: Dense) -> list[carla.Waypoint] | None:
    """Lane points from the start that take another way at the first junction, and lead far off."""
    approach = open_road(lanes_under(town, route[:1])[0], len(route))
    for branch in in_lane_order(approach[-1].next(1.0)):
        way = [branch]
        while len(way) < _WAY_OFF_M and way[-1].next(1.0):
            way.append(in_lane_order(way[-1].next(1.0))[0])
        places = [lane.transform.location for lane in approach + way]
        finishes = any(distance_from_route_m(place, route[-1:]) < _CLEAR_OF_GOAL_M for place in places)
        if not finishes and distance_from_route_m(places[-1], route) > _FAR_OFF_M:
            return approach + way
    return None


def distance_from_route_m(place: carla.Location, route: Dense) -> float:
    return float(min(abs(complex(point.x - place.x, point.y - place.y)) for point in route))


def _passes(signal_type: str, town: carla.Map, route: Dense) -> bool:
    """Whether the route enters a junction that such a signal governs from its lane."""
    lanes = lanes_under(town, route[_MARGIN_POINTS:-_MARGIN_POINTS])
    entries = [
        before for before, lane in zip(lanes, lanes[1:]) if lane.is_junction and not before.is_junction
    ]
    return any(
        open_road(entry, 5, backwards=True)[-1].get_landmarks_of_type(12.0, signal_type) for entry in entries
    )


def _suits_autopilot(town: carla.Map, route: Dense) -> bool:
    """The Traffic Manager changes lanes when it likes, and stops for a sign outside the criterion's box."""
    in_lane = not any(point.option in LANE_CHANGES for point in route)
    return in_lane and not any(
        lane.get_landmarks_of_type(5.0, STOP_SIGN) for lane in lanes_under(town, route)
    )


_ANY = Need("is 50 m long", lambda _, route: len(route) > 50)
_A_LIGHT = Need("passes a traffic light", lambda town, route: _passes(LIGHT, town, route))
NEEDS = {
    **dict.fromkeys(CHECKS, _ANY),
    "autopilot": Need("has no lane change and no stop sign", _suits_autopilot),
    "red_light": _A_LIGHT,
    "stop_sign": Need("passes a stop sign", lambda town, route: _passes(STOP_SIGN, town, route)),
    "wrong_lane": Need(f"runs beside an oncoming lane for {WRONG_LANE_POINTS} m", oncoming_stretch),
    "deviation": Need("can be left at its first junction", way_off),
}


def pick_routes(opendrive: str, routes: Mapping[str, Dense]) -> dict[str, str]:
    """For each check that some route suits, the id of the shortest such route."""
    town = carla.Map("town", opendrive)
    by_length = sorted(routes, key=lambda route_id: len(routes[route_id]))
    picks = {
        name: next((route_id for route_id in by_length if need.met(town, routes[route_id])), None)
        for name, need in NEEDS.items()
    }
    return {name: route_id for name, route_id in picks.items() if route_id is not None}
