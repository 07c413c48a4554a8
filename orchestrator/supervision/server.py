"""A slot's simulator, whoever started it: how its clients reach it, and how it is probed until it really works."""

import abc
import contextlib
import json
import random
import re
import socket
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.errors import Paused
from orchestrator.runtimes import Containers
from orchestrator.runtimes.job_runner import Job, JobRunner, listen
from orchestrator.runtimes.roles import RENDER_SERVER, SERVER, Role
from orchestrator.runtimes.slot_spec import SimulatorSpec, SlotSpec
from orchestrator.supervision.context import POLL_S, RunContext, Timeouts
from orchestrator.supervision.diagnosis import Diagnosis, crashed, describe_exit
from routekit.episode.file import ServerInfo
from routekit.files import write_json

PORTS_PER_SERVER = 4  # RPC, streams, the secondary server, and the Traffic Manager
PRIVATE_PORT = 2000
PRIVATE_PORTS = {SERVER: PRIVATE_PORT, RENDER_SERVER: PRIVATE_PORT + PORTS_PER_SERVER}
PROBES = 2  # on one server, if the client library crashes in the first
CLIENT_START_S = 5.0


@dataclass(frozen=True)
class ServerFacts:
    """What a server says of itself."""

    version: str
    standin: bool
    towns: list[str]
    blueprints: list[str]
    maps: dict[str, str]  # the OpenDRIVE text of the towns that were asked for

    def with_maps_of(self, other: "ServerFacts") -> "ServerFacts":
        return replace(self, maps=self.maps | other.maps)


class LaunchFailed(Exception):
    def __init__(self, diagnosis: Diagnosis, log: Path | None = None) -> None:
        super().__init__(f"{diagnosis}" + (f" (log: {log})" if log else ""))
        self.hopeless = diagnosis.hopeless


class ProbeCrashed(LaunchFailed):
    """The client library crashed, beside a server that shows no fault."""


