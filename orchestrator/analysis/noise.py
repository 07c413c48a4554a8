"""How much repeated runs differ, and how the variance divides among routes, arms, seeds and reruns."""

import itertools
import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

import numpy as np
from scipy import special

from orchestrator.analysis.inference import ALPHA, critical_t, mean_variance, variance
from orchestrator.analysis.pairing import Cell, Pairing, sites_of
from orchestrator.analysis.sites import Sites, mean_variance_over_sites, site_count
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.contrasts import RepeatNoise, VarianceComponents
from orchestrator.results.records import EpisodeScore

LARGE_GAP_DS = 25.0
BOOTSTRAPS = 2000


def rerun_noise(cells: Sequence[Cell], routes: Sequence[RouteInfo]) -> RepeatNoise | None:
    return _noise("reruns", [cell.same_seed for cell in cells], routes)


def seed_noise(cells: Sequence[Cell], routes: Sequence[RouteInfo]) -> RepeatNoise | None:
    return _noise("seeds", [cell.counted for cell in cells], routes)


def _noise(
    source: Literal["reruns", "seeds"],
    by_route: Sequence[Sequence[EpisodeScore]],
    routes: Sequence[RouteInfo],
) -> RepeatNoise | None:
    if not (groups := [group for group in by_route if len(group) > 1]):
        return None
    scores = [[score.ds for score in group] for group in groups]
    gaps = [[abs(a - b) for a, b in itertools.combinations(runs, 2)] for runs in scores]
    flips = [_flip_share(group) for group in groups]
    if sites := sites_of([route for route, group in zip(routes, by_route, strict=True) if len(group) > 1]):
        flip_low, flip_high = flip_interval_over_sites(flips, sites)
    else:
        flip_low, flip_high = _flip_interval(flips, one_pair_each=all(len(group) == 2 for group in groups))
    return RepeatNoise(
        source=source,
        routes=len(groups),
        sd=math.sqrt(fmean(map(variance, scores))),
        mean_gap=fmean(map(fmean, gaps)),
        large_gap_share=fmean(fmean(gap >= LARGE_GAP_DS for gap in route) for route in gaps),
        flip_rate=fmean(flips),
        flip_low=flip_low,
        flip_high=flip_high,
    )


def _flip_share(scores: Sequence[EpisodeScore]) -> float:
    stuck = sum(score.ending == "stuck" for score in scores)
    return stuck * (len(scores) - stuck) / math.comb(len(scores), 2)


def _flip_interval(flips: Sequence[float], one_pair_each: bool) -> tuple[float, float]:
    # Resampling equal values would give an interval of no width.
    if one_pair_each or len(set(flips)) == 1:
        return clopper_pearson(sum(flips), len(flips))
    rng, shares = np.random.default_rng(0), np.asarray(flips)
    means = [rng.choice(shares, len(shares)).mean() for _ in range(BOOTSTRAPS)]
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def flip_interval_over_sites(flips: Sequence[float], sites: Sites) -> tuple[float, float]:
    """Clopper-Pearson on the number of independent routes that would be as precise (Korn and Graubard).

    That lies between the number of sites and the number of routes, and is the former where nothing varies.
    """
    rate, count = fmean(flips), site_count(sites, len(flips))
    trials = float(count)
    if count > 1 and (found := mean_variance_over_sites(flips, sites)).variance > 1e-12:
        as_precise = (
            rate * (1 - rate) / found.variance * (critical_t(len(flips) - 1) / critical_t(found.df)) ** 2
        )
        trials = min(max(as_precise, count), len(flips))
    return clopper_pearson(rate * trials, trials)


def clopper_pearson(hits: float, trials: float) -> tuple[float, float]:
    low = special.betaincinv(hits, trials - hits + 1, ALPHA / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - ALPHA / 2) if hits < trials else 1.0
    return float(low), float(high)


def variance_components(pairing: Pairing) -> VarianceComponents | None:
    if len(pairing.deltas) < 2:
        return None
    cells = pairing.all_cells
    run, rerun = run_variance(cells), rerun_variance(cells)
    of_deltas = variance(pairing.deltas)
    route_means = [(a.mean + b.mean) / 2 for a, b in zip(*pairing.cells, strict=True)]
    route = variance(route_means) - of_deltas / 4
    others = {
        "route_by_side": None if run is None else of_deltas - noise_in_deltas(pairing, run),
        "run": run,
        "seed": None if run is None or rerun is None else run - rerun,
        "rerun": rerun,
    }
    return VarianceComponents(
        route=math.sqrt(max(route, 0)),
        **{name: None if value is None else math.sqrt(max(value, 0)) for name, value in others.items()},
        clipped=[name for name, value in {"route": route, **others}.items() if value and value < -1e-9],
    )


def noise_in_deltas(pairing: Pairing, of_one_run: float) -> float:
    """The variance that run noise alone gives a route's difference: 2 sigma^2 / k."""
    return 2 * of_one_run * fmean(1 / len(cell.scores) for cell in pairing.all_cells)


def run_variance(cells: Sequence[Cell]) -> float | None:
    return mean_variance([cell.scores for cell in cells])


def rerun_variance(cells: Sequence[Cell]) -> float | None:
    return mean_variance([[score.ds for score in cell.same_seed] for cell in cells])
