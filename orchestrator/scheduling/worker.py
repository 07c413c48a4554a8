"""A worker is a share of one GPU. It drives one episode at a time, in its slot for that episode's agent and engine."""

import contextlib
import logging
from collections.abc import Callable
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.config.engines import Engine
from orchestrator.errors import Unavailable
from orchestrator.results.episodes import Episode
from orchestrator.runtimes.job_runner import ContainerEnded
from orchestrator.scheduling.queue import Queue
from orchestrator.study.attempts import Claim
from orchestrator.supervision.context import RunContext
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


def _left_out(town: str, engine: Engine, found: list[ServerFacts]) -> bool:
    """Whether a server has that town, and has not given its map."""
    names = (part.profile.map_name(town) for part in engine.parts)
    return any(
        name in facts.towns and name not in facts.maps for name, facts in zip(names, found, strict=True)
    )


class Worker:
    def __init__(self, context: RunContext, number: int, gpu: str | None, slot_names: set[str]) -> None:
        self._context, self.number, self.gpu, self.slot_names = context, number, gpu, slot_names
        self._slots: dict[str, tuple[Slot, contextlib.ExitStack]] = {}
        self._current: str | None = None  # the only one whose server may be running
        self._failed: dict[str, set[Episode]] = {name: set() for name in slot_names}  # since its last score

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
        while True:
            self._context.check_not_stopped()
            if taken := queue.take(self.number, self._current):
                self._attempt(queue, *taken, on_result)
                continue
            self.stop_server()
            if not queue.wait(self.number):
                return

    def stop_server(self) -> None:
        """An idle server renders flat out, and slows its neighbours threefold."""
        if self._current in self._slots:
            self._slots[self._current][0].servers.stop()

    def retire(self, name: str) -> None:
        self.slot_names.discard(name)
        self._close_slot(name)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for name in list(self._slots):
                stack.callback(self._close_slot, name)

    def _attempt(self, queue: Queue, task: Task, claim: Claim, on_result: OnResult) -> None:
        arm, result = self._context.arms[task.episode.arm], None
        try:
            require_space(self._context.attempts.study)
            result = self._ready_slot(arm).drive(task, claim, lambda: queue.has_more(arm.name))
        except LaunchFailed as error:
            self._retire(queue, arm.slot, f"its server does not start: {error}")
        finally:
            failed = result is not None and result.outcome != "scored"
            settled = queue.give_back(self.number, task, claim, failed)
        if result is None:
            return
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

    def _ready_slot(self, arm: Arm) -> Slot:
        if arm.slot in self._slots:
            slot = self._slots[arm.slot][0]
            slot.refresh()
            if slot.servers.running and not slot.broken:
                return slot
        self._launch(arm)
        return self._slots[arm.slot][0]

    def _launch(self, arm: Arm, towns: tuple[str, ...] = ()) -> list[ServerFacts]:
        """A failed launch is retried here, and never counts against an episode."""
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
        """Each holds an imported agent in memory, which only two arms can afford."""
        for name, (slot, _) in self._slots.items():
            if name != self._current and len(self.slot_names) > 2:
                slot.drop_spare()

    def _slot(self, arm: Arm) -> Slot:
        if arm.slot in self._slots and self._slots[arm.slot][0].broken:
            self._close_slot(arm.slot)
        if arm.slot not in self._slots:
            stack = contextlib.ExitStack()
            self._slots[arm.slot] = (stack.enter_context(open_slot(self._context, arm, self.gpu)), stack)
        return self._slots[arm.slot][0]

    def _close_slot(self, name: str) -> None:
        if name in self._slots:
            self._slots.pop(name)[1].close()

    def label(self, name: str) -> str:
        return f"slot {self.number + 1} ({name}" + (f" on {self.gpu})" if self.gpu else ")")
