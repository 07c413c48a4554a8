"""One server and its client: runs a harness there, and watches for what goes wrong."""

import contextlib
import logging
import shutil
import time
from collections.abc import Callable, Iterator
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.errors import Paused
from orchestrator.runtimes import Containers
from orchestrator.runtimes.job_runner import SCRIPT, ContainerEnded, JobRunner, listen
from orchestrator.runtimes.slot_spec import ContainerSpec, SlotSpec, slot_spec
from orchestrator.study.attempts import Claim
from orchestrator.supervision.context import POLL_S, RunContext, Timeouts
from orchestrator.supervision.diagnosis import KILLED, OUT_OF_MEMORY, describe_exit
from orchestrator.supervision.disk import require_space, shortage
from orchestrator.supervision.harness_process import AGENT_LOG, HarnessProcess
from orchestrator.supervision.outcome import SlotFault, conclude, refuse_changed_agent
from orchestrator.supervision.server import Server
from orchestrator.supervision.task import Task
from orchestrator.supervision.watchdog import Watchdog
from routekit.agents.bridge.channel import AGENT_ENDED
from routekit.episode.file import EpisodeFile, ServerInfo
from routekit.episode.heartbeat import Phase
from routekit.episode.result import FILE_NAME as RESULT_FILE
from routekit.episode.result import AttemptResult
from routekit.errors import InputError

CONTAINER_START_S = 120.0
IMPORT_POLL_S = 0.01
AGENT_EXIT_S = 2.0
AGENT_PHASES = (Phase.IMPORTING, Phase.AGENT_SETUP, Phase.AGENT)
SEARCH_S = 10.0

log = logging.getLogger(__name__)


@contextlib.contextmanager
def open_slot(context: RunContext, arm: Arm, gpu: str | None) -> Iterator["Slot"]:
    """The slot for all arms with this one's agent and engine. Raises ContainerEnded if it cannot start."""
    spec = slot_spec(arm, context.execution, context.attempts.study).on_gpu(gpu)
    require_space(context.attempts.study)
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(context.runtime.folder(spec))
        runners = tuple(
            stack.enter_context(contextlib.closing(JobRunner(folder / role, container.packages)))
            for role, container in spec.containers.items()
        )
        containers = stack.enter_context(context.runtime.open(spec, folder))
        for runner in runners:
            stack.callback(runner.close)  # first, so that the containers can end by themselves
        deadline = time.monotonic() + CONTAINER_START_S
        while not all(runner.ready for runner in runners):
            context.check_not_stopped()
            listen(runners, POLL_S)
            if failure := containers.failure() or (
                time.monotonic() > deadline and "its containers or processes did not start"
            ):
                raise ContainerEnded(failure)
        slot = Slot(context, spec, containers, runners, Timeouts.of(context.execution.timeouts, arm.engine))
        stack.callback(_name_lost_files, context, spec.agent_container, runners[-1])
        stack.callback(slot.drop_spare)
        yield slot


def _name_lost_files(context: RunContext, container: ContainerSpec, runner: JobRunner) -> None:
    """Warn of what an agent wrote to its working folder, where that exists only in its container."""
    workdir, mounts = container.workdir, (*container.read_only, *container.writable)
    if not container.home or not workdir or any(map(workdir.is_relative_to, mounts)):
        return
    since_the_start = ["-newer", str(runner.folder / SCRIPT)]
    with contextlib.suppress(ContainerEnded, OSError):
        job = runner.start("find", ["find", str(workdir), "-xdev", "-type", "f", *since_the_start])
        deadline = time.monotonic() + SEARCH_S
        while job.status is None and time.monotonic() < deadline:
            listen([runner], POLL_S)
        runner.stop(job)
        if lost := [line for line in job.log.recent(context.secrets).splitlines() if line.startswith("/")]:
            log.warning(
                f"The agent wrote {lost[0]}{f' and {len(lost) - 1} more' if lost[1:] else ''} inside its "
                "container, which is now removed. Files under $SAVE_PATH and ~ are kept."
            )


