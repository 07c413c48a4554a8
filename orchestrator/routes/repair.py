"""Repairs a route by removing keypoints, provided that it then still follows the same streets."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.routes.findings import Finding
from orchestrator.routes.geometry import OFF_ROAD_M, check_route, is_long_way
from orchestrator.routes.measure import length_m
from routekit.planner import Planner
from routekit.routes.lane_graph import dense_point
from routekit.routes.route import DensePoint, Point, Route, distances_m, positions

SAME_STREET_M = 7.5  # two lanes


def without_bad_keypoints(route: Route, planner: Planner) -> Route | None:
    """The route without the inner keypoints that get it refused, or None if no such repair passes.

    Each step removes the keypoints that leave the fewest refusals. The first and last always stay.
    """

    def with_only(indices: Sequence[int]) -> Route:
        return replace(route, keypoints=tuple(route.keypoints[index] for index in indices))

    def refusals(indices: Sequence[int]) -> list[Finding]:
        return [finding for finding in check_route(with_only(indices), planner)[1] if finding.refuses]

    kept = list(range(len(route.keypoints)))
    while found := refusals(kept):
        certain = tuple(i for finding in found if len(finding.removals) == 1 for i in finding.removals[0])
        options = [
            [index for position, index in enumerate(kept) if position not in removal]
            for removal in map(set, [certain] if certain else found[0].removals)
            if removal.isdisjoint({0, len(kept) - 1})
        ]
        if not options:
            return None
        kept = min(options, key=lambda option: len(refusals(option)))
    return with_only(kept) if _keeps_to_its_streets(route.keypoints, kept, planner) else None


def _keeps_to_its_streets(keypoints: Sequence[Point], kept: Sequence[int], planner: Planner) -> bool:
    """Whether the route still passes each removed keypoint that lay on a road, without a detour between them."""
    if len(kept) == len(keypoints):
        return True
    legs = planner.legs([keypoints[index] for index in kept])
    whole = list(itertools.chain(*legs))
    for (first, last), leg in zip(itertools.pairwise(kept), legs, strict=True):
        removed = keypoints[first + 1 : last]
        on_road = [p for p in removed if math.dist(p[:2], dense_point(planner.snap(p))[:2]) <= OFF_ROAD_M]
        if len(_passing(whole, on_road)) < len(on_road):
            return False
        stops = sorted({0, *_passing(leg, on_road), len(leg) - 1})
        if removed and any(
            is_long_way(length_m(leg[a : b + 1]), math.dist(leg[a][:3], leg[b][:3]))
            for a, b in itertools.pairwise(stops)
        ):
            return False
    return True


def _passing(dense: Sequence[DensePoint], keypoints: Sequence[Point]) -> list[int]:
    """For each keypoint that the dense route passes, the index of the nearest dense point."""
    xyz = positions(dense)
    distances = (distances_m(xyz, positions([keypoint])) for keypoint in keypoints)
    return [int(each.argmin()) for each in distances if each.min() <= SAME_STREET_M]
