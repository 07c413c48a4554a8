"""A worker is a share of one GPU. It drives one episode at a time, in its slot for that episode's agent and engine."""

import contextlib
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.config.engines import Engine
from orchestrator.errors import Unavailable
from orchestrator.results.episodes import Episode
from orchestrator.runtimes.job_runner import ContainerEnded
from orchestrator.scheduling.queue import Queue
from orchestrator.scheduling.turns import Turns
from orchestrator.study.attempts import Claim
from orchestrator.supervision.context import Cancelled, RunContext
from orchestrator.supervision.diagnosis import Diagnosis
from orchestrator.supervision.disk import require_space
from orchestrator.supervision.server import LaunchFailed, ProbeCrashed, ServerFacts
from orchestrator.supervision.slot import Slot, open_slot
from orchestrator.supervision.task import Task
from routekit.episode.result import AttemptResult

LAUNCHES = 4  # one launch in ten fails by chance, so four failures in a row mean a real fault
FAILED_ROUTES = 3  # a worker that fails on this many different routes in a row is itself at fault
FAILED_EPISODES = 6  # at this many even the last worker gives up, before it spoils the whole queue

OnResult = Callable[[Episode, AttemptResult, bool], None]  # the flag: whether the episode is now settled

log = logging.getLogger(__name__)


def _never() -> bool:
    return False


def _left_out(town: str, engine: Engine, found: list[ServerFacts]) -> bool:
    """Whether a server has that town, and has not given its map."""
    names = (part.profile.map_name(town) for part in engine.parts)
    return any(
        name in facts.towns and name not in facts.maps for name, facts in zip(names, found, strict=True)
    )


