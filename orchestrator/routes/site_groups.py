"""Which routes share a site: their scenarios start on the same piece of road, in the same direction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from orchestrator.config.engines import plain_town
from routekit.routes.route import Route, Trigger

SAME_SITE_M = 50.0  # about the distance from a trigger to its hazard
SAME_SITE_DEG = 45.0  # keeps the arms of a junction apart, and the two directions of a road


def route_sites(routes: Iterable[Route]) -> dict[str, str]:
    """The site of each route that has a trigger, by its id. A site has the id of its first route.

    Every two routes of a site are close to each other (complete linkage), so a row of triggers along a
    road does not chain into one site.
    """
    by_town: dict[str, dict[str, list[Trigger]]] = defaultdict(dict)
    for route in routes:
        if triggers := [scenario.trigger for scenario in route.scenarios if scenario.trigger]:
            by_town[plain_town(route.town)][route.id] = triggers
    sites = {}
    for town in by_town.values():
        first: dict[int, str] = {}
        for route_id, group in zip(town, _groups(list(town.values())), strict=True):
            sites[route_id] = first.setdefault(group, route_id)
    return sites


def _groups(routes: Sequence[Sequence[Trigger]]) -> list[int]:
    from scipy.cluster import hierarchy

    if len(routes) == 1:
        return [0]
    tree = hierarchy.linkage(_gaps_m(routes)[np.triu_indices(len(routes), 1)], "complete")
    return list(hierarchy.fcluster(tree, SAME_SITE_M, "distance").tolist())


def _gaps_m(routes: Sequence[Sequence[Trigger]]) -> NDArray[np.float64]:
    """The distance between every two routes, shape (routes, routes).

    From one route to another it is the median distance of its triggers to the other's nearest. The larger of the
    two directions is taken.
    """
    every = np.array([trigger for route in routes for trigger in route])
    starts = np.cumsum([0, *map(len, routes)])[:-1]
    rows = []
    for route in routes:
        offsets = np.array(route)[:, None] - every
        same_way = np.abs((offsets[..., 3] + 180) % 360 - 180) <= SAME_SITE_DEG
        gaps = np.where(same_way, np.linalg.norm(offsets[..., :3], axis=2), 2 * SAME_SITE_M)
        rows.append(np.sort(np.minimum.reduceat(gaps, starts, axis=1), axis=0)[len(route) // 2])
    return np.asarray(np.maximum(rows, np.transpose(rows)))
