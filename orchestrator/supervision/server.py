"""A slot's simulator: launched, probed until it really works, and stopped."""

import contextlib
import json
import random
import re
import socket
import time
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.runtimes import Containers, gpus, vulkan
from orchestrator.runtimes.job_runner import Job, JobRunner, listen
from orchestrator.runtimes.roles import RENDER_SERVER, SERVER, Role
from orchestrator.runtimes.slot_spec import SimulatorSpec, SlotSpec
from orchestrator.supervision.context import POLL_S, RunContext, Timeouts
from orchestrator.supervision.diagnosis import (
    KILLED,
    NO_VULKAN_DEVICE,
    Diagnosis,
    crashed,
    describe_exit,
    diagnose,
)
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


class Server:
    def __init__(
        self,
        context: RunContext,
        slot: SlotSpec,
        spec: SimulatorSpec,
        containers: Containers,
        runners: Mapping[Role, JobRunner],
    ) -> None:
        self._context, self._slot, self._spec, self._containers = context, slot, spec, containers
        self._runners, self._own, self._client = (
            runners.values(),
            runners[spec.server_role],
            runners[spec.client_role],
        )
        self.engine, self.title, self.log_name = spec.engine, spec.title, f"{spec.server_role}.log"
        self._timeouts = Timeouts.of(context.execution.timeouts, spec.engine)
        # A container sees only its own card; and Unreal heeds the first such option, which would be ours.
        settled = context.execution.runtime in ("docker", "compose") or any(
            option.lower().startswith("-graphicsadapter") for option in spec.engine.settings.server_args
        )
        self._adapters = vulkan.AdapterSearch(spec.server.gpu) if spec.server.gpu and not settled else None
        chosen = any(name in spec.server.env for name in vulkan.MANIFEST_VARIABLES)
        self._prefix = []
        if spec.renders and context.execution.runtime != "process" and not chosen:
            self._prefix = [
                "env",
                f"{vulkan.MANIFEST_VARIABLES[0]}={vulkan.write_manifest(self._own.folder)}",
            ]
        self.job: Job | None = None
        self.runs_freely = False  # until an episode or `hold` makes it synchronous
        self.port = PRIVATE_PORTS[spec.server_role]

    @property
    def running(self) -> bool:
        return self.job is not None and self.job.status is None

    @property
    def reusable(self) -> bool:
        """Whether it can load a world a second time."""
        return self.engine.profile.reuse_server or not self.engine.real

    def info(self, town: str) -> ServerInfo:
        profile = self.engine.profile
        return ServerInfo(
            port=self.port,
            traffic_manager_port=self.port + PORTS_PER_SERVER - 1,
            private_network=self._containers.private_network,
            map_name=profile.map_name(town),
            ego_blueprint=profile.ego,
            traffic_blueprints=profile.traffic,
            substitutions=profile.substitutions,
        )

    def start(self, taken: Collection[int]) -> None:
        """Start a new server. `taken` is the port of the slot's other one, which may not be listening yet."""
        self.stop()
        if not self._containers.private_network:
            self.port = free_ports(taken)
        command = self._spec.server_command(self.port, self._adapters.current if self._adapters else None)
        self.job = self._own.start("server", [*self._prefix, *command])
        self.runs_freely = True

    def hold(self) -> None:
        """Keep a server that waits for its episode from slowing its neighbours. One that does not obey is stopped."""
        if self.running and self.runs_freely:
            self.runs_freely = False
            if self._ask("routekit.world.probe", ["--hold"], self._timeouts.tick_s + CLIENT_START_S)[0] != 0:
                self.stop()

    def wait_until_ready(self, towns: Sequence[str]) -> ServerFacts:
        """Raises LaunchFailed with its log saved.

        Unless it is reusable it loads at most one of the towns, and is stopped if it did.
        """
        assert self.job
        outcome = self._probe([self.engine.profile.map_name(town) for town in towns])
        if isinstance(outcome, Diagnosis):
            failure = self._after_failed_launch(outcome)
        elif wrong_card := self._check_gpu():
            failure = wrong_card
        else:
            if outcome.pop("loads") and not self.reusable:
                self.stop()
            return ServerFacts(**outcome)
        log = self._context.attempts.study / "launches" / f"{self._slot.name}-{uuid.uuid4().hex[:8]}.log"
        self.job.log.save(log, self._context.secrets)
        self.stop()
        if self._slot.sensors:
            failure = replace(failure, cause=f"{self.title}: {failure.cause}")
        raise LaunchFailed(failure, log)

    def stop(self) -> None:
        if self.job:
            self._own.stop(self.job)
            self.job = None

    def answers(self) -> bool:
        """Whether its game thread still serves calls."""
        return self._ask("routekit.world.probe", [], self._timeouts.tick_s + CLIENT_START_S)[0] is not None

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

    def diagnosis(self, launching: bool = False) -> Diagnosis | None:
        assert self.job
        killed = self.job.status == KILLED and self._containers.out_of_memory()
        log = self.job.log.recent(self._context.secrets)
        return diagnose(log, self.job.status, launching=launching, out_of_memory=killed)

    def _probe(self, towns: Sequence[str]) -> dict[str, Any] | Diagnosis:
        answer = self._client.folder / "server-facts.json"
        limit_s = self._timeouts.launch_s + self._timeouts.load_s * len(towns) * self.engine.real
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

    def _after_failed_launch(self, diagnosis: Diagnosis) -> Diagnosis:
        """The adapter may have been a software device, so the next launch tries another."""
        if not self._adapters:
            return diagnosis
        self._adapters.launch_failed()
        if diagnosis is NO_VULKAN_DEVICE and not self._adapters.exhausted:
            return replace(diagnosis, hopeless=False)
        return diagnosis

    def _check_gpu(self) -> Diagnosis | None:
        """CARLA picks its card by Vulkan's numbering, and sometimes ignores the one it was given."""
        if not (wanted := self._spec.server.gpu):
            return None
        remedy = "choose the card with `-graphicsadapter=N` in `server_args`, or leave it out with `gpus`"
        found = gpus.cards_of(self._containers.pids(self._spec.server_role))
        if found is None:
            if not self._adapters or self._adapters.cannot_verify():
                return None
            return Diagnosis(
                "it starts on another adapter, and nvidia-smi does not show on which card", remedy
            )
        if wanted in found:
            if self._adapters:
                self._adapters.confirm()
            return None
        if self._adapters:
            self._adapters.landed_on(min(found, default=None))
        place = ", ".join(sorted(found)) or "no GPU (it holds under 1 GB on each)"
        return Diagnosis(f"it runs on {place}, not on {wanted}", remedy)


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def free_ports(taken: Collection[int] = ()) -> int:
    """The first of a server's ports on the host's network, below the range that outgoing connections use."""
    while True:
        port = random.randrange(10_000, 30_000, PORTS_PER_SERVER)
        with contextlib.ExitStack() as held, contextlib.suppress(OSError):
            for offset in range(PORTS_PER_SERVER):
                held.enter_context(socket.socket()).bind(("127.0.0.1", port + offset))
            if port not in taken:
                return port
