"""One server and its client: runs a harness there, and turns whatever happens into a result."""

import contextlib
import json
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.diagnosis import OUT_OF_MEMORY, describe_exit
from orchestrator.episodes import Task
from orchestrator.runtimes import Boxes
from orchestrator.runtimes.description import Pair, describe
from orchestrator.runtimes.keeper import PYTHON, Job, Keeper, KeeperGone, listen
from orchestrator.scheduling.context import POLL_S, Context, Timeouts
from orchestrator.scheduling.server import Server, last_line, tail
from orchestrator.scheduling.watchdog import Watchdog
from orchestrator.sides import Side
from orchestrator.study.attempts import Claim
from routekit import episode as episode_file
from routekit.attempt import AttemptResult
from routekit.bridge.channel import AGENT_ENDED
from routekit.errors import InputError
from routekit.files import write_json
from routekit.harness import CHECK_FILE, SETUP_FILE
from routekit.heartbeat import FILE_NAME as HEARTBEAT_FILE
from routekit.heartbeat import Phase
from routekit.rules import RULES
from routekit.scorer import score_so_far

MODULES = {
    "executor": "executor_ue5",
    "leaderboard": "leaderboard_ue4",
    "replay": "executor_ue5.controls.replay",
    "capture": "executor_ue5.controls.capture",
}
BOX_START_S = 120.0
IMPORT_POLL_S = 0.01
AGENT_EXIT_S = 2.0
AGENT_LOG = "agent.log"
AGENT_PHASES = (Phase.IMPORTING, Phase.AGENT_SETUP, Phase.AGENT)


@dataclass(frozen=True)
class Harness:
    """A harness process, which imports the agent and then waits for an episode file in its folder."""

    side: Side
    job: Job
    folder: Path
    agent: Job | None = None  # behind the bridge

    @property
    def stranded(self) -> bool:
        """Its agent's process ended before the two met. Once they have, the harness notices for itself."""
        return bool(self.agent and self.agent.status is not None and not (self.folder / CHECK_FILE).exists())

    @property
    def alive(self) -> bool:
        return all(job.status is None for job in (self.job, self.agent) if job)


