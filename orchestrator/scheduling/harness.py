"""A harness process, which imports the agent and then waits for an episode file in its folder."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from orchestrator.runtimes.keeper import PYTHON, Job, Keeper
from orchestrator.scheduling.diagnosis import describe_exit
from orchestrator.scheduling.server import last_line, tail
from orchestrator.secrets import Secrets
from orchestrator.sides import Side
from routekit.errors import InputError
from routekit.files import write_json
from routekit.harness import CHECK_FILE, SETUP_FILE

MODULES = {
    "executor": "executor_ue5",
    "leaderboard": "leaderboard_ue4",
    "replay": "executor_ue5.controls.replay",
    "capture": "executor_ue5.controls.capture",
}
AGENT_LOG = "agent.log"


class Harness:
    """Building one starts it, and a bridged agent's own process with it."""

    def __init__(self, side: Side, folder: Path, client: Keeper, agent_box: Keeper, agent_s: float) -> None:
        self.side, self.folder = side, folder
        self._client, self._agent_box = client, agent_box
        write_json(folder / SETUP_FILE, asdict(side.setup))
        self.job = client.start("harness", [PYTHON, "-m", MODULES[side.harness], str(folder), "--wait"])
        self.agent: Job | None = None
        if side.setup.agent.bridged:
            bridge = [PYTHON, "-m", "routekit.bridge", str(folder), f"--stall-s={agent_s / 3}"]
            self.agent = agent_box.start("agent", bridge)

    @property
    def alive(self) -> bool:
        return all(job.status is None for job in (self.job, self.agent) if job)

    @property
    def stranded(self) -> bool:
        """Its agent's process ended before the two met. Once they have, the harness notices for itself."""
        return bool(self.agent and self.agent.status is not None and not self.has_reported())

    def has_reported(self) -> bool:
        return (self.folder / CHECK_FILE).exists()

    def report(self) -> dict[str, Any]:
        """What it imported, or under `error` why it could not. Empty until it has reported."""
        return json.loads((self.folder / CHECK_FILE).read_bytes()) if self.has_reported() else {}

    def start_failure(self, stall: str | None, secrets: Secrets) -> InputError:
        """For one that ended or stalled before it reported."""

        def cause(job: Job) -> str:
            return secrets.mask(stall or f"it {describe_exit(job.status or 0)}: {last_line(tail(job.log))}")

        if self.agent and self.job.status is None:
            return InputError(
                f"the agent's process cannot start: {cause(self.agent)}. "
                "It needs Python 3.8 or later with NumPy; see `agent.bridge`"
            )
        return InputError(
            f"the {self.side.harness} harness cannot start for {self.side.engine}: {cause(self.job)}. "
            f"It needs a Python with the CARLA client and NumPy; see `engines.{self.side.engine}.python`"
        )

    def stop(self) -> None:
        self._client.stop(self.job)
        if self.agent:
            self._agent_box.stop(self.agent)

    def keep_logs(self, secrets: Secrets) -> None:
        """Move them from the boxes into its folder."""
        for job, name in ((self.job, "harness.log"), (self.agent, AGENT_LOG)):
            if job:
                secrets.copy_log(job.log, self.folder / name)
                job.log.unlink()
