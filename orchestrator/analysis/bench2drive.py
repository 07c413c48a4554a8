"""The figures that Bench2Drive papers quote beside the Driving Score."""

from statistics import fmean

from orchestrator.analysis.accounts import route_means
from orchestrator.analysis.pairing import Record, driving_score
from orchestrator.comparison import Run, Side
from routekit.bench2drive import efficiency, is_success, smoothness
from routekit.errors import InputError
from routekit.events import Kind
from routekit.trace import read_trace
from routekit.trace.model import TICK_S

BENCHMARK_ROUTES = 220


def bench2drive_figures(side: Side, imported: bool) -> dict[str, float | None]:
    """Means over the scored routes, but for `headline`: Bench2Drive's own divides by 220, whatever is absent."""
    scores = route_means(side, lambda _, record: driving_score(record))
    others = {
        "success_rate": route_means(side, lambda _, record: is_success(record)),
        "efficiency": route_means(side, _efficiency),
        "smoothness": route_means(side, _smoothness),
    }
    return {
        **{name: fmean(values) if values else None for name, values in others.items()},
        "headline": sum(scores) / BENCHMARK_ROUTES if imported and len(scores) <= BENCHMARK_ROUTES else None,
    }


def _efficiency(_: Run, record: Record) -> float | None:
    return efficiency(record) if Kind.MIN_SPEED.value in record["infractions"] else None


def _smoothness(run: Run, record: Record) -> float | None:
    """It takes a trace, so imported results have none."""
    try:
        return (
            smoothness(read_trace(run.folder), round(record["meta"]["duration_game"] / TICK_S))
            if run.folder
            else None
        )
    except InputError:
        return None
