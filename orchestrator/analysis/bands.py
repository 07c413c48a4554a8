"""Per-route noise: where a route's next run, its mean and its difference would lie if nothing changed."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from orchestrator.analysis.inference import (
    RESAMPLES,
    Scores,
    critical_t,
    mean_variance,
    resampling_p,
    variance,
)
from orchestrator.results.contrasts import BandSource, Range

MIN_POOLED_VARIANCE = 25.0  # reruns that happen to agree do not show that the next one will
CHANCE_FLAG_RATE = 0.025  # of routes, with no true change
CONFIRMING_RUNS = 6  # on each arm; with fewer, no permutation test survives the correction
FALSE_DISCOVERY_RATE = 0.10


@dataclass(frozen=True)
class Band:
    """Where one more run of a route would lie 95% of the time."""

    low: float
    high: float
    source: BandSource
    scores: Scores  # the runs that it was built from
    run_variance: float  # of the runs that make up the route's mean
    runs: int  # how many those are


def pooled_variance(groups: Iterable[Scores]) -> float | None:
    """The typical variance of one arm's routes; None where no route was driven twice."""
    typical = mean_variance(groups)
    return None if typical is None else max(typical, MIN_POOLED_VARIANCE)


def shrunken_variance(scores: Scores, pooled: float) -> float:
    """The route's own variance, drawn towards the arm's as if by two more runs."""
    own = (len(scores) - 1) * variance(scores) if len(scores) > 1 else 0.0
    return (own + 2 * pooled) / (len(scores) + 1)


def next_run_range(scores: Scores, pooled: float) -> tuple[float, float]:
    """A 95% prediction interval for one more run, clipped to the scale of the Driving Score."""
    runs, mean = len(scores), fmean(scores)
    half_width = critical_t(runs + 1) * math.sqrt(shrunken_variance(scores, pooled) * (1 + 1 / runs))
    return max(mean - half_width, 0.0), min(mean + half_width, 100.0)


def _band(
    seeds: Scores, same_seed: Scores, earlier: Scores, rerun_pool: float | None, seed_pool: float | None
) -> Band | None:
    """A route's band from the best evidence: runs of one seed, else its seeds, else the other routes."""
    source: BandSource
    if rerun_pool and len(same_seed) + len(earlier) > 1:
        source, scores, pool = "calibration" if earlier else "reruns", [*earlier, *same_seed], rerun_pool
    elif seed_pool and len(seeds) > 1:
        source, scores, pool = "seeds", list(seeds), seed_pool
    elif borrowed := rerun_pool or seed_pool:
        source, scores, pool = "borrowed", list(seeds), borrowed
    else:
        return None
    # A new seed has all the noise of a rerun and more, so two seeds that agree by chance do not narrow the band.
    run_variance = max(
        shrunken_variance(scores, pool), shrunken_variance(seeds, seed_pool) if seed_pool else 0.0
    )
    return Band(*next_run_range(scores, pool), source, scores, run_variance, len(seeds))


def bands(
    seeds: Mapping[str, Scores], same_seed: Mapping[str, Scores], calibration: Mapping[str, Scores]
) -> list[Band | None]:
    """One arm's band for each route of `seeds`. All three hold scores by route id."""
    rerun_pool = pooled_variance(
        [*calibration.get(route, ()), *same_seed.get(route, ())] for route in {**same_seed, **calibration}
    )
    seed_pool = pooled_variance(seeds.values())
    return [
        _band(scores, same_seed[route], calibration.get(route, ()), rerun_pool, seed_pool)
        for route, scores in seeds.items()
    ]


def noise_band(baseline: Band, candidate: Band) -> Range:
    """Where the difference of the route's two means would lie 95% of the time if the arms were the same."""
    se = math.sqrt(baseline.run_variance / baseline.runs + candidate.run_variance / candidate.runs)
    half_width = min(critical_t(baseline.runs + candidate.runs) * se, 100.0)
    return -half_width, half_width


def mean_band(mean: float, band: Band) -> Range:
    """Where the route's mean would lie 95% of the time if the arm were driven again."""
    low, high = noise_band(band, band)
    return max(mean + low, 0.0), min(mean + high, 100.0)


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
