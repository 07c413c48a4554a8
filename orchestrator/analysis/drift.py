"""A resampling test of whether tonight's scores on fixed routes differ from the baseline nights'."""

from collections.abc import Mapping
from statistics import fmean

import numpy as np

from orchestrator.analysis.inference import Scores, resampling_p
from orchestrator.results.calibration import Drift

DRAWS = 999
ALARM_P = 0.005  # for each of two statistics: at most 1% false alarms a night
CONFIRMING_P = 0.025  # the second pass is fresh evidence, and lets one false alarm in twenty through
MIN_ROUTES = 3  # with fewer, no night is rare enough to reach ALARM_P


def drift(baseline: Mapping[str, Scores], tonight: Mapping[str, float], seed: int = 0) -> Drift | None:
    """Both are by route. The null distribution takes any one of each route's runs as tonight's."""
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
