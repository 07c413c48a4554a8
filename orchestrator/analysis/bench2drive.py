"""The figures that Bench2Drive papers quote beside the Driving Score."""

from collections.abc import Callable
from statistics import fmean

from orchestrator.analysis.pairing import Pairing
from orchestrator.results.comparison import EpisodeResult
from orchestrator.results.contrasts import Bench2DriveFigures
from orchestrator.results.records import EpisodeScore
from routekit.bench2drive import efficiency, smoothness
from routekit.errors import InputError
from routekit.events import Kind
from routekit.trace import read_trace

BENCHMARK_ROUTES = 220

Measure = Callable[[EpisodeResult, EpisodeScore], float | None]


def figures(pairing: Pairing) -> list[Bench2DriveFigures]:
    """For each arm, means over the paired routes."""
    columns = (_means(pairing, measure) for measure in (_success, _efficiency, _smoothness))
    return [
        Bench2DriveFigures(success_rate=success, efficiency=speed, smoothness=comfort)
        for success, speed, comfort in zip(*columns, strict=True)
    ]


def _means(pairing: Pairing, measure: Measure) -> list[float | None]:
    """Each arm's mean over the routes on which every arm has a value. An arm with no value at all is left out."""
    by_arm = []
    for cells in pairing.cells:
        values = (map(measure, cell.episodes, cell.counted) for cell in cells)
        known = ([value for value in route if value is not None] for route in values)
        by_arm.append({index: fmean(route) for index, route in enumerate(known) if route})
    shared = [i for i in range(len(pairing.routes)) if all(i in means for means in by_arm if means)]
    return [fmean(means[i] for i in shared) if means and shared else None for means in by_arm]


def _success(_: EpisodeResult, score: EpisodeScore) -> float:
    return score.succeeded


def _efficiency(_: EpisodeResult, score: EpisodeScore) -> float | None:
    return efficiency(one.percentage for one in score.infractions if one.kind is Kind.MIN_SPEED)


def _smoothness(episode: EpisodeResult, score: EpisodeScore) -> float | None:
    """The episode's smoothness, from its trace. Imported results have no trace, and so no smoothness."""
    if episode.folder is None:
        return None
    try:
        return smoothness(read_trace(episode.folder), score.game_s)
    except InputError:
        return None
