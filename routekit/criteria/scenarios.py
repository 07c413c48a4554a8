"""The criteria that scenarios bring: their time-out, yielding to an emergency vehicle, a second collision test."""

from __future__ import annotations

from typing import Sequence

from routekit.criteria.base import Criterion, ScoringContext
from routekit.criteria.collisions import Collisions
from routekit.events import Event, Kind
from routekit.trace import Contact, Switch, Tick

_INFRACTIONS = {
    Switch.TIMED_OUT: (Kind.SCENARIO_TIMEOUT, "Agent timed out a scenario"),
    Switch.NOT_YIELDED: (Kind.EMERGENCY_VEHICLE, "Agent failed to yield to an emergency vehicle"),
}


class ScenarioInfractions(Criterion):
    """ScenarioTimeoutTest and YieldToEmergencyVehicleTest: each counts if it is on when its scenario stops."""

    def __init__(self, context: ScoringContext) -> None:
        super().__init__(context)
        self._ended: list[Event] = []
        self._on: list[tuple[int | None, Switch]] = []

    def judge(self, number: int, tick: Tick) -> None:
        for _, switch, on, scenario in self.context.marks:
            if switch in _INFRACTIONS:
                self._on = [other for other in self._on if other != (scenario, switch)]
                self._on += [(scenario, switch)] if on else []
            elif switch is Switch.RUNNING and not on:
                self._ended += [_event(other, number, tick) for owner, other in self._on if owner == scenario]
                self._on = [(owner, other) for owner, other in self._on if owner != scenario]
        self.events = [*self._ended, *(_event(switch, number, tick) for _, switch in self._on)]


def _event(switch: Switch, number: int, tick: Tick) -> Event:
    return Event(*_INFRACTIONS[switch], number, tick.time_s, tick.location)


class ScenarioCollisions(Criterion):
    """A scenario may keep a CollisionTest of its own. While that runs, a collision counts twice."""

    def __init__(self, context: ScoringContext, contacts: Sequence[Contact]) -> None:
        super().__init__(context)
        self._contacts = contacts
        self._tests: dict[int | None, Collisions] = {}

    def judge(self, number: int, tick: Tick) -> None:
        for test in self._tests.values():
            test.judge(number, tick)
        for _, switch, on, scenario in self.context.marks:
            if switch is Switch.COLLISION_TEST and on:
                test = self._tests[scenario] = Collisions(self.context, self._contacts)
                test.events = self.events
                test.judge(number, tick)
            elif switch is Switch.COLLISION_TEST:
                self._tests.pop(scenario, None)

    def judge_contacts(self, frame: int) -> None:
        for test in self._tests.values():
            test.judge_contacts(frame)
