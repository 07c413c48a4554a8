"""The criteria of leaderboard 1.0, where they differ from 2.0's. Its test of route deviation is the same."""

from __future__ import annotations

import math
from typing import Sequence

from routekit.criteria import collisions, endings, lanes, red_lights, stop_signs
from routekit.criteria.base import STANDSTILL_MPS, Criterion, ScoringContext, planar_speed
from routekit.events import Kind
from routekit.float32 import Vector, distance, distance_beyond, dot, minus, single
from routekit.rules import Limits, Rules
from routekit.trace import Contact, Header, StopSign, Switch, Tick
from routekit.trace.model import START_RAISE_M

LOOK_AHEAD_STEPS = 20
LOOK_AHEAD_STEP_M = 1.0
_SIGN_REACH_M = 50.0
_WIDEST_SIGN_M = 4.0  # the half size up to which `min_stop_extent_m` can widen a box


class Context(ScoringContext):
    """A route point faces along the nearest lane, which in a junction may not be the route's."""

    def __init__(self, header: Header, rules: Rules, limits: Limits) -> None:
        super().__init__(header, rules, limits)
        self.forwards = header.lane_forwards

    def switched(self, switch: Switch) -> None:
        """No scenario can switch these criteria off."""

    def recorded_length_m(self) -> float:
        """Along straight lines between the route file's keypoints, so mostly less than is driven."""
        length_m = 0.0
        for (x0, y0, z0), (x1, y1, z1) in zip(self.header.keypoints, self.header.keypoints[1:]):
            length_m += math.sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0) + (z1 - z0) * (z1 - z0))
        return length_m


class Completion(endings.Completion):
    """RouteCompletionTest: the percentage is not rounded."""

    def percentage_at(self, along_m: float) -> float:
        return 100.0 * along_m / self.context.length_m


class Timeout(endings.Timeout):
    """TimeOut: allows 5 s, plus 0.8 s for each metre of the route, in whole seconds."""

    def starting_budget_s(self) -> float:
        (x, y, z), *later = self.context.points
        length_m = 0.0  # measured before the evaluator raises the first point
        for step_m in map(distance, [(x, y, single(z - START_RAISE_M)), *later], later):
            length_m += step_m
        return int(0.8 * length_m + 5.0)

    def earned_s(self, tick: Tick) -> float:
        return 0.0


class OutsideLanes(lanes.OutsideLanes):
    """OutsideRouteLanesTest: a wider margin, and a move to a lane of the same direction is never the wrong way."""

    margin_m = 1.3

    def is_wrong_way_after(self, turn_deg: float) -> bool:
        return 150 <= turn_deg <= 210 and not self._wrong_way


class RedLights(red_lights.RedLights):
    """RunningRedLightTest: the stop line is narrower than its lane, so a car between two lanes misses it."""

    half_line_in_lane_widths = 0.4

    def tail_lane(self, tick: Tick) -> tuple[int, int]:
        return tick.raised_tail_lane or tick.tail_lane


class Collisions(collisions.ContactCriterion):
    """CollisionTest: counts even if the ego stands still, but not within 3 m of an earlier one nearby."""

    _SAME_PLACE_M, _FORGOTTEN_M = 3.0, 5.0
    _places: tuple[Vector, ...] = ()

    def forget_places(self, location: Vector) -> None:
        self._places = tuple(old for old in self._places if _gap_m(location, old) <= self._FORGOTTEN_M)

    def admit(self, contact: Contact, tick: Tick) -> bool:
        is_near = any(_gap_m(tick.location, old) <= self._SAME_PLACE_M for old in self._places)
        if is_near or collisions.classify(contact.other_type_id) is None:
            return False
        self._places += (tick.location,)
        return True


def _gap_m(location: Vector, other: Vector) -> float:
    x, y, _ = minus(location, other)
    return math.sqrt(x * x + y * y)


class StopSigns(Criterion):
    """RunningStopTest: the ego has not stood still since the sign's box came within 20 m of lane ahead.

    It counts only if the ego also entered a box of that size around the sign's own location.
    """

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._target: StopSign | None = None
        self._stopped = self._entered = False

    def judge(self, number: int, tick: Tick) -> None:
        sign = self._target
        if sign is None:
            signs = self.context.header.stop_signs
            if signs and dot(tick.forward, tick.lane.forward) > 0:
                self._target = next((sign for sign in signs if self._affects(sign, tick)), None)
            self._stopped = self._entered = False
            return
        self._stopped |= planar_speed(tick.velocity) < STANDSTILL_MPS
        self._entered |= stop_signs.is_in_box(tick.location[:2], sign.location, self._half_sizes(sign))
        if not self._affects(sign, tick):
            self._target = None
            if self._entered and not self._stopped:
                self.report(Kind.STOP_SIGN, stop_signs.message(sign), number, tick)

    def _affects(self, sign: StopSign, tick: Tick) -> bool:
        if not is_in_reach(sign, tick.location):
            return False
        half_sizes, points = self._half_sizes(sign), (tick.location[:2], *tick.far_look_ahead)
        return any(stop_signs.is_in_box(point, sign.trigger_centre, half_sizes) for point in points)

    def _half_sizes(self, sign: StopSign) -> tuple[float, float]:
        return _widened(sign, min(single(self.context.limits.min_stop_extent_m), _WIDEST_SIGN_M))


def is_in_reach(sign: StopSign, location: Vector) -> bool:
    return distance_beyond(sign.location, location, _SIGN_REACH_M) <= 0


def close_to_boxes(
    points: Sequence[tuple[float, float]], signs: Sequence[StopSign]
) -> tuple[tuple[float, float], ...]:
    """The points that could be in one of these signs' boxes under any limits. A trace keeps only those."""
    boxes = [(*sign.trigger_centre[:2], *_widened(sign, _WIDEST_SIGN_M)) for sign in signs]
    return tuple(
        (x, y)
        for x, y in points
        if any(abs(x - x0) < half_x + 0.1 and abs(y - y0) < half_y + 0.1 for x0, y0, half_x, half_y in boxes)
    )


def _widened(sign: StopSign, smallest_m: float) -> tuple[float, float]:
    return max(sign.trigger_extent[0], smallest_m), max(sign.trigger_extent[1], smallest_m)
