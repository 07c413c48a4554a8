"""A slot's simulator: launched, probed until it really works, and stopped."""

import contextlib
import json
import random
import re
import socket
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.runtimes import Containers, gpus
from orchestrator.runtimes.job_runner import PYTHON, Job, JobRunner, listen
from orchestrator.runtimes.slot_spec import SlotSpec
from orchestrator.supervision.context import POLL_S, Context, Timeouts
from orchestrator.supervision.diagnosis import KILLED, Diagnosis, diagnose
from routekit.files import write_json

PRIVATE_PORT = 2000
PORTS_PER_SLOT = 4  # RPC, streams, the secondary server, and the Traffic Manager
LOG_TAIL_BYTES = 64 * 1024
CLIENT_START_S = 5.0


@dataclass(frozen=True)
class ServerFacts:
    """What a server says of itself."""

    version: str
    standin: bool
    towns: list[str]
    blueprints: list[str]
    maps: dict[str, str]  # the OpenDRIVE text of the towns that were asked for


class LaunchFailed(Exception):
    def __init__(self, diagnosis: Diagnosis, log: Path | None = None) -> None:
        super().__init__(f"{diagnosis}" + (f" (log: {log})" if log else ""))
        self.hopeless = diagnosis.hopeless


class Server:
    def __init__(
        self,
        context: Context,
        spec: SlotSpec,
        containers: Containers,
        runners: tuple[JobRunner, ...],
        timeouts: Timeouts,
    ) -> None:
        self._context, self._spec, self._containers, self._runners = context, spec, containers, runners
        self._timeouts = timeouts
        # A container sees only its own card; and Unreal heeds the first such option, which would be ours.
        settled = context.execution.runtime in ("docker", "compose") or any(
            option.lower().startswith("-graphicsadapter") for option in spec.server_args
        )
        self._adapters = [gpus.index_of(spec.server.gpu)] if spec.server.gpu and not settled else []
        self.job: Job | None = None
        self.port = PRIVATE_PORT

    @property
    def traffic_manager_port(self) -> int:
        return self.port + PORTS_PER_SLOT - 1

    @property
    def running(self) -> bool:
        return self.job is not None and self.job.status is None

    def launch(self, towns: tuple[str, ...] = ()) -> ServerFacts:
        """Start a new server and wait for it, or raise LaunchFailed with its log saved."""
        self.stop()
        self.port = PRIVATE_PORT if self._containers.private_network else free_ports()
        command = self._spec.server_command(self.port, self._adapters[-1] if self._adapters else None)
        self.job = self._runners[0].start("server", command)
        outcome = self._probe(towns)
        if isinstance(outcome, ServerFacts):
            outcome = self._check_gpu() or outcome
        if isinstance(outcome, ServerFacts):
            return outcome
        log = self._context.attempts.study / "launches" / f"{self._spec.name}-{uuid.uuid4().hex[:8]}.log"
        self._context.secrets.copy_log(self.job.log, log)
        self.stop()
        raise LaunchFailed(outcome, log)

    def stop(self) -> None:
        if self.job:
            self._runners[0].stop(self.job)
            self.job.log.unlink(missing_ok=True)
            self.job = None

    def answers(self) -> bool:
        """Whether its game thread still serves calls."""
        return self._ask("routekit.world.probe", [], self._timeouts.tick_s + CLIENT_START_S)[0] is not None

    def inspect(self, town: str) -> dict[str, Any]:
        """What routekit.world.inspection finds, and under `error` why it got no further. The server ends with it."""
        answer = self._runners[1].folder / "inspection.json"
        write_json(answer, {})
        limit_s = 3 * self._timeouts.load_s
        status, output = self._ask(
            "routekit.world.inspection", [f"--answer={answer}", f"--town={town}"], limit_s
        )
        found: dict[str, Any] = json.loads(answer.read_bytes())
        if status != 0:
            cause = last_line(output) if status else f"no answer in {limit_s:g} s"
            found["error"] = str(self.diagnosis() or cause)
        self.stop()
        return found

    def diagnosis(self, launching: bool = False) -> Diagnosis | None:
        assert self.job
        killed = self.job.status == KILLED and self._containers.out_of_memory()
        log = self._context.secrets.mask(tail(self.job.log))
        return diagnose(log, self.job.status, launching=launching, out_of_memory=killed)

    def _probe(self, towns: tuple[str, ...]) -> ServerFacts | Diagnosis:
        answer = self._runners[1].folder / "survey.json"
        limit_s = self._timeouts.launch_s + self._timeouts.load_s * len(towns) * self._spec.real
        options = [f"--answer={answer}", *(f"--town={town}" for town in towns)]
        options += ["--camera"] if self._spec.renders else []
        status, output = self._ask("routekit.world.probe", options, limit_s)
        if self.running and status == 0:
            return ServerFacts(**json.loads(answer.read_bytes()))
        if known := self.diagnosis(launching=True):
            return known
        if status is not None:
            return Diagnosis(f"the readiness probe failed: {last_line(output)}")
        stages = re.findall("awaiting: (.*)", output) or ["the readiness probe never started"]
        return Diagnosis(
            f"{stages[-1]} in {limit_s:g} s", "raise `timeouts.launch_s` if this node is only slow"
        )

    def _ask(self, module: str, options: list[str], limit_s: float) -> tuple[int | None, str]:
        """Run a throwaway client. Gives its status, None if it did not end in time, and its output."""
        client = self._runners[1]
        job = client.start(
            "probe", [PYTHON, "-m", module, f"--port={self.port}", f"--timeout={limit_s + 5}", *options]
        )
        deadline = time.monotonic() + limit_s
        while self.running and job.status is None and time.monotonic() < deadline:
            self._context.check_not_stopped()
            listen(self._runners, POLL_S)
        client.stop(job)
        output = self._context.secrets.mask(tail(job.log))
        job.log.unlink()
        return job.status, output

    def _check_gpu(self) -> Diagnosis | None:
        """CARLA picks its card by Vulkan's numbering, and sometimes ignores the one it was given."""
        wanted = self._spec.server.gpu
        found = wanted and gpus.cards_of(self._containers.server_pids())
        if not wanted or not found or wanted in found:
            return None
        if self._adapters:
            self._adapters.append(gpus.next_adapter(self._adapters, wanted, min(found)))
        return Diagnosis(
            f"it runs on {', '.join(sorted(found))}, not on {wanted}",
            "choose the card with `-graphicsadapter=N` in `server_args`, or leave it out with `gpus`",
        )


def tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        return file.read().decode(errors="replace")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def free_ports() -> int:
    """The first of a slot's ports on the host's network, below the range that outgoing connections use."""
    while True:
        port = random.randrange(10_000, 30_000, PORTS_PER_SLOT)
        with contextlib.ExitStack() as held, contextlib.suppress(OSError):
            for offset in range(PORTS_PER_SLOT):
                held.enter_context(socket.socket()).bind(("127.0.0.1", port + offset))
            return port
