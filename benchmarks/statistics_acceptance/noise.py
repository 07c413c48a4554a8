"""How often unchanged arms leave their noise bands or raise the drift alarm."""

import math
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from benchmarks import worlds
from benchmarks.statistics_acceptance.figures import STUDIES, Figure, draw, percent
from benchmarks.worlds import identical_arms, with_effect
from orchestrator.analysis.bands import Band, bands, noise_band
from orchestrator.analysis.drift import ALARM_P, drift

# Routes, seeds, and how many of the routes get a rerun. With one seed and no rerun there is no band.
BAND_DESIGNS = ((10, 2, 10), (10, 3, 0), (20, 3, 20), (50, 3, 0), (20, 1, 20), (62, 1, 10), (220, 1, 10))
ROUTES_A_BAND_FIGURE = 60_000


def unchanged_panels(name: str, runs: int) -> np.ndarray:
    """Scores by study, route and run. Real runs are not reused, and come from any of the 14 settings."""
    if name != "real":
        return draw(identical_arms(name), 20, runs).scores[:, :, 0]
    rng = np.random.default_rng(runs)
    settings = rng.choice(list(worlds.interfuser().values()), STUDIES)
    return np.array([rng.permutation(rng.choice(s, 20, replace=False), axis=1)[:, :runs] for s in settings])


def arm_bands(panel: np.ndarray, seeds: int, rerun_routes: int) -> list[Band]:
    """From scores by route and run. The run after the seeds is the first seed's rerun, on the first routes."""
    rows = dict(zip(map(str, range(len(panel))), panel.tolist(), strict=True))
    same_seed = {
        route: runs[:1] + runs[seeds : seeds + (int(route) < rerun_routes)] for route, runs in rows.items()
    }
    return [
        band for band in bands({route: runs[:seeds] for route, runs in rows.items()}, same_seed, {}) if band
    ]


def outside_noise_band(
    first: np.ndarray, second: np.ndarray, seeds: int, rerun_routes: int
) -> Iterator[bool]:
    deltas = (second - first)[:, :seeds].mean(axis=1).tolist()
    for delta, *both in zip(
        deltas, *(arm_bands(arm, seeds, rerun_routes) for arm in (first, second)), strict=True
    ):
        low, high = noise_band(*both)
        yield not low <= delta <= high


def bands_and_flags(name: str) -> Iterator[Figure]:
    for runs in (2, 3, 4):
        held, flagged, narrowest = [], [], math.inf
        for panel in unchanged_panels(name, 2 * runs):
            for band, further in zip(arm_bands(panel, runs, 0), panel[:, runs].tolist(), strict=True):
                held.append(band.low <= further <= band.high)
                narrowest = min(narrowest, band.high - band.low)
            flagged += outside_noise_band(panel[:, :runs], panel[:, runs:], runs, 0)
        yield Figure(f"band from {runs} runs: holds the next run %", 100 * fmean(held), low=94)
        yield Figure(f"band from {runs} runs: narrowest", narrowest, low=1)
        yield Figure(f"{runs} runs an arm: routes flagged with no change %", 100 * fmean(flagged), high=4)


def noise_bands(name: str) -> Iterator[Figure]:
    for routes, seeds, rerun_routes in BAND_DESIGNS:
        studies = draw(identical_arms(name), routes, seeds + 1).scores[: ROUTES_A_BAND_FIGURE // routes]
        rate = percent(
            out for s in studies for out in outside_noise_band(s[:, 0], s[:, 1], seeds, rerun_routes)
        )
        yield Figure(
            f"{routes}x{seeds}, {rerun_routes} reruns: routes outside their noise band %", rate, high=6
        )


def alarms(baselines: np.ndarray, nights: np.ndarray) -> Iterator[bool]:
    for seed, (baseline, night) in enumerate(zip(baselines, nights, strict=True)):
        names = list(map(str, range(len(night))))
        test = drift(
            dict(zip(names, baseline.tolist(), strict=True)), dict(zip(names, night, strict=True)), seed
        )
        yield test is not None and test.p <= ALARM_P


def drift_alarm(name: str) -> Iterator[Figure]:
    """A first pass of 20 routes. The real runs are ten, so there the baseline has nine nights."""
    panels = unchanged_panels(name, 11)
    yield Figure(
        "drift: false alarms a night %", percent(alarms(panels[..., :-1], panels[..., -1])), high=1.2
    )
    scores = draw(with_effect(name, -10), 20, 10).scores
    rate = percent(alarms(scores[:, :, 0], scores[:, :, 1, 0]))
    yield Figure("drift: -10 found on the first night %", rate, low=45 if name == "typical" else -math.inf)
