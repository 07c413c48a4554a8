"""Detects drives that must not be scored because the server or the harness was at fault."""

from __future__ import annotations

import math
from typing import Mapping, Sequence

from routekit.criteria.base import place
from routekit.criteria.waiting import PHYSICS_STALL_S, pushes_in_vain
from routekit.errors import BrokenAttempt
from routekit.routes.route import DensePoint
from routekit.trace import Tick, Trace
from routekit.trace.model import ticks_in

_GNSS_TOLERANCE_M = 10.0  # the mount may be 3 m from the ego's origin, and the noise is 0.6 m
_METRES_PER_DEGREE = 111_319.5
_ROUTE_TOLERANCE_M = 0.05
_ON_ROAD_M = 0.5
_FALLEN_M = 3.0
_CONTACT_LEAD_S = 1.0


def gnss_gap_m(first: Sequence[float], second: Sequence[float]) -> float:
    """Between two nearby places, each (latitude, longitude, ...)."""
    east_deg = (first[1] - second[1]) * math.cos(math.radians(second[0]))
    return math.hypot(first[0] - second[0], east_deg) * _METRES_PER_DEGREE


def check_first_gnss(reading: Sequence[float], start: Mapping[str, float]) -> None:
    """`reading` is the agent's first (latitude, longitude, ...); `start` is the GPS plan's first point."""
    gap_m = gnss_gap_m(reading, (start["lat"], start["lon"]))
    if not gap_m <= _GNSS_TOLERANCE_M:
        raise BrokenAttempt(
            f"the first GNSS reading is {gap_m:.0f} m from the route's start; "
            "the server and the GPS plan use different projections"
        )


def check_dense_route(planned: Sequence[DensePoint], expected: Sequence[DensePoint]) -> None:
    """The route that this harness planned must be the study's."""
    if len(planned) != len(expected):
        raise BrokenAttempt(
            f"the dense routes differ: {len(planned)} points here, {len(expected)} in the study"
        )
    for index, (ours, theirs) in enumerate(zip(planned, expected)):
        if math.dist(ours[:3], theirs[:3]) > _ROUTE_TOLERANCE_M or ours.option != theirs.option:
            raise BrokenAttempt(
                f"the dense routes differ at point {index}: {ours.option.name} at {place(ours[:3])} here, "
                f"{theirs.option.name} at {place(theirs[:3])} in the study"
            )


class FallDetector:
    """Tells sinking through the road from driving off its edge, which is the agent's own doing."""

    def __init__(self) -> None:
        self._left_from_a_lane = True

    def check(self, tick: Tick) -> None:
        lane = tick.lane
        depth_m = lane.centre[2] - tick.location[2]
        if depth_m < _ON_ROAD_M:
            self._left_from_a_lane = math.dist(tick.location[:2], lane.centre[:2]) <= lane.width_m / 2
        elif depth_m > _FALLEN_M and self._left_from_a_lane:
            raise BrokenAttempt(f"the ego fell through the map at {place(tick.location)}")


def physics_stall(trace: Trace) -> str | None:
    """Why the drive does not count, if it has a spell of throttle with no brake, no motion and no contact."""
    touched = {contact.frame for contact in trace.contacts}
    since, last_touched = None, -math.inf
    lead_ticks = ticks_in(_CONTACT_LEAD_S, trace.header.tick_s)
    for number, tick in enumerate(trace.ticks()):
        if tick.frame in touched:
            last_touched = number
        if number - last_touched <= lead_ticks or not pushes_in_vain(tick):
            since = None
        elif since is None:
            since = tick
        elif tick.time_s - since.time_s >= PHYSICS_STALL_S:
            return (
                f"physics stall: throttle without motion or contact from {since.time_s:.1f} s "
                f"at {place(since.location)}"
            )
    return None
