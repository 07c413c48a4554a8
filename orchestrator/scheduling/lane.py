"""A lane is a share of one GPU. It drives one episode at a time, in its slot for that episode's engine."""

import contextlib
import shutil
from collections.abc import Callable
from typing import Any

from orchestrator.episodes import Episode, Task
from orchestrator.errors import Paused, Unavailable
from orchestrator.runtimes.keeper import KeeperGone
from orchestrator.scheduling.context import Context
from orchestrator.scheduling.diagnosis import Diagnosis
from orchestrator.scheduling.queue import Queue
from orchestrator.scheduling.server import LaunchFailed, Survey
from orchestrator.scheduling.slot import Slot, open_slot
from orchestrator.sides import Side
from orchestrator.study.attempts import Claim
from routekit.attempt import AttemptResult

LAUNCHES = 4  # one launch in ten fails by chance, so four in a row are no chance
FAILED_ROUTES = 3  # a lane that fails on this many different routes in a row is itself at fault
FAILED_EPISODES = 6  # at this many even the last lane gives up, before it spoils the whole queue
LEAST_DISK_MB = 20

OnResult = Callable[[Episode, AttemptResult, bool], None]  # the flag: whether the episode is now settled


class Lane:
    def __init__(self, context: Context, number: int, gpu: str | None, engines: set[str]) -> None:
        self._context, self.number, self.gpu, self.engines = context, number, gpu, engines
        self._slots: dict[str, tuple[Slot, contextlib.ExitStack]] = {}
        self._engine: str | None = None  # the only one whose server may be running
        self._failed: dict[str, set[Episode]] = {engine: set() for engine in engines}  # since its last score

    def check(self, side: Side) -> dict[str, Any]:
        try:
            return self._slot(side).check(side)
        except KeeperGone as error:
            raise Unavailable(f"no slot for {side.engine}: {error}") from error

    def survey(self, side: Side, towns: tuple[str, ...]) -> Survey:
        return self._launch(side, towns)

    def inspect(self, side: Side, town: str) -> dict[str, Any]:
        try:
            return self._ready_slot(side).server.inspect(town)
        except (LaunchFailed, KeeperGone) as error:
            return {"error": str(error)}

    def work(self, queue: Queue, on_result: OnResult) -> None:
        while True:
            self._context.check_not_stopped()
            if taken := queue.take(self.number, self._engine):
                self._attempt(queue, *taken, on_result)
                continue
            self.rest()
            if not queue.wait(self.number):
                return

    def rest(self) -> None:
        """Stop the server: an idle one renders flat out, and slows its neighbours threefold."""
        if self._engine in self._slots:
            self._slots[self._engine][0].server.stop()

    def retire(self, engine: str) -> None:
        self.engines.discard(engine)
        self._close_slot(engine)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for engine in list(self._slots):
                stack.callback(self._close_slot, engine)

    def _attempt(self, queue: Queue, task: Task, claim: Claim, on_result: OnResult) -> None:
        side, result = self._context.sides[task.episode.side], None
        try:
            self._require_disk()
            result = self._ready_slot(side).drive(task, claim, lambda: queue.has_more(side.name))
        except LaunchFailed as error:
            self._retire(queue, side.engine, f"its server does not start: {error}")
        finally:
            failed = result is not None and result.outcome != "scored"
            settled = queue.give_back(self.number, task, claim, failed)
        if result is None:
            return
        on_result(task.episode, result, settled)
        self._judge_itself(queue, side.engine, task.episode, result)

    def _judge_itself(self, queue: Queue, engine: str, episode: Episode, result: AttemptResult) -> None:
        failed = self._failed[engine]
        if result.outcome == "scored":
            failed.clear()
        elif self._context.attempts.history(episode).failures == 1:  # else the episode is the suspect
            failed.add(episode)
        routes = {episode.route_id for episode in failed}
        replaceable = len(routes) >= FAILED_ROUTES and queue.has_another_lane(self.number, engine)
        if replaceable or len(failed) >= FAILED_EPISODES:
            self._retire(
                queue, engine, f"{len(failed)} episodes in a row failed there, last as {result.reason}"
            )

    def _require_disk(self) -> None:
        """A full disk would use up the attempts of every episode that is left."""
        study = self._context.attempts.study
        if (free_mb := shutil.disk_usage(study).free / 1e6) < LEAST_DISK_MB:
            raise Paused(
                f"the disk is full ({free_mb:.0f} MB free for {study}); free some space, then repeat the command"
            )

    def _retire(self, queue: Queue, engine: str, why: str) -> None:
        self.retire(engine)
        if not queue.has_another_lane(self.number, engine):
            raise Unavailable(f"no slot is left for {engine}: {why}")
        self._context.say(f"{self.name(engine)} is retired and its work moves: {why}")

    def _ready_slot(self, side: Side) -> Slot:
        if side.engine in self._slots:
            slot = self._slots[side.engine][0]
            slot.refresh()
            if slot.server.running and not slot.broken:
                return slot
        self._launch(side)
        return self._slots[side.engine][0]

    def _launch(self, side: Side, towns: tuple[str, ...] = ()) -> Survey:
        """A failed launch is retried here, and never counts against an episode."""
        if self._engine != side.engine:
            self.rest()
            self._engine = side.engine
        for left in reversed(range(LAUNCHES)):
            try:
                slot = self._slot(side)
                slot.prepare(side)
                return slot.server.launch(towns)
            except KeeperGone as error:
                self._close_slot(side.engine)
                failure = LaunchFailed(Diagnosis(str(error)))
            except LaunchFailed as error:
                failure = error
            if failure.hopeless or not left:
                break
            self._context.say(f"{self.name(side.engine)}: launching again, as the server failed: {failure}")
        raise failure

    def _slot(self, side: Side) -> Slot:
        if side.engine in self._slots and self._slots[side.engine][0].broken:
            self._close_slot(side.engine)
        if side.engine not in self._slots:
            stack = contextlib.ExitStack()
            self._slots[side.engine] = (stack.enter_context(open_slot(self._context, side, self.gpu)), stack)
        return self._slots[side.engine][0]

    def _close_slot(self, engine: str) -> None:
        if engine in self._slots:
            self._slots.pop(engine)[1].close()

    def name(self, engine: str) -> str:
        return f"slot {self.number + 1} ({engine}" + (f" on {self.gpu})" if self.gpu else ")")
