"""The base class of the criteria, and the route and rules that they share."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from typing import Sequence

from routekit.events import Event, Kind
from routekit.float32 import Vector, distance, is_ahead
from routekit.rules import Limits, Rules
from routekit.trace import Header, Mark, Switch, Tick

STANDSTILL_MPS = 0.1


class ScoringContext:
    """The route with its lights and stop signs, and the study's rules and limits."""

    def __init__(self, header: Header, rules: Rules, limits: Limits) -> None:
        self.header, self.rules, self.limits = header, rules, limits
        self.points = [point.location for point in header.route]
        self.forwards: Sequence[Vector] = [point.forward for point in header.route]
        steps = map(distance, self.points, self.points[1:])
        self.along_m = list(itertools.accumulate(steps, initial=0.0))
        self.length_m = self.along_m[-1]
        self.marks: Sequence[Mark] = ()  # those of the tick that is being judged

    def switched(self, switch: Switch) -> bool | None:
        """What a scenario set that switch to on this tick, if one did."""
        return next((mark.on for mark in self.marks if mark.switch is switch), None)

    def last_passed(self, location: Vector, index: int, window: int) -> int:
        """The last of the `window` points after `index` that lies behind the ego; else `index`."""
        for later in range(min(index + window, len(self.points) - 1), index, -1):
            if self.has_passed(location, later):
                return later
        return index

    def has_passed(self, location: Vector, index: int) -> bool:
        return is_ahead(location, self.points[index], self.forwards[index])

    def recorded_length_m(self) -> float:
        """What the route's record gives as its length."""
        return self.length_m


class Criterion(ABC):
    """One of the leaderboard's tests, fed a drive tick by tick."""

    def __init__(self, context: ScoringContext) -> None:
        self.context = context
        self.events: list[Event] = []
        self.ends_route = False

    @abstractmethod
    def judge(self, number: int, tick: Tick) -> None:
        """Update `events` and `ends_route` from the next tick, whose index in the trace is `number`."""

    def report(self, kind: Kind, message: str, number: int, tick: Tick, percentage: float = 0.0) -> None:
        self.events.append(Event(kind, message, number, tick.time_s, tick.location, percentage))


def planar_speed(velocity: Vector) -> float:
    return math.sqrt(velocity[0] ** 2 + velocity[1] ** 2)


def place(location: Vector) -> str:
    """A location as the leaderboard's messages print it."""
    x, y, z = (round(value, 3) for value in location)
    return f"(x={x}, y={y}, z={z})"