class Worker:
    def __init__(
        self,
        context: RunContext,
        number: int,
        gpu: str | None,
        slot_names: set[str],
        turns: Turns | None = None,
    ) -> None:
        """It shares `turns` with the card's other workers."""
        self._context = replace(context, cancelled=lambda: self._is_cancelled())
        self.number, self.gpu, self.slot_names, self._turns = number, gpu, slot_names, turns or Turns(1)
        self._slots: dict[str, tuple[Slot, contextlib.ExitStack]] = {}
        self._current: str | None = None  # the only one whose server may be running
        self._previous: Task | None = None
        self._failed: dict[str, set[Episode]] = {name: set() for name in slot_names}  # since its last score
        self._is_cancelled: Callable[[], bool] = _never
        self.driving: tuple[str, Path] | None = None  # the arm and the folder of its attempt
        self.working = False
        self.dismissed = False  # it leaves after its attempt
        self.interrupted = False  # it leaves at once

    def check(self, arm: Arm) -> dict[str, Any]:
        try:
            return self._slot(arm).check(arm)
        except ContainerEnded as error:
            raise Unavailable(f"no slot for {arm.slot}: {error}") from error

    def query_facts(self, arm: Arm, towns: tuple[str, ...]) -> list[ServerFacts]:
        """Launch the servers for their versions, blueprints and these maps; others for those that they left out."""
        found = self._launch(arm, towns)
        while left := tuple(town for town in towns if _left_out(town, arm.engine, found)):
            more = self._launch(arm, left)
            found = [old.with_maps_of(new) for old, new in zip(found, more, strict=True)]
        return found

    def inspect(self, arm: Arm, town: str) -> list[dict[str, Any]]:
        try:
            return [server.inspect(town) for server in self._ready_slot(arm).servers]
        except (LaunchFailed, ContainerEnded) as error:
            return [{"error": str(error)} for _ in arm.engine.parts]

    def work(self, queue: Queue, on_result: OnResult) -> None:
        self.working = True
        while self.slot_names:
            self._context.check_not_stopped()
            if not self._next_attempt(queue, on_result):
                self.stop_server()
                if not queue.wait(self.number):
                    break
        if self.dismissed:
            self.close()
        self.working = False

    def dismiss(self) -> None:
        self.dismissed = True
        self.slot_names.clear()

    def stop_server(self) -> None:
        """Stop the current slot's servers. An idle server renders at full speed, and slows the others."""
        if self._current in self._slots:
            self._slots[self._current][0].servers.stop()

    def retire(self, name: str) -> None:
        self.slot_names.discard(name)
        self._close_slot(name)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for name in list(self._slots):
                stack.callback(self._close_slot, name)

    def _next_attempt(self, queue: Queue, on_result: OnResult) -> bool:
        """Ready a server, wait for a turn, and drive. False if the queue has nothing for it right now."""
        try:
            with queue.readying(self.number, self._current, self._is_warm()) as task:
                if not task:
                    return False
                arm = self._context.arms[task.episode.arm]
                self._is_cancelled = lambda: not queue.has_work(self.number, arm.slot)
                require_space(self._context.attempts.study)
                slot = self._ready_slot(arm)
            with self._turns.turn(lambda: self._wait_with(slot)):
                slot = self._ready_slot(arm)
                if taken := queue.take(self.number, arm.slot, self._previous):
                    self._attempt(queue, slot, *taken, on_result)
        except Cancelled:
            self.stop_server()
        except LaunchFailed as error:
            self._retire(queue, arm.slot, f"its server does not start: {error}")
        finally:
            self._is_cancelled = _never
        return True

    def _wait_with(self, slot: Slot) -> None:
        self._context.check_not_stopped()
        slot.hold_servers()

    def _attempt(self, queue: Queue, slot: Slot, task: Task, claim: Claim, on_result: OnResult) -> None:
        arm, result = self._context.arms[task.episode.arm], None
        self._is_cancelled = lambda: self.interrupted or not queue.wants(task)
        self._previous = task
        try:
            self.driving = arm.name, slot.prepare(arm).folder
            result = slot.drive(task, claim, lambda: queue.has_more(arm.name))
        finally:
            self.driving = None
            failed = result is not None and result.outcome != "scored"
            settled = queue.give_back(self.number, task, claim, failed)
        on_result(task.episode, result, settled)
        self._retire_if_failing(queue, arm.slot, task.episode, result)

    def _retire_if_failing(self, queue: Queue, name: str, episode: Episode, result: AttemptResult) -> None:
        failed = self._failed[name]
        if result.outcome == "scored":
            failed.clear()
        elif self._context.attempts.history(episode).failures == 1:  # else the episode is the suspect
            failed.add(episode)
        routes = {episode.route_id for episode in failed}
        replaceable = len(routes) >= FAILED_ROUTES and queue.has_another_worker(self.number, name)
        if replaceable or len(failed) >= FAILED_EPISODES:
            self._retire(
                queue, name, f"{len(failed)} episodes in a row failed there, last as {result.reason}"
            )

    def _retire(self, queue: Queue, name: str, why: str) -> None:
        self.retire(name)
        if not queue.has_another_worker(self.number, name):
            raise Unavailable(f"no slot is left for {name}: {why}")
        log.warning(f"{self.label(name)} is retired and its work moves: {why}")

    def _is_warm(self) -> bool:
        """Whether its current slot's servers run."""
        if self._current not in self._slots:
            return False
        slot = self._slots[self._current][0]
        slot.refresh()
        return slot.servers.running and not slot.broken

    def _ready_slot(self, arm: Arm) -> Slot:
        if not (self._current == arm.slot and self._is_warm()):
            self._launch(arm)
        return self._slots[arm.slot][0]

    def _launch(self, arm: Arm, towns: tuple[str, ...] = ()) -> list[ServerFacts]:
        """Launch the arm's servers, up to LAUNCHES times. A failed launch never counts against an episode."""
        if self._current != arm.slot:
            self.stop_server()
            self._current = arm.slot
            self._drop_idle_harnesses()
        for left in reversed(range(LAUNCHES)):
            try:
                slot = self._slot(arm)
                slot.prepare(arm)
                return slot.servers.launch(towns)
            except ContainerEnded as error:
                self._close_slot(arm.slot)
                failure = LaunchFailed(Diagnosis(str(error)))
            except LaunchFailed as error:
                failure = error
            require_space(self._context.attempts.study)
            if failure.hopeless or not left:
                break
            cause = "" if isinstance(failure, ProbeCrashed) else "the server failed: "
            log.warning(f"{self.label(arm.slot)}: launching again, as {cause}{failure}")
        if isinstance(failure, ProbeCrashed):
            raise Unavailable(f"{arm.slot}: {failure}")
        raise failure

    def _drop_idle_harnesses(self) -> None:
        """With more than two arms, stop the other slots' waiting harnesses, as each holds an agent in memory."""
        for name, (slot, _) in self._slots.items():
            if name != self._current and len(self.slot_names) > 2:
                slot.drop_spare()

    def _slot(self, arm: Arm) -> Slot:
        if arm.slot in self._slots and self._slots[arm.slot][0].broken:
            self._close_slot(arm.slot)
        if arm.slot not in self._slots:
            require_space(self._context.attempts.study)
            stack = contextlib.ExitStack()
            self._slots[arm.slot] = (stack.enter_context(open_slot(self._context, arm, self.gpu)), stack)
        return self._slots[arm.slot][0]

    def _close_slot(self, name: str) -> None:
        if name in self._slots:
            self._slots.pop(name)[1].close()

    def label(self, name: str) -> str:
        return f"slot {self.number + 1} ({name}" + (f" on {self.gpu})" if self.gpu else ")")
