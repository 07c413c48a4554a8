"""What is compared, on how many slots, and what one run of it came to."""

from dataclasses import dataclass
from functools import cache

from benchmarks.node_hours import workloads
from benchmarks.node_hours.verdicts import Verdict
from benchmarks.node_hours.workloads import EFFECT_DS, STALL_S, Draw, Workload
from orchestrator.results.registration import Registration
from orchestrator.scheduling.fitting import spares_for

ENGINES = ("ue4", "ue5")
CHECKPOINTS = ("baseline", "first", "second")  # agents, all on ue4
SLOTS = (1, 8, 32)
BUSY_SLOTS = 12


@dataclass(frozen=True)
class Case:
    """One agent on both engines or, with `checkpoints`, two checkpoints in turn against one baseline."""

    workload: str
    slots: int
    slurm: bool = False
    checkpoints: bool = False
    allowance_s: float | None = None  # with the stall limit: how much of a stuck car's wait is excused
    reruns: int = 1
    sequential: bool = True
    spare_server: bool = True
    run_ahead: bool = True  # only the simulation can turn these two off
    long_first: bool = True

    def __str__(self) -> str:
        stall = self.allowance_s is not None
        extras = {"Slurm": self.slurm, "checkpoints": self.checkpoints, "stall limit": stall}
        slots = f"{self.slots} slot{'s' * (self.slots > 1)}"
        return ", ".join([self.workload, slots, *(name for name, applies in extras.items() if applies)])

    @property
    def registration(self) -> Registration:
        return workloads.registration_for(self.sequential, self.reruns)

    @property
    def jobs(self) -> int:
        """Under Slurm each slot is a job with a queue of its own, and they share only the study folder."""
        return self.slots if self.slurm else 1

    @property
    def workers(self) -> int:
        """The slots and the spare servers of all jobs."""
        return self.slots + self.spare_server * self.jobs * spares_for(self.slots // self.jobs)

    def engine_of(self, arm: str) -> str:
        return ENGINES[0] if self.checkpoints else arm

    @property
    def arms(self) -> tuple[str, ...]:
        return CHECKPOINTS if self.checkpoints else ENGINES

    @property
    def studies(self) -> list[tuple[str, str]]:
        """The arms of each. A later one reuses the first one's episodes."""
        return [(self.arms[0], arm) for arm in self.arms[1:]]

    def draw(self, number: int, effect_ds: float = EFFECT_DS) -> Draw:
        return Draw(_workload(self.workload, self.allowance_s), number, self.arms, effect_ds)


@cache
def _workload(name: str, allowance_s: float | None) -> Workload:
    published = workloads.load(name)
    return published if allowance_s is None else published.with_stall_limit(STALL_S + allowance_s)


@dataclass(frozen=True)
class Outcome:
    """One study, in unscaled time."""

    node_hours: float
    verdict: Verdict
    attempts: int  # that began
    # The share of slot time spent loading or driving, from the first attempt's start to the last's.
    busy: float


def busy_share(spans: list[tuple[float, float]], slots: int) -> float:
    """From each attempt's start and end."""
    first, last = min(spans)[0], max(spans)[0]
    return sum(min(end, last) - start for start, end in spans) / (slots * (last - first) or 1)
