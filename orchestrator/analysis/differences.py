"""An effect's mean with its intervals and verdict, and whether the verdict depends on the episodes that broke off."""

from collections.abc import Sequence

from orchestrator.analysis.effects import (
    Effect,
    Estimates,
    estimate,
    estimate_both_readings,
    with_broken_drives,
)
from orchestrator.analysis.inference import Estimate, sign_flip_p
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.pairing import Reading
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.contrasts import Difference, Interval, MeanDifference, Range, WhatIf


def difference(effect: Effect, routes: Sequence[RouteInfo], rule: DecisionRule) -> Difference | None:
    """None if no route has a whole pair."""
    found = estimate_both_readings(effect, routes)
    if not (mean := mean_difference(found, rule.alpha)):
        return None
    verdict, estimand = rule.verdict(rule.estimate(found)), rule.estimand_for(found)
    interval, what_ifs = mean.interval(estimand), []
    for scenario, read in _other_readings(effect, found).items():
        other = estimate(effect, routes, read)
        what_ifs.append(
            WhatIf(scenario=scenario, mean=other.mean, verdict=rule.verdict(rule.estimate(other)))
        )
    return Difference(
        **dict(mean),
        low=interval.low if interval else None,
        high=interval.high if interval else None,
        verdict=verdict,
        estimand=estimand,
        margin=rule.margin_ds,
        sign_flip_p=sign_flip_p(found.deltas, found.sites),
        fragile=verdict is not None and any(other.verdict != verdict for other in what_ifs),
        what_if=what_ifs,
    )


def mean_difference(found: Estimates, alpha: float) -> MeanDifference | None:
    if not found.deltas:
        return None
    return MeanDifference(
        mean=found.mean,
        mean_with_broken_drives=found.second_mean,
        routes=len(found.deltas),
        sites=found.site_count,
        level=round(1 - alpha, 6),
        like=_interval(found.like, alpha, found.possible),
        these=_interval(found.these, alpha, found.possible),
    )


def _interval(found: Estimate | None, alpha: float, possible: Range) -> Interval | None:
    """Student's interval from a few routes can reach beyond what is possible, and is cut there."""
    if found is None:
        return None
    low, high = found.interval(alpha)
    low, high = max(low, possible[0]), min(high, possible[1])
    return Interval(low=low, high=high, mde=found.mde(alpha), se=found.se, df=found.df, p=found.p)


def _other_readings(effect: Effect, found: Estimates) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    if found.second_mean is not None:
        readings["attempts that had stalled or been penalised when they broke count"] = with_broken_drives
    if any(one.score is None and not one.repeat for arm in effect.arms for one in arm.episodes):
        readings["missing episodes score 0"] = lambda one: one.ds if one.score else 0.0
        readings["missing episodes score 100"] = lambda one: one.ds if one.score else 100.0
    return readings
