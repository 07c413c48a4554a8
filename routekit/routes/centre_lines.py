"""The driving lanes' centre lines from above, for drawing. Both functions are jobs for `in_child_process`."""

from __future__ import annotations

import itertools
import math
from typing import Any, Iterable, List, Sequence, Tuple

import carla

from routekit.routes.opendrive import walk_lanes
from routekit.routes.route import Point

Line = List[Tuple[float, float]]  # a point every two metres or so

_CELL_M = 50.0
_PIECE_M, _STEP_M = 20, 2


def all_lanes(carla_map: Any) -> list[Line]:
    lanes = [edge for edges in walk_lanes(carla_map).values() for edge in edges.values() if edge.cost]
    return [_line([*lane.points[:-1:2], lane.points[-1]]) for lane in lanes]


def lanes_near(routes: Sequence[Sequence[Point]], carla_map: Any) -> list[Line]:
    """The centre lines near the straight lines between the routes' keypoints: all within 50 m, and some beyond."""
    cells = {
        _cell(a.x + (b.x - a.x) * step / steps + dx, a.y + (b.y - a.y) * step / steps + dy)
        for keypoints in routes
        for a, b in zip(keypoints, keypoints[1:])
        for steps in [1 + int(math.dist(a, b) // _PIECE_M)]
        for step in range(steps + 1)
        for dx, dy in itertools.product((-_CELL_M, 0, _CELL_M), repeat=2)
    }
    lines = []
    for start in carla_map.generate_waypoints(_PIECE_M):
        place = start.transform.location
        if _cell(place.x, place.y) in cells:
            along = range(_STEP_M, _PIECE_M + 1, _STEP_M)
            ahead = (carla_map.get_waypoint_xodr(start.road_id, start.lane_id, start.s + s) for s in along)
            piece = itertools.takewhile(_is_driven, [start, *ahead])
            lines.append(_line(waypoint.transform.location for waypoint in piece))
    return lines


def _is_driven(waypoint: Any) -> bool:
    return waypoint is not None and bool(waypoint.lane_type == carla.LaneType.Driving)


def _cell(x: float, y: float) -> tuple[float, float]:
    return x // _CELL_M, y // _CELL_M


def _line(points: Iterable[Any]) -> Line:
    return [(round(point.x, 1), round(point.y, 1)) for point in points]
