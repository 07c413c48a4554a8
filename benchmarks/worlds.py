"""Worlds to draw studies from: three made-up agents, and InterFuser's published runs resampled.

A made-up run scores 100, or its route's own low score if it gets stuck, times 0.6 after a collision. Each of
the two mishaps has a latent normal propensity with terms for route, engine, seed and rerun.
"""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import optimize, special

INTERFUSER = Path(__file__).parents[2] / "shared/data/reruns/interfuser_132routes_14settings_10reps.csv"
SEED_SD = 0.5  # latent; an assumption, since no public data has both seeds and reruns
COLLISION_FACTOR = 0.6
# Over routes: the means of the two propensities (stuck, collision), and their SDs.
AGENTS = {
    "chaotic": ((0.6, -0.6), (1.9, 0.9)),  # fitted to SimLingo's published summary
    "typical": ((-3.1, -1.6), (4.4, 1.8)),  # to InterFuser with Low rendering
    "quiet": ((-9.1, -2.6), (10.6, 0.9)),  # to InterFuser with Epic rendering
}
NAMES = (*AGENTS, "real") if INTERFUSER.exists() else tuple(AGENTS)


@dataclass(frozen=True)
class Studies:
    scores: np.ndarray  # by study, route, arm and seed
    expected: np.ndarray  # the true mean score, by study, route and arm

    @property
    def effects(self) -> np.ndarray:
        """The true difference between the first two arms, by study and route."""
        return self.expected[..., 1] - self.expected[..., 0]


@dataclass(frozen=True)
class MadeUp:
    agent: str
    shift: float = 0.0  # what the candidate adds to both propensities ...
    scatter: float = 0.0  # ... and the SD of that over routes

    def draw(self, rng: np.random.Generator, studies: int, routes: int, seeds: int) -> Studies:
        shape = (studies, routes, 1, 1)
        change = rng.normal(self.shift, self.scatter, shape) * np.array([[-0.5], [0.5]])
        return self._drive(rng, change, seeds)

    def draw_alike(
        self, rng: np.random.Generator, studies: int, routes: int, arms: int, seeds: int
    ) -> np.ndarray:
        """Scores of arms with equal means, any two of which differ over routes as this world's two do."""
        change = rng.normal(0, self.scatter / math.sqrt(2), (studies, routes, arms, 1))
        return self._drive(rng, change, seeds).scores

    def draw_crossed(
        self, rng: np.random.Generator, studies: int, routes: int, seeds: int, shares: Sequence[float]
    ) -> Studies:
        """Four arms: neither of two factors, the first, the second, both. Each has its share of the change."""
        first, second = (
            share * rng.normal(self.shift, self.scatter, (studies, routes, 1, 1)) for share in shares
        )
        change = first * np.array([[-0.5], [0.5], [-0.5], [0.5]]) + second * np.array(
            [[-0.5], [-0.5], [0.5], [0.5]]
        )
        return self._drive(rng, change, seeds)

    def _drive(self, rng: np.random.Generator, change: np.ndarray, seeds: int) -> Studies:
        shape = (*change.shape[:2], 1, 1)
        stuck, collision = (
            special.ndtr((rng.normal(mean, sd, shape) + change) / math.hypot(1, SEED_SD))
            for mean, sd in zip(*AGENTS[self.agent], strict=True)
        )
        low = rng.uniform(10, 60, shape)

        def score(stuck_share: np.ndarray, collision_share: np.ndarray) -> np.ndarray:
            return (100 + stuck_share * (low - 100)) * (1 + collision_share * (COLLISION_FACTOR - 1))

        happened = (rng.random((*change.shape[:3], seeds)) < chance for chance in (stuck, collision))
        return Studies(score(*happened), score(stuck, collision)[..., 0])

    @property
    def effect(self) -> float:
        return float(self.population().mean())

    def population(self) -> np.ndarray:
        return self.draw(np.random.default_rng(0), 1, 200_000, 0).effects


@dataclass(frozen=True)
class Resampled:
    runs: np.ndarray  # by route, arm and repetition

    def draw(self, rng: np.random.Generator, studies: int, routes: int, seeds: int) -> Studies:
        chosen = self.runs[rng.integers(len(self.runs), size=(studies, routes))]
        repetitions = rng.integers(self.runs.shape[-1], size=(*chosen.shape[:3], seeds))
        return Studies(np.take_along_axis(chosen, repetitions, -1), chosen.mean(-1))

    def draw_alike(
        self, rng: np.random.Generator, studies: int, routes: int, arms: int, seeds: int
    ) -> np.ndarray:
        """Scores of arms with equal means: on each route, each arm takes either setting's runs."""
        route = rng.integers(len(self.runs), size=(studies, routes, 1, 1))
        setting = rng.integers(2, size=(studies, routes, arms, 1))
        return self.runs[
            route, setting, rng.integers(self.runs.shape[-1], size=(studies, routes, arms, seeds))
        ]

    @property
    def effect(self) -> float:
        return float(np.diff(self.runs.mean(-1)).mean())


World = MadeUp | Resampled


def draw_at_sites(
    world: World, rng: np.random.Generator, studies: int, sizes: Sequence[int], share: float
) -> np.ndarray:
    """Scores by study, route, arm and one seed, with the routes site by site.

    A route is either one more drive of its site's route or a route of its own. The chance of the first makes
    `share` the correlation between the true differences of two routes at one site.
    """
    of_sites = np.concatenate([world.draw(rng, studies, 1, size).scores for size in sizes], axis=3).swapaxes(
        1, 3
    )
    own = world.draw(rng, studies, sum(sizes), 1).scores
    return np.where(rng.random((studies, sum(sizes), 1, 1)) < math.sqrt(share), of_sites, own)


@cache
def interfuser() -> dict[tuple[int, bool], np.ndarray]:
    """For each frame rate and whether rendering was Epic: Driving Scores by route and repetition."""
    settings: dict[tuple[int, bool], np.ndarray] = {}
    with INTERFUSER.open() as file:
        for row in csv.DictReader(file):
            scores = settings.setdefault((int(row["fps"]), row["high_quality"] == "1"), np.zeros((132, 10)))
            scores[int(row["route"]), int(row["rep"])] = float(row["ds"])
    return settings


def identical_arms(name: str) -> World:
    return Resampled(np.stack([interfuser()[20, False]] * 2, axis=1)) if name == "real" else MadeUp(name)


@cache
def with_effect(name: str, effect: float) -> World:
    """Routes whose true differences have this mean, and an SD of 15 when the mean is 0.

    The real world has only the effect of Low rendering, -9.9, and that mirrored to a mean of 0.
    """
    if name == "real":
        runs = np.stack([interfuser()[20, True], interfuser()[20, False]], axis=1)
        return Resampled(runs if effect else np.concatenate([runs, runs[:, ::-1]]))
    if effect == 0:
        scatter = optimize.brentq(lambda x: MadeUp(name, 0, x).population().std() - 15, 0, 9, xtol=2e-3)
        return MadeUp(name, 0, scatter)
    null = with_effect(name, 0)
    assert isinstance(null, MadeUp)
    shift = optimize.brentq(lambda x: MadeUp(name, x, null.scatter).effect - effect, 0, 9, xtol=1e-3)
    return MadeUp(name, shift, null.scatter)