@dataclass(frozen=True)
class Fault:
    """Why the server is unfit for another episode."""

    reason: str
    of_server: bool = False
    of_agent: bool = False  # its own process, behind the bridge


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
            write_json(folder / SETUP_FILE, asdict(side.setup))
            command = [PYTHON, "-m", MODULES[side.harness], str(folder), "--wait"]
            job = self._client.start("harness", command)
            self._spare = Harness(side, job, folder, self._start_agent(side, folder))
        return self._spare

    def _start_agent(self, side: Side, folder: Path) -> Job | None:
        if not side.setup.agent.bridged:
            return None
        stall = f"--stall-s={self._timeouts.agent_s / 3}"
        return self._agent_box.start("agent", [PYTHON, "-m", "routekit.bridge", str(folder), stall])

    def _stop(self, harness: Harness) -> None:
        self._client.stop(harness.job)
        if harness.agent:
            self._agent_box.stop(harness.agent)

    def drop_spare(self) -> None:
        if self._spare:
            self._stop(self._spare)
            shutil.rmtree(self._spare.folder, ignore_errors=True)
            self._spare = None

    def check(self, side: Side) -> dict[str, Any]:
        """What the side's harness imported, with no server running. InputError if it cannot."""
        harness = self.prepare(side)
        watchdog, answer, stall = Watchdog(harness.folder, self._timeouts), harness.folder / CHECK_FILE, None
        while not answer.exists() and harness.alive and not (stall := watchdog.stall()):
            self._context.check_not_stopped()
            listen(self._keepers, IMPORT_POLL_S)
        if answer.exists():
            found: dict[str, Any] = json.loads(answer.read_bytes())
            if "error" not in found:
                return found
            raise InputError(self._context.secrets.mask(found["error"]))
        if harness.agent and harness.job.status is None:
            cause = (
                stall
                or f"it {describe_exit(harness.agent.status or 0)}: {last_line(tail(harness.agent.log))}"
            )
            raise InputError(
                f"the agent's process cannot start: {self._context.secrets.mask(cause)}. "
                "It needs Python 3.8 or later with NumPy; see `agent.bridge`"
            )
        last_words = last_line(tail(harness.job.log))
        cause = stall or f"it {describe_exit(harness.job.status or 0)}: {last_words}"
        raise InputError(
            f"the {side.harness} harness cannot start for {side.engine}: {self._context.secrets.mask(cause)}. "
            f"It needs a Python with the CARLA client and NumPy; see `engines.{side.engine}.python`"
        )

    def drive(self, task: Task, claim: Claim, more_to_come: Callable[[], bool]) -> AttemptResult:
        """One attempt on the running server. Its folder is complete when this returns."""
        side = self._context.sides[task.episode.side]
        started = time.monotonic()
        harness, self._spare = self.prepare(side), None
        assert self.server.job
        server_log, server_log_start = self.server.job.log, self.server.job.log.stat().st_size
        claim.work_in(harness.folder)
        try:
            fault = self._supervise(harness, (harness.folder / CHECK_FILE).exists, IMPORT_POLL_S)
            if not fault and not self._refuse_changed_agent(harness):
                self._episode_file(task, side).write(harness.folder)
                if more_to_come():
                    self.prepare(side)
                fault = self._supervise(harness, lambda: False, POLL_S)
        finally:
            self._stop(harness)
            for job, name in ((harness.job, "harness.log"), (harness.agent, AGENT_LOG)):
                if job:
                    self._context.secrets.copy_log(job.log, harness.folder / name)
                    job.log.unlink()
            self._context.secrets.copy_log(server_log, harness.folder / "server.log", server_log_start)
        if fault or not (side.profile.reuse_server or not self._context.config.real):
            self.server.stop()
        return self._conclude(harness, fault, time.monotonic() - started)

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
        if harness.job.status == 137 and self._boxes.out_of_memory():
            return Fault(f"the client died: {OUT_OF_MEMORY}")
        if harness.job.status:  # a server's crash handler can outlast the client that it took with it
            return (
                self._server_fault()
                or agent_fault
                or Fault(f"the client {describe_exit(harness.job.status)}")
            )
        return None

    def _agent_fault(self, harness: Harness) -> Fault | None:
        """How a bridged agent's process died, if it did. A healthy one leaves when its harness does."""
        deadline = time.monotonic() + AGENT_EXIT_S
        while harness.agent and harness.agent.status is None and time.monotonic() < deadline:
            listen(self._keepers, IMPORT_POLL_S)
        if not harness.agent or not harness.agent.status:
            return None
        if harness.agent.status == 137 and self._boxes.out_of_memory():
            return Fault(f"the agent's process died: {OUT_OF_MEMORY}", of_agent=True)
        return Fault(
            f"the agent's process {describe_exit(harness.agent.status)}; see {AGENT_LOG}", of_agent=True
        )

    def _server_fault(self) -> Fault | None:
        """None if it runs, and its log has no last words."""
        known = self.server.diagnosis()
        return Fault(f"the server died: {known}", of_server=True) if known else None

    def _conclude(self, harness: Harness, fault: Fault | None, slot_s: float) -> AttemptResult:
        """A finished drive stands whatever happened next, since clients abort in ordinary clean-ups.

        An agent's crash does not if the server failed too: that may be what it crashed on.
        """
        result = AttemptResult.read(harness.folder)
        if result is None:
            self._context.check_not_stopped()  # a batch system signals the server and the client along with us
        if result is None or (result.reason and fault and fault.of_server):
            result = AttemptResult("missing", fault.reason if fault else "the harness ended without a result")
        if fault and fault.of_agent and result.reason == AGENT_ENDED:
            result = replace(result, reason=fault.reason)
        if result.outcome == "missing":
            setup = harness.side.setup
            result = replace(
                result, score_so_far=score_so_far(harness.folder, RULES[setup.rules], setup.limits)
            )
        reason = self._context.secrets.mask(result.reason)
        result = replace(result, reason=reason, slot_s=round(slot_s, 3), gpu=self._gpu)
        result.write(harness.folder)
        for name in (SETUP_FILE, CHECK_FILE, HEARTBEAT_FILE):
            (harness.folder / name).unlink(missing_ok=True)
        return result

    def _refuse_changed_agent(self, harness: Harness) -> bool:
        """Before the drive, so that not even a killed run leaves a score of the changed agent."""
        answer = harness.folder / CHECK_FILE
        now = json.loads(answer.read_bytes()).get("agent_code", {}) if answer.exists() else {}
        at_start = self._context.agent_code.get(harness.side.name, {})
        changed = ", ".join(name for name, digest in now.items() if at_start.get(name, digest) != digest)
        if changed:
            reason = f"{changed} changed while the study ran; undo that and resume"
            AttemptResult("refused", reason).write(harness.folder)
        return bool(changed)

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