class Slot:
    def __init__(
        self,
        context: RunContext,
        spec: SlotSpec,
        containers: Containers,
        runners: tuple[JobRunner, ...],
        timeouts: Timeouts,
    ) -> None:
        self._context, self._containers, self._runners, self._timeouts = (
            context,
            containers,
            runners,
            timeouts,
        )
        self._client, self._agent_container, self._gpu = runners[1], runners[-1], spec.agent_container.gpu
        self._spare: HarnessProcess | None = None
        self.server = Server(context, spec, containers, runners, timeouts)
        self.broken = False  # a container has ended, so the slot must be opened anew

    def refresh(self) -> None:
        """Read the job runners' pending messages, and mark the slot broken if one has ended."""
        try:
            listen(self._runners, 0)
        except ContainerEnded:
            self.broken = True

    def prepare(self, arm: Arm) -> HarnessProcess:
        """A harness for the next episode, importing now, so that the GPU need not wait for that later."""
        if self._spare and (self._spare.arm != arm or not self._spare.alive):
            self.drop_spare()
        if not self._spare:
            folder = self._context.attempts.new_running_folder()
            self._spare = HarnessProcess(
                arm, folder, self._client, self._agent_container, self._timeouts.agent_s
            )
        return self._spare

    def drop_spare(self) -> None:
        if self._spare:
            self._spare.stop()
            shutil.rmtree(self._spare.folder, ignore_errors=True)
            self._spare = None

    def check(self, arm: Arm) -> dict[str, Any]:
        """What the arm's harness imported, with no server running. InputError if it cannot."""
        harness = self.prepare(arm)
        watchdog, stall = Watchdog(harness.folder, self._timeouts), None
        while not harness.has_reported() and harness.alive and not (stall := watchdog.stall()):
            self._context.check_not_stopped()
            listen(self._runners, IMPORT_POLL_S)
        if not (found := harness.report()):
            raise harness.start_failure(stall, self._context.secrets)
        if "error" in found:
            raise InputError(self._context.secrets.mask(found["error"]))
        return found

    def drive(self, task: Task, claim: Claim, more_to_come: Callable[[], bool]) -> AttemptResult:
        """One attempt on the running server. Its folder is complete when this returns."""
        arm = self._context.arms[task.episode.arm]
        started = time.monotonic()
        town = self._context.attempts.study / "maps" / arm.engine.name / f"{task.route.town}.xodr"
        timeouts = Timeouts.of(self._context.execution.timeouts, arm.engine, [town])
        harness, self._spare = self.prepare(arm), None
        assert self.server.job
        server_log = self.server.job.log
        server_log.start_over()
        claim.work_in(harness.folder)
        try:
            fault = self._supervise(harness, harness.has_reported, IMPORT_POLL_S, timeouts)
            if not fault and not refuse_changed_agent(self._context, harness):
                self._episode_file(task, arm).write(harness.folder)
                if more_to_come():
                    self.prepare(arm)
                fault = self._supervise(harness, lambda: False, POLL_S, timeouts)
        finally:
            full_disk = shortage(self._context.attempts.study)  # before the agent's files are freed
            harness.stop()
            harness.keep_logs(self._context.secrets)
            server_log.save(harness.folder / "server.log", self._context.secrets)
        if fault or (arm.engine.real and not arm.engine.profile.reuse_server):
            self.server.stop()
        result = conclude(self._context, harness, fault, time.monotonic() - started, self._gpu)
        if full_disk and result.reason:  # a failure or a crash; as an interruption it costs no attempt
            (harness.folder / RESULT_FILE).unlink()
            raise Paused(full_disk)
        return result

    def _supervise(
        self, harness: HarnessProcess, reached: Callable[[], bool], poll_s: float, timeouts: Timeouts
    ) -> SlotFault | None:
        """Wait until the harness has reached that point, or ended. None if all went well."""
        watchdog = Watchdog(harness.folder, timeouts)
        try:
            while harness.job.status is None and self.server.running and not reached():
                self._context.check_not_stopped()
                if harness.agent_ended_early:
                    return self._agent_fault(harness) or SlotFault(AGENT_ENDED)
                if stall := watchdog.stall():
                    in_agent = harness.agent and watchdog.beat.phase in AGENT_PHASES
                    return self._server_fault() or SlotFault(
                        stall + (f"; see {AGENT_LOG}" if in_agent else "")
                    )
                if (
                    watchdog.should_ping_server()
                    and not self.server.answers()
                    and watchdog.heartbeat_unchanged()
                ):
                    silence = "the server hung: it answers no call (timeouts.tick_s)"
                    return self._server_fault() or SlotFault(silence, of_server=True)
                listen(self._runners, poll_s)
            agent_fault = self._agent_fault(harness) if harness.job.status else None
        except ContainerEnded as error:
            self.broken = True
            return SlotFault(str(error), of_server=True)
        if not self.server.running:
            return self._server_fault()
        if harness.job.status == KILLED and self._containers.out_of_memory():
            return SlotFault(f"the client died: {OUT_OF_MEMORY}")
        if harness.job.status:  # a server's crash handler can outlast the client that it took with it
            client_fault = SlotFault(f"the client {describe_exit(harness.job.status)}")
            return self._server_fault() or agent_fault or client_fault
        return None

    def _agent_fault(self, harness: HarnessProcess) -> SlotFault | None:
        """How a bridged agent's process died, if it did. A healthy one leaves when its harness does."""
        deadline = time.monotonic() + AGENT_EXIT_S
        while harness.agent and harness.agent.status is None and time.monotonic() < deadline:
            listen(self._runners, IMPORT_POLL_S)
        if not harness.agent or not harness.agent.status:
            return None
        if harness.agent.status == KILLED and self._containers.out_of_memory():
            return SlotFault(f"the agent's process died: {OUT_OF_MEMORY}", of_agent=True)
        ending = describe_exit(harness.agent.status)
        return SlotFault(f"the agent's process {ending}; see {AGENT_LOG}", of_agent=True)

    def _server_fault(self) -> SlotFault | None:
        """None if the server runs and its log has no known fatal line."""
        known = self.server.diagnosis()
        return SlotFault(f"the server died: {known}", of_server=True) if known else None

    def _episode_file(self, task: Task, arm: Arm) -> EpisodeFile:
        server = ServerInfo(
            port=self.server.port,
            traffic_manager_port=self.server.traffic_manager_port,
            private_network=self._containers.private_network,
            map_name=arm.map_name(task.route.town),
            ego_blueprint=arm.engine.profile.ego,
            traffic_blueprints=arm.engine.profile.traffic,
            substitutions=arm.engine.profile.substitutions,
        )
        episode = task.episode
        return EpisodeFile(
            arm.setup,
            server,
            arm.engine.with_own_weather(task.route),
            task.dense_route,
            episode.traffic_seed,
            task.stop_after_s,
            episode.injection,
        )
