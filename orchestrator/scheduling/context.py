"""What every part of a running study shares."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from orchestrator import progress
from orchestrator.config import Config
from orchestrator.runtimes import Runtime, make_runtime
from orchestrator.secrets import Secrets
from orchestrator.sides import Side
from orchestrator.study.attempts import Attempts
from orchestrator.study.folder import Study
from orchestrator.study.weights import Stamps, weight_stamps

POLL_S = 0.1


class Stopped(Exception):
    """The run is ending, so this thread should leave its work and tidy up."""


@dataclass(frozen=True)
class Timeouts:
    """Wall-clock seconds without progress, after which something counts as hung."""

    launch_s: float
    load_s: float
    tick_s: float
    agent_s: float

    @classmethod
    def of(cls, config: Config, side: Side) -> "Timeouts":
        launch_s, load_s, tick_s = (side.profile.launch_s, 300.0, 60.0) if config.real else (60.0, 30.0, 10.0)
        given = config.timeouts
        return cls(given.launch_s or launch_s, given.load_s or load_s, given.tick_s or tick_s, given.agent_s)


@dataclass(frozen=True)
class Context:
    config: Config
    sides: Mapping[str, Side]
    runtime: Runtime
    attempts: Attempts
    secrets: Secrets
    say: Callable[[str], None]  # one line for the user, about something that went wrong on the way
    agent_code: dict[str, dict[str, str]] = field(default_factory=dict)  # by side: file hashes at the start
    weights: Stamps = field(default_factory=dict)  # at the start
    stop: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def of(cls, config: Config, sides: Mapping[str, Side], study: Study) -> "Context":
        runtime, secrets = make_runtime(config.runtime, study.label), Secrets(config.agent.env)
        secrets.refuse_in_agent_config(config.agent.config)
        return cls(
            config, sides, runtime, study.attempts, secrets, progress.say, weights=weight_stamps(config.agent)
        )

    def check_not_stopped(self) -> None:
        if self.stop.is_set():
            raise Stopped
