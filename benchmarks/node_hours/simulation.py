"""A study on a simulated clock: the product's own queue, order and looks, with modelled workers and folder.

It has no overhead. `replay.py` runs the same draws through the command line, as a check on it.
"""

import math
from collections.abc import Callable, Collection, Generator, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from types import SimpleNamespace

from benchmarks.node_hours import verdicts
from benchmarks.node_hours.cases import Case, Outcome, busy_share
from benchmarks.node_hours.workloads import ATTEMPTS, IMPORT_S, SERVER_START_S, Draw
from orchestrator.config.engines import load_profile
from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.results.registration import Registration, RouteSeed
from orchestrator.scheduling.looks import Looks
from orchestrator.scheduling.queue import Queue
from orchestrator.scheduling.workload import Workload
from orchestrator.study.attempts import AttemptHistory
from orchestrator.supervision.task import Task
from routekit.episode.result import AttemptResult
from routekit.routes.route import Route

# A process yields the moment until which it sleeps, and what wakes it sooner.
Process = Generator[tuple[float, Callable[[], object]], None, None]


class Clock:
    def __init__(self, now: float) -> None:
        self.now = now

    def run(self, processes: Iterable[Process], done: Callable[[], bool]) -> None:
        """Then it closes the processes, as a study that ends stops its work in flight."""
        sleeping = dict.fromkeys(processes, (self.now, bool))
        while not done():
            woken = False
            for process, (until, wakes) in sleeping.items():
                if until <= self.now or wakes():
                    sleeping[process], woken = next(process), True
            if not woken:
                self.now = min(until for until, _ in sleeping.values())
                assert self.now < math.inf, "every worker waits, and the study has not ended"
        for process in sleeping:
            process.close()


class Folder:
    """In place of a study's attempts and claims on disk."""

    def __init__(self) -> None:
        self.histories: dict[Episode, AttemptHistory] = {}
        self.claimed: set[Episode] = set()
        self.spans: list[tuple[float, float]] = []

    def history(self, episode: Episode) -> AttemptHistory:
        return self.histories.get(episode) or AttemptHistory([])

    def add(self, episode: Episode, result: AttemptResult) -> None:
        self.histories[episode] = AttemptHistory([*self.history(episode).attempts, (None, result)])

    def is_claimed(self, episode: Episode) -> bool:
        return episode in self.claimed

    def claim(self, episode: Episode) -> SimpleNamespace | None:
        if episode in self.claimed:
            return None
        self.claimed.add(episode)
        return SimpleNamespace(release=partial(self.claimed.remove, episode))


@dataclass(frozen=True)
class Stage:
    """In place of a manifest, of which `Looks` reads only the episodes."""

    arms: tuple[str, ...]
    route_seeds: list[RouteSeed]

    def model_copy(self, update: dict) -> "Stage":
        return replace(self, **update)

    @property
    def episodes(self) -> list[Episode]:
        return episodes_of(self.route_seeds, self.arms)


class DrawnLooks(Looks):
    """The product's decision on a draw is the same whenever it is made, so it is made once."""

    def __init__(self, arms: tuple[str, ...], registration: Registration, stopping_look: int) -> None:
        stages = [registration.route_seeds(look) for look in registration.looks]
        super().__init__(None, Stage(arms, []), registration, stages)
        self._stopping_look = stopping_look

    def _stops(self) -> bool:
        return self.current + 1 == self._stopping_look


@dataclass
class Node:
    """This machine, or one Slurm job."""

    queue: Queue
    free_turns: int
    line: list["Worker"]
    changes: int = 0  # to its queue


