"""Per-route noise: the band that should hold a route's next run, and flags for routes that moved."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from orchestrator.analysis.inference import (
    RESAMPLES,
    Scores,
    critical_t,
    mean_variance,
    resampling_p,
    variance,
)

MIN_POOLED_VARIANCE = 25.0  # reruns that happen to agree do not show that the next one will
CHANCE_FLAG_RATE = 0.025  # of routes, with no true change
CONFIRMING_RUNS = 6  # a side; with fewer, no permutation test survives the correction
FALSE_DISCOVERY_RATE = 0.10

Source = Literal["reruns", "calibration", "seeds", "borrowed"]


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    source: Source
    scores: Scores  # the runs that it was built from
    run_variance: float  # of the runs that make up the route's mean


def pooled_variance(groups: Iterable[Scores]) -> float | None:
    """The typical variance of one side's routes; None where no route was driven twice."""
    typical = mean_variance(groups)
    return None if typical is None else max(typical, MIN_POOLED_VARIANCE)


def shrunken_variance(scores: Scores, pooled: float) -> float:
    """The route's own variance, drawn towards the side's as if by two more runs."""
    own = (len(scores) - 1) * variance(scores) if len(scores) > 1 else 0.0
    return (own + 2 * pooled) / (len(scores) + 1)


def next_run_range(scores: Scores, pooled: float) -> tuple[float, float]:
    """A 95% prediction interval for one more run, clipped to the scale of the Driving Score."""
    runs, mean = len(scores), fmean(scores)
    half_width = critical_t(runs + 1) * math.sqrt(shrunken_variance(scores, pooled) * (1 + 1 / runs))
    return max(mean - half_width, 0.0), min(mean + half_width, 100.0)


def band(
    seeds: Scores, same_seed: Scores, earlier: Scores, rerun_pool: float | None, seed_pool: float | None
) -> Band | None:
    """A route's band from the best evidence: runs of one seed, else its seeds, else the other routes."""
    source: Source
    if rerun_pool and len(same_seed) + len(earlier) > 1:
        source, scores, pool = "calibration" if earlier else "reruns", [*earlier, *same_seed], rerun_pool
    elif seed_pool and len(seeds) > 1:
        source, scores, pool = "seeds", list(seeds), seed_pool
    elif borrowed := rerun_pool or seed_pool:
        source, scores, pool = "borrowed", list(seeds), borrowed
    else:
        return None
    # A route's mean is over seeds, so their spread judges it where it is known: reruns show only a part.
    run_variance = shrunken_variance(seeds, seed_pool) if seed_pool else shrunken_variance(scores, pool)
    return Band(*next_run_range(scores, pool), source, scores, run_variance)


def is_flagged(baseline: Scores, candidate: Scores, variances: tuple[float, float]) -> bool:
    """Whether the route moved by more than its own noise explains. A flag is a lead, not a finding."""
    se = math.sqrt(variances[0] / len(baseline) + variances[1] / len(candidate))
    return abs(fmean(candidate) - fmean(baseline)) > critical_t(len(baseline) + len(candidate)) * se


def confirmed_changes(routes: Sequence[tuple[Scores, Scores]]) -> list[bool]:
    """Which routes differ by a permutation test, under Benjamini-Hochberg over all that are given."""
    p_values = [permutation_p(baseline, candidate) for baseline, candidate in routes]
    passing = [
        p for rank, p in enumerate(sorted(p_values), 1) if p <= FALSE_DISCOVERY_RATE * rank / len(routes)
    ]
    return [p <= max(passing, default=0.0) for p in p_values]


def permutation_p(baseline: Scores, candidate: Scores) -> float:
    """Exact while the relabellings are few, else from seeded draws."""
    centred = np.array([*baseline, *candidate]) - fmean([*baseline, *candidate])
    if math.comb(len(centred), len(baseline)) <= RESAMPLES:
        sums = np.array(list(itertools.combinations(centred, len(baseline))))[1:].sum(axis=1)
    else:  # in batches, since a route may have a thousand runs
        rng = np.random.default_rng(0)
        batches = np.array_split(np.broadcast_to(centred, (RESAMPLES, len(centred))), 20)
        shuffled = (rng.permuted(rows, axis=1) for rows in batches)
        sums = np.concatenate([rows[:, : len(baseline)].sum(axis=1) for rows in shuffled])
    return resampling_p(float(centred[: len(baseline)].sum()), sums)
