"""Matches routes across engines: exactly where the maps agree, and otherwise by type and length."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from orchestrator.routes.admission import has_own_weather
from orchestrator.routes.measure import PlannedRoute
from orchestrator.routes.quota import TYPES
from routekit.planner import Planner
from routekit.routes.lane_graph import dense_point
from routekit.routes.route import DensePoint

TOLERANCE_M = 0.5  # between a planned point and the other map's lane centre
TOLERANCE_DEG = 20.0
# Renumbering a map's roads moves the planner's lane changes, and so changes a length by a few metres.
LENGTH_TOLERANCE = 0.1
APPROXIMATE_LENGTH_TOLERANCE = 0.2


@dataclass(frozen=True)
class MatchedRoute:
    """One route of a study, as each engine drives it. Its id, type, length and hash are the baseline's."""

    measured: Mapping[str, PlannedRoute]  # by engine, baseline first: its own route, planned on its own map
    similar_on: frozenset[str] = frozenset()  # the engines that drive a similar route, not the baseline's

    @property
    def approximate(self) -> bool:
        return bool(self.similar_on)

    def with_partner(self, engine: str, plan: PlannedRoute, similar: bool) -> "MatchedRoute":
        return MatchedRoute(
            {**self.measured, engine: plan}, self.similar_on | ({engine} if similar else set())
        )

    @property
    def baseline(self) -> PlannedRoute:
        return next(iter(self.measured.values()))

    @property
    def id(self) -> str:
        return self.baseline.route.id

    @property
    def type(self) -> str:
        return self.baseline.type

    @property
    def length_m(self) -> float:
        return self.baseline.length_m

    @property
    def hash(self) -> str:
        return self.baseline.hash

    def driven(self, engine: str) -> PlannedRoute:
        """The plan that this engine's episodes drive, under the baseline's route id.

        It has the baseline's dense route, unless the engine drives only a similar route.
        """
        own = self.measured[engine]
        plan = own if engine in self.similar_on else self.baseline
        return replace(plan, route=replace(own.route, id=self.id, keypoints=plan.settled))


def disagreement(baseline: PlannedRoute, candidate: PlannedRoute, candidate_map: Planner) -> str | None:
    """Why the baseline's dense route cannot serve on the candidate's map; None if it can."""
    if baseline.dense == candidate.dense:
        return None
    if why := lane_difference(baseline.dense, candidate_map):
        return why
    if _length_gap(baseline, candidate) > LENGTH_TOLERANCE:
        return (
            f"it is planned {baseline.length_m:.0f} m long on one and {candidate.length_m:.0f} m on the other"
        )
    return None


def lane_difference(points: Iterable[DensePoint], other_map: Planner, heights: bool = True) -> str | None:
    """The first place where one map's lane centres are not another's; None if there is none."""
    axes = 3 if heights else 2
    for point in points:
        waypoint = other_map.snap(point)
        centre, place = dense_point(waypoint), f"at x={point.x:.1f}, y={point.y:.1f}"
        if (gap_m := math.dist(point[:axes], centre[:axes])) > TOLERANCE_M:
            return f"{place} the lanes are {gap_m:.1f} m apart (the tolerance is {TOLERANCE_M} m)"
        if not waypoint.is_junction and abs(math.remainder(point.yaw - centre.yaw, 360)) > TOLERANCE_DEG:
            return f"{place} the lanes run in different directions"
    return None


def match_similar(
    baseline: Sequence[PlannedRoute], candidate: Sequence[PlannedRoute]
) -> dict[str, PlannedRoute]:
    """A similar candidate for as many baseline routes as possible, by baseline id.

    Similar routes have the same type, weather and scenarios. The assignment minimises the differences in length.
    """
    from scipy.optimize import linear_sum_assignment

    forbidden, matches = 1e6, {}
    for kind in TYPES:
        ours, theirs = ([plan for plan in side if plan.type == kind] for side in (baseline, candidate))
        if ours and theirs:
            costs = [[_length_gap(a, b) if _similar(a, b) else forbidden for b in theirs] for a in ours]
            for row, column in zip(*linear_sum_assignment(costs), strict=True):
                if costs[row][column] < forbidden:
                    matches[ours[row].route.id] = theirs[column]
    return matches


def same_conditions(a: PlannedRoute, b: PlannedRoute) -> bool:
    """Whether two routes have the same weather and the same scenarios."""
    in_own_light = not (has_own_weather(a.route) or has_own_weather(b.route))
    return (in_own_light or a.route.weathers == b.route.weathers) and a.scenario_hash == b.scenario_hash


def _similar(a: PlannedRoute, b: PlannedRoute) -> bool:
    return same_conditions(a, b) and _length_gap(a, b) <= APPROXIMATE_LENGTH_TOLERANCE


def _length_gap(a: PlannedRoute, b: PlannedRoute) -> float:
    return abs(a.length_m - b.length_m) / max(a.length_m, b.length_m)
