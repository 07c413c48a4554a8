"""The one queue that all workers of a node take episodes from."""

import contextlib
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from orchestrator.results.episodes import Episode
from orchestrator.scheduling.order import LOOKAHEAD, Waiting
from orchestrator.scheduling.workload import Workload
from orchestrator.study.attempts import Claim
from orchestrator.supervision.context import POLL_S, RunContext
from orchestrator.supervision.task import Task

FAILURES_PER_WORKER = 2  # after these, an episode's next attempt is left to another worker


class Queue:
    """A worker takes an episode only once its server is ready, so that no episode waits for a launch."""

    def __init__(
        self, context: RunContext, workload: Workload, on_change: Callable[[], None], parallel: bool
    ) -> None:
        """`parallel` says whether several episodes may run at once, here or in other jobs."""
        self._context, self._workload, self._on_change = context, workload, on_change
        expected_s = workload.durations.expected_s if parallel else None
        self._waiting = Waiting(workload.left(), self._slot, expected_s)
        self._workers: dict[int, set[str]] = {}
        self._launching: Counter[str] = Counter()  # servers on their way, by slot
        self._taken = 0
        self._failures: Counter[tuple[int, Episode]] = Counter()
        self._changed = threading.Condition()
        self.arms_alternate = False  # no worker reaches ahead to keep its server

    def add_worker(self, worker: int, slots: set[str]) -> None:
        """`slots` is the worker's own set, from which it drops those that it can no longer use."""
        with self._changed:
            self._workers[worker] = slots

    @contextlib.contextmanager
    def readying(self, worker: int, slot: str | None, warm: bool) -> Iterator[Task | None]:
        """Yields the task to ready a server for, if any. `warm` says whether the server of `slot` still runs."""
        with self._changed:
            while (task := self._next_for_server(worker, slot, warm)) and self._is_elsewhere(task):
                self._waiting.remove(task)
            launch = Counter([self._slot(task)] if task and not (warm and self._slot(task) == slot) else [])
            self._launching += launch
        try:
            yield task
        finally:
            with self._changed:
                self._launching -= launch
                self._changed.notify_all()

    def take(self, worker: int, slot: str, previous: Task | None) -> tuple[Task, Claim] | None:
        """The next episode for that slot's server. None if others have taken them all."""
        with self._changed:
            while task := self._waiting.next_for_town(self._candidates(worker, slot), previous):
                self._waiting.remove(task)
                # Another worker of a cluster may have the episode, or have settled it.
                claim = self._context.attempts.claim(task.episode)
                if claim and not self._workload.is_settled(task.episode):
                    self._taken += 1
                    return task, claim
                if claim:
                    claim.release()
            return None

    def give_back(self, worker: int, task: Task, claim: Claim, failed: bool) -> bool:
        """Release the claim, and return whether the episode is settled. If it is not, it is retried next."""
        try:
            claim.release()
            with self._changed:
                self._failures[worker, task.episode] += failed
                if not (settled := self._workload.is_settled(task.episode)) and self.wants(task):
                    self._waiting.retry(task)
                self.judge()
            return settled
        finally:
            with self._changed:
                self._taken -= 1
                self._changed.notify_all()

    def judge(self) -> None:
        """Judge any look that is complete, and drop the episodes that the study then no longer wants."""
        with self._changed:
            looks = self._workload.looks
            if looks and not looks.stopped:
                self._workload.judge()
                if looks.stopped:
                    for task in list(itertools.filterfalse(self.wants, self._waiting)):
                        self._waiting.remove(task)
            self._on_change()

    def wants(self, task: Task) -> bool:
        return self._workload.wants(task)

    def wait(self, worker: int) -> bool:
        """Wait until the worker has a server to ready. False once it never will."""
        with self._changed:
            while not self._next_for_server(worker, None, warm=False):
                self._context.check_not_stopped()
                under_way = self._taken or any(self._able(task) for task in self._waiting)
                if not (under_way and self._workers[worker]):
                    return False
                self._changed.wait(POLL_S)
            return True

    def arms(self) -> set[str]:
        with self._changed:
            return {task.episode.arm for task in self._waiting}

    def has_more(self, arm: str) -> bool:
        with self._changed:
            return any(task.episode.arm == arm for task in self._waiting)

    def has_work(self, worker: int, slot: str) -> bool:
        with self._changed:
            return any(self._slot(task) == slot and self._suits(worker, task) for task in self._waiting)

    def has_another_worker(self, worker: int, slot: str) -> bool:
        with self._changed:
            return any(slot in slots for other, slots in self._workers.items() if other != worker)

    def _next_for_server(self, worker: int, slot: str | None, warm: bool) -> Task | None:
        """The task that the worker should ready a server for, if any.

        One task is left for each server that is being launched, unless the worker's running server could drive it.
        """
        spoken_for = Counter({name: n for name, n in self._launching.items() if not (warm and name == slot)})

        def is_free(task: Task) -> bool:
            spoken_for[self._slot(task)] -= 1
            return spoken_for[self._slot(task)] < 0

        candidates = filter(is_free, self._candidates(worker))
        return self._waiting.next_for_server(candidates, slot, 1 if self.arms_alternate else LOOKAHEAD)

    def _candidates(self, worker: int, slot: str | None = None) -> Iterator[Task]:
        tasks = self._waiting.in_order()
        return (task for task in tasks if slot in (None, self._slot(task)) and self._suits(worker, task))

    def _is_elsewhere(self, task: Task) -> bool:
        """Whether another job of a cluster has the episode, or has settled it."""
        return self._context.attempts.is_claimed(task.episode) or self._workload.is_settled(task.episode)

    def _suits(self, worker: int, task: Task) -> bool:
        if self._slot(task) not in self._workers[worker]:
            return False
        return not self._has_failed_often(worker, task) or all(
            self._has_failed_often(other, task) for other in self._able(task)
        )

    def _able(self, task: Task) -> Collection[int]:
        return [worker for worker, slots in self._workers.items() if self._slot(task) in slots]

    def _has_failed_often(self, worker: int, task: Task) -> bool:
        return self._failures[worker, task.episode] >= FAILURES_PER_WORKER

    def _slot(self, task: Task) -> str:
        return self._context.arms[task.episode.arm].slot
