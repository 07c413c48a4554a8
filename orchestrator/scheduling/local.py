"""Runs episodes on this machine, a thread per worker."""

import contextlib
import functools
import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from orchestrator.config.arms import Arm
from orchestrator.errors import Paused, Unavailable
from orchestrator.results.episodes import Episode
from orchestrator.scheduling.pool import WorkerPool
from orchestrator.scheduling.queue import Queue
from orchestrator.scheduling.worker import Worker
from orchestrator.scheduling.workload import Workload
from orchestrator.supervision.context import RunContext, Stopped
from orchestrator.supervision.server import LaunchFailed, ServerFacts
from routekit.episode.result import AttemptResult
from routekit.errors import InputError

CRASH_STREAK = 5
ADJUST_S = 0.5
MOST_THREADS = 1024

T = TypeVar("T")
Job = Callable[[], None]

log = logging.getLogger(__name__)


@contextlib.contextmanager
def local_scheduler(context: RunContext) -> Iterator["LocalScheduler"]:
    """The caller holds the study's lock, so anything of the study that still runs is left over from a killed run."""
    context.attempts.recover()
    context.runtime.clean()
    try:
        with contextlib.closing(LocalScheduler(context)) as scheduler:
            yield scheduler
    finally:
        context.attempts.recover()


class LocalScheduler:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._pool = pool = WorkerPool(context)
        self._workers, slots = pool.workers, pool.slot_names
        self._homes = {slot: self._workers[n % len(self._workers)] for n, slot in enumerate(slots)}
        self._streaks: dict[str, int] = {}
        self._counting = threading.Lock()
        self.hardware: dict[str, Any] = {"slots": pool.slots, "gpus": pool.gpus}

    def check(self) -> dict[str, dict[str, Any]]:
        return self._on_home_workers(list(self._context.arms.values()), Worker.check)

    def query_facts(self, towns: Mapping[str, tuple[str, ...]]) -> dict[str, list[ServerFacts]]:
        found: dict[str, list[ServerFacts]] = {}

        def ask(worker: Worker, arm: Arm) -> None:
            try:
                found[arm.name] = worker.query_facts(arm, towns[arm.name])
            except LaunchFailed as error:
                worker.retire(arm.slot)
                able = [other for other in self._workers if arm.slot in other.slot_names]
                if not able:
                    raise Unavailable(f"the {arm.slot} server does not start: {error}") from error
                log.warning(f"{worker.label(arm.slot)} is retired: its server does not start: {error}")
                self._homes[arm.slot] = able[0]

        while unasked := [self._context.arms[name] for name in towns if name not in found]:
            self._on_home_workers(unasked, ask)
        return found

    def inspect(self, towns: Mapping[str, str]) -> dict[str, list[dict[str, Any]]]:
        arms = [self._context.arms[name] for name in towns]
        return self._on_home_workers(arms, lambda worker, arm: worker.inspect(arm, towns[arm.name]))

    def drive(self, workload: Workload, on_change: Callable[[], None]) -> None:
        if not workload.left():
            return
        slurm = self._context.execution.slurm
        parallel = self._pool.slots > 1 or self._pool.may_grow or bool(slurm and slurm.jobs > 1)
        queue = Queue(self._context, workload, on_change, parallel)
        started: set[Worker] = set()

        def new_jobs() -> list[Job]:
            self._pool.adjust(queue.arms)
            queue.arms_alternate = self._pool.may_grow  # so that all arms meet each number of slots
            if slurm:  # other jobs settle episodes too
                queue.judge()
            new = [worker for worker in self._workers if worker.slot_names and worker not in started]
            started.update(new)
            for worker in new:
                queue.add_worker(worker.number, worker.slot_names)
            return [functools.partial(worker.work, queue, self._judge) for worker in new]

        self._together(new_jobs(), new_jobs)

    def close(self) -> None:
        self._together([worker.close for worker in self._workers])

    def _judge(self, episode: Episode, result: AttemptResult, settled: bool) -> None:
        if result.outcome == "refused":
            raise InputError(f"{episode}: {result.reason}")
        if result.outcome == "missing":
            log.warning(f"{episode}: {result.reason}; {'giving up' if settled else 'trying again'}")
            return
        with self._counting:
            streak = self._streaks.get(episode.arm, 0) + 1 if result.reason else 0
            self._streaks[episode.arm] = streak
        if streak >= CRASH_STREAK:
            raise Paused(
                f"the study is paused: the agent crashed in {streak} episodes in a row on {episode.arm}, last with "
                f"{result.reason}. Fix it and start a new study, or repeat the command to go on"
            )

    def _on_home_workers(self, arms: list[Arm], act: Callable[[Worker, Arm], T]) -> dict[str, T]:
        found: dict[str, T] = {}
        homes = dict(self._homes)

        def visit(worker: Worker) -> None:
            found.update((arm.name, act(worker, arm)) for arm in arms if homes[arm.slot] is worker)

        self._together([functools.partial(visit, worker) for worker in set(homes.values())])
        return {arm.name: found[arm.name] for arm in arms}

    def _together(self, jobs: Sequence[Job], new_jobs: Callable[[], Sequence[Job]] = tuple) -> None:
        """Run the jobs at once, asking now and then for more. The first failure, or Ctrl-C, stops them all."""
        with ThreadPoolExecutor(MOST_THREADS) as pool:
            futures = [pool.submit(job) for job in jobs]
            try:
                while (state := wait(futures, ADJUST_S, FIRST_EXCEPTION)).not_done:
                    if any(future.exception() for future in state.done):
                        self._context.stop.set()
                        break
                    futures += map(pool.submit, new_jobs())
            except BaseException:
                self._context.stop.set()
                while not all(future.done() for future in futures):
                    with contextlib.suppress(KeyboardInterrupt):  # a second must not cut the tidying short
                        wait(futures)
                raise
        for future in futures:
            if (error := future.exception()) and not isinstance(error, Stopped):
                raise error
