"""MinimumSpeedRouteTest: the ego's speed against the background traffic's, over equal stretches of the route."""

from __future__ import annotations

from routekit.criteria.base import Criterion, ScoringContext, planar_speed
from routekit.events import Kind
from routekit.trace import Tick


class MinSpeed(Criterion):
    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._index = 0
        self._stretch_m = context.length_m / context.rules.speed_checkpoints
        self._begin_stretch()

    def judge(self, number: int, tick: Tick) -> None:
        self._index = self.context.last_passed(tick.location, self._index, 2)
        if self.context.along_m[self._index] - self._start_m > self._stretch_m:
            self._checkpoint(number, tick)
            self._begin_stretch()
        if tick.traffic_mps is not None:
            self._traffic_mps += tick.traffic_mps
            self._ego_mps += planar_speed(tick.velocity)
            self._samples += 1

    def terminate(self, number: int, tick: Tick) -> None:
        """Close the last stretch, if the ego got near the end."""
        if self.context.along_m[self._index] / self.context.length_m > 0.95:
            self._checkpoint(number, tick)

    def _begin_stretch(self) -> None:
        self._start_m = self.context.along_m[self._index]
        self._traffic_mps = self._ego_mps = 0.0
        self._samples = 0

    def _checkpoint(self, number: int, tick: Tick) -> None:
        percentage: float = 100
        if self._traffic_mps:
            # In place, as the evaluator does: a stretch that is closed twice is divided twice.
            self._traffic_mps /= self._samples
            self._ego_mps /= self._samples
            percentage = round(self._ego_mps / self._traffic_mps * 100, 2)
        if percentage < 100 or self.context.rules.lists_every_checkpoint:
            message = f"Average speed is {percentage}% of the surrounding traffic's one"
            self.report(Kind.MIN_SPEED, message, number, tick, percentage)
