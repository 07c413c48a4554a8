"""The per-route table of one or two arms: their scores, and the difference with its noise band."""

from orchestrator.analysis.bands import CONFIRMING_RUNS, Band, bands, confirmed_changes, mean_band, noise_band
from orchestrator.analysis.pairing import Cell, Pairing
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.contrasts import RouteRow, RouteScores


def route_rows(pairing: Pairing) -> list[RouteRow]:
    disputed = {one.route_id for arm in pairing.arms for one in arm.episodes if one.disagreements}
    missed = {
        one.route_id for arm in pairing.arms for one in arm.episodes if one.completed and one.untriggered
    }
    reused = {arm.name: {one.route_id for one in arm.episodes if one.reused} for arm in pairing.arms}
    columns = []
    for arm, cells in zip(pairing.arms, pairing.cells, strict=True):
        by_id = {route.id: cell for route, cell in zip(pairing.routes, cells, strict=True)}
        seeds = {route: cell.scores for route, cell in by_id.items()}
        same_seed = {route: [score.ds for score in cell.same_seed] for route, cell in by_id.items()}
        columns.append(zip(cells, bands(seeds, same_seed, arm.calibration_scores), strict=True))
    rows = []
    for route, *arms in zip(pairing.routes, *columns, strict=True):
        reusing = [name for name, routes in reused.items() if route.id in routes]
        rows.append(_row(route, route.id in disputed, route.id in missed, reusing, *arms))
    return _confirmed(rows)


def _row(
    route: RouteInfo,
    disputed: bool,
    untriggered: bool,
    reused: list[str],
    baseline: tuple[Cell, Band | None],
    candidate: tuple[Cell, Band | None] | None = None,
) -> RouteRow:
    delta = candidate[0].mean - baseline[0].mean if candidate else None
    noise = noise_band(baseline[1], candidate[1]) if candidate and baseline[1] and candidate[1] else None
    return RouteRow(
        id=route.id,
        type=route.type,
        scenarios=list(route.scenarios),
        site=route.site,
        length_m=route.length_m,
        approximate=route.approximate,
        delta=delta,
        noise_band=noise,
        flagged=bool(delta and noise and not noise[0] <= delta <= noise[1]),
        confirmed=None,
        disputed=disputed,
        untriggered=untriggered,
        reused=reused,
        baseline=_scores(*baseline),
        candidate=_scores(*candidate) if candidate else None,
    )


def _scores(cell: Cell, band: Band | None) -> RouteScores:
    unvaried = band and len(band.scores) > 1 and len(set(band.scores)) == 1
    return RouteScores(
        mean=cell.mean,
        mean_band=mean_band(cell.mean, band) if band else None,
        runs=cell.scores,
        seeds=[episode.seed for episode in cell.episodes],
        endings=[score.ending for score in cell.counted],
        reruns=[score.ds for score in cell.reruns],
        rerun_endings=[score.ending for score in cell.reruns],
        flips=len(set(cell.stuck)) > 1,
        band=(band.low, band.high) if band else None,
        band_from=band.source if band else None,
        band_note=f"no variation in {len(band.scores)} runs" if band and unvaried else None,
    )


def _confirmed(rows: list[RouteRow]) -> list[RouteRow]:
    """Test the flags of routes with seeds enough.

    The correction is over all such routes, not only the flagged: the same episodes raised the flags.
    """
    testable = {
        row.id: (row.baseline.runs, row.candidate.runs)
        for row in rows
        if row.candidate and min(len(row.baseline.runs), len(row.candidate.runs)) >= CONFIRMING_RUNS
    }
    if not any(row.flagged and row.id in testable for row in rows):
        return rows
    changed = dict(zip(testable, confirmed_changes(list(testable.values())), strict=True))
    return [row.model_copy(update={"confirmed": changed.get(row.id)}) if row.flagged else row for row in rows]
