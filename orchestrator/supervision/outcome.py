"""An attempt's final result, from its harness's result file and any fault that its slot saw."""

from dataclasses import dataclass, replace

from orchestrator.study.inputs import StudyInputs, record_inputs
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.harness_process import HarnessProcess
from routekit.episode.debugger import BREAKPOINT_FILE, INTERRUPTED_FILE
from routekit.episode.entry_point import CHECK_FILE, SETUP_FILE
from routekit.episode.heartbeat import FILE_NAME as HEARTBEAT_FILE
from routekit.episode.inputs import refusal
from routekit.episode.result import AttemptResult
from routekit.rules import RULES
from routekit.scorer import score_so_far


@dataclass(frozen=True)
class SlotFault:
    """A failure of a server, the client or one of its companions. The servers are restarted after one."""

    reason: str
    of_server: bool = False
    explains: str | None = None  # a reason that the harness may give, which this one states in more detail


def conclude(
    context: RunContext, harness: HarnessProcess, fault: SlotFault | None, slot_s: float, gpu: str | None
) -> AttemptResult:
    """Write and return the attempt's final result.

    A finished drive keeps its score whatever failed afterwards, since clients often abort in clean-up. An agent's
    crash is not scored if the server failed too, as that may have caused it.
    """
    result = AttemptResult.read(harness.folder)
    if result is None:
        context.check_not_stopped()  # a batch system signals the server and the client along with us
    if result is None or (result.reason and fault and fault.of_server):
        result = AttemptResult("missing", fault.reason if fault else "the harness ended without a result")
    if fault and result.reason == fault.explains:
        result = replace(result, reason=fault.reason)
    if result.outcome == "missing":
        setup = harness.arm.setup
        earned = score_so_far(harness.folder, RULES[setup.rules], setup.limits)
        result = replace(result, score_so_far=earned)
    reason = context.secrets.mask(result.reason)
    result = replace(result, reason=reason, slot_s=round(slot_s, 3), gpu=gpu)
    result.write(harness.folder)
    for name in (SETUP_FILE, CHECK_FILE, HEARTBEAT_FILE, BREAKPOINT_FILE, INTERRUPTED_FILE):
        (harness.folder / name).unlink(missing_ok=True)
    record_inputs(harness.folder)
    return AttemptResult.read(harness.folder) or result


def refuse_changed_agent(context: RunContext, harness: HarnessProcess) -> bool:
    """True, with a refusal as the attempt's result, if the agent's inputs have changed. Call it before each drive."""
    changed = StudyInputs(context.attempts.study).expect(harness.arm, harness.folder)
    if changed:
        AttemptResult("refused", refusal(changed)).write(harness.folder)
    return bool(changed)
