"""Episode counts and mean scores for each arm."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from orchestrator.analysis.effects import Effect, Estimates, estimate_both_readings
from orchestrator.analysis.intervals import score_interval
from orchestrator.analysis.pairing import Cell, pair, scored_arms
from orchestrator.analysis.scenarios import scenario_kinds
from orchestrator.results.comparison import ArmResults, Comparison
from orchestrator.results.contrasts import Range, Totals
from orchestrator.results.summary import ArmSummary


def totals(arm: ArmResults, paired: Sequence[Cell]) -> Totals:
    by_route = [[one.score for one in own if one.score and not one.repeat] for own in arm.by_route.values()]
    scores = [score for route in by_route for score in route]
    means = [fmean(score.ds for score in route) for route in by_route if route]
    planned = sum(not one.repeat for one in arm.episodes) + arm.unrecorded
    points, missing = sum(score.ds for score in scores), planned - len(scores)
    return Totals(
        mean=fmean(means) if means else None,
        paired_mean=fmean(cell.mean for cell in paired) if paired else None,
        routes=len(means),
        scored=len(scores),
        missing=missing,
        bounds=(points / planned, (points + 100 * missing) / planned) if planned else None,
        endings=Counter(score.ending for score in scores),
        failed_attempts=sum(len(one.failures) for one in arm.episodes),
        slot_hours=sum(one.slot_s or 0 for one in arm.episodes if not one.reused) / 3600 or None,
    )


def _interval(found: Estimates) -> Range | None:
    """Of an arm's mean. It covers both readings."""
    readings = [score_interval(np.array(one.deltas), 100, one.sites) for one in (found, found.second) if one]
    ends = [end for interval in readings if interval for end in interval]
    return (min(ends), max(ends)) if all(readings) else None


def arm_summaries(comparison: Comparison) -> list[ArmSummary]:
    scored = scored_arms(comparison.arms)
    pairing = pair(scored, comparison.routes)
    cells_of = {arm.name: cells for arm, cells in zip(scored, pairing.cells, strict=True)}
    summaries = []
    for arm in comparison.arms:
        cells = cells_of.get(arm.name, ())
        alone = Effect(scored, [int(other is arm) for other in scored])
        found = estimate_both_readings(alone, comparison.routes) if cells else None
        interval = _interval(found) if found else None
        by_route = {route.id: cell for route, cell in zip(pairing.routes, cells, strict=False)}
        summaries.append(
            ArmSummary(
                name=arm.name,
                agent=arm.agent,
                engine=arm.engine,
                harness=arm.harness,
                simulator=arm.simulator,
                mean=found.mean if found else None,
                mean_with_broken_drives=found.second_mean if found else None,
                low=interval[0] if interval else None,
                high=interval[1] if interval else None,
                routes={route: cell.mean for route, cell in by_route.items()},
                sites=found.site_count if found else 0,
                scenario_kinds=scenario_kinds(arm, comparison.routes, by_route),
                totals=totals(arm, cells),
                facts=dict(arm.facts),
            )
        )
    return summaries
