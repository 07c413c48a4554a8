"""Turns each kind's placements into routes that pass the route checks, on every engine's map."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from orchestrator.routes.drivable import is_drivable
from orchestrator.routes.generate import on_every_map, plan_without_findings
from orchestrator.routes.matching import MatchedRoute
from orchestrator.routes.placing import at_junctions, on_roads
from orchestrator.routes.placing.placement import RUN_OUT_STEPS, Placement, Rule
from orchestrator.routes.placing.roads import Roads
from orchestrator.routes.scenario_triggers import check_triggers
from routekit.planner import Planner
from routekit.routes.route import LANE_CHANGES, Route

RULES: dict[str, Rule[Any]] = {**on_roads.RULES, **at_junctions.RULES}
LONGEST_WAY = 2.0  # times the distance from keypoint to keypoint; more is a way round the block


class Proposals:
    """Routes on the first engine's map that are the same on every other's. Their ids are yet to be given."""

    def __init__(self, town: str, planners: Mapping[str, Planner]) -> None:
        self._town, self._planners = town, planners
        self._planner = next(iter(planners.values()))
        roads = Roads(self._planner)
        self._starts, self._ways = list(on_roads.starts(roads)), roads.junction_ways

    def of(self, kind: str, seed: int) -> Iterator[MatchedRoute]:
        """A route for each place where the kind fits, in a random order that depends only on the kind and the seed."""
        places: Sequence[Any] = self._starts if kind in on_roads.RULES else self._ways
        for number in random.Random(f"{seed} {kind}").sample(range(len(places)), len(places)):
            placement = RULES[kind].place(places[number], random.Random(f"{seed} {kind} {number}"))
            if placement and (pair := self._checked(kind, placement)):
                yield pair

    def _checked(self, kind: str, placement: Placement) -> MatchedRoute | None:
        route = Route("0", self._town, placement.keypoints, scenarios=(placement.scenario(kind),))
        plan = plan_without_findings(route, self._planner)
        if plan is None or not is_drivable(plan.dense, self._planner, RUN_OUT_STEPS):
            return None
        direct_m = sum(itertools.starmap(math.dist, itertools.pairwise(route.keypoints)))
        as_meant = (
            plan.length_m < LONGEST_WAY * direct_m
            and any(point.option in LANE_CHANGES for point in plan.dense) == placement.changes_lane
            and not any(check_triggers(route, plan.dense))
        )
        return on_every_map(plan, self._planners) if as_meant else None
