"""The one queue that all lanes take episodes from."""

import itertools
import threading
from collections import Counter, deque
from collections.abc import Collection, Sequence

from orchestrator.episodes import Episode, Task
from orchestrator.scheduling.context import POLL_S, Context
from orchestrator.study.attempts import Claim

LOOKAHEAD = 24  # how far past the oldest episode a lane may reach to stay on its engine and keep its server
FAILURES_PER_LANE = 2  # after these, an episode's next attempt is left to another lane


class Queue:
    def __init__(
        self, context: Context, tasks: Sequence[Task], caps: dict[Episode, int], lanes: dict[int, set[str]]
    ):
        """`caps` is the number of failures that settles an episode; `lanes` is each lane's live set of engines."""
        self._context, self._caps, self._lanes = context, caps, lanes
        self._waiting = deque(tasks)
        self._taken = 0
        self._failures: Counter[tuple[int, Episode]] = Counter()
        self._changed = threading.Condition()

    def take(self, lane: int, engine: str | None) -> tuple[Task, Claim] | None:
        """The lane's next episode, on `engine` if possible. None if there is nothing for it right now."""
        with self._changed:
            while task := self._choose(lane, engine):
                self._waiting.remove(task)
                # Another worker of a cluster may have the episode, or have settled it.
                claim = self._context.attempts.claim(task.episode)
                if claim and not self._is_settled(task):
                    self._taken += 1
                    return task, claim
                if claim:
                    claim.release()
            return None

    def give_back(self, lane: int, task: Task, claim: Claim, failed: bool) -> bool:
        """Whether the episode is settled; if not, it is next in line."""
        try:
            claim.release()
            settled = self._is_settled(task)
            with self._changed:
                self._failures[lane, task.episode] += failed
                if not settled:
                    self._waiting.appendleft(task)
            return settled
        finally:
            with self._changed:
                self._taken -= 1
                self._changed.notify_all()

    def wait(self, lane: int) -> bool:
        """Wait until the lane has something to take. False once it never will."""
        with self._changed:
            while not self._choose(lane, None):
                self._context.check_not_stopped()
                if not self._taken and not any(self._choose(other, None) for other in self._lanes):
                    return False
                self._changed.wait(POLL_S)
            return True

    def has_more(self, side: str) -> bool:
        with self._changed:
            return any(task.episode.side == side for task in self._waiting)

    def has_another_lane(self, lane: int, engine: str) -> bool:
        with self._changed:
            return any(engine in engines for other, engines in self._lanes.items() if other != lane)

    def _choose(self, lane: int, engine: str | None) -> Task | None:
        suitable = (task for task in self._waiting if self._suits(lane, task))
        near = list(itertools.islice(suitable, LOOKAHEAD))
        return next((task for task in near if self._engine(task) == engine), near[0] if near else None)

    def _suits(self, lane: int, task: Task) -> bool:
        able = [other for other, engines in self._lanes.items() if self._engine(task) in engines]
        return lane in (self._not_worn(able, task) or able)

    def _not_worn(self, lanes: Collection[int], task: Task) -> list[int]:
        return [lane for lane in lanes if self._failures.get((lane, task.episode), 0) < FAILURES_PER_LANE]

    def _engine(self, task: Task) -> str:
        return self._context.sides[task.episode.side].engine

    def _is_settled(self, task: Task) -> bool:
        return self._context.attempts.history(task.episode).is_settled(self._caps[task.episode])
