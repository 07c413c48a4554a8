"""Runs grouped by route and side, and the routes on which the sides can be compared."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from orchestrator.analysis.inference import Estimate, like_these_routes, on_these_routes
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, RouteInfo
from orchestrator.results.records import Record, driving_score

NO_RESULT = "no result"


def why_missing(run: EpisodeResult) -> str:
    if not run.failures:
        return NO_RESULT
    attempts = f" ({len(run.failures)} attempts)" if len(run.failures) > 1 else ""
    return run.failures[-1].reason + attempts


@dataclass(frozen=True)
class Cell:
    """One side's scored runs of one route."""

    by_seed: Mapping[int, Record]
    reruns: Sequence[Record]
    same_seed: Sequence[Record]  # the reruns, after the run that they repeat

    @cached_property
    def scores(self) -> list[float]:
        return [driving_score(record) for record in self.by_seed.values()]

    @cached_property
    def mean(self) -> float:
        return fmean(self.scores)


@dataclass(frozen=True)
class Pairing:
    """The routes with a scored run on every side. Each side's cells are in the order of `routes`."""

    routes: Sequence[RouteInfo]
    baseline: Sequence[Cell]
    candidate: Sequence[Cell]  # empty with one engine
    unpaired: Mapping[str, str]  # route id to the reason

    @cached_property
    def deltas(self) -> list[float]:
        return [
            after.mean - before.mean for before, after in zip(self.baseline, self.candidate, strict=False)
        ]

    @cached_property
    def like(self) -> Estimate | None:
        return like_these_routes(self.deltas)

    @cached_property
    def these(self) -> Estimate | None:
        return on_these_routes([c.scores for c in self.baseline], [c.scores for c in self.candidate])


def pair(comparison: Comparison) -> Pairing:
    """A route that lacks a scored run on one side is dropped from both."""
    sides = [(side.name, runs_by_route(side)) for side in comparison.sides]
    routes: list[RouteInfo] = []
    cells: tuple[list[Cell], list[Cell]] = ([], [])
    unpaired = {}
    for route in comparison.routes:
        found = [(name, runs[route.id], _cell(runs[route.id])) for name, runs in sides]
        gaps = [f"{name}: {_why_empty(runs)}" for name, runs, cell in found if not cell.by_seed]
        if gaps:
            unpaired[route.id] = "; ".join(gaps)
            continue
        routes.append(route)
        for column, (_, _, cell) in zip(cells, found, strict=False):
            column.append(cell)
    return Pairing(routes, *cells, unpaired)


def pair_with_scores(comparison: Comparison, score_of: Callable[[EpisodeResult], float | None]) -> Pairing:
    """The pairing if runs had other Driving Scores; None leaves a run as it is. Only its scores are valid."""

    def changed(run: EpisodeResult) -> EpisodeResult:
        score = score_of(run)
        return run if score is None else replace(run, record={"scores": {"score_composed": score}})

    return pair(comparison.with_runs(lambda side: [changed(run) for run in side.runs]))


def runs_by_route(side: ArmResults) -> defaultdict[str, list[EpisodeResult]]:
    grouped = defaultdict(list)
    for run in sorted(side.runs, key=lambda run: (run.seed, run.repeat)):
        grouped[run.route_id].append(run)
    return grouped


def _cell(runs: Sequence[EpisodeResult]) -> Cell:
    scored = [(run, run.record) for run in runs if run.record is not None]
    return Cell(
        by_seed={run.seed: record for run, record in scored if run.repeat == 0},
        reruns=[record for run, record in scored if run.repeat > 0],
        same_seed=[record for run, record in scored if run.seed == runs[0].seed],
    )


def _why_empty(runs: Sequence[EpisodeResult]) -> str:
    return next((why_missing(run) for run in runs if run.failures and run.record is None), NO_RESULT)
