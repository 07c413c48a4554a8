"""Follows a map's lanes, with the same result in every client library."""

from __future__ import annotations

from typing import Iterable

import carla

from routekit.routes.route import DensePoint
from routekit.world.client import transform_of

# Dense routes have points right on the seam between two roads, where a snap could go either way.
_OFF_THE_SEAM_M = 0.137


def lanes_under(town: carla.Map, route: Iterable[DensePoint]) -> list[carla.Waypoint]:
    """The lane under each point. Inside a junction, where lanes overlap, only `is_junction` can be trusted."""
    return [
        town.get_waypoint(transform_of(point).transform(carla.Location(x=_OFF_THE_SEAM_M))) for point in route
    ]


def in_lane_order(waypoints: Iterable[carla.Waypoint]) -> list[carla.Waypoint]:
    """Sorted by ids, since the libraries list branches in hash order."""
    return sorted(waypoints, key=lambda point: (point.road_id, point.section_id, point.lane_id, point.s))


def open_road(start: carla.Waypoint, length_m: int, backwards: bool = False) -> list[carla.Waypoint]:
    """`start` and a point per metre from it, for `length_m` or until a junction or a dead end."""
    points = [start]
    while len(points) <= length_m:
        following = in_lane_order(points[-1].previous(1.0) if backwards else points[-1].next(1.0))
        if not following or following[0].is_junction:
            break
        points.append(following[0])
    return points


def leave_junction(inside: carla.Waypoint, backwards: bool = False) -> carla.Waypoint | None:
    """The first point outside the junction along this lane, or None at a dead end."""
    point = inside
    while point.is_junction:
        following = in_lane_order(point.previous(1.0) if backwards else point.next(1.0))
        if not following:
            return None
        point = following[0]
    return point


def oncoming_lane(point: carla.Waypoint) -> carla.Waypoint | None:
    """The nearest driving lane of this road that runs the other way."""
    while point is not None:
        beside = point.get_left_lane()
        if beside is not None and beside.lane_id * point.lane_id < 0:
            return beside if beside.lane_type == carla.LaneType.Driving else None
        point = beside
    return None
