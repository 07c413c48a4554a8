"""The episodes that a scheduler is to drive, and which of them the study still wants."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from orchestrator.results.episodes import Episode
from orchestrator.scheduling.durations import Durations
from orchestrator.study.attempts import Attempts
from orchestrator.supervision.task import Task

if TYPE_CHECKING:
    from orchestrator.scheduling.looks import Looks


class Workload:
    """A Slurm job gets a copy of this. Within one process, only one thread at a time may change it."""

    def __init__(
        self,
        attempts: Attempts,
        tasks: Sequence[Task],
        most_failures: int,
        retry_missing: bool = False,
        looks: "Looks | None" = None,
    ) -> None:
        """An episode is settled by a score, or by `most_failures`; with `retry_missing`, by that many new ones."""
        self._attempts, self.looks = attempts, looks
        self.durations = Durations()
        self.unsettled: dict[Episode, Task] = {}
        self.settled: list[Task] = []
        self.given_up_earlier: list[Task] = []
        self._caps: dict[Episode, int] = {}
        for task in tasks:
            history = attempts.history(task.episode)
            cap = most_failures + (history.failures if retry_missing else 0)
            if history.is_settled(cap):
                self.settled.append(task)
                self.durations.add(task, history)
                if not history.scored:
                    self.given_up_earlier.append(task)
            else:
                self.unsettled[task.episode], self._caps[task.episode] = task, cap
        self.judge()

    def is_settled(self, episode: Episode) -> bool:
        """Whether the study folder now has a score for the episode, or enough failures to give it up."""
        if task := self.unsettled.get(episode):
            history = self._attempts.history(episode)
            if not history.is_settled(self._caps[episode]):
                return False
            self.durations.add(task, history)
            self.settled.append(self.unsettled.pop(episode))
        return True

    def judge(self) -> None:
        if self.looks:
            self.looks.update(self.is_settled)

    def wants(self, task: Task) -> bool:
        """False once a look before the task's own has stopped the study."""
        return not (self.looks and self.looks.stopped and task.look > self.looks.current)

    def left(self) -> list[Task]:
        """The tasks that are still wanted, and were unsettled when last checked."""
        return [task for task in list(self.unsettled.values()) if self.wants(task)]
