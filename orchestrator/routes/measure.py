"""The type, length and hash of a dense route."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orchestrator.routes.admission import has_own_weather
from routekit.files import text_hash
from routekit.routes.route import LANE_CHANGES, DensePoint, Point, RoadOption, Route, Scenario, steps_m
from routekit.routes.route_xml import DEFAULT_WEATHER


@dataclass(frozen=True)
class PlannedRoute:
    """A route with the dense route that one map gives it."""

    route: Route
    dense: tuple[DensePoint, ...]
    settled: tuple[Point, ...]  # the keypoints that gave it: the route's, or those nudged off a tie
    # For a route with scenarios and a junction: the share of it, from 0 to 1, beyond which Bench2Drive takes the
    # ego to have passed the first junction's signs.
    past_junction: float | None = None

    @cached_property
    def type(self) -> str:
        return route_type(self.dense)

    @cached_property
    def length_m(self) -> float:
        return round(length_m(self.dense), 3)

    @cached_property
    def hash(self) -> str:
        """A hash of the dense route's positions to the centimetre, its road options, and any scenarios."""
        rows = np.array([(100 * point.x, 100 * point.y, 100 * point.z, point.option) for point in self.dense])
        content = rows.round().astype("<i8").tobytes() + (self.scenario_hash or "").encode()
        return hashlib.sha256(content).hexdigest()[:16]

    @cached_property
    def scenario_hash(self) -> str | None:
        """A hash of the scenarios that ignores their names and how a number is written. None without scenarios."""
        scenarios = self.route.scenarios
        return text_hash("".join(map(_scenario_text, scenarios)))[:16] if scenarios else None


def _scenario_text(scenario: Scenario) -> str:
    values = [
        (tag, name, _as_number(text))
        for tag, attributes in sorted(scenario.parameters.items())
        for name, text in sorted(attributes.items())
    ]
    return repr((scenario.kind, [round(100 * value) for value in scenario.trigger or ()], values))


def _as_number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def length_m(dense: Sequence[DensePoint]) -> float:
    """The dense route's length. The evaluator reports about 0.1 m more, as it raises the first point by 0.5 m."""
    return sum(steps_m(dense))


def weather_hash(route: Route) -> str:
    """A hash of the route's weather, which is the same whether or not the file spells out the defaults."""
    stops = [
        (stop.route_percentage, sorted({**DEFAULT_WEATHER, **stop.parameters}.items()))
        for stop in route.weathers
    ]
    return text_hash(repr(stops if has_own_weather(route) else []))[:16]


def route_type(dense: Sequence[DensePoint]) -> str:
    """`lane_change` if there is one; else the turn with more points (`left` on a tie), `straight` or `lanefollow`."""
    votes = Counter(point.option for point in dense)
    if any(votes[option] for option in LANE_CHANGES):
        return "lane_change"
    if votes[RoadOption.LEFT] or votes[RoadOption.RIGHT]:
        return "left" if votes[RoadOption.LEFT] >= votes[RoadOption.RIGHT] else "right"
    return "straight" if votes[RoadOption.STRAIGHT] else "lanefollow"
