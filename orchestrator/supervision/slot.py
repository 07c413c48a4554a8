"""An engine's servers and clients: runs a harness there, one attempt at a time."""

import contextlib
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.errors import Paused
from orchestrator.runtimes import Containers
from orchestrator.runtimes.job_runner import ContainerEnded, JobRunner, listen
from orchestrator.runtimes.roles import Role
from orchestrator.runtimes.slot_spec import SlotSpec, slot_spec
from orchestrator.study.attempts import Claim
from orchestrator.supervision.context import POLL_S, RunContext, Timeouts
from orchestrator.supervision.disk import shortage
from orchestrator.supervision.fault_watch import FaultWatch
from orchestrator.supervision.harness_process import HarnessProcess
from orchestrator.supervision.outcome import SlotFault, conclude, refuse_changed_agent
from orchestrator.supervision.servers import Servers
from orchestrator.supervision.task import Task
from orchestrator.supervision.watchdog import Watchdog
from orchestrator.supervision.working_folder import save_working_folder, writable_working_folder
from routekit.episode.file import EpisodeFile
from routekit.episode.result import FILE_NAME as RESULT_FILE
from routekit.episode.result import AttemptResult
from routekit.errors import InputError

CONTAINER_START_S = 120.0
IMPORT_POLL_S = 0.01
RENDERER_EXIT_S = 5.0


@contextlib.contextmanager
def open_slot(context: RunContext, arm: Arm, gpu: str | None) -> Iterator["Slot"]:
    """The slot for all arms with this one's agent and engine. Raises ContainerEnded if it cannot start."""
    spec = slot_spec(arm, context.execution, context.attempts.study).on_gpu(gpu)
    with contextlib.ExitStack() as stack:
        if context.execution.runtime != "compose":  # whose containers have started already
            spec = stack.enter_context(writable_working_folder(spec))
        folder = stack.enter_context(context.runtime.folder(spec))
        runners = {
            role: stack.enter_context(contextlib.closing(JobRunner(folder / role, container.packages)))
            for role, container in spec.containers.items()
        }
        containers = stack.enter_context(context.runtime.open(spec, folder))
        for runner in runners.values():
            stack.callback(runner.close)  # first, so that the containers can end by themselves
        deadline = time.monotonic() + CONTAINER_START_S
        while not all(runner.ready for runner in runners.values()):
            context.check_not_stopped()
            listen(runners.values(), POLL_S)
            if failure := containers.failure() or (
                time.monotonic() > deadline and "its containers or processes did not start"
            ):
                raise ContainerEnded(failure)
        slot = Slot(context, spec, containers, runners)
        stack.callback(save_working_folder, spec.agent_container, runners[spec.agent_role], context.secrets)
        stack.callback(slot.servers.detach)
        stack.callback(slot.drop_spare)
        yield slot


