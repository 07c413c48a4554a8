"""Draws a set of short routes by quota, or a random pool in the quota's proportions."""

import itertools
import math
import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from orchestrator.routes.candidates import Candidate, Candidates
from orchestrator.routes.drivable import is_drivable
from orchestrator.routes.geometry import check_route
from orchestrator.routes.mapping import mapping_json
from orchestrator.routes.matching import MatchedRoute, disagreement
from orchestrator.routes.measure import PlannedRoute
from orchestrator.routes.quota import apportion, next_type
from orchestrator.routes.sets import RouteSet
from routekit.errors import InputError
from routekit.planner import Planner
from routekit.routes.route import Point, Route, distances_m, positions

PASS_WITHIN_M = 10.0
SAME_PLACE_M = 3.0  # less than a lane's width
TRIES = 3000  # without a new route, after which the map has no more of a type
CHOICES = 12  # from which each route of a quota set is picked


@dataclass(frozen=True)
class RouteSetSpec:
    town: str
    quota: Mapping[str, int]
    seed: int = 42
    count: int | None = None  # None: the quota's total
    pool: bool = False  # a plain random sample, with no preference for short routes on new road
    lengths_m: tuple[int, int] = (100, 200)

    @property
    def wanted(self) -> dict[str, int]:
        return apportion(self.quota, self.count or sum(self.quota.values()))


def generate_set(spec: RouteSetSpec, planners: Mapping[str, Planner]) -> RouteSet:
    pairs = generate(spec, planners)
    if not pairs:
        raise InputError(
            f"{spec.town} has no drivable route of {spec.lengths_m[0]} to {spec.lengths_m[1]} m "
            "of the types asked for; try another --length or --quota"
        )
    maps = {engine: {spec.town: planner.opendrive} for engine, planner in planners.items()}
    record = {"recipe": asdict(spec), **mapping_json(pairs, maps, spec.wanted)}
    plans = [pair.baseline for pair in pairs]
    return RouteSet([plan.route for plan in plans], record, (plans, next(iter(planners.values())).graph))


def generate(spec: RouteSetSpec, planners: Mapping[str, Planner]) -> list[MatchedRoute]:
    """Routes on the first engine's map that are the same on every other's.

    Every prefix keeps the quota's proportions. When the map runs out of a type, the quota's other types
    fill in; when it runs out of all, the list is short.
    """
    search, total = _Search(spec, planners), sum(spec.wanted.values())
    shares = dict(spec.quota)
    pairs: list[MatchedRoute] = []
    got: Counter[str] = Counter()
    while shares and len(pairs) < total:
        kind = next_type(shares, got)
        if pair := search.take(kind, str(len(pairs))):
            pairs.append(pair)
            got[kind] += 1
        else:
            del shares[kind]
    return pairs


class _Search:
    def __init__(self, spec: RouteSetSpec, planners: Mapping[str, Planner]) -> None:
        self._spec, self._planners = spec, planners
        self._planner = next(iter(planners.values()))
        self._candidates = Candidates(self._planner, random.Random(spec.seed), spec.lengths_m)
        self._taken = _Ends()
        self._covered: Counter[tuple[int, int, int]] = Counter()

    def take(self, kind: str, route_id: str) -> MatchedRoute | None:
        choices: list[MatchedRoute] = []
        while len(choices) < (1 if self._spec.pool else CHOICES) and (pair := self._find(kind, route_id)):
            choices.append(pair)
        if not choices:
            return None
        best = min(choices, key=self._cost)
        self._taken.add(*best.baseline.route.keypoints)
        self._covered.update(_cells(best.baseline))
        return best

    def _cost(self, pair: MatchedRoute) -> float:
        """Lower is better: how often the chosen routes already cover this one's road, plus a term for its length."""
        cells = _cells(pair.baseline)
        overlap = sum(self._covered[cell] for cell in cells) / len(cells)
        return overlap + 0.5 * pair.length_m / self._spec.lengths_m[1]

    def _find(self, kind: str, route_id: str) -> MatchedRoute | None:
        for _ in range(TRIES):
            candidate = self._candidates.draw(kind)
            if candidate and not self._taken.has(candidate.start, candidate.end):
                route = Route(route_id, self._spec.town, (candidate.start, candidate.end))
                plan = plan_without_findings(route, self._planner)
                if (
                    plan
                    and self._suits(plan, kind, candidate)
                    and (pair := on_every_map(plan, self._planners))
                ):
                    return pair
        return None

    def _suits(self, plan: PlannedRoute, kind: str, candidate: Candidate) -> bool:
        shortest_m, longest_m = self._spec.lengths_m
        if plan.type != kind or not shortest_m <= plan.length_m <= longest_m:
            return False
        via = candidate.via
        if via and distances_m(positions(plan.dense), positions([via])).min() > PASS_WITHIN_M:
            return False
        return is_drivable(plan.dense, self._planner)


def plan_without_findings(route: Route, planner: Planner) -> PlannedRoute | None:
    """The route's plan, or None if `routes check` would refuse it or note anything."""
    plan, findings = check_route(route, planner)
    return None if findings else plan


def on_every_map(plan: PlannedRoute, planners: Mapping[str, Planner]) -> MatchedRoute | None:
    """The plan from the first engine's map, matched on all the others. None if the route differs on any."""
    first, *others = planners
    measured = {first: plan}
    for engine in others:
        own = plan_without_findings(plan.route, planners[engine])
        if own is None or disagreement(plan, own, planners[engine]):
            return None
        measured[engine] = own
    return MatchedRoute(measured)


class _Ends:
    """The starts and ends of the chosen routes, in a grid by their start, to find near duplicates."""

    def __init__(self) -> None:
        self._by_square: dict[tuple[int, int], list[tuple[Point, Point]]] = {}

    def add(self, start: Point, end: Point) -> None:
        column, row = self._square(start)
        for square in itertools.product((column - 1, column, column + 1), (row - 1, row, row + 1)):
            self._by_square.setdefault(square, []).append((start, end))

    def has(self, start: Point, end: Point) -> bool:
        near = self._by_square.get(self._square(start), ())
        return any(max(math.dist(start, a), math.dist(end, b)) < SAME_PLACE_M for a, b in near)

    @staticmethod
    def _square(point: Point) -> tuple[int, int]:
        return int(point.x // SAME_PLACE_M), int(point.y // SAME_PLACE_M)


def _cells(plan: PlannedRoute) -> set[tuple[int, int, int]]:
    """The road that a route covers: 10 m squares, with the quarter of the compass that it heads for."""
    return {(int(point.x // 10), int(point.y // 10), round(point.yaw / 90) % 4) for point in plan.dense}
