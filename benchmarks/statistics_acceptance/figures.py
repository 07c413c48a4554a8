"""A simulated figure with its bounds, and the draws and estimates that the checks share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from benchmarks import worlds
from benchmarks.worlds import World
from orchestrator.analysis.inference import ALPHA, Estimate, like_these_routes, on_these_routes
from orchestrator.config.design import Estimand

STUDIES = 4000


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def passes(self) -> bool:
        return self.low <= self.value <= self.high

    def __str__(self) -> str:
        bounds = [f">= {self.low:g}"] * math.isfinite(self.low) + [f"<= {self.high:g}"] * math.isfinite(
            self.high
        )
        return (
            f"{self.name:<84}{self.value:7.2f}  {', '.join(bounds):<16}{'' if self.passes else 'MISSED'}"
        ).rstrip()


def draw(world: World, routes: int, seeds: int, fresh: bool = False) -> worlds.Studies:
    return world.draw(np.random.default_rng([routes, seeds, *[1] * fresh]), STUDIES, routes, seeds)


def estimate(estimand: Estimand, scores: np.ndarray) -> Estimate:
    """One study's, from its scores by route, arm and seed."""
    if estimand == "these":
        found = on_these_routes(scores.swapaxes(0, 1).tolist())
    else:
        found = like_these_routes((scores[:, 1] - scores[:, 0]).mean(axis=1).tolist())
    assert found
    return found


def percent(events: Iterator[bool]) -> float:
    return 100 * fmean(events)


def covers(found: Estimate, truth: float, alpha: float = ALPHA) -> bool:
    low, high = found.interval(alpha)
    return low <= truth <= high
