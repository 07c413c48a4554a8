"""The figures that Bench2Drive papers quote beside the Driving Score."""

from statistics import fmean

from orchestrator.analysis.totals import route_means
from orchestrator.results.comparison import ArmResults, EpisodeResult
from orchestrator.results.records import Record, driving_score
from routekit.bench2drive import efficiency, is_success, smoothness
from routekit.errors import InputError
from routekit.trace import read_trace
from routekit.trace.model import TICK_S

BENCHMARK_ROUTES = 220


def figures(side: ArmResults) -> dict[str, float | None]:
    """Means over the scored routes."""
    by_route = {
        "success_rate": route_means(side, lambda _, record: is_success(record)),
        "efficiency": route_means(side, lambda _, record: efficiency(record)),
        "smoothness": route_means(side, _smoothness),
    }
    return {name: fmean(values) if values else None for name, values in by_route.items()}


def headline(side: ArmResults) -> float | None:
    """The Driving Score as Bench2Drive's own tool gives it: over 220 routes, with the absent ones at 0."""
    scores = route_means(side, lambda _, record: driving_score(record))
    return sum(scores) / BENCHMARK_ROUTES if len(scores) <= BENCHMARK_ROUTES else None


def _smoothness(run: EpisodeResult, record: Record) -> float | None:
    """It takes a trace, so imported results have none."""
    if run.folder is None:
        return None
    try:
        return smoothness(read_trace(run.folder), round(record["meta"]["duration_game"] / TICK_S))
    except InputError:
        return None
