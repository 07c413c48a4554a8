"""How much repeated runs differ, and how the variance divides among routes, engines, seeds and reruns."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
from scipy import special

from orchestrator.analysis.inference import ALPHA, mean_variance, variance
from orchestrator.analysis.pairing import Cell, Pairing
from orchestrator.results.records import Record, driving_score, ending

LARGE_GAP_DS = 25.0
BOOTSTRAPS = 2000


@dataclass(frozen=True)
class RepeatNoise:
    """Over the pairs of runs within a route; each route weighs the same."""

    source: Literal["reruns", "seeds"]
    routes: int
    sd: float
    mean_gap: float  # the figure that papers quote as "rerun noise"; with flips it is well below the SD
    large_gap_share: float
    flip_rate: float  # exactly one run of the pair is stuck
    flip_low: float
    flip_high: float


@dataclass(frozen=True)
class Components:
    """Standard deviations in DS; None where the design cannot separate one."""

    route: float
    route_by_side: float | None  # tau: how much the true difference varies over routes
    run: float | None  # sigma: one run with a new seed
    seed: float | None
    rerun: float | None
    clipped: Sequence[str]  # estimated below zero, and shown as zero


def repeat_noise(cells: Sequence[Cell]) -> RepeatNoise | None:
    """One side's noise: from same-seed reruns where there are any, else from seeds."""
    if groups := [cell.same_seed for cell in cells if len(cell.same_seed) > 1]:
        return _noise("reruns", groups)
    if groups := [list(cell.by_seed.values()) for cell in cells if len(cell.by_seed) > 1]:
        return _noise("seeds", groups)
    return None


def _noise(source: Literal["reruns", "seeds"], groups: Sequence[Sequence[Record]]) -> RepeatNoise:
    scores = [[driving_score(record) for record in group] for group in groups]
    gaps = [[abs(a - b) for a, b in itertools.combinations(runs, 2)] for runs in scores]
    flips = [flip_share(group) for group in groups]
    return RepeatNoise(
        source,
        len(groups),
        math.sqrt(fmean(map(variance, scores))),
        fmean(map(fmean, gaps)),
        fmean(fmean(gap >= LARGE_GAP_DS for gap in route) for route in gaps),
        fmean(flips),
        *_flip_interval(flips, one_pair_each=all(len(group) == 2 for group in groups)),
    )


def flip_share(records: Sequence[Record]) -> float:
    stuck = sum(ending(record) == "stuck" for record in records)
    return stuck * (len(records) - stuck) / math.comb(len(records), 2)


def _flip_interval(flips: Sequence[float], one_pair_each: bool) -> tuple[float, float]:
    # Resampling equal values would give an interval of no width.
    if one_pair_each or len(set(flips)) == 1:
        return clopper_pearson(sum(flips), len(flips))
    rng, shares = np.random.default_rng(0), np.asarray(flips)
    means = [rng.choice(shares, len(shares)).mean() for _ in range(BOOTSTRAPS)]
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def clopper_pearson(hits: float, trials: int) -> tuple[float, float]:
    low = special.betaincinv(hits, trials - hits + 1, ALPHA / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - ALPHA / 2) if hits < trials else 1.0
    return float(low), float(high)


def variance_components(pairing: Pairing) -> Components | None:
    if len(pairing.deltas) < 2:
        return None
    cells = [*pairing.baseline, *pairing.candidate]
    run, rerun = run_variance(cells), rerun_variance(cells)
    of_deltas = variance(pairing.deltas)
    route_means = [(a.mean + b.mean) / 2 for a, b in zip(pairing.baseline, pairing.candidate, strict=True)]
    route = variance(route_means) - of_deltas / 4
    others = {
        "route_by_side": None if run is None else of_deltas - noise_in_deltas(pairing, run),
        "run": run,
        "seed": None if run is None or rerun is None else run - rerun,
        "rerun": rerun,
    }
    return Components(
        route=math.sqrt(max(route, 0)),
        **{name: None if value is None else math.sqrt(max(value, 0)) for name, value in others.items()},
        clipped=[name for name, value in {"route": route, **others}.items() if value and value < -1e-9],
    )


def noise_in_deltas(pairing: Pairing, of_one_run: float) -> float:
    """The variance that run noise alone gives a route's difference: 2 sigma^2 / k."""
    return 2 * of_one_run * fmean(1 / len(cell.scores) for cell in [*pairing.baseline, *pairing.candidate])


def run_variance(cells: Sequence[Cell]) -> float | None:
    return mean_variance([cell.scores for cell in cells])


def rerun_variance(cells: Sequence[Cell]) -> float | None:
    return mean_variance([[driving_score(record) for record in cell.same_seed] for cell in cells])
