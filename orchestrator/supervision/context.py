"""What every part of a running study shares."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.config.arms import Arm, environments_of
from orchestrator.config.engines import Engine
from orchestrator.config.secrets import Secrets
from orchestrator.config.sections import Execution, TimeoutsConfig
from orchestrator.config.server_address import ServerAddress
from orchestrator.runtimes import Runtime, make_runtime
from orchestrator.runtimes.terminal import Terminal
from orchestrator.study.attempts import Attempts
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision.attachment import Attachment
from routekit.routes.map_size import is_large

POLL_S = 0.1


class Stopped(Exception):
    """The run is ending, so this thread should leave its work and tidy up."""


class Cancelled(Exception):
    """The run goes on, but no longer wants this worker's launch or attempt."""


@dataclass(frozen=True)
class Timeouts:
    """Wall-clock seconds without progress, after which something counts as hung."""

    launch_s: float
    load_s: float
    tick_s: float
    agent_s: float
    cleanup_s: float = 30.0

    @classmethod
    def of(cls, given: TimeoutsConfig, engine: Engine, maps: Iterable[Path] = ()) -> "Timeouts":
        """The defaults are longer if one of these OpenDRIVE files, or of the stand-in's, is a large map.

        The evaluator then plans over the whole town twice before it drives, and ticks wait for tiles to stream in.
        """
        launch_s, load_s, tick_s = (
            (engine.profile.launch_s, 300.0, 60.0) if engine.real else (60.0, 30.0, 10.0)
        )
        files = maps if engine.real else engine.standin_maps.values()
        if any(file.is_file() and is_large(file.stat().st_size) for file in files):
            launch_s, load_s, tick_s = max(launch_s, 300.0), 1200.0, 4 * tick_s
        return cls(given.launch_s or launch_s, given.load_s or load_s, given.tick_s or tick_s, given.agent_s)


NO_TIMEOUTS = Timeouts(math.inf, math.inf, math.inf, math.inf, math.inf)


@dataclass(frozen=True)
class RunContext:
    execution: Execution
    arms: Mapping[str, Arm]
    runtime: Runtime
    attempts: Attempts
    secrets: Secrets
    stop: threading.Event = field(default_factory=threading.Event)
    cancelled: Callable[[], bool] = lambda: False  # each worker has a context of its own for this
    terminal: Terminal | None = None  # the agent's, in a drive that a user attends
    attachments: Mapping[ServerAddress, Attachment] = field(default_factory=dict)  # the user's own servers

    @classmethod
    def of(cls, execution: Execution, arms: Mapping[str, Arm], study: StudyFolder) -> "RunContext":
        agents = [arm.agent for arm in arms.values()]
        secrets = Secrets(*environments_of(arms.values()))
        for agent in agents:
            secrets.refuse_in_agent_config(agent.config)
        runtime = make_runtime(execution.runtime, study.label)
        return cls(execution, arms, runtime, study.attempts, secrets)

    def harness_timeouts(self, engine: Engine, maps: Iterable[Path] = ()) -> Timeouts:
        """There are none at a terminal, where the agent may stand at a breakpoint for any time."""
        return NO_TIMEOUTS if self.terminal else Timeouts.of(self.execution.timeouts, engine, maps)

    def check_not_stopped(self) -> None:
        if self.stop.is_set():
            raise Stopped
        if self.cancelled():
            raise Cancelled
