"""A slot's simulator: launched, probed until it really works, and stopped."""

import contextlib
import json
import random
import re
import socket
import time
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.runtimes import Containers, gpus, vulkan
from orchestrator.runtimes.job_runner import Job, JobRunner, listen
from orchestrator.runtimes.slot_spec import SlotSpec
from orchestrator.supervision.context import POLL_S, RunContext, Timeouts
from orchestrator.supervision.diagnosis import KILLED, NO_VULKAN_DEVICE, Diagnosis, describe_exit, diagnose
from routekit.files import write_json

PRIVATE_PORT = 2000
PORTS_PER_SLOT = 4  # RPC, streams, the secondary server, and the Traffic Manager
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
        self._adapters = vulkan.AdapterSearch(spec.server.gpu) if spec.server.gpu and not settled else None
        chosen = any(name in spec.server.env for name in vulkan.MANIFEST_VARIABLES)
        self._prefix = []
        if spec.renders and context.execution.runtime != "process" and not chosen:
            self._prefix = [
                "env",
                f"{vulkan.MANIFEST_VARIABLES[0]}={vulkan.write_manifest(runners[0].folder)}",
            ]
        self.job: Job | None = None
        self.port = PRIVATE_PORT

    @property
    def traffic_manager_port(self) -> int:
        return self.port + PORTS_PER_SLOT - 1

    @property
    def running(self) -> bool:
        return self.job is not None and self.job.status is None

    def launch(self, towns: tuple[str, ...] = (), *, reloads: bool = True) -> ServerFacts:
        """Start a new server and wait for it, or raise LaunchFailed with its log saved.

        Without `reloads` it loads at most one of the towns, and is stopped if it did.
        """
        self.stop()
        self.port = PRIVATE_PORT if self._containers.private_network else free_ports()
        command = self._spec.server_command(self.port, self._adapters.current if self._adapters else None)
        self.job = self._runners[0].start("server", [*self._prefix, *command])
        outcome = self._probe(towns, reloads)
        if isinstance(outcome, Diagnosis):
            failure = self._after_failed_launch(outcome)
        elif wrong_card := self._check_gpu():
            failure = wrong_card
        else:
            if outcome.pop("loads") and not reloads:
                self.stop()
            return ServerFacts(**outcome)
        log = self._context.attempts.study / "launches" / f"{self._spec.name}-{uuid.uuid4().hex[:8]}.log"
        self.job.log.save(log, self._context.secrets)
        self.stop()
        raise LaunchFailed(failure, log)

    def stop(self) -> None:
        if self.job:
            self._runners[0].stop(self.job)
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
            if status and _crashed(status):
                cause = f"the client {describe_exit(status)}"
            found["error"] = str(self.diagnosis() or cause)
        self.stop()
        return found

    def diagnosis(self, launching: bool = False) -> Diagnosis | None:
        assert self.job
        killed = self.job.status == KILLED and self._containers.out_of_memory()
        log = self.job.log.recent(self._context.secrets)
        return diagnose(log, self.job.status, launching=launching, out_of_memory=killed)

    def _probe(self, towns: tuple[str, ...], reloads: bool) -> dict[str, Any] | Diagnosis:
        answer = self._runners[1].folder / "server-facts.json"
        limit_s = self._timeouts.launch_s + self._timeouts.load_s * len(towns) * self._spec.real
        options = [f"--answer={answer}", *(f"--town={town}" for town in towns)]
        options += ["--camera"] if self._spec.renders else []
        options += [] if reloads else ["--one-load"]
        for _ in range(PROBES):
            status, output = self._ask("routekit.world.probe", options, limit_s)
            if self.running and status == 0:
                return dict(json.loads(answer.read_bytes()))
            if known := self.diagnosis(launching=True):
                return known
            if not _crashed(status):
                break
        if status and _crashed(status):
            self.stop()
            where = f"engines.{self._spec.engine}"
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
        client = self._runners[1]
        command = client.client_command(module, f"--port={self.port}", f"--timeout={limit_s + 5}", *options)
        job = client.start("probe", command)
        deadline = time.monotonic() + limit_s
        while self.running and job.status is None and time.monotonic() < deadline:
            self._context.check_not_stopped()
            listen(self._runners, POLL_S)
        client.stop(job)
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
        found = gpus.cards_of(self._containers.server_pids())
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


def _crashed(status: int | None) -> bool:
    return status is not None and status > 128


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
