"""The criteria that end a route: completion, route deviation, a blocked ego and the time-out."""

from __future__ import annotations

import math

from routekit.criteria.base import STANDSTILL_MPS, Criterion, ScoringContext, place, planar_speed
from routekit.events import Kind
from routekit.float32 import distance_beyond
from routekit.trace import Switch, Tick

COMPLETE_PERCENTAGE = 99  # a route ends once more than this is driven, within GOAL_M of its last point
GOAL_M = 10.0


class Completion(Criterion):
    """RouteCompletionTest: the share of the route's points passed in order, at any distance to the side."""

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self.percentage: float = 0  # the file has the integers 0 and 100 at the two ends
        self._index = 0
        self.arrived = False

    def judge(self, number: int, tick: Tick) -> None:
        if self.arrived:
            self.ends_route = True  # a tick late, so the other criteria judge one more
            return
        context = self.context
        index = context.last_passed(tick.location, self._index, 2)
        if index > self._index or (index == 0 and context.has_passed(tick.location, 0)):
            self._index = index
            self.percentage = self.percentage_at(context.along_m[index])
        if (
            self.percentage > COMPLETE_PERCENTAGE
            and distance_beyond(tick.location, context.points[-1], GOAL_M) < 0
        ):
            self.percentage, self.arrived = 100, True

    def percentage_at(self, along_m: float) -> float:
        return round(along_m / self.context.length_m * 100, 2)


class Deviation(Criterion):
    """InRouteTest: the ego is 30 m from the route, or has been 15 m from it for over 30% of its length."""

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._index = 0
        self._off_route_m = 0.0

    def judge(self, number: int, tick: Tick) -> None:
        context, (x, y, _) = self.context, tick.location
        gap_m, nearest = math.inf, self._index
        for index, point in enumerate(context.points[self._index : self._index + 6], self._index):
            dx, dy = x - point[0], y - point[1]
            candidate_m = math.sqrt(dx * dx + dy * dy)
            if candidate_m <= gap_m:
                gap_m, nearest = candidate_m, index
        if gap_m >= 15:
            self._off_route_m += context.along_m[nearest] - context.along_m[self._index]
        self._index = nearest
        if gap_m >= 30 or 100 * self._off_route_m / context.length_m > 30:
            self.ends_route = True
            self.report(
                Kind.DEVIATION, f"Agent deviated from the route at {place(tick.location)}", number, tick
            )


class Blocked(Criterion):
    """ActorBlockedTest: the ego has stood still for longer than the limit, even at a red light.

    A scenario switches it off while its own time-out runs.
    """

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._moved_at_s = 0.0
        self._is_on = True

    @property
    def deadline_s(self) -> float:
        return self._moved_at_s + self.context.limits.blocked_s if self._is_on else math.inf

    def judge(self, number: int, tick: Tick) -> None:
        if (on := self.context.switched(Switch.BLOCKED_TEST)) is not None:
            self._is_on, self._moved_at_s = on, tick.time_s
        if not self._is_on:
            return
        if number == 0 or planar_speed(tick.velocity) >= STANDSTILL_MPS:
            self._moved_at_s = tick.time_s
        elif tick.time_s - self._moved_at_s > self.context.limits.blocked_s:
            self.ends_route = True
            self.report(Kind.BLOCKED, f"Agent got blocked at {place(tick.location)}", number, tick)


class Timeout(Criterion):
    """RouteTimeoutBehavior: allows 300 s, plus the time for the distance covered at a tenth of the speed limit."""

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._index = 0
        self._started_at_s = 0.0
        self._budget_s = self.starting_budget_s()

    @property
    def deadline_s(self) -> float:
        return self._started_at_s + self._budget_s

    def judge(self, number: int, tick: Tick) -> None:
        if number == 0:
            self._started_at_s = tick.time_s
        self._budget_s += self.earned_s(tick)
        if tick.time_s - self._started_at_s > self._budget_s:
            self.ends_route = True
            self.report(Kind.ROUTE_TIMEOUT, "Route timeout.", number, tick)

    def starting_budget_s(self) -> float:
        return 300.0

    def earned_s(self, tick: Tick) -> float:
        """The time that the ego has earned since the tick before."""
        before, self._index = self._index, self.context.last_passed(tick.location, self._index, 3)
        if tick.speed_limit_kmh <= 0:  # the evaluator crashes on a limit of 0
            return 0.0
        gained_m = self.context.along_m[self._index] - self.context.along_m[before]
        return gained_m / (tick.speed_limit_kmh / 3.6 * 10 / 100)