class Server(abc.ABC):
    def __init__(
        self,
        context: RunContext,
        slot: SlotSpec,
        spec: SimulatorSpec,
        containers: Containers,
        runners: Mapping[Role, JobRunner],
    ) -> None:
        self._context, self._slot, self._spec, self._containers = context, slot, spec, containers
        self._runners, self._client = runners.values(), runners[spec.client_role]
        self.engine, self.title, self.log_name = spec.engine, spec.title, f"{spec.server_role}.log"
        self._timeouts = Timeouts.of(context.execution.timeouts, spec.engine)
        self.job: Job | None = None
        self.runs_freely = False  # until an episode or `hold` makes it synchronous
        self.port = PRIVATE_PORTS[spec.server_role]
        self.traffic_manager_port = self.port + PORTS_PER_SERVER - 1

    @property
    def running(self) -> bool:
        return self.job is not None and self.job.status is None

    @property
    def ports(self) -> tuple[int, ...]:
        """For calls, for streams, and for the Traffic Manager."""
        return self.port, self.port + 1, self.traffic_manager_port

    @property
    @abc.abstractmethod
    def reusable(self) -> bool:
        """Whether it can load a world a second time."""

    @abc.abstractmethod
    def start(self, taken: Collection[int]) -> None:
        """`taken` has the ports of the slot's other server, which may not be listening yet."""

    @abc.abstractmethod
    def wait_until_ready(self, towns: Sequence[str]) -> ServerFacts:
        """Probe the server, and return its facts with these towns' maps. Raises LaunchFailed after saving its log.

        A server that cannot load a second world loads one of the towns at most, and is then stopped.
        """

    @abc.abstractmethod
    def stop(self) -> None: ...

    @abc.abstractmethod
    def diagnosis(self, launching: bool = False) -> Diagnosis | None:
        """Why it failed, if it has."""

    @abc.abstractmethod
    def loss(self) -> Paused | None:
        """After a failed attempt: why the study cannot go on, if the server has gone and cannot be replaced."""

    def hold(self) -> None:
        """Make a waiting server synchronous, so that it stops rendering and slowing the others.

        If that fails, stop it.
        """
        if self.running and self.runs_freely:
            self.runs_freely = False
            if self._ping("--hold") != 0:
                self.stop()

    def info(self, town: str) -> ServerInfo:
        profile = self.engine.profile
        return ServerInfo(
            port=self.port,
            traffic_manager_port=self.traffic_manager_port,
            private_network=self._containers.private_network,
            map_name=profile.map_name(town),
            ego_blueprint=profile.ego,
            traffic_blueprints=profile.traffic,
            substitutions=profile.substitutions,
            attached=self._spec.attached,
        )

    def answers(self) -> bool:
        """Whether its game thread still serves calls."""
        return self._ping() is not None

    def inspect(self, town: str) -> dict[str, Any]:
        """What routekit.world.inspection finds, and under `error` why it got no further. The server ends with it."""
        answer = self._client.folder / "inspection.json"
        write_json(answer, {})
        limit_s = 3 * self._timeouts.load_s
        status, output = self._ask(
            "routekit.world.inspection",
            [f"--answer={answer}", f"--town={self.engine.profile.map_name(town)}"],
            limit_s,
        )
        found: dict[str, Any] = json.loads(answer.read_bytes())
        if status != 0:
            cause = last_line(output) if status else f"no answer in {limit_s:g} s"
            if status and crashed(status):
                cause = f"the client {describe_exit(status)}"
            found["error"] = str(self.diagnosis() or cause)
        self.stop()
        return found

    def _ping(self, *options: str) -> int | None:
        return self._ask("routekit.world.probe", [*options], self._timeouts.tick_s + CLIENT_START_S)[0]

    def _probe(self, towns: Sequence[str], start_s: float) -> dict[str, Any] | Diagnosis:
        answer = self._client.folder / "server-facts.json"
        limit_s = start_s + self._timeouts.load_s * len(towns) * self.engine.real
        options = [f"--answer={answer}", *(f"--town={town}" for town in towns)]
        options += ["--camera"] if self._spec.renders else []
        options += [] if self.reusable else ["--one-load"]
        for _ in range(PROBES):
            status, output = self._ask("routekit.world.probe", options, limit_s)
            if self.running and status == 0:
                return dict(json.loads(answer.read_bytes()))
            if known := self.diagnosis(launching=True):
                return known
            if not crashed(status):
                break
        if status and crashed(status):
            self.stop()
            where = f"engines.{self.engine.name}"
            raise ProbeCrashed(
                Diagnosis(
                    f"the CARLA client {describe_exit(status)} in the readiness probe, while the server ran on",
                    f"check that `{where}.python` or `{where}.client_image` has the client of the server's release",
                )
            )
        if status is not None:
            return Diagnosis(f"the readiness probe failed: {last_line(output)}")
        stages = re.findall("awaiting: (.*)", output) or ["the readiness probe never started"]
        return Diagnosis(
            f"{stages[-1]} in {limit_s:g} s", "raise `timeouts.launch_s` if this node is only slow"
        )

    def _ask(self, module: str, options: list[str], limit_s: float) -> tuple[int | None, str]:
        """Run a throwaway client. Gives its status, None if it did not end in time, and its output."""
        command = self._client.client_command(
            module, f"--port={self.port}", f"--timeout={limit_s + 5}", *options
        )
        job = self._client.start("probe", command)
        deadline = time.monotonic() + limit_s
        try:
            while self.running and job.status is None and time.monotonic() < deadline:
                self._context.check_not_stopped()
                listen(self._runners, POLL_S)
        finally:
            self._client.stop(job)
        return job.status, job.log.recent(self._context.secrets)


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def free_ports(taken: Collection[int] = ()) -> int:
    """The first of a server's ports that are free on the host, below the range that outgoing connections use."""
    while True:
        port = random.randrange(10_000, 30_000, PORTS_PER_SERVER)
        with contextlib.ExitStack() as held, contextlib.suppress(OSError):
            for offset in range(PORTS_PER_SERVER):
                held.enter_context(socket.socket()).bind(("127.0.0.1", port + offset))
            if all(abs(port - other) >= PORTS_PER_SERVER for other in taken):
                return port
