"""How long an episode can be expected to hold its slot, from the study's scored episodes."""

from collections import defaultdict

from orchestrator.study.attempts import AttemptHistory
from orchestrator.supervision.task import Task


class Durations:
    def __init__(self) -> None:
        self._by_route: dict[str, list[float]] = defaultdict(list)
        self._seconds = self._points = 0.0

    @property
    def known(self) -> bool:
        return self._seconds > 0

    def add(self, task: Task, history: AttemptHistory) -> None:
        if history.scored and (slot_s := history.scored[1].slot_s):
            self._by_route[task.episode.route_id].append(slot_s)
            self._points += len(task.dense_route)
            self._seconds += slot_s

    def expected_s(self, task: Task) -> float:
        """The mean of the route's own episodes and of what its length suggests.

        Until one is known, this only ranks routes by length.
        """
        by_length = len(task.dense_route) * (self._seconds / self._points if self.known else 1.0)
        own = self._by_route.get(task.episode.route_id, ())
        return (by_length + sum(own)) / (1 + len(own))
