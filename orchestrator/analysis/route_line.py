"""How far along its route each place of a drive lies, seen from above."""

import bisect
import itertools
import math
from collections.abc import Sequence

from routekit.trace import RoutePoint

SEARCH_M = 3.0  # along the route, beyond twice the distance that the ego moved


class RouteLine:
    def __init__(self, route: Sequence[RoutePoint]) -> None:
        steps_m = (math.dist(a.location[:2], b.location[:2]) for a, b in itertools.pairwise(route))
        self._route, self._route_m = route, list(itertools.accumulate(steps_m, initial=0.0))
        self.length_m = self._route_m[-1]

    def along_m(self, path: Sequence[Sequence[float]], start_m: float = 0.0) -> list[float]:
        """The distance along the route of each place of the path, whose first lies at `start_m`.

        Each is sought only near the one before it, so that a route that crosses itself or doubles back makes no jump.
        """
        found = [start_m]
        for before, place in itertools.pairwise(path):
            moved_m = math.dist(place[:2], before[:2])
            found.append(self._nearest_m(place, found[-1], SEARCH_M + 2 * moved_m) if moved_m else found[-1])
        return found

    def _nearest_m(self, place: Sequence[float], around_m: float, reach_m: float) -> float:
        route, route_m = self._route, self._route_m
        first = max(bisect.bisect_left(route_m, around_m - reach_m) - 1, 0)
        near = range(first, min(bisect.bisect_right(route_m, around_m + reach_m) + 1, len(route)))
        _, index = min((math.dist(route[index].location[:2], place[:2]), index) for index in near)
        (x, y, _), forward = route[index]
        ahead_m = (place[0] - x) * forward[0] + (place[1] - y) * forward[1]
        return min(max(route_m[index] + ahead_m, 0), self.length_m)
