"""A harness process, which imports the agent and then waits for an episode file in its folder."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.config.engines import Engine
from orchestrator.config.secrets import Secrets
from orchestrator.runtimes import roles
from orchestrator.runtimes.job_runner import PYTHON, Job, JobRunner
from orchestrator.runtimes.roles import Role
from orchestrator.runtimes.terminal import Terminal
from orchestrator.supervision.diagnosis import describe_exit
from orchestrator.supervision.server import last_line
from routekit.agents.bridge.channel import AGENT, Peer
from routekit.episode.debugger import INTERRUPTED_STATUS
from routekit.episode.entry_point import CHECK_FILE, SETUP_FILE
from routekit.errors import InputError
from routekit.files import write_json
from routekit.mirror import RENDERER

MODULES = {
    "executor": "executor_ue5",
    "leaderboard": "leaderboard_ue4",
    "replay": "executor_ue5.controls.replay",
    "capture": "executor_ue5.controls.capture",
}


@dataclass(frozen=True)
class Companion:
    """A process that a harness talks to: a bridged agent's, or a crossed engine's renderer."""

    peer: Peer
    runner: JobRunner
    job: Job

    @property
    def title(self) -> str:
        return f"the {self.peer.name}'s process"

    @property
    def log_name(self) -> str:
        return f"{self.peer.name}.log"


class HarnessProcess:
    """Building one starts it, and its companions with it. `terminal` goes to the process that has the agent."""

    def __init__(
        self,
        arm: Arm,
        folder: Path,
        runners: Mapping[Role, JobRunner],
        agent_s: float,
        terminal: Terminal | None,
    ) -> None:
        self.arm, self.folder = arm, folder
        self._client = client = runners[roles.CLIENT]
        write_json(folder / SETUP_FILE, asdict(arm.setup))
        bridged = arm.setup.agent.bridged
        command = client.client_command(MODULES[arm.harness], str(folder), "--wait")
        self.job = client.start("harness", command, reap=True, terminal=None if bridged else terminal)
        self.agent: Companion | None = None
        self.renderer: Companion | None = None
        if bridged:
            runner = runners[roles.AGENT]
            command = [PYTHON, "-m", "routekit.agents.bridge", str(folder)]
            command += [] if terminal else [f"--stall-s={agent_s / 3}"]
            self.agent = Companion(
                AGENT, runner, runner.start("agent", command, reap=True, terminal=terminal)
            )
        if arm.setup.mirror:
            runner = runners[roles.RENDER_CLIENT]
            command = runner.client_command("routekit.mirror", str(folder))
            self.renderer = Companion(RENDERER, runner, runner.start("renderer", command))
        self._companions = [each for each in (self.agent, self.renderer) if each]

    @property
    def alive(self) -> bool:
        return self.job.status is None and all(each.job.status is None for each in self._companions)

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C, or quitting the debugger, has ended it or its agent."""
        return INTERRUPTED_STATUS in (self.job.status, *(each.job.status for each in self._companions))

    @property
    def companion_ended_early(self) -> Companion | None:
        """A companion that ended before the harness reported its imports.

        After that, the harness notices by itself.
        """
        ended = (each for each in self._companions if each.job.status is not None and not self.has_reported())
        return next(ended, None)

    def has_reported(self) -> bool:
        return (self.folder / CHECK_FILE).exists()

    def report(self) -> dict[str, Any]:
        """What it imported, or under `error` why it could not. Empty until it has reported."""
        return json.loads((self.folder / CHECK_FILE).read_bytes()) if self.has_reported() else {}

    def start_failure(self, stall: str | None, secrets: Secrets) -> InputError:
        """The error to raise for a harness that ended or stalled before it reported its imports."""

        def cause(job: Job) -> str:
            return stall or f"it {describe_exit(job.status or 0)}: {last_line(job.log.recent(secrets))}"

        def needs_a_client(engine: Engine) -> str:
            return f"It needs a Python with the CARLA client and NumPy; see `engines.{engine.name}.python`"

        engine = self.arm.engine
        if self.renderer and self.renderer.job.status is not None and self.job.status is None:
            return InputError(
                f"{self.renderer.title} cannot start for {engine.name}: {cause(self.renderer.job)}. "
                + needs_a_client(engine.sensors)
            )
        if self.agent and self.job.status is None:
            return InputError(
                f"{self.agent.title} cannot start: {cause(self.agent.job)}. "
                "It needs Python 3.8 or later with NumPy; see `agent.bridge`"
            )
        return InputError(
            f"the {self.arm.harness} harness cannot start for {engine.name}: {cause(self.job)}. "
            + needs_a_client(engine.world)
        )

    def stop(self) -> None:
        self._client.stop(self.job)
        for companion in self._companions:
            companion.runner.stop(companion.job)

    def keep_logs(self, secrets: Secrets) -> None:
        """Save the logs of the harness and of its companions in the attempt's folder."""
        self.job.log.save(self.folder / "harness.log", secrets)
        for companion in self._companions:
            companion.job.log.save(self.folder / companion.log_name, secrets)
