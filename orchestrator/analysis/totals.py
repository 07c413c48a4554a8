"""The books of a comparison: what each side scored in all, and every episode that broke or needs a look."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

from orchestrator.analysis.pairing import Cell, runs_by_route, why_missing
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from orchestrator.results.records import Record, driving_score, ending


def totals(side: ArmResults, paired: Sequence[Cell]) -> dict[str, Any]:
    """From the records alone. `bounds` is the mean with every missing episode at 0, and at 100."""
    seeded = [run for run in side.runs if run.repeat == 0]
    records = [run.record for run in seeded if run.record is not None]
    points, planned = sum(map(driving_score, records)), len(seeded) + side.unrecorded
    means = route_means(side, lambda _, record: driving_score(record))
    missing = planned - len(records)
    return {
        "mean": fmean(means) if means else None,
        "paired_mean": fmean(cell.mean for cell in paired) if paired else None,
        "routes": len(means),
        "scored": len(records),
        "missing": missing,
        "bounds": [points / planned, (points + 100 * missing) / planned] if planned else None,
        "endings": dict(Counter(map(ending, records))),
        "failed_attempts": sum(len(run.failures) for run in side.runs),
        "slot_hours": sum(run.slot_s or 0 for run in side.runs) / 3600 or None,
    }


def route_means(side: ArmResults, measure: Callable[[EpisodeResult, Record], float | None]) -> list[float]:
    """The mean over seeds for each route that has a value on this side, paired or not."""
    means = []
    for runs in runs_by_route(side).values():
        values = [measure(run, run.record) for run in runs if run.record is not None and run.repeat == 0]
        if known := [value for value in values if value is not None]:
            means.append(fmean(known))
    return means


def incidents(comparison: Comparison) -> dict[str, list[dict[str, Any]]]:
    runs = list(_labelled(comparison))
    return {
        "missing": [{**label, "reason": why_missing(run)} for label, run in runs if run.record is None],
        "failed_attempts": [
            {**label, "reason": failure.reason, "score_so_far": failure.score_so_far}
            for label, run in runs
            for failure in run.failures
        ],
        "disagreements": [{**label, "reason": text} for label, run in runs for text in run.disagreements],
        "episode_flags": [{**label, "reason": text} for label, run in runs for text in run.flags],
    }


def _labelled(comparison: Comparison) -> Iterator[tuple[dict[str, Any], EpisodeResult]]:
    for side in comparison.sides:
        for run in side.runs:
            yield {"side": side.name, "route": run.route_id, "seed": run.seed, "repeat": run.repeat}, run