class Slot:
    def __init__(
        self, context: RunContext, spec: SlotSpec, containers: Containers, runners: Mapping[Role, JobRunner]
    ) -> None:
        self._context, self._runners, self._gpu = context, runners, spec.agent_container.gpu
        self._timeouts = context.harness_timeouts(spec.world.engine)
        self._spare: HarnessProcess | None = None
        self.servers = Servers(context, spec, containers, runners)
        self._watch = FaultWatch(context, containers, runners.values(), self.servers)
        self.broken = False  # a container has ended, so the slot must be opened anew

    def refresh(self) -> None:
        """Read the job runners' pending messages, and mark the slot broken if one has ended."""
        try:
            listen(self._runners.values(), 0)
        except ContainerEnded:
            self.broken = True

    def hold_servers(self) -> None:
        """Keep the servers from rendering while the slot waits for its turn to drive."""
        try:
            for server in self.servers:
                server.hold()
        except ContainerEnded:
            self.broken = True

    def prepare(self, arm: Arm) -> HarnessProcess:
        """Start a harness for the next episode, unless one is waiting. It imports the agent while another drives."""
        if self._spare and (self._spare.arm != arm or not self._spare.alive):
            self.drop_spare()
        if not self._spare:
            folder = self._context.attempts.new_running_folder()
            self._spare = HarnessProcess(
                arm, folder, self._runners, self._timeouts.agent_s, self._context.terminal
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
            listen(self._runners.values(), IMPORT_POLL_S)
        if not (found := harness.report()):
            raise harness.start_failure(stall, self._context.secrets)
        if "error" in found:
            raise InputError(self._context.secrets.mask(found["error"]))
        return found

    def drive(self, task: Task, claim: Claim, more_to_come: Callable[[], bool]) -> AttemptResult:
        """One attempt on the running servers. Its folder is complete when this returns."""
        arm = self._context.arms[task.episode.arm]
        started = time.monotonic()
        town = self._context.attempts.study / "maps" / arm.engine.name / f"{task.route.town}.xodr"
        timeouts = self._context.harness_timeouts(arm.engine, [town])
        harness, self._spare = self.prepare(arm), None
        server_logs = {server.log_name: server.job.log for server in self.servers if server.job}
        for server_log in server_logs.values():
            server_log.start_over()
        claim.work_in(harness.folder)
        try:
            fault = self._supervise(harness, harness.has_reported, IMPORT_POLL_S, timeouts)
            if not fault and not refuse_changed_agent(self._context, harness):
                self._episode_file(task, arm).write(harness.folder)
                if more_to_come():
                    self.prepare(arm)
                fault = self._supervise(harness, lambda: False, POLL_S, timeouts)
            tidy = not fault and self._renderer_tidied_up(harness)
        finally:
            full_disk = shortage(self._context.attempts.study)  # before the agent's files are freed
            harness.stop()
            harness.keep_logs(self._context.secrets)
            for name, server_log in server_logs.items():
                server_log.save(harness.folder / name, self._context.secrets)
        self._pause_if_server_is_lost(harness)
        for server in self.servers:
            server.runs_freely = False
            if not (tidy and server.reusable):
                server.stop()
        result = conclude(self._context, harness, fault, time.monotonic() - started, self._gpu)
        if full_disk and result.reason:  # a failure or a crash; as an interruption it costs no attempt
            (harness.folder / RESULT_FILE).unlink()
            raise Paused(full_disk)
        return result

    def _pause_if_server_is_lost(self, harness: HarnessProcess) -> None:
        """Without a result, the attempt counts as interrupted and costs none. A finished drive stands."""
        result = AttemptResult.read(harness.folder)
        if self.broken or harness.interrupted or (result and not result.reason):
            return
        try:
            loss = self.servers.loss()
        except ContainerEnded:
            self.broken = True
            return
        if loss:
            (harness.folder / RESULT_FILE).unlink(missing_ok=True)
            raise loss

    def _supervise(
        self, harness: HarnessProcess, reached: Callable[[], bool], poll_s: float, timeouts: Timeouts
    ) -> SlotFault | None:
        try:
            return self._watch.until(harness, reached, poll_s, timeouts)
        except ContainerEnded as error:
            self.broken = True
            return SlotFault(str(error), of_server=True)

    def _renderer_tidied_up(self, harness: HarnessProcess) -> bool:
        """Whether the renderer, if there is one, has left its server fit for the next episode."""
        try:
            return not harness.renderer or self._watch.exit_status(harness.renderer, RENDERER_EXIT_S) == 0
        except ContainerEnded:
            self.broken = True
            return False

    def _episode_file(self, task: Task, arm: Arm) -> EpisodeFile:
        episode, town, sensors = task.episode, task.route.town, self.servers.sensors
        return EpisodeFile(
            arm.setup,
            self.servers.world.info(town),
            arm.engine.with_own_weather(task.route),
            task.dense_route,
            episode.traffic_seed,
            task.stop_after_s,
            episode.injection,
            renderer=sensors.info(town) if sensors else None,
        )
