"""One server and its client: runs a harness there, and watches for what goes wrong."""

import contextlib
import shutil
import time
from collections.abc import Callable, Iterator
from typing import Any

from orchestrator.episodes import Task
from orchestrator.runtimes import Boxes
from orchestrator.runtimes.description import Pair, describe
from orchestrator.runtimes.keeper import Keeper, KeeperGone, listen
from orchestrator.scheduling.context import POLL_S, Context, Timeouts
from orchestrator.scheduling.diagnosis import KILLED, OUT_OF_MEMORY, describe_exit
from orchestrator.scheduling.harness import AGENT_LOG, Harness
from orchestrator.scheduling.outcome import Fault, conclude, refuse_changed_agent
from orchestrator.scheduling.server import Server
from orchestrator.scheduling.watchdog import Watchdog
from orchestrator.sides import Side
from orchestrator.study.attempts import Claim
from routekit import episode as episode_file
from routekit.attempt import AttemptResult
from routekit.bridge.channel import AGENT_ENDED
from routekit.errors import InputError
from routekit.heartbeat import Phase

BOX_START_S = 120.0
IMPORT_POLL_S = 0.01
AGENT_EXIT_S = 2.0
AGENT_PHASES = (Phase.IMPORTING, Phase.AGENT_SETUP, Phase.AGENT)


@contextlib.contextmanager
def open_slot(context: Context, side: Side, gpu: str | None) -> Iterator["Slot"]:
    """The slot for `side` and every other side on the same engine. Raises KeeperGone if it cannot start."""
    pair = describe(context.config, side, context.attempts.study).on_gpu(gpu, context.config.rendering)
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(context.runtime.folder(pair))
        keepers = tuple(
            stack.enter_context(contextlib.closing(Keeper(folder / role, box.packages)))
            for role, box in pair.boxes.items()
        )
        boxes = stack.enter_context(context.runtime.open(pair, folder))
        for keeper in keepers:
            stack.callback(keeper.close)  # first, so that the boxes can end by themselves
        deadline = time.monotonic() + BOX_START_S
        while not all(keeper.ready for keeper in keepers):
            context.check_not_stopped()
            listen(keepers, POLL_S)
            if failure := boxes.failure() or (time.monotonic() > deadline and "its boxes did not start"):
                raise KeeperGone(failure)
        slot = Slot(context, pair, boxes, keepers, Timeouts.of(context.config, side))
        stack.callback(slot.drop_spare)
        yield slot


