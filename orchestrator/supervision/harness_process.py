"""A harness process, which imports the agent and then waits for an episode file in its folder."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.config.secrets import Secrets
from orchestrator.runtimes.job_runner import PYTHON, Job, JobRunner
from orchestrator.supervision.diagnosis import describe_exit
from orchestrator.supervision.server import last_line
from routekit.episode.entry_point import CHECK_FILE, SETUP_FILE
from routekit.errors import InputError
from routekit.files import write_json

MODULES = {
    "executor": "executor_ue5",
    "leaderboard": "leaderboard_ue4",
    "replay": "executor_ue5.controls.replay",
    "capture": "executor_ue5.controls.capture",
}
AGENT_LOG = "agent.log"


class HarnessProcess:
    """Building one starts it, and a bridged agent's own process with it."""

    def __init__(
        self, arm: Arm, folder: Path, client: JobRunner, agent_container: JobRunner, agent_s: float
    ) -> None:
        self.arm, self.folder = arm, folder
        self._client, self._agent_container = client, agent_container
        write_json(folder / SETUP_FILE, asdict(arm.setup))
        self.job = client.start(
            "harness", client.client_command(MODULES[arm.harness], str(folder), "--wait"), reap=True
        )
        self.agent: Job | None = None
        if arm.setup.agent.bridged:
            bridge = [PYTHON, "-m", "routekit.agents.bridge", str(folder), f"--stall-s={agent_s / 3}"]
            self.agent = agent_container.start("agent", bridge, reap=True)

    @property
    def alive(self) -> bool:
        return all(job.status is None for job in (self.job, self.agent) if job)

    @property
    def agent_ended_early(self) -> bool:
        """Whether a bridged agent's process ended before the harness reported. Later the harness notices itself."""
        return bool(self.agent and self.agent.status is not None and not self.has_reported())

    def has_reported(self) -> bool:
        return (self.folder / CHECK_FILE).exists()

    def report(self) -> dict[str, Any]:
        """What it imported, or under `error` why it could not. Empty until it has reported."""
        return json.loads((self.folder / CHECK_FILE).read_bytes()) if self.has_reported() else {}

    def start_failure(self, stall: str | None, secrets: Secrets) -> InputError:
        """The error to raise for a harness that ended or stalled before it reported its imports."""

        def cause(job: Job) -> str:
            return stall or f"it {describe_exit(job.status or 0)}: {last_line(job.log.recent(secrets))}"

        if self.agent and self.job.status is None:
            return InputError(
                f"the agent's process cannot start: {cause(self.agent)}. "
                "It needs Python 3.8 or later with NumPy; see `agent.bridge`"
            )
        return InputError(
            f"the {self.arm.harness} harness cannot start for {self.arm.engine.name}: {cause(self.job)}. "
            f"It needs a Python with the CARLA client and NumPy; see `engines.{self.arm.engine.name}.python`"
        )

    def stop(self) -> None:
        self._client.stop(self.job)
        if self.agent:
            self._agent_container.stop(self.agent)

    def keep_logs(self, secrets: Secrets) -> None:
        """Save the logs of the harness, and of a bridged agent, in the attempt's folder."""
        for job, name in ((self.job, "harness.log"), (self.agent, AGENT_LOG)):
            if job:
                job.log.save(self.folder / name, secrets)
