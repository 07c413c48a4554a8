"""The mean difference under both estimands, with its interval, verdict and power.

A difference is candidate minus baseline, in Driving Score points. The route is the unit: runs of one
route are averaged before anything is counted, and routes that share a site are not taken as independent.
`scipy.special` stands in for `scipy.stats`, which has the same functions behind it and takes several times
as long to import.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orchestrator.analysis.sites import Sites, mean_variance_over_sites, site_count, site_sums
from orchestrator.results.contrasts import Verdict

ALPHA = 0.05
POWER = 0.80
MIN_ROUTES = 10  # fewer routes, or fewer sites, give no verdict about routes like these
UNSEEN_FLIP_DS = 50.0  # every standard error allows for one flip, so identical runs never look certain
RESAMPLES = 9999

Scores = Sequence[float]
CONTRAST = (-1, 1)  # the weights of the baseline and the candidate


@dataclass(frozen=True)
class Estimate:
    """A mean difference whose error follows Student's t.

    With a second reading of the same episodes, the interval, p and verdict are those that hold under both.
    """

    mean: float
    se: float
    df: float
    second_reading: "Estimate | None" = None

    @property
    def readings(self) -> tuple["Estimate", ...]:
        return (self, self.second_reading) if self.second_reading else (self,)

    @property
    def largest_t(self) -> float:
        return max(abs(one.mean) / one.se for one in self.readings)

    @property
    def p(self) -> float:
        if self.second_reading and self.mean * self.second_reading.mean < 0:
            return 1.0
        return max(2 * float(special.stdtr(one.df, -abs(one.mean) / one.se)) for one in self.readings)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        spans = [(one.mean, critical_t(one.df, alpha) * one.se) for one in self.readings]
        return min(mean - half for mean, half in spans), max(mean + half for mean, half in spans)

    def mde(self, alpha: float = ALPHA) -> float:
        """The minimum detectable effect: the true difference that this error finds 80% of the time."""
        return max(
            one.se * float(special.nctdtrinc(one.df, 1 - POWER, critical_t(one.df, alpha)))
            for one in self.readings
        )

    def verdict(self, margin_ds: float, alpha: float = ALPHA, equivalence_alpha: float = 0.10) -> Verdict:
        """By default the 95% interval tests for a difference and the 90% one for equivalence (TOST)."""
        low, high = self.interval(equivalence_alpha)
        within_margin = -margin_ds < low and high < margin_ds
        if self.p <= alpha:
            return "different but within the margin" if within_margin else "different"
        return "equivalent" if within_margin else "inconclusive"


def critical_t(df: float, alpha: float = ALPHA) -> float:
    return float(special.stdtrit(df, 1 - alpha / 2))


def variance(values: Scores) -> float:
    """The sample variance; `statistics.variance` is exact but thirty times slower."""
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values) / (len(values) - 1)


def mean_variance(groups: Iterable[Scores]) -> float | None:
    """The mean variance within the groups that hold two runs or more; None without any."""
    variances = [variance(scores) for scores in groups if len(scores) > 1]
    return fmean(variances) if variances else None


def like_se(variance_of_mean: float, sites: int) -> float:
    """The standard error for routes like these. It is at least what an unseen flip of a whole site would add."""
    return max(math.sqrt(variance_of_mean), UNSEEN_FLIP_DS / sites)


def these_se(summed_variance_of_means: float, routes: int, seeds: float) -> float:
    return math.hypot(math.sqrt(summed_variance_of_means), UNSEEN_FLIP_DS / seeds) / routes


def like_these_routes(deltas: Scores, sites: Sites = ()) -> Estimate | None:
    """The difference on routes like these at other sites, from one difference per route."""
    count = site_count(sites, len(deltas))
    if count < 2:
        return None
    if count == len(deltas):
        return Estimate(fmean(deltas), like_se(variance(deltas) / count, count), count - 1)
    found = mean_variance_over_sites(deltas, sites)
    return Estimate(fmean(deltas), like_se(found.variance, count), found.df)


def on_these_routes(arms: Sequence[Sequence[Scores]], weights: Sequence[float] = CONTRAST) -> Estimate | None:
    """The difference on exactly these routes, from scores by arm, route and seed. Arms of weight 0 play no part.

    Most routes need two seeds on each arm. One that lost all but one takes its arm's mean variance.
    Sites play no part: the routes are fixed, and each episode's noise is its own.
    """
    weighted = [(weight, arm) for weight, arm in zip(weights, arms, strict=True) if weight]
    summed = 0.0
    for weight, arm in weighted:
        spreads = [(variance(scores), len(scores)) for scores in arm if len(scores) > 1]
        if 2 * len(spreads) <= len(arm):
            return None
        summed += weight**2 * sum(spread / seeds for spread, seeds in spreads)
        summed += weight**2 * (len(arm) - len(spreads)) * fmean(spread for spread, _ in spreads)
    routes, runs = len(arms[0]), sum(len(scores) for _, arm in weighted for scores in arm)
    mean = sum(weight * fmean(map(fmean, arm)) for weight, arm in weighted)
    cells = len(weighted) * routes
    return Estimate(mean, these_se(summed, routes, runs / cells), runs - cells)


def sign_flip_p(deltas: Scores, sites: Sites = ()) -> float:
    """A cross-check that assumes no distribution. It flips whole sites: exact up to 13, else from seeded draws."""
    values = site_sums(deltas, sites)
    if 2 ** len(values) <= RESAMPLES:
        sums = np.array(list(itertools.product((1, -1), repeat=len(values))))[1:] @ values
    else:
        rng = np.random.default_rng(0)
        sums = np.zeros(RESAMPLES)
        for delta in values[values != 0]:  # route by route, so that memory does not grow with the routes
            sums += np.where(rng.integers(2, size=RESAMPLES, dtype=bool), delta, -delta)
    return resampling_p(float(values.sum()), sums)


def resampling_p(observed: float, null: NDArray[np.float64]) -> float:
    """The two-sided p of a statistic centred on 0; the observed value counts as one of the draws."""
    return (1 + int((np.abs(null) >= abs(observed) - 1e-9).sum())) / (1 + len(null))
