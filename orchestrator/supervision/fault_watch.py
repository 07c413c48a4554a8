"""Watches a slot while its harness works, and says which of its processes failed."""

import time
from collections.abc import Callable, Collection

from orchestrator.runtimes import Containers
from orchestrator.runtimes.job_runner import JobRunner, listen
from orchestrator.supervision.context import RunContext, Timeouts
from orchestrator.supervision.diagnosis import KILLED, OUT_OF_MEMORY, crashed, describe_exit
from orchestrator.supervision.harness_process import Companion, HarnessProcess
from orchestrator.supervision.outcome import SlotFault
from orchestrator.supervision.servers import Servers
from orchestrator.supervision.watchdog import Watchdog
from routekit.episode.heartbeat import Phase

QUICK_POLL_S = 0.01
COMPANION_EXIT_S = 2.0
AGENT_PHASES = (Phase.IMPORTING, Phase.AGENT_SETUP, Phase.AGENT)
SERVER_PHASES = (Phase.LOADING, Phase.SIMULATOR)


class FaultWatch:
    def __init__(
        self, context: RunContext, containers: Containers, runners: Collection[JobRunner], servers: Servers
    ) -> None:
        self._context, self._containers, self._runners, self._servers = context, containers, runners, servers

    def until(
        self, harness: HarnessProcess, reached: Callable[[], bool], poll_s: float, timeouts: Timeouts
    ) -> SlotFault | None:
        """Wait until the harness has reached that point, or ended. None if all went well. Raises ContainerEnded."""
        watchdog = Watchdog(harness.folder, timeouts)
        while harness.job.status is None and self._servers.running and not reached():
            self._context.check_not_stopped()
            if ended := harness.companion_ended_early:
                return self._companion_fault(ended) or SlotFault(ended.peer.ended)
            if stall := watchdog.stall():
                return self._dead_server() or self._stall_fault(harness, watchdog.beat.phase, stall)
            if (
                watchdog.should_ping_server()
                and (hung := self._hung_server())
                and watchdog.heartbeat_unchanged()
            ):
                return self._dead_server() or hung
            listen(self._runners, poll_s)
        companion_fault = self._fault_of_companions(harness) if harness.job.status else None
        if not self._servers.running:
            return self._dead_server()
        if harness.job.status == KILLED and self._containers.out_of_memory():
            return SlotFault(f"the client died: {OUT_OF_MEMORY}")
        if harness.job.status:  # a server's crash handler can outlast the client that it took with it
            client_fault = SlotFault(f"the client {describe_exit(harness.job.status)}")
            return self._dead_server() or companion_fault or client_fault
        return None

    def exit_status(self, companion: Companion, limit_s: float = COMPANION_EXIT_S) -> int | None:
        """The companion's exit status, or None if it still runs after `limit_s`.

        It should exit when its harness does.
        """
        deadline = time.monotonic() + limit_s
        while companion.job.status is None and time.monotonic() < deadline:
            listen(self._runners, QUICK_POLL_S)
        return companion.job.status

    def _stall_fault(self, harness: HarnessProcess, phase: Phase, stall: str) -> SlotFault:
        if harness.agent and phase in AGENT_PHASES:
            return SlotFault(f"{stall}; see {harness.agent.log_name}")
        if harness.renderer and phase in SERVER_PHASES:  # either server may hang, or the renderer
            hung = self._hung_server()
            both_answer = SlotFault(f"{stall}; both servers answer, so see {harness.renderer.log_name} too")
            return self._dead_server() or hung or both_answer
        return SlotFault(stall)

    def _fault_of_companions(self, harness: HarnessProcess) -> SlotFault | None:
        """The fault of the agent's or the renderer's process.

        The renderer's does not count if the harness crashed.
        """
        suspects = (harness.agent, None if crashed(harness.job.status) else harness.renderer)
        return next(filter(None, (self._companion_fault(each) for each in suspects if each)), None)

    def _companion_fault(self, companion: Companion) -> SlotFault | None:
        """How its process died, if it did."""
        if not (status := self.exit_status(companion)):
            return None
        if status == KILLED and self._containers.out_of_memory():
            ending = f"died: {OUT_OF_MEMORY}"
        else:
            ending = f"{describe_exit(status)}; see {companion.log_name}"
        return SlotFault(f"{companion.title} {ending}", explains=companion.peer.ended)

    def _hung_server(self) -> SlotFault | None:
        for server in self._servers:
            if not server.answers():
                return SlotFault(f"{server.title} hung: it answers no call (timeouts.tick_s)", of_server=True)
        return None

    def _dead_server(self) -> SlotFault | None:
        """The fault of a server that has exited or logged a known fatal line, or None."""
        for server in self._servers:
            if known := server.diagnosis():
                return SlotFault(f"{server.title} died: {known}", of_server=True)
        return None
