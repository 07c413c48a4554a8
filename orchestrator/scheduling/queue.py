"""The one queue that all workers take episodes from."""

import itertools
import threading
from collections import Counter, deque
from collections.abc import Collection, Sequence

from orchestrator.results.episodes import Episode
from orchestrator.study.attempts import Claim
from orchestrator.supervision.context import POLL_S, RunContext
from orchestrator.supervision.task import Task

LOOKAHEAD = 24  # how far past the oldest episode a worker may reach to stay on its slot and keep its server
FAILURES_PER_WORKER = 2  # after these, an episode's next attempt is left to another worker


class Queue:
    def __init__(
        self,
        context: RunContext,
        tasks: Sequence[Task],
        caps: dict[Episode, int],
        workers: dict[int, set[str]],
    ):
        """`caps` is the number of failures that settles an episode; `workers` has the slots that each may use."""
        self._context, self._caps, self._workers = context, caps, workers
        self._waiting = deque(tasks)
        self._taken = 0
        self._failures: Counter[tuple[int, Episode]] = Counter()
        self._changed = threading.Condition()

    def take(self, worker: int, slot: str | None) -> tuple[Task, Claim] | None:
        """The worker's next episode, on `slot` if possible. None if there is nothing for it right now."""
        with self._changed:
            while task := self._choose(worker, slot):
                self._waiting.remove(task)
                # Another worker of a cluster may have the episode, or have settled it.
                claim = self._context.attempts.claim(task.episode)
                if claim and not self._is_settled(task):
                    self._taken += 1
                    return task, claim
                if claim:
                    claim.release()
            return None

    def give_back(self, worker: int, task: Task, claim: Claim, failed: bool) -> bool:
        """Whether the episode is settled; if not, it is next in line."""
        try:
            claim.release()
            settled = self._is_settled(task)
            with self._changed:
                self._failures[worker, task.episode] += failed
                if not settled:
                    self._waiting.appendleft(task)
            return settled
        finally:
            with self._changed:
                self._taken -= 1
                self._changed.notify_all()

    def wait(self, worker: int) -> bool:
        """Wait until the worker has something to take. False once it never will."""
        with self._changed:
            while not self._choose(worker, None):
                self._context.check_not_stopped()
                if not self._taken and not any(self._choose(other, None) for other in self._workers):
                    return False
                self._changed.wait(POLL_S)
            return True

    def has_more(self, arm: str) -> bool:
        with self._changed:
            return any(task.episode.arm == arm for task in self._waiting)

    def has_another_worker(self, worker: int, slot: str) -> bool:
        with self._changed:
            return any(slot in slots for other, slots in self._workers.items() if other != worker)

    def _choose(self, worker: int, slot: str | None) -> Task | None:
        suitable = (task for task in self._waiting if self._suits(worker, task))
        near = list(itertools.islice(suitable, LOOKAHEAD))
        return next((task for task in near if self._slot(task) == slot), near[0] if near else None)

    def _suits(self, worker: int, task: Task) -> bool:
        able = [other for other, slots in self._workers.items() if self._slot(task) in slots]
        return worker in (self._not_worn(able, task) or able)

    def _not_worn(self, workers: Collection[int], task: Task) -> list[int]:
        return [
            worker
            for worker in workers
            if self._failures.get((worker, task.episode), 0) < FAILURES_PER_WORKER
        ]

    def _slot(self, task: Task) -> str:
        return self._context.arms[task.episode.arm].slot

    def _is_settled(self, task: Task) -> bool:
        return self._context.attempts.history(task.episode).is_settled(self._caps[task.episode])
