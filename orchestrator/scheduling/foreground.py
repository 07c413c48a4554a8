"""Drives one episode on this machine, with the agent at the user's terminal: one attempt, and no watchdog."""

import contextlib
import logging
from dataclasses import dataclass, field, replace
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.errors import Unavailable
from orchestrator.runtimes.job_runner import ContainerEnded
from orchestrator.runtimes.roles import SERVERS
from orchestrator.runtimes.terminal import Terminal
from orchestrator.scheduling.capacity import worker_cards
from orchestrator.scheduling.worker import LAUNCHES
from orchestrator.supervision import server_facts
from orchestrator.supervision.context import Cancelled, RunContext
from orchestrator.supervision.disk import require_space
from orchestrator.supervision.harness_process import HarnessProcess
from orchestrator.supervision.server import LaunchFailed, ServerFacts
from orchestrator.supervision.slot import Slot, open_slot
from orchestrator.supervision.task import Task
from routekit.errors import InputError

log = logging.getLogger(__name__)


@dataclass
class ForegroundDrive:
    """What is known beside the attempt, which is filed under the episode as any other is."""

    facts: dict[str, Any] = field(default_factory=dict)  # the client, the checkouts, the server's version
    standin: bool = False
    interrupted: bool = False  # by Ctrl-C, or by quitting the debugger


def drive_in_foreground(context: RunContext, task: Task) -> ForegroundDrive:
    """Raises InputError if the agent cannot be imported, and Unavailable if no server starts."""
    arm, drive = context.arms[task.episode.arm], ForegroundDrive()
    waiting: list[HarnessProcess] = []  # it has the keyboard while the server starts
    context = replace(
        context,
        terminal=Terminal(context.secrets),
        cancelled=lambda: any(harness.interrupted for harness in waiting),
    )
    require_space(context.attempts.study)
    card = worker_cards([arm], context.execution)[0]
    try:
        with open_slot(context, arm, card.uuid if card else None) as slot:
            waiting.append(harness := slot.prepare(arm))
            _get_ready(slot, harness, bool(task.route.scenarios), drive)
            context.check_not_stopped()
            waiting.clear()
            claim = context.attempts.claim(task.episode)
            assert claim
            with contextlib.ExitStack() as stack:
                stack.callback(claim.release)
                slot.drive(task, claim, more_to_come=lambda: False)
            drive.interrupted = harness.interrupted
    except (Cancelled, KeyboardInterrupt):
        drive.interrupted = True
    except ContainerEnded as error:
        raise Unavailable(f"no slot for {arm.slot}: {error}") from error
    return drive


def _get_ready(slot: Slot, harness: HarnessProcess, scenarios: bool, drive: ForegroundDrive) -> None:
    """The agent is imported first, so that a mistake in an edit shows before a server has started."""
    arm = harness.arm
    try:
        drive.facts = server_facts.checked_imports(arm.engine, slot.check(arm)["facts"])
    except InputError:
        if harness.interrupted:
            raise Cancelled from None
        raise
    for part, role, facts in zip(arm.engine.parts, SERVERS, _launch(slot, arm), strict=False):
        server_facts.check_server(part, facts, scenarios and arm.setup.match_models)
        drive.facts[role] = facts.version
        drive.standin |= facts.standin


def _launch(slot: Slot, arm: Arm, launches: int = LAUNCHES) -> list[ServerFacts]:
    try:
        return slot.servers.launch()
    except LaunchFailed as failure:
        if failure.hopeless or launches == 1:
            raise Unavailable(f"the {arm.slot} server does not start: {failure}") from failure
        log.warning(f"Launching again, as the server failed: {failure}")
    slot.servers.stop()
    return _launch(slot, arm, launches - 1)
