"""A sequential study of two arms on a simulated clock, whose slots run ahead of the scheduler's own `Looks`."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from orchestrator.analysis.inference import like_these_routes
from orchestrator.analysis.looks import early_stop, four_looks
from orchestrator.analysis.sizing import register
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.results.summary import Stop
from orchestrator.scheduling.looks import Looks
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import ArmRecord, Manifest

ARMS = ("baseline", "candidate")
STUCK_BELOW_DS = 60
STUCK_TAKES = 10  # times as long


def durations(rng: np.random.Generator, scores: np.ndarray) -> np.ndarray:
    return rng.lognormal(0, 0.3, scores.shape) * np.where(scores < STUCK_BELOW_DS, STUCK_TAKES, 1)


@dataclass(frozen=True)
class StoppedStudy:
    why: Stop | None
    counted: list[bool]  # by route: whether its looks reached the baseline's episode
    finished: list[bool]  # whether that episode had ended, ahead of the looks or not


class SimulatedDesign:
    """Four looks at one seed of so many routes."""

    def __init__(self, routes: int) -> None:
        pool = dict.fromkeys(map(str, range(routes)), "")
        fixed = register(Design(), Assumptions(), StudyShape(2, 1), pool, 1, 0, 1)
        self.registration = replace(fixed, stopping="sequential", looks=four_looks("like", routes, 1))
        self.stages = [self.registration.route_seeds(look) for look in self.registration.looks]
        arms = [ArmRecord(name=name, agent=name, engine="", harness="", facts={}) for name in ARMS]
        self.manifest = Manifest.model_construct(arms=arms)  # type: ignore[call-arg]
        self.episodes = episodes_of(self.stages[-1], ARMS)

    def drive(self, scores: np.ndarray, seconds: np.ndarray, slots: int) -> StoppedStudy:
        """Both arrays are by route and arm. A free slot starts the next episode, whatever its look."""
        free, ends = [0.0] * slots, []
        for episode, score, lasts in zip(
            self.episodes, *(each.ravel().tolist() for each in (scores, seconds)), strict=True
        ):
            end = free[0] + lasts
            heapq.heapreplace(free, end)
            ends.append((end, episode, score))
        finished: dict[Episode, float] = {}
        looks = _LooksAtScores(self, finished)
        for _, episode, score in sorted(ends):
            finished[episode] = score
            looks.update(finished.__contains__)
            if looks.stopped:
                break
        counted, baseline = set(looks.manifest.episodes), self.episodes[:: len(ARMS)]
        return StoppedStudy(
            looks.why(), [one in counted for one in baseline], [one in finished for one in baseline]
        )


class _LooksAtScores(Looks):
    """Reads scores from memory instead of the study folder."""

    def __init__(self, design: SimulatedDesign, scores: Mapping[Episode, float]) -> None:
        super().__init__(StudyFolder(Path()), design.manifest, design.registration, design.stages)
        self._scores = scores

    def why(self) -> Stop | None:
        scores = [self._scores[episode] for episode in self.manifest.episodes]
        found = like_these_routes([b - a for a, b in zip(scores[::2], scores[1::2], strict=True)])
        return early_stop([found], self._registration.looks[self.current], self._registration.margin_ds)

    def _stops(self) -> bool:
        return self.why() is not None
