"""Descriptive 95% intervals for bounded scores, shares and rates, which are too skewed for Student's t.

Each function takes one value for each route, with the seeds already averaged, and allows for routes that
share a site. Each also allows for an outcome that has not been seen yet, so that 100% success or no
collision at all never looks certain. They return None with fewer than two sites.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from orchestrator.analysis.inference import ALPHA, Estimate, critical_t
from orchestrator.analysis.sites import Floats, MeanVariance, Sites, mean_variance_over_sites, site_count
from orchestrator.results.contrasts import Range


def share_interval(shares: Floats, sites: Sites = ()) -> Range | None:
    """Clopper and Pearson's interval, extended to any values from 0 to 1 and to routes that share a site.

    Each limit is a quantile of the Bayesian bootstrap's mean, with one more site that fails throughout (for the
    lower) or passes throughout. A beta distribution with the same two moments stands in for the resampling.
    For passes and failures with one route at each site, that is exactly their interval.
    """
    if (count := site_count(sites, len(shares))) < 2:
        return None
    mean, found = float(shares.mean()), _variance_of_mean(shares, sites)
    # The sites are taken as so many of equal size, whose shares have this variance.
    trials = min(count, found.df + 1, mean * (1 - mean) / found.variance + 1 if found.variance else count)
    spread = found.variance * (trials - 1)

    def limit(unseen: float, quantile: float) -> float:
        if abs(mean - unseen) < 1e-9:
            return unseen
        centre = (trials * mean + unseen) / (trials + 1)
        squares = trials * (spread + (mean - centre) ** 2) + (unseen - centre) ** 2
        size = centre * (1 - centre) * (trials + 1) * (trials + 2) / squares - 1
        return float(special.betaincinv(centre * size, (1 - centre) * size, quantile))

    return limit(0.0, ALPHA / 2), limit(1.0, 1 - ALPHA / 2)


def score_interval(scores: Floats, top: float, sites: Sites = ()) -> Range | None:
    """For the mean of scores from 0 to `top`. A good agent's few bad routes skew them as they do a share."""
    found = share_interval(np.clip(scores / top, 0, 1), sites)
    return (found[0] * top, found[1] * top) if found else None


def share_difference_interval(deltas: Floats, sites: Sites = ()) -> Range | None:
    """Bonett and Price's interval for paired shares: it adds a site that is gained and a site that is lost."""
    if (count := site_count(sites, len(deltas))) < 2:
        return None
    found = _variance_of_mean(deltas, sites)
    se = math.sqrt(found.variance * count**2 + 2) / (count + 2)
    return Estimate(float(deltas.mean()) * count / (count + 2), se, found.df).interval()


def rate_interval(counts: Floats, km: Floats, sites: Sites = ()) -> Range | None:
    """For the sum of the counts over the sum of the kilometres: Fay and Feuer's gamma interval.

    Its variance is that between sites, or Poisson's where that is larger. The upper limit adds one more event.
    """
    if site_count(sites, len(km)) < 2:
        return None
    rate, found = float(counts.sum() / km.sum()), _variance_of_mean(_influence(counts, km), sites)
    variance = max(found.variance, rate / km.sum())
    event = max(_unseen_event(km, sites), variance / rate if rate else 0.0)
    # The variance is itself an estimate, so the tails are Student's, as far as a float can tell them from 1.
    tail = max(float(special.ndtr(-critical_t(found.df))), 1e-15)

    def quantile(mean: float, spread: float, share: float) -> float:
        return float(special.gammaincinv(mean**2 / spread, share) * spread / mean) if mean else 0.0

    return quantile(rate, variance, tail), quantile(rate + event, variance + event**2, 1 - tail)


def rate_difference_interval(
    counts: Floats, km: Floats, weights: Sequence[float], sites: Sites = ()
) -> Range | None:
    """For a weighted sum of rates, from counts and kilometres by arm and route: the delta method, paired by route."""
    if site_count(sites, km.shape[1]) < 2:
        return None
    found = _variance_of_mean(np.dot(weights, list(map(_influence, counts, km))), sites)
    unseen = sum((weight * _unseen_event(own, sites)) ** 2 for weight, own in zip(weights, km, strict=True))
    difference = float(np.dot(weights, counts.sum(axis=1) / km.sum(axis=1)))
    return Estimate(difference, math.sqrt(found.variance + unseen), found.df).interval()


def _influence(counts: Floats, km: Floats) -> Floats:
    """Values by route whose mean varies as the ratio of the two sums does."""
    return np.asarray((counts - counts.sum() / km.sum() * km) / km.mean())


def _unseen_event(km: Floats, sites: Sites) -> float:
    """What one more infraction on every route of an average site would add to a rate."""
    return len(km) / site_count(sites, len(km)) / float(km.sum())


def _variance_of_mean(values: Floats, sites: Sites) -> MeanVariance:
    if not sites:
        return MeanVariance(float(values.var(ddof=1)) / len(values), len(values) - 1, 0.0)
    return mean_variance_over_sites(values.tolist(), sites)
