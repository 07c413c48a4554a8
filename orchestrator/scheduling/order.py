"""The order in which waiting episodes start.

Looks go in order. Within one, retries go first, then seed by seed, then reruns; and within those, long routes
first, so that the look does not end on one. A worker may reach a little past that order to keep its server and town.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator

from orchestrator.results.episodes import Episode
from orchestrator.supervision.task import Task

LOOKAHEAD = 24  # in episodes; it also bounds how far one arm gets ahead of another
MUCH_LONGER = 2.0  # a route that is expected to take this many times as long is worth a new server

Group = tuple[int, int, int]  # look, repeat, seed
RETRIES = (-1, 0, 0)


class Waiting:
    def __init__(
        self,
        tasks: Iterable[Task],
        slot_of: Callable[[Task], str],
        expected_s: Callable[[Task], float] | None,
    ) -> None:
        """Without `expected_s`, routes keep their order: on one slot, no other ends sooner."""
        self._slot_of, self._expected_s = slot_of, expected_s
        self._groups: dict[Group, dict[Episode, Task]] = {RETRIES: {}}
        for task in sorted(tasks, key=_group):
            self._groups.setdefault(_group(task), {})[task.episode] = task

    def __iter__(self) -> Iterator[Task]:
        """In no particular order."""
        return (task for group in self._groups.values() for task in group.values())

    def in_order(self) -> Iterator[Task]:
        for key, group in self._groups.items():
            if self._expected_s and key != RETRIES:
                yield from sorted(group.values(), key=self._expected_s, reverse=True)
            else:
                yield from group.values()

    def remove(self, task: Task) -> None:
        key = RETRIES if task.episode in self._groups[RETRIES] else _group(task)
        del self._groups[key][task.episode]
        if key != RETRIES and not self._groups[key]:
            del self._groups[key]

    def retry(self, task: Task) -> None:
        self._groups[RETRIES][task.episode] = task

    def next_for_server(self, candidates: Iterable[Task], slot: str | None, lookahead: int) -> Task | None:
        """Of these tasks, in order, the one whose server a worker should have next. `slot` is its present one."""
        near = self._as_urgent(itertools.islice(candidates, lookahead))
        return min(near, key=lambda task: self._slot_of(task) != slot, default=None)

    def next_for_town(self, candidates: Iterable[Task], previous: Task | None) -> Task | None:
        """Of these tasks for one server, in order, the one to drive after `previous`."""
        _, first_group = next(itertools.groupby(candidates, _group), (None, ()))
        town, arm = (previous.route.town, previous.episode.arm) if previous else (None, None)
        return min(
            self._as_urgent(first_group),
            key=lambda task: (task.route.town != town, task.episode.arm != arm),
            default=None,
        )

    def _as_urgent(self, tasks: Iterable[Task]) -> list[Task]:
        """The first task, and those of its look that are not much shorter."""
        near = list(tasks)
        expected_s = self._expected_s or (lambda _: 0.0)
        least_s = expected_s(near[0]) / MUCH_LONGER if near else 0.0
        return [task for task in near if task.look == near[0].look and expected_s(task) >= least_s]


def _group(task: Task) -> Group:
    return task.look, task.episode.repeat, task.episode.seed
