"""Holds the simulation against runs of the real command line on the same draws."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby, product

from benchmarks.node_hours import peer, replay, simulation
from benchmarks.node_hours.cases import BUSY_SLOTS, SLOTS, Case, Outcome
from benchmarks.node_hours.tables import Row
from benchmarks.node_hours.workloads import HELD_OUT, TUNED_ON
from routekit.criteria.stall import TRAFFIC_ALLOWANCE_S

TOLERANCE = 0.1
CASES = (  # a case's place here is the number of its draw
    *(Case(name, slots, slurm) for slots, slurm, name in product(SLOTS, (False, True), TUNED_ON)),
    Case(HELD_OUT, 8),
    Case("UniAD", 8, allowance_s=TRAFFIC_ALLOWANCE_S),
    Case("TF++", 8, checkpoints=True),
    Case("TF++", BUSY_SLOTS),
)


@dataclass(frozen=True)
class Check:
    """One study, both ways."""

    run: replay.Replay
    study: int
    simulated: Outcome
    replayed: Outcome

    @property
    def gap(self) -> float:
        return self.replayed.node_hours / self.simulated.node_hours - 1

    @property
    def agrees(self) -> bool:
        return self.replayed.verdict == self.simulated.verdict and abs(self.gap) <= TOLERANCE

    def row(self) -> Row:
        case = self.run.case
        peers = peer.node_hours(case.draw(self.run.draw), case.studies[self.study], case.slots)
        return {
            "Case": f"{case}{', second' * self.study}",
            "Clock": f"{self.run.speed:.0f}x",
            "Look": self.replayed.verdict.look,
            "Peer": f"{peers:.1f}",
            "Simulated": f"{self.simulated.node_hours:.1f}",
            "Replayed": f"{self.replayed.node_hours:.1f}",
            "Gap": f"{self.gap:+.1%}",
            "Busy, simulated": f"{self.simulated.busy:.1%}",
            "Busy, replayed": f"{self.replayed.busy:.1%}",
            "Agrees": "yes" if self.agrees else "no",
        }


def check(case: Case, number: int, real_s: float) -> list[Check]:
    """At the clock at which it should take `real_s`."""
    simulated = simulation.run(case, number)
    speed = sum(outcome.node_hours for outcome in simulated) * 3600 / case.slots / real_s
    run = replay.Replay(case, number, speed)
    return [
        Check(run, study, *pair) for study, pair in enumerate(zip(simulated, replay.run(run), strict=True))
    ]


def checks(pattern: str, real_s: float) -> Iterator[Check]:
    """Small runs of a like size start together. Large ones run alone, or they would wait for each other's CPU."""

    def batch(case: Case) -> tuple[int, int, str]:
        return case.slots // 8, case.jobs, case.workload * (case.jobs > 1 or case.slots > BUSY_SLOTS)

    def run(case: Case) -> list[Check]:
        # One slot meets the overhead of every episode in turn.
        return check(case, CASES.index(case), real_s * (2.5 if case.slots == 1 else 1))

    chosen = sorted((case for case in CASES if re.search(pattern, str(case))), key=batch)
    with ThreadPoolExecutor(len(CASES)) as pool:
        for _, cases in groupby(chosen, batch):
            for found in pool.map(run, cases):
                yield from found
