"""What the ego may be waiting for, as far as one tick of a trace shows: a light, someone in its way, or the physics."""

from __future__ import annotations

import math
from typing import Iterable, Sequence

from routekit.criteria.base import planar_speed
from routekit.trace import Light, LightState, Pose, Tick

WAITING_GAP_M = 12.0  # from a waiting car's centre to its stop line, or to the centre of the car in front
QUEUE_M = 50.0  # from a car in a queue to the stop line
_BEHIND_M = 2.0
LANE_HALF_WIDTH_M, ROAD_HALF_WIDTH_M = 2.0, 8.0
PHYSICS_STALL_S = 5.0  # of pushing in vain; with no contact, the simulator is then at fault
_PUSHING_THROTTLE, _MOTIONLESS_MPS = 0.3, 0.01

HOLDING_STATES = (LightState.RED, LightState.YELLOW)


def is_queued(tick: Tick, others: Iterable[Pose]) -> bool:
    """Whether a vehicle or a walker is just ahead of the ego."""
    return any(
        ahead_m(tick, (other.x, other.y), LANE_HALF_WIDTH_M) < WAITING_GAP_M
        for other in others
        if not other.body.type_id.startswith("static.")
    )


def awaited_light(lights: Sequence[Light], tick: Tick, queued: bool) -> int | None:
    """The index of the light at which the ego is, first in line or in its queue."""
    x, y, _ = tick.forward
    stop_lines = [
        (ahead_m(tick, line.centre, ROAD_HALF_WIDTH_M), index)
        for index, light in enumerate(lights)
        for line in light.stop_lines
        if line.forward[0] * x + line.forward[1] * y > 0.5
    ]
    distance_m, nearest = min(stop_lines, default=(math.inf, None))
    return nearest if distance_m < (QUEUE_M if queued else WAITING_GAP_M) else None


def pushes_in_vain(tick: Tick) -> bool:
    """Whether the ego has throttle and no brake, and still does not move."""
    control = tick.control
    free = control.brake == 0 and not control.hand_brake
    return free and control.throttle >= _PUSHING_THROTTLE and planar_speed(tick.velocity) < _MOTIONLESS_MPS


def ahead_m(tick: Tick, place: Sequence[float], half_width_m: float) -> float:
    """How far ahead of the ego the place is; infinite if it is behind, or off to the side."""
    x, y, _ = tick.forward
    dx, dy = place[0] - tick.location[0], place[1] - tick.location[1]
    along_m = dx * x + dy * y
    return along_m if along_m > -_BEHIND_M and abs(dx * y - dy * x) < half_width_m else math.inf