class Worker:
    """Follows `orchestrator.scheduling.worker`. A slot has its arm's name."""

    def __init__(self, study: "Study", node: Node, number: int) -> None:
        self._study, self._clock, self._node, self._number = study, study.clock, node, number
        self._queue = node.queue
        self._arm: str | None = None
        self._warm = False
        self._imported_at: dict[str, float] = {}  # by arm: when its next harness is ready
        self._previous: Task | None = None
        node.queue.add_worker(number, set(study.arms))

    def work(self) -> Process:
        while True:
            with self._queue.readying(self._number, self._arm, self._warm) as task:
                if task and not (self._warm and self._arm == task.episode.arm):
                    self._arm = task.episode.arm
                    self._imported_at.setdefault(self._arm, self._clock.now + IMPORT_S)
                    yield self._clock.now + SERVER_START_S, self._has_no_work
                    self._node.changes += 1
            self._warm = bool(task) and not self._has_no_work()
            if self._warm:
                yield from self._take_a_turn()
            elif not task:
                yield math.inf, lambda seen=self._node.changes: self._node.changes > seen

    def _has_no_work(self) -> bool:
        return not self._queue.has_work(self._number, self._arm)

    def _take_a_turn(self) -> Process:
        node = self._node
        node.line.append(self)
        yield math.inf, lambda: node.line.index(self) < node.free_turns or self._has_no_work()
        node.line.remove(self)
        if self._has_no_work():
            self._warm = False
        elif taken := self._queue.take(self._number, self._arm, self._previous):
            node.free_turns -= 1
            yield from self._attempt(*taken)
            node.free_turns += 1
            node.changes += 1

    def _attempt(self, task: Task, claim: SimpleNamespace) -> Process:
        clock, draw, folder, episode = self._clock, self._study.draw, self._study.folder, task.episode
        attempt, self._previous = folder.history(episode).failures, task
        started = max(clock.now, self._imported_at.get(self._arm, clock.now + IMPORT_S))
        self._imported_at[self._arm] = started + IMPORT_S
        ends = started + draw.attempt_s(episode, attempt)
        try:
            yield ends, lambda: not self._queue.wants(task)
        finally:
            folder.spans.append((min(started, clock.now), clock.now))
        finished, crashed = clock.now >= ends, draw.crash_at(episode, attempt) is not None
        if finished:
            folder.add(episode, AttemptResult("missing" if crashed else "scored", slot_s=ends - started))
        self._warm = finished and not crashed and _reuses_server(self._study.case.engine_of(self._arm))
        self._queue.give_back(self._number, task, claim, finished and crashed)


@cache
def _reuses_server(engine: str) -> bool:
    return load_profile(engine).reuse_server


class Study:
    def __init__(self, case: Case, draw: Draw, arms: tuple[str, str], earlier: Folder) -> None:
        """It takes what the `earlier` study has of its arms."""
        self.case, self.draw, self.arms, self.folder = case, draw, arms, Folder()
        self.folder.histories = {key: each for key, each in earlier.histories.items() if key.arm in arms}
        self.clock = Clock(IMPORT_S)  # after the pre-flight check
        self._ended = False
        self._registration = case.registration
        self._verdict = verdicts.decide(draw, arms, self._registration)

    def run(self) -> Outcome:
        tasks = self._tasks()
        if self.case.run_ahead:
            self._drive(tasks, lambda: DrawnLooks(self.arms, self._registration, self._verdict.look))
        else:
            for look in range(self._verdict.look):
                self._drive([task for task in tasks if task.look == look], lambda: None)
        slots, spans = self.case.slots, self.folder.spans
        return Outcome(slots * self.clock.now / 3600, self._verdict, len(spans), busy_share(spans, slots))

    def _tasks(self) -> Collection[Task]:
        tasks: dict[Episode, Task] = {}
        for number, look in enumerate(self._registration.looks):
            for episode in episodes_of(self._registration.route_seeds(look), self.arms):
                drive = self.draw.route(episode.route_id)
                points = range(round(drive.score.route_length_m))  # only their number is read
                route = Route(episode.route_id, drive.town, ())
                tasks.setdefault(episode, Task(episode, route, points, look=number))
        return tasks.values()

    def _drive(self, tasks: Collection[Task], looks: Callable[[], Looks | None]) -> None:
        case = self.case
        jobs, slots = case.jobs, case.slots // case.jobs
        arms = {arm: SimpleNamespace(slot=arm) for arm in self.arms}
        context = SimpleNamespace(attempts=self.folder, arms=arms)
        workloads = [Workload(self.folder, tasks, ATTEMPTS, looks=looks()) for _ in range(jobs + 1)]
        own = workloads.pop()
        parallel = case.long_first and case.slots > 1
        nodes = [Node(Queue(context, workload, bool, parallel), slots, []) for workload in workloads]
        processes = [
            Worker(self, node, number).work() for node in nodes for number in range(case.workers // jobs)
        ]
        self._ended = False
        self.clock.run([*processes, self._watch(own, nodes)], lambda: self._ended)

    def _watch(self, workload: Workload, nodes: list[Node]) -> Process:
        """As the command does, and as each job does of the others' episodes."""
        spans = self.folder.spans
        while True:
            for episode in self.folder.histories.keys() & workload.unsettled.keys():
                workload.is_settled(episode)
            workload.judge()
            if workload.looks and workload.looks.stopped:
                for node in nodes:
                    node.queue.judge()
            self._ended = not workload.left()
            ended = len(spans)
            yield math.inf, lambda ended=ended: len(spans) > ended


def run(case: Case, number: int) -> list[Outcome]:
    """One for each of the case's studies."""
    draw, outcomes, earlier = case.draw(number), [], Folder()
    for arms in case.studies:
        study = Study(case, draw, arms, earlier)
        outcomes.append(study.run())
        earlier = study.folder
    return outcomes
