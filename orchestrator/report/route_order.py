"""Which routes the report shows first, and which seed stands for each in its pictures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from orchestrator.report.table import rows_by_route
from orchestrator.results.comparison import Comparison, EpisodeResult, RouteInfo
from orchestrator.results.contrasts import RouteRow
from orchestrator.results.summary import Summary


@dataclass(frozen=True)
class ShownRoute:
    route: RouteInfo
    seed: int
    episodes: dict[str, EpisodeResult]  # the scored ones of that seed, by arm


def by_interest(summary: Summary) -> list[str]:
    """The ids of the table's routes: the largest difference first and, among equals, the lowest score."""
    rows = rows_by_route(summary)
    return sorted(rows, key=lambda route: min(map(_rank, rows[route])))


def rows_by_interest(rows: Iterable[RouteRow]) -> list[RouteRow]:
    return sorted(rows, key=_rank)


def _rank(row: RouteRow) -> tuple[float, float]:
    return -abs(row.delta or 0), row.baseline.mean


def shown_routes(comparison: Comparison, summary: Summary) -> Iterator[ShownRoute]:
    """In that order, then the routes that only some arms scored on; each on the seed that parts the arms most."""
    rows, known = rows_by_route(summary), {route.id: route for route in comparison.routes}
    unpaired = [route.id for contrast in summary.sections for route in contrast.unpaired]
    for route_id in dict.fromkeys([*by_interest(summary), *unpaired]):
        counted = {seed for row in rows.get(route_id, ()) for seed in row.baseline.seeds}
        by_seed: dict[int, dict[str, EpisodeResult]] = {}
        for arm in comparison.arms:
            for episode in arm.by_route.get(route_id, ()):
                if episode.score and not episode.repeat and (episode.seed in counted or not counted):
                    by_seed.setdefault(episode.seed, {})[arm.name] = episode
        if by_seed:
            yield ShownRoute(known[route_id], *max(by_seed.items(), key=lambda item: _spread(item[1])))


def _spread(episodes: dict[str, EpisodeResult]) -> tuple[int, float, float]:
    scores = [episode.score.ds for episode in episodes.values() if episode.score]
    return len(scores), max(scores) - min(scores), -min(scores)
