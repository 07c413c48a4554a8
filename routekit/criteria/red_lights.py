"""RunningRedLightTest: the ego's rear crosses a stop line while its light is red."""

from __future__ import annotations

from typing import Tuple

from routekit.criteria.base import Criterion, ScoringContext, place
from routekit.events import Kind
from routekit.float32 import Vector, distance_beyond, dot, moved
from routekit.trace import Lane, Light, LightState, Tick

Segment = Tuple[Vector, Vector]

NO_LANE = (0, 0)  # lane 0 is a road's reference line, never a driving lane
_REACH_M = 15.0


class RedLights(Criterion):
    half_line_in_lane_widths = 0.6

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._last_id: int | None = None
        self._signalled = {line[:2] for light in context.header.lights for line in light.stop_lines}

    def judge(self, number: int, tick: Tick) -> None:
        if self.tail_lane(tick) not in self._signalled:
            return
        for light, state in zip(self.context.header.lights, tick.lights):
            if state != LightState.RED or light.id == self._last_id or not is_in_reach(light, tick.location):
                continue
            if any(self._is_on(line, tick) for line in light.stop_lines):
                self._last_id = light.id
                message = f"Agent ran a red light {light.id} at {place(light.location)}"
                self.report(Kind.RED_LIGHT, message, number, tick)

    def tail_lane(self, tick: Tick) -> tuple[int, int]:
        return tick.tail_lane

    def _is_on(self, line: Lane, tick: Tick) -> bool:
        if self.tail_lane(tick) != (line.road_id, line.lane_id) or dot(tick.forward, line.forward) <= 0:
            return False
        reach_m = self.half_line_in_lane_widths * line.width_m
        across = moved(line.centre, reach_m, line.yaw + 90), moved(line.centre, reach_m, line.yaw - 90)
        return _intersect(tail(tick.location, tick.rotation[1], self.context.header.ego.extent[0]), across)


def is_in_reach(light: Light, location: Vector) -> bool:
    return distance_beyond(light.trigger_centre, location, _REACH_M) <= 0


def tail(location: Vector, yaw: float, half_length_m: float) -> Segment:
    """The segment that must cross the line: from just inside the rear bumper to a metre behind it."""
    return moved(location, -0.8 * half_length_m, yaw), moved(location, -half_length_m - 1, yaw)


def _intersect(one: Segment, other: Segment) -> bool:
    """Whether two segments share a point, seen from above."""
    boxes_overlap = all(
        min(a[0][axis], a[1][axis]) <= max(b[0][axis], b[1][axis])
        for a, b in ((one, other), (other, one))
        for axis in (0, 1)
    )
    return boxes_overlap and _straddles(one, other) and _straddles(other, one)


def _straddles(segment: Segment, line: Segment) -> bool:
    (x0, y0, _), (x1, y1, _) = line
    first, second = ((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y, _ in segment)
    return first * second <= 0
