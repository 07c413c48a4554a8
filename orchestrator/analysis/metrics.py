"""The rows of the paper's table: each arm's metrics, and their paired differences.

The Driving Score's figures are handed in, so that they are the verdict's own. The others are taken over the
same episodes, and have descriptive intervals.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orchestrator.analysis import intervals
from orchestrator.analysis.effects import Effect, possible_range
from orchestrator.analysis.inference import like_these_routes
from orchestrator.analysis.pairing import as_scored, scored_arms, sites_of, whole_pairs
from orchestrator.analysis.sites import Floats, Sites, site_count
from orchestrator.results.comparison import Comparison, EpisodeResult
from orchestrator.results.contrasts import Difference, Range
from orchestrator.results.distance import km_driven
from orchestrator.results.metrics import Measured, Metrics
from orchestrator.results.penalties import is_priced
from orchestrator.results.records import EpisodeScore
from orchestrator.results.summary import ArmSummary
from routekit.events import Kind

_KINDS = tuple(Kind)  # quicker to go through than the enumeration


@dataclass(frozen=True)
class Sample:
    """The episodes that an effect rests on, as means over the seeds by arm and route."""

    weights: Sequence[float]
    sites: Sites
    completion: Floats
    penalty: Floats
    success: Floats
    km: Floats  # NaN where a record lacks its route's length
    counts: dict[Kind, Floats]
    episodes: Sequence[EpisodeResult] = ()
    total_km: float = 0.0  # of those episodes

    @property
    def is_difference(self) -> bool:
        return len(self.weights) > 1


def arm_metrics(comparison: Comparison, summaries: Sequence[ArmSummary]) -> list[Metrics]:
    """For each arm that has a mean, over the routes and seeds that all of those scored on."""
    scored = scored_arms(comparison.arms)
    return [
        _row(
            own.name,
            Effect(scored, [int(arm.name == own.name) for arm in scored]),
            comparison,
            Measured(value=own.mean, low=own.low, high=own.high),
            own.mean_with_broken_drives,
        )
        for own in summaries
        if own.mean is not None
    ]


def difference_metrics(name: str, effect: Effect, comparison: Comparison, tested: Difference) -> Metrics:
    """`tested` is the effect's difference in Driving Score."""
    driving_score = Measured(
        value=tested.mean,
        low=tested.low,
        high=tested.high,
        level=tested.level,
        estimand=tested.estimand,
        corrected=True,
    )
    return _row(name, effect, comparison, driving_score, tested.mean_with_broken_drives)


def _row(
    name: str, effect: Effect, comparison: Comparison, driving_score: Measured, second: float | None
) -> Metrics:
    sample = _sample(effect, comparison)
    routes = sample.km.shape[1]
    weights = {arm.name: weight for arm, weight in zip(effect.arms, effect.weights, strict=True) if weight}
    has_km = bool((sample.km.sum(axis=1) > 0).all())
    faults = np.sum([own for kind, own in sample.counts.items() if kind is not Kind.MIN_SPEED], axis=0)
    # Rules that put no price on slowness list every checkpoint, or none.
    kinds = [kind for kind in Kind if kind is not Kind.MIN_SPEED or is_priced(kind, comparison.rules)]
    return Metrics(
        name=name,
        weights=weights,
        routes=routes,
        sites=site_count(sample.sites, routes),
        episodes=len(sample.episodes),
        seeds=sorted({one.seed for one in sample.episodes}),
        driving_score=driving_score,
        driving_score_with_broken_drives=second,
        route_completion=mean_score(sample, sample.completion, 100),
        infraction_score=mean_score(sample, sample.penalty, 1),
        success_rate=success_rate(sample),
        infractions_per_km=rate(sample, faults) if has_km else None,
        per_km_by_kind={kind.value: rate(sample, sample.counts[kind]) for kind in kinds if has_km},
        km_driven=sample.total_km if has_km and not sample.is_difference else None,
    )


def _sample(effect: Effect, comparison: Comparison) -> Sample:
    """An arm of weight 0 only narrows down the episodes that count."""
    paired = [
        (route, row) for route in comparison.routes if (row := whole_pairs(effect.arms, route.id, as_scored))
    ]
    weighted = [number for number, weight in enumerate(effect.weights) if weight]
    cells = [row[number] for number in weighted for _, row in paired]
    episodes = [one for cell in cells for one in cell]
    km_of = km_driven(comparison)
    values = np.array([[km_of(one), *_values(one.score)] for one in episodes if one.score], dtype=float)
    sizes = np.array(list(map(len, cells)))
    means = np.add.reduceat(values, sizes.cumsum() - sizes) / sizes[:, None]
    km, completion, penalty, success, *counts = means.T.reshape(-1, len(weighted), len(paired))
    return Sample(
        [effect.weights[number] for number in weighted],
        sites_of([route for route, _ in paired]),
        completion,
        penalty,
        success,
        km,
        dict(zip(Kind, counts, strict=True)),
        episodes,
        float(values[:, 0].sum()),
    )


def _values(score: EpisodeScore) -> list[float]:
    counts = Counter([infraction.kind for infraction in score.infractions])
    return [
        score.completion,
        score.penalty,
        score.succeeded,
        *(counts.get(kind, 0) for kind in _KINDS),
    ]


def mean_score(sample: Sample, values: Floats, top: float) -> Measured:
    """Of a score from 0 to `top`, by the methods that the Driving Score has."""
    by_route, interval = np.dot(sample.weights, values), None
    if not sample.is_difference:
        interval = intervals.score_interval(by_route, top, sample.sites)
    elif found := like_these_routes((by_route * (100 / top)).tolist(), sample.sites):
        low, high = found.interval()
        interval = low * top / 100, high * top / 100
    return _measured(float(by_route.mean()), interval, possible_range(sample.weights, top))


def success_rate(sample: Sample) -> Measured:
    by_route = np.dot(sample.weights, sample.success)
    method = intervals.share_difference_interval if sample.is_difference else intervals.share_interval
    return _measured(
        float(by_route.mean()), method(by_route, sample.sites), possible_range(sample.weights, 1)
    )


def rate(sample: Sample, counts: Floats) -> Measured:
    value = float(np.dot(sample.weights, counts.sum(axis=1) / sample.km.sum(axis=1)))
    if sample.is_difference:
        return _measured(
            value, intervals.rate_difference_interval(counts, sample.km, sample.weights, sample.sites)
        )
    return _measured(value, intervals.rate_interval(counts[0], sample.km[0], sample.sites))


def _measured(value: float, interval: Range | None, possible: Range = (-np.inf, np.inf)) -> Measured:
    if interval is None:
        return Measured(value=value)
    low, high = max(interval[0], possible[0]), min(interval[1], possible[1])
    return Measured(value=value, low=min(low, value), high=max(high, value))  # a fork's penalty can exceed 1
