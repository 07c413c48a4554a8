"""RunningStopTest: the ego leaves a stop sign's zone without having stood still in it."""

from __future__ import annotations

from typing import Sequence

from routekit.criteria.base import STANDSTILL_MPS, Criterion, ScoringContext, place, planar_speed
from routekit.events import Kind
from routekit.float32 import Vector, distance_beyond, dot, single
from routekit.trace import Lane, StopSign, Tick

LOOK_AHEAD_STEPS = 8
LOOK_AHEAD_STEP_M = 0.5
_REACH_M = 4.0
_BACKWARDS = -0.17


class StopSigns(Criterion):
    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._target: StopSign | None = None
        self._stopped = False
        self._last_id: int | None = None

    def judge(self, number: int, tick: Tick) -> None:
        sign = self._target
        if sign is None:
            self._target, self._stopped = self._sign_ahead(tick), False
            return
        self._stopped |= planar_speed(tick.velocity) < STANDSTILL_MPS
        if self._affects(sign, tick):
            return
        self._target = None
        if not self._stopped and sign.id != self._last_id:
            self._last_id = sign.id
            self.report(Kind.STOP_SIGN, message(sign), number, tick)

    def _sign_ahead(self, tick: Tick) -> StopSign | None:
        if not tick.look_ahead:
            return None
        if min(dot(tick.velocity, tick.forward), dot(tick.forward, tick.lane.forward)) < _BACKWARDS:
            return None
        return next((sign for sign in self.context.header.stop_signs if self._affects(sign, tick)), None)

    def _affects(self, sign: StopSign, tick: Tick) -> bool:
        """Whether the next 4 m of lane touch the sign's box."""
        if not is_in_reach(sign, tick.lane):
            return False
        smallest_m = single(self.context.limits.min_stop_extent_m)
        half_sizes = [1.2 * max(extent, smallest_m) for extent in sign.trigger_extent[:2]]
        return any(is_in_box(point, sign.trigger_centre, half_sizes) for point in tick.look_ahead)


def message(sign: StopSign) -> str:
    return f"Agent ran a stop with id={sign.id} at {place(sign.location)}"


def is_in_box(point: Sequence[float], centre: Vector, half_sizes: Sequence[float]) -> bool:
    """Seen from above. Upstream aligns a sign's box with the world's axes, whichever way the sign faces."""
    return _is_inside(point[0], centre[0], half_sizes[0]) and _is_inside(point[1], centre[1], half_sizes[1])


def is_in_reach(sign: StopSign, lane: Lane) -> bool:
    return distance_beyond(sign.trigger_centre, lane.centre, _REACH_M) <= 0


def _is_inside(value: float, centre: float, half_size: float) -> bool:
    low, high = single(centre - half_size), single(centre + half_size)
    return 0 < single(value - low) < single(high - low)
