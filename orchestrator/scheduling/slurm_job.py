"""What runs inside a Slurm job: the local scheduler, on the shared study folder."""

import contextlib
import os
import signal
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from submitit.helpers import Checkpointable

from orchestrator.config.arms import Arm
from orchestrator.config.sections import Execution
from orchestrator.errors import Unavailable
from orchestrator.scheduling.local import LocalScheduler
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision.context import RunContext
from routekit.errors import InputError


@dataclass(frozen=True)
class JobAnswer:
    node: str
    value: Any = None
    hardware: dict[str, Any] | None = None
    error: InputError | Unavailable | None = None


class SlurmJob(Checkpointable):
    """Calls one method of the scheduler. Being checkpointable, it is queued again at its time limit."""

    def __init__(self, execution: Execution, arms: Mapping[str, Arm], study: Path) -> None:
        self._execution, self._arms, self._study = execution, arms, study

    def __call__(self, method: str, *arguments: Any) -> JobAnswer:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # submitit would ignore a cancellation
        node = os.environ["SLURMD_NODENAME"]
        try:
            context = RunContext.of(self._execution, self._arms, StudyFolder(self._study))
            with contextlib.closing(LocalScheduler(context)) as scheduler:
                return JobAnswer(node, getattr(scheduler, method)(*arguments), scheduler.hardware)
        except (InputError, Unavailable) as error:
            return JobAnswer(node, error=error)
