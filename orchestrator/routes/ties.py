"""Moves keypoints off the spots where client libraries snap differently.

A client finds the nearest lane among straight pieces of it. Where two pieces meet, both are equally near,
the winner depends on the build, and the snapped points can lie 0.3 m apart or on successive lanes. Route
files made from waypoints hit such spots exactly. Our planner and harnesses break these ties as 0.9.15 does,
but not on very large maps, and other tools that read our route files do not at all.
"""

import math
from collections.abc import Sequence

from routekit.planner import Planner, UnreachableError
from routekit.routes.lane_graph import dense_point
from routekit.routes.route import DensePoint, Point
from routekit.routes.topology import lane_of

NUDGE_M = 0.005
NUDGE_PER_OFFSET = 0.1  # outside a bend, the tie is a wedge that widens away from the lane's centre
JUMP_M = 0.02


def move_off_ties(keypoints: tuple[Point, ...], planner: Planner) -> tuple[Point, ...]:
    """The keypoints, moved along the lane off their ties if the choice would change the dense route."""
    chosen, rejected = zip(*(_either_side(keypoint, planner) for keypoint in keypoints), strict=True)
    try:
        harmless = chosen == rejected or _same(planner.plan(chosen), planner.plan(rejected))
    except UnreachableError:
        return keypoints
    return keypoints if harmless else chosen


def along(point: Point | DensePoint, yaw_deg: float, distance_m: float) -> Point:
    x = point.x + distance_m * math.cos(math.radians(yaw_deg))
    y = point.y + distance_m * math.sin(math.radians(yaw_deg))
    return Point(round(x, 3), round(y, 3), point.z)


def _either_side(keypoint: Point, planner: Planner) -> tuple[Point, Point]:
    """The two points just before and after a keypoint that is on a tie, with the one outside a junction first.

    For any other keypoint, the keypoint itself twice.
    """
    centre = dense_point(planner.snap(keypoint))
    yaw = math.radians(centre.yaw)
    offset_m = abs((keypoint.y - centre.y) * math.cos(yaw) - (keypoint.x - centre.x) * math.sin(yaw))
    nudge_m = NUDGE_M + NUDGE_PER_OFFSET * round(offset_m, 1)
    ahead, behind = along(keypoint, centre.yaw, nudge_m), along(keypoint, centre.yaw, -nudge_m)
    first, second = planner.snap(ahead), planner.snap(behind)
    apart_m = first.transform.location.distance(second.transform.location)
    if lane_of(first) == lane_of(second) and abs(apart_m - 2 * nudge_m) < JUMP_M:
        return keypoint, keypoint
    return (behind, ahead) if first.is_junction and not second.is_junction else (ahead, behind)


def _same(first: Sequence[DensePoint], second: Sequence[DensePoint]) -> bool:
    return len(first) == len(second) and all(
        a.option == b.option and math.dist(a[:3], b[:3]) < JUMP_M for a, b in zip(first, second, strict=True)
    )
