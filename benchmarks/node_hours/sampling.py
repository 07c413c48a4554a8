"""Expected costs over many draws.

Where a study stops decides most of its cost, and is cheap to find. So it is found for many draws, and only an
evenly spaced sample of them, in the order of their stops, is simulated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.node_hours import peer, simulation, verdicts
from benchmarks.node_hours.cases import Case, Outcome
from benchmarks.node_hours.verdicts import Verdict
from orchestrator.results.episodes import episodes_of


class Stop(NamedTuple):
    """These sort by the looks, and then by the cost."""

    looks: tuple[int, ...]  # of each study
    cost: float  # the driving that the last study needs, over the peer's hours on one slot
    number: int
    verdict: Verdict  # of the last study


class Ratio(NamedTuple):
    value: float
    se: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ± {self.se:.2f}"


@cache
def _stops(case: Case, draws: int) -> list[Stop]:
    found, registration = [], case.registration
    for number in range(draws):
        draw, arms = case.draw(number), case.studies[-1]
        decided = [verdicts.decide(draw, each, registration) for each in case.studies]
        needed = episodes_of(registration.route_seeds(registration.looks[decided[-1].look - 1]), arms)
        cost = sum(draw.attempt_s(episode, 0) for episode in needed) / peer.node_hours(draw, arms, 1)
        found.append(Stop(tuple(each.look for each in decided), cost, number, decided[-1]))
    return sorted(found)


@cache
def _simulated(case: Case, number: int) -> list[Outcome]:
    return simulation.run(case, number)


@dataclass(frozen=True)
class Sampling:
    draws: int
    simulated: int

    def stops(self, case: Case) -> list[Stop]:
        """They do not depend on the slots, the scheduler or the modelled stall limit."""
        return _stops(Case(case.workload, 1, checkpoints=case.checkpoints), self.draws)

    def numbers(self, case: Case) -> list[int]:
        stops = self.stops(case)
        return [stops[int((n + 0.5) * self.draws / self.simulated)].number for n in range(self.simulated)]

    def outcomes(self, case: Case, study: int = 0) -> list[Outcome]:
        return [_simulated(case, number)[study] for number in self.numbers(case)]

    def hours(self, case: Case, study: int = 0) -> np.ndarray:
        return np.array([outcome.node_hours for outcome in self.outcomes(case, study)])

    def peer_hours(self, case: Case) -> np.ndarray:
        return np.array(
            [peer.node_hours(case.draw(n), case.studies[0], case.slots) for n in self.numbers(case)]
        )

    def ratio(self, above: Sequence[float], below: Sequence[float]) -> Ratio:
        """Of two means over the sample. Its error is that of the draws, and that of the sample among them."""
        value = np.mean(above) / np.mean(below)
        residuals = (np.array(above) - value * np.array(below)) / np.mean(below)
        among_neighbours = np.mean(np.diff(residuals) ** 2) / 2
        return Ratio(value, math.sqrt(residuals.var() / self.draws + among_neighbours / self.simulated))
