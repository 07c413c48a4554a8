"""A slot's simulator: launched, probed until it really works, and stopped."""

import contextlib
import json
import random
import socket
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from orchestrator import gpus
from orchestrator.diagnosis import Diagnosis, diagnose
from orchestrator.runtimes import Boxes
from orchestrator.runtimes.description import Pair
from orchestrator.runtimes.keeper import PYTHON, Job, Keeper, listen
from orchestrator.scheduling.context import POLL_S, Context, Timeouts

PRIVATE_PORT = 2000
PORTS_PER_SLOT = 4  # RPC, streams, the secondary server, and the Traffic Manager
LOG_TAIL_BYTES = 64 * 1024


@dataclass(frozen=True)
class Survey:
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
        self, context: Context, pair: Pair, boxes: Boxes, keepers: tuple[Keeper, Keeper], timeouts: Timeouts
    ) -> None:
        self._context, self._pair, self._boxes, self._keepers = context, pair, boxes, keepers
        self._timeouts = timeouts
        self._adapter = gpus.first_adapter(pair.server.gpu, context.config.runtime)
        self.job: Job | None = None
        self.port = PRIVATE_PORT

    @property
    def traffic_manager_port(self) -> int:
        return self.port + PORTS_PER_SLOT - 1

    @property
    def running(self) -> bool:
        return self.job is not None and self.job.status is None

    def launch(self, towns: tuple[str, ...] = ()) -> Survey:
        """Start a new server and wait for it, or raise LaunchFailed with its log saved."""
        self.stop()
        self.port = PRIVATE_PORT if self._boxes.private_network else free_ports()
        self.job = self._keepers[0].start("server", self._pair.server_command(self.port, self._adapter))
        outcome = self._probe(towns)
        if isinstance(outcome, Survey):
            outcome = self._check_gpu() or outcome
        if isinstance(outcome, Survey):
            return outcome
        log = self._context.attempts.study / "launches" / f"{self._pair.engine}-{uuid.uuid4().hex[:8]}.log"
        self._context.secrets.copy_log(self.job.log, log)
        self.stop()
        raise LaunchFailed(outcome, log)

    def stop(self) -> None:
        if self.job:
            self._keepers[0].stop(self.job)
            self.job.log.unlink(missing_ok=True)
            self.job = None

    def diagnosis(self, launching: bool = False) -> Diagnosis | None:
        assert self.job
        killed = self.job.status == 137 and self._boxes.out_of_memory()
        return diagnose(tail(self.job.log), self.job.status, launching=launching, out_of_memory=killed)

    def _probe(self, towns: tuple[str, ...]) -> Survey | Diagnosis:
        client = self._keepers[1]
        answer = client.folder / "survey.json"
        limit_s = self._timeouts.launch_s + self._timeouts.load_s * len(towns) * self._pair.real
        options = [f"--port={self.port}", f"--timeout={limit_s + 5}", *(f"--town={town}" for town in towns)]
        options += ["--camera"] if self._context.config.rendering else []
        probe = client.start("probe", [PYTHON, "-m", "routekit.probe", str(answer), *options])
        deadline = time.monotonic() + limit_s
        while self.running and probe.status is None and time.monotonic() < deadline:
            self._context.check_not_stopped()
            listen(self._keepers, POLL_S)
        client.stop(probe)
        if self.running and probe.status == 0:
            return Survey(**json.loads(answer.read_bytes()))
        last_line = tail(probe.log).strip().rpartition("\n")[2]
        if probe.status is not None:
            return self.diagnosis(launching=True) or Diagnosis(f"the readiness probe failed: {last_line}")
        stage = tail(probe.log).rpartition("awaiting: ")[2].partition("\n")[0]
        late = Diagnosis(f"{stage} in {limit_s:g} s", "raise `timeouts.launch_s` if this node is only slow")
        return self.diagnosis(launching=True) or late

    def _check_gpu(self) -> Diagnosis | None:
        """CARLA picks its card by Vulkan's numbering, and sometimes ignores the one it was given."""
        wanted = self._pair.server.gpu
        found = wanted and gpus.cards_of(self._boxes.server_pids())
        if not found or wanted in found:
            return None
        if self._adapter is not None:
            self._adapter = gpus.next_adapter(self._adapter)
        return Diagnosis(
            f"it runs on {', '.join(sorted(found))}, not on {wanted}",
            "choose the card with `-graphicsadapter=N` in `server_args`, or leave it out with `gpus`",
        )


def tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        return file.read().decode(errors="replace")


def free_ports() -> int:
    """The first of a slot's ports on the host's network, below the range that outgoing connections use."""
    while True:
        port = random.randrange(10_000, 30_000, PORTS_PER_SLOT)
        with contextlib.ExitStack() as held, contextlib.suppress(OSError):
            for offset in range(PORTS_PER_SLOT):
                held.enter_context(socket.socket()).bind(("127.0.0.1", port + offset))
            return port
