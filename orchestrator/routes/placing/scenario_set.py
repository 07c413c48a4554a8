"""A set of routes with one scenario each, over all the kinds that a map can host."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from orchestrator.routes.mapping import mapping_json
from orchestrator.routes.matching import MatchedRoute
from orchestrator.routes.placing.balance import balanced, kind_of, sites_of
from orchestrator.routes.placing.proposals import RULES, Proposals
from orchestrator.routes.sets import RouteSet
from routekit.errors import InputError
from routekit.planner import Planner
from routekit.routes.route import Route

ROUTES_PER_KIND = 4  # without a count
DRAWS = 10  # of a kind's parameters at every place, before the map is said to have none for it
SPARE = 600  # proposals beyond the count, from which the set is spread over sites

# For each route, gives the reason why its scenario cannot be built, or None if it can.
Build = Callable[[Sequence[MatchedRoute]], Sequence[str | None]]


@dataclass(frozen=True)
class ScenarioSetSpec:
    town: str
    kinds: tuple[str, ...]
    seed: int = 42
    count: int | None = None


def generate_scenario_set(
    spec: ScenarioSetSpec, planners: Mapping[str, Planner], build: Build, left_out: Mapping[str, str]
) -> RouteSet:
    """Routes with one scenario each, balanced over kinds and sites, that `build` accepts.

    `left_out` has the kinds that the caller already knows to be unplayable, each with the reason.
    """
    proposals, left_out = Proposals(spec.town, planners), dict(left_out)
    kinds = [kind for kind in spec.kinds if kind not in left_out]
    offers = {kind: _offers(proposals, kind, spec.seed) for kind in kinds}
    found = {kind: [first] for kind in kinds if (first := next(offers[kind], None))}
    left_out |= {kind: f"needs {RULES[kind].needs}" for kind in kinds if kind not in found}
    count = spec.count or ROUTES_PER_KIND * len(found)
    in_turn = (
        pair for one_of_each in itertools.zip_longest(*offers.values()) for pair in one_of_each if pair
    )
    for pair in itertools.islice(in_turn, count + SPARE):
        found[kind_of(pair.baseline.route)].append(pair)
    chosen, failures = _buildable([pair for pairs in found.values() for pair in pairs], count, build)
    for kind, causes in failures.items():
        if len(causes) == len(found[kind]):
            left_out[kind] = f"its class builds at none of the {len(causes)} places tried: {causes[0]}"
    if not chosen:
        reasons = [f"{kind}: {reason}" for kind, reason in sorted(left_out.items())]
        raise InputError("\n  ".join([f"{spec.town} hosts none of these kinds; try others", *reasons]))
    route_set = scenario_set(
        chosen, planners, {"recipe": asdict(spec), "left_out": dict(sorted(left_out.items()))}
    )
    notes = [f"left out {kind}: {reason}" for kind, reason in sorted(left_out.items())]
    if failures:
        notes.append(
            f"The checkout could not build {sum(map(len, failures.values()))} other proposed routes."
        )
    if spec.count and len(chosen) < count:
        notes.append(f"The map has too few places for {count} routes; the set is smaller than asked.")
    if len(chosen) < len(found.keys() - left_out):
        notes.append(f"{len(found.keys() - left_out)} kinds fit the map; a larger count takes them all.")
    return replace(route_set, summary=[*route_set.summary, *notes])


def scenario_set(
    pairs: Sequence[MatchedRoute], planners: Mapping[str, Planner], origin: Mapping[str, Any]
) -> RouteSet:
    """A set of these routes, numbered in this order. The keys of `origin` come first in mapping.json."""
    pairs = [_with_id(pair, str(number)) for number, pair in enumerate(pairs)]
    plans = [pair.baseline for pair in pairs]
    routes = [plan.route for plan in plans]
    maps = {engine: {routes[0].town: planner.opendrive} for engine, planner in planners.items()}
    drawing = plans, next(iter(planners.values())).graph
    return RouteSet(routes, {**origin, **mapping_json(pairs, maps)}, drawing, kind_table(routes))


def kind_table(routes: Sequence[Route]) -> list[str]:
    """A table of the routes and sites of each kind."""
    placed = list(zip(map(kind_of, routes), sites_of(routes), strict=True))
    counts, sites = Counter(kind for kind, _ in placed), Counter(kind for kind, _ in set(placed))
    rows = [(kind, counts[kind], sites[kind]) for kind in sorted(counts)]
    total = f"{len(counts)} kind{'s' * (len(counts) > 1)}", len(routes), len({site for _, site in placed})
    return [f"{kind:<42}{n:>7}{m:>7}" for kind, n, m in [("kind", "routes", "sites"), *rows, total]]


def _offers(proposals: Proposals, kind: str, seed: int) -> Iterator[MatchedRoute]:
    """The kind's routes from the first seed that gives any. Where room is tight, only some drawn distances fit."""
    for draw in range(DRAWS):
        offers = proposals.of(kind, seed + draw)
        if first := next(offers, None):
            return itertools.chain([first], offers)
    return iter(())


def _buildable(
    pairs: Sequence[MatchedRoute], count: int, build: Build
) -> tuple[list[MatchedRoute], dict[str, list[str]]]:
    """A balanced choice of routes that `build` accepts; and by kind, why it refused others.

    Only chosen routes are built, and the choice is made again whenever one is refused.
    """
    left, built = list(range(len(pairs))), set[int]()
    failures: dict[str, list[str]] = defaultdict(list)
    while True:
        chosen = [left[i] for i in balanced([pairs[position].baseline.route for position in left], count)]
        untried = [position for position in chosen if position not in built]
        if not untried:
            return [pairs[position] for position in chosen], failures
        built.update(untried)
        for position, cause in zip(untried, build([pairs[position] for position in untried]), strict=True):
            if cause is not None:
                failures[kind_of(pairs[position].baseline.route)].append(cause)
                left.remove(position)


def _with_id(pair: MatchedRoute, route_id: str) -> MatchedRoute:
    return MatchedRoute(
        {
            engine: replace(plan, route=replace(plan.route, id=route_id))
            for engine, plan in pair.measured.items()
        }
    )
