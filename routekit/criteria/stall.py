"""The stall limit, which no official evaluator has: it ends a drive that has stopped making progress."""

from __future__ import annotations

import math
from typing import Callable, Sequence

from routekit.criteria.base import Criterion, ScoringContext
from routekit.criteria.endings import Completion
from routekit.criteria.waiting import (
    HOLDING_STATES,
    PHYSICS_STALL_S,
    awaited_light,
    is_queued,
    pushes_in_vain,
)
from routekit.trace import Pose, Switch, Tick

Others = Callable[[int], Sequence[Pose]]  # those near the ego, by the number of the tick

# Waiting that does not count, each time that the ego stops. It is bounded, so that a gridlock ends too.
LIGHT_ALLOWANCE_S = 60.0  # by default CARLA holds each arm of a four-way junction for 50 s
TRAFFIC_ALLOWANCE_S = 30.0  # behind a vehicle or a walker, or while a scenario runs
_CHECK_S = 0.5  # how often it is asked what the ego waits for


class Stall(Criterion):
    """Counts the ticks since the route completion last rose, but for those within an allowance for waiting.

    It reads `completion`, which has to judge each tick before it.
    """

    def __init__(
        self, context: ScoringContext, limit_s: float, completion: Completion, others: Others
    ) -> None:
        super().__init__(context)
        self._limit_ticks = self._ticks(limit_s)
        self._check_ticks = self._ticks(_CHECK_S)
        self._completion, self._others = completion, others
        self._scenarios_running = 0
        self._pushing_since_s = math.inf
        self._restart()

    @property
    def ticks_left(self) -> int:
        """Until it ends the route, if the ego goes on waiting for what it waits for now."""
        allowed = self._light_ticks * self._at_light + self._traffic_ticks * self._in_traffic
        return self._limit_ticks - self._counted + allowed

    def judge(self, number: int, tick: Tick) -> None:
        for mark in self.context.marks:
            if mark.switch is Switch.RUNNING:
                self._scenarios_running += 1 if mark.on else -1
        self._pushing_since_s = min(self._pushing_since_s, tick.time_s) if pushes_in_vain(tick) else math.inf
        if self._completion.percentage > self._reached:
            self._restart()
            return
        self._idle += 1
        if self._idle % self._check_ticks == 0:
            queued = is_queued(tick, self._others(number))
            light = awaited_light(self.context.header.lights, tick, queued)
            self._at_light = light is not None and tick.lights[light] in HOLDING_STATES
            self._in_traffic = queued or self._scenarios_running > 0
        if self._at_light and self._light_ticks:
            self._light_ticks -= 1
        elif self._in_traffic and self._traffic_ticks:
            self._traffic_ticks -= 1
        else:
            self._counted += 1
        # Ending sooner would score a car that the physics holds still, before the test for that can tell.
        may_be_the_physics = 0 <= tick.time_s - self._pushing_since_s < PHYSICS_STALL_S
        self.ends_route = self._counted >= self._limit_ticks and not may_be_the_physics

    def _restart(self) -> None:
        self._reached = self._completion.percentage
        self._idle = self._counted = 0
        self._at_light = self._in_traffic = False
        self._light_ticks = self._ticks(LIGHT_ALLOWANCE_S)
        self._traffic_ticks = self._ticks(TRAFFIC_ALLOWANCE_S)

    def _ticks(self, seconds: float) -> int:
        return math.ceil(round(seconds / self.context.header.tick_s, 6))
