"""OutsideRouteLanesTest: the share of the route that was driven off the road or against the traffic."""

from __future__ import annotations

from routekit.criteria.base import Criterion, ScoringContext
from routekit.events import Kind
from routekit.float32 import distance
from routekit.trace import Switch, Tick

MARGIN_M = 0.5


class OutsideLanes(Criterion):
    """Gives one event at most, placed where the ego first left its lanes."""

    margin_m = MARGIN_M  # beyond the edge of the nearest lane

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._index = 0
        self._lane = context.header.start_lane
        self._wrong_way = False
        self._wrong_way_counts = True  # a scenario that needs the oncoming lane switches it off
        self._total_m = self._wrong_m = 0.0
        self._first_outside: tuple[int, Tick] | None = None

    def judge(self, number: int, tick: Tick) -> None:
        if (on := self.context.switched(Switch.WRONG_WAY_TEST)) is not None:
            self._wrong_way_counts = on
        self._follow_direction(number, tick)
        context = self.context
        for index in range(self._index + 1, min(self._index + 4, len(context.points))):
            if context.has_passed(tick.location, index):
                self._advance(distance(context.points[self._index], context.points[index]), number, tick)
                self._index = index

    def _follow_direction(self, number: int, tick: Tick) -> None:
        before, lane = self._lane, tick.lane
        self._lane = lane
        if lane.in_junction:
            self._wrong_way = False
        elif number == 0 or lane.road_id != before.road_id or lane.lane_id != before.lane_id:
            if before.in_junction:
                self._wrong_way = 120 <= _turn_deg(lane.yaw, tick.rotation[1]) <= 240
            else:
                self._wrong_way = self.is_wrong_way_after(_turn_deg(before.yaw, lane.yaw))

    def is_wrong_way_after(self, turn_deg: float) -> bool:
        """After a move to a lane whose direction differs by that angle from the last one's."""
        return self._wrong_way != (150 < turn_deg < 210)

    def _advance(self, step_m: float, number: int, tick: Tick) -> None:
        self._total_m += step_m
        if (self._wrong_way and self._wrong_way_counts) or _is_off_road(tick, self.margin_m):
            self._wrong_m += step_m
        if self._wrong_m:
            self._first_outside = self._first_outside or (number, tick)
            percentage = self._wrong_m / self._total_m * 100
            message = (
                f"Agent went outside its route lanes for about {round(self._wrong_m, 3)} meters "
                f"({round(percentage, 2)}% of the completed route)"
            )
            self.events.clear()
            self.report(Kind.OUTSIDE_LANES, message, *self._first_outside, percentage)


def _turn_deg(yaw: float, other_yaw: float) -> float:
    return (yaw % 360 - other_yaw % 360) % 360


def _is_off_road(tick: Tick, margin_m: float) -> bool:
    gap_m, width_m = tick.lane_gap_m, tick.lane.width_m
    if tick.parking is not None and tick.parking[0] <= gap_m:
        gap_m, width_m = tick.parking
    return gap_m > width_m / 2 + margin_m
