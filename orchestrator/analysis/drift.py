"""Has tonight's run of a fixed panel drifted from the baseline nights?"""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from orchestrator.analysis.inference import Scores, resampling_p

DRAWS = 999
ALARM_P = 0.005  # for each of two statistics: at most 1% false alarms a night
CONFIRMING_P = 0.025  # the second pass is fresh evidence, and lets one false alarm in twenty through
MIN_ROUTES = 3  # with fewer, no night is rare enough to reach ALARM_P


@dataclass(frozen=True)
class Drift:
    routes: int
    shift: float  # tonight's mean minus the baseline's, in DS
    level_p: float  # for a move of the mean
    scatter_p: float  # for routes that moved either way

    @property
    def p(self) -> float:
        return min(self.level_p, self.scatter_p)


def drift(baseline: Mapping[str, Scores], tonight: Mapping[str, float], seed: int = 0) -> Drift | None:
    """If nothing changed, tonight's run of a route is like any other of its runs, so draw one at random."""
    pools = [np.array([*baseline[route], score]) for route, score in tonight.items() if baseline.get(route)]
    if len(pools) < MIN_ROUTES:
        return None
    rng = np.random.default_rng(seed)
    level, scatter = np.zeros((2, DRAWS + 1))
    for pool in pools:
        drawn = pool[np.append(rng.integers(len(pool), size=DRAWS), -1)]  # the last is tonight itself
        level += drawn - pool.mean()
        scatter += np.abs(drawn - np.median(pool))
    return Drift(
        routes=len(pools),
        shift=fmean(pool[-1] - pool[:-1].mean() for pool in pools),
        level_p=resampling_p(level[-1], level[:-1]),
        scatter_p=resampling_p(scatter[-1], scatter[:-1]),
    )
