"""Chooses and orders scenario routes so that every prefix is balanced, as a sequential design drives only a prefix."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.routes.site_groups import route_sites
from routekit.routes.route import Route

GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples are spread evenly over the unit interval


def kind_of(route: Route) -> str:
    return "+".join(sorted({scenario.kind for scenario in route.scenarios}))


def sites_of(routes: Sequence[Route]) -> list[str]:
    """Each route's site, as the statistics group them. The routes' ids need not differ."""
    sites = route_sites(replace(route, id=str(position)) for position, route in enumerate(routes))
    return [sites.get(str(position), str(position)) for position in range(len(routes))]


def balanced(routes: Sequence[Route], count: int) -> list[int]:
    """Positions of up to `count` routes, as evenly over kinds and sites as the routes allow.

    Every prefix holds about its share of each kind, and each route is at the least used site that its kind has left.
    """
    rounds = itertools.zip_longest(*([kind] * n for kind, n in _rarest_first(routes)))
    kinds = [kind for one_of_each in rounds for kind in one_of_each if kind][:count]
    chosen = _spread(routes, kinds)
    kept = [routes[position] for position in chosen]
    return [chosen[position] for position in _spread(kept, _in_proportion(kept))]


def _rarest_first(routes: Sequence[Route]) -> list[tuple[str, int]]:
    """Each kind with its number of routes, rarest first. Those have the fewest sites to choose from."""
    return sorted(Counter(map(kind_of, routes)).items(), key=lambda item: item[::-1])


def _in_proportion(routes: Sequence[Route]) -> list[str]:
    """An order of the routes' kinds in which each recurs at even intervals.

    Each kind has its own offset, so that the rare ones do not come all at once.
    """
    places = [
        ((number + (rank + 0.5) * GOLDEN_RATIO % 1) / total, kind)
        for rank, (kind, total) in enumerate(_rarest_first(routes))
        for number in range(total)
    ]
    return [kind for _, kind in sorted(places)]


def _spread(routes: Sequence[Route], kinds: Sequence[str]) -> list[int]:
    """The position of a route for each of these kinds in turn, taken from the site that has been used least."""
    sites, used = sites_of(routes), Counter[str]()
    left: dict[str, list[int]] = defaultdict(list)
    for position, route in enumerate(routes):
        left[kind_of(route)].append(position)
    offered, chosen = Counter(sites), []
    for kind in kinds:
        position = min(left[kind], key=lambda position: (used[sites[position]], offered[sites[position]]))
        left[kind].remove(position)
        used[sites[position]] += 1
        chosen.append(position)
    return chosen