class Slot:
    def __init__(
        self, context: Context, pair: Pair, boxes: Boxes, keepers: tuple[Keeper, ...], timeouts: Timeouts
    ) -> None:
        self._context, self._boxes, self._keepers, self._timeouts = context, boxes, keepers, timeouts
        self._client, self._agent_box, self._gpu = keepers[1], keepers[-1], pair.agent_box.gpu
        self._spare: Harness | None = None
        self.server = Server(context, pair, boxes, keepers, timeouts)
        self.broken = False  # a box has ended, so the slot must be opened anew

    def refresh(self) -> None:
        """Take in what happened while nobody listened."""
        try:
            listen(self._keepers, 0)
        except KeeperGone:
            self.broken = True

    def prepare(self, side: Side) -> Harness:
        """A harness for the next episode, importing now, so that the GPU need not wait for that later."""
        if self._spare and (self._spare.side != side or not self._spare.alive):
            self.drop_spare()
        if not self._spare:
            folder = self._context.attempts.new_workplace()
            self._spare = Harness(side, folder, self._client, self._agent_box, self._timeouts.agent_s)
        return self._spare

    def drop_spare(self) -> None:
        if self._spare:
            self._spare.stop()
            shutil.rmtree(self._spare.folder, ignore_errors=True)
            self._spare = None

    def check(self, side: Side) -> dict[str, Any]:
        """What the side's harness imported, with no server running. InputError if it cannot."""
        harness = self.prepare(side)
        watchdog, stall = Watchdog(harness.folder, self._timeouts), None
        while not harness.has_reported() and harness.alive and not (stall := watchdog.stall()):
            self._context.check_not_stopped()
            listen(self._keepers, IMPORT_POLL_S)
        if not (found := harness.report()):
            raise harness.start_failure(stall, self._context.secrets)
        if "error" in found:
            raise InputError(self._context.secrets.mask(found["error"]))
        return found

    def drive(self, task: Task, claim: Claim, more_to_come: Callable[[], bool]) -> AttemptResult:
        """One attempt on the running server. Its folder is complete when this returns."""
        side = self._context.sides[task.episode.side]
        started = time.monotonic()
        harness, self._spare = self.prepare(side), None
        assert self.server.job
        server_log, server_log_start = self.server.job.log, self.server.job.log.stat().st_size
        claim.work_in(harness.folder)
        try:
            fault = self._supervise(harness, harness.has_reported, IMPORT_POLL_S)
            if not fault and not refuse_changed_agent(self._context, harness):
                self._episode_file(task, side).write(harness.folder)
                if more_to_come():
                    self.prepare(side)
                fault = self._supervise(harness, lambda: False, POLL_S)
        finally:
            harness.stop()
            harness.keep_logs(self._context.secrets)
            self._context.secrets.copy_log(server_log, harness.folder / "server.log", server_log_start)
        if fault or (self._context.config.real and not side.profile.reuse_server):
            self.server.stop()
        return conclude(self._context, harness, fault, time.monotonic() - started, self._gpu)

    def _supervise(self, harness: Harness, reached: Callable[[], bool], poll_s: float) -> Fault | None:
        """Wait until the harness has reached that point, or ended. None if all went well."""
        watchdog = Watchdog(harness.folder, self._timeouts)
        try:
            while harness.job.status is None and self.server.running and not reached():
                self._context.check_not_stopped()
                if harness.stranded:
                    return self._agent_fault(harness) or Fault(AGENT_ENDED)
                if stall := watchdog.stall():
                    in_agent = harness.agent and watchdog.beat.phase in AGENT_PHASES
                    return self._server_fault() or Fault(stall + (f"; see {AGENT_LOG}" if in_agent else ""))
                if watchdog.doubts_server() and not self.server.answers() and watchdog.stands_still():
                    silence = "the server hung: it answers no call (timeouts.tick_s)"
                    return self._server_fault() or Fault(silence, of_server=True)
                listen(self._keepers, poll_s)
            agent_fault = self._agent_fault(harness) if harness.job.status else None
        except KeeperGone as error:
            self.broken = True
            return Fault(str(error), of_server=True)
        if not self.server.running:
            return self._server_fault()
        if harness.job.status == KILLED and self._boxes.out_of_memory():
            return Fault(f"the client died: {OUT_OF_MEMORY}")
        if harness.job.status:  # a server's crash handler can outlast the client that it took with it
            client_fault = Fault(f"the client {describe_exit(harness.job.status)}")
            return self._server_fault() or agent_fault or client_fault
        return None

    def _agent_fault(self, harness: Harness) -> Fault | None:
        """How a bridged agent's process died, if it did. A healthy one leaves when its harness does."""
        deadline = time.monotonic() + AGENT_EXIT_S
        while harness.agent and harness.agent.status is None and time.monotonic() < deadline:
            listen(self._keepers, IMPORT_POLL_S)
        if not harness.agent or not harness.agent.status:
            return None
        if harness.agent.status == KILLED and self._boxes.out_of_memory():
            return Fault(f"the agent's process died: {OUT_OF_MEMORY}", of_agent=True)
        ending = describe_exit(harness.agent.status)
        return Fault(f"the agent's process {ending}; see {AGENT_LOG}", of_agent=True)

    def _server_fault(self) -> Fault | None:
        """None if it runs, and its log has no last words."""
        known = self.server.diagnosis()
        return Fault(f"the server died: {known}", of_server=True) if known else None

    def _episode_file(self, task: Task, side: Side) -> episode_file.EpisodeFile:
        server = episode_file.Server(
            port=self.server.port,
            traffic_manager_port=self.server.traffic_manager_port,
            private_network=self._boxes.private_network,
            map_name=side.map_name(task.route.town),
            ego_blueprint=side.profile.ego,
            traffic_blueprints=side.profile.traffic,
        )
        episode = task.episode
        return episode_file.EpisodeFile(
            side.setup,
            server,
            task.route,
            task.dense_route,
            episode.traffic_seed,
            task.stop_after_s,
            episode.injection,
        )
