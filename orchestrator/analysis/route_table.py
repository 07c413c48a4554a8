"""The per-route table: each side's runs and band, the difference, and the flags."""

from collections.abc import Sequence
from typing import Any

from orchestrator.analysis.bands import (
    CONFIRMING_RUNS,
    Band,
    band,
    confirmed_changes,
    is_flagged,
    pooled_variance,
)
from orchestrator.analysis.pairing import Cell, Pairing
from orchestrator.results.comparison import ArmResults, Comparison, RouteInfo
from orchestrator.results.records import driving_score, ending

Row = dict[str, Any]


def route_rows(comparison: Comparison, pairing: Pairing) -> list[Row]:
    disputed = {run.route_id for side in comparison.sides for run in side.runs if run.disagreements}
    sides = [
        list(zip(cells, _bands(side, pairing.routes, cells), strict=True))
        for side, cells in zip(comparison.sides, (pairing.baseline, pairing.candidate), strict=False)
    ]
    rows = [
        _row(route, route.id in disputed, *both) for route, *both in zip(pairing.routes, *sides, strict=True)
    ]
    _confirm(rows)
    return rows


def _bands(side: ArmResults, routes: Sequence[RouteInfo], cells: Sequence[Cell]) -> list[Band | None]:
    same_seed = {
        r.id: list(map(driving_score, cell.same_seed)) for r, cell in zip(routes, cells, strict=True)
    }
    rerun_pool = pooled_variance(
        [*side.calibration_scores.get(route_id, ()), *same_seed.get(route_id, ())]
        for route_id in {**same_seed, **side.calibration_scores}
    )
    seed_pool = pooled_variance(cell.scores for cell in cells)
    return [
        band(
            cell.scores, same_seed[route.id], side.calibration_scores.get(route.id, ()), rerun_pool, seed_pool
        )
        for route, cell in zip(routes, cells, strict=True)
    ]


def _row(
    route: RouteInfo,
    disputed: bool,
    baseline: tuple[Cell, Band | None],
    candidate: tuple[Cell, Band | None] | None = None,
) -> Row:
    delta, flagged = None, False
    if candidate:
        (before, band_before), (after, band_after) = baseline, candidate
        delta = after.mean - before.mean
        if band_before and band_after:
            variances = band_before.run_variance, band_after.run_variance
            flagged = is_flagged(before.scores, after.scores, variances)
    return {
        "id": route.id,
        "type": route.type,
        "length_m": route.length_m,
        "approximate": route.approximate,
        "delta": delta,
        "flagged": flagged,
        "confirmed": None,
        "disputed": disputed,
        "baseline": _side(*baseline),
        "candidate": _side(*candidate) if candidate else None,
    }


def _side(cell: Cell, its_band: Band | None) -> Row:
    unvaried = its_band and len(its_band.scores) > 1 and len(set(its_band.scores)) == 1
    return {
        "mean": cell.mean,
        "runs": cell.scores,
        "seeds": list(cell.by_seed),
        "endings": [ending(record) for record in cell.by_seed.values()],
        "reruns": [driving_score(record) for record in cell.reruns],
        "rerun_endings": [ending(record) for record in cell.reruns],
        "flips": len({ending(record) == "stuck" for record in [*cell.by_seed.values(), *cell.reruns]}) > 1,
        "band": [its_band.low, its_band.high] if its_band else None,
        "band_from": its_band.source if its_band else None,
        "band_note": f"no variation in {len(its_band.scores)} runs" if its_band and unvaried else None,
    }


def _confirm(rows: Sequence[Row]) -> None:
    """Settle the flags of routes with runs enough.

    The correction is over all such routes, not only the flagged: the same runs raised the flags.
    """
    testable = [
        row
        for row in rows
        if row["candidate"]
        and min(len(row["baseline"]["runs"]), len(row["candidate"]["runs"])) >= CONFIRMING_RUNS
    ]
    if any(row["flagged"] for row in testable):
        changes = confirmed_changes([(row["baseline"]["runs"], row["candidate"]["runs"]) for row in testable])
        for row, changed in zip(testable, changes, strict=True):
            row["confirmed"] = changed if row["flagged"] else None
