"""What the criteria report and the rules put a price on."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from routekit.float32 import Vector

# How a drive ended. Stuck is short of the goal by blocking, timeout or tick limit, whatever the score.
EndingKind = Literal["completed", "stuck", "deviated", "agent crashed"]


class Kind(str, Enum):
    """The infraction lists of a route record, in the file's order."""

    LAYOUT = "collisions_layout"
    PEDESTRIAN = "collisions_pedestrian"
    VEHICLE = "collisions_vehicle"
    RED_LIGHT = "red_light"
    STOP_SIGN = "stop_infraction"
    OUTSIDE_LANES = "outside_route_lanes"
    MIN_SPEED = "min_speed_infractions"
    EMERGENCY_VEHICLE = "yield_emergency_vehicle_infractions"  # scenarios only
    SCENARIO_TIMEOUT = "scenario_timeouts"  # scenarios only
    DEVIATION = "route_dev"
    BLOCKED = "vehicle_blocked"
    ROUTE_TIMEOUT = "route_timeout"


COLLISIONS = (Kind.LAYOUT, Kind.PEDESTRIAN, Kind.VEHICLE)


@dataclass(frozen=True)
class Event:
    """One infraction."""

    kind: Kind
    message: str  # the leaderboard's, word for word
    tick: int  # counted from 0, as in the trace
    time_s: float
    location: Vector  # the ego's
    percentage: float = 0.0  # of the distance outside the lanes, or of the traffic's speed
