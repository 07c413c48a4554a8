"""A server that the slot launches on its own GPU, and stops."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from orchestrator.runtimes import Containers, gpus, vulkan
from orchestrator.runtimes.job_runner import JobRunner
from orchestrator.runtimes.roles import Role
from orchestrator.runtimes.slot_spec import SimulatorSpec, SlotSpec
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.diagnosis import KILLED, NO_VULKAN_DEVICE, Diagnosis, diagnose
from orchestrator.supervision.server import PORTS_PER_SERVER, LaunchFailed, Server, ServerFacts, free_ports


class LaunchedServer(Server):
    def __init__(
        self,
        context: RunContext,
        slot: SlotSpec,
        spec: SimulatorSpec,
        containers: Containers,
        runners: Mapping[Role, JobRunner],
    ) -> None:
        super().__init__(context, slot, spec, containers, runners)
        self._own = runners[spec.server_role]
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

    @property
    def reusable(self) -> bool:
        return self.engine.profile.reuse_server or not self.engine.real

    def start(self, taken: Collection[int]) -> None:
        self.stop()
        is_taken = any(0 <= port - self.port < PORTS_PER_SERVER for port in taken)
        if is_taken or not self._containers.private_network:
            self.port = free_ports(taken)
            self.traffic_manager_port = self.port + PORTS_PER_SERVER - 1
        command = self._spec.server_command(self.port, self._adapters.current if self._adapters else None)
        self.job = self._own.start("server", [*self._prefix, *command])
        self.runs_freely = True

    def wait_until_ready(self, towns: Sequence[str]) -> ServerFacts:
        """Raises LaunchFailed with its log saved.

        Unless it is reusable it loads at most one of the towns, and is stopped if it did.
        """
        assert self.job
        outcome = self._probe([self.engine.profile.map_name(town) for town in towns], self._timeouts.launch_s)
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

    def diagnosis(self, launching: bool = False) -> Diagnosis | None:
        assert self.job
        killed = self.job.status == KILLED and self._containers.out_of_memory()
        log = self.job.log.recent(self._context.secrets)
        return diagnose(log, self.job.status, launching=launching, out_of_memory=killed)

    def loss(self) -> None:
        """Another can be launched."""

    def _after_failed_launch(self, diagnosis: Diagnosis) -> Diagnosis:
        """Choose another Vulkan adapter for the next launch, since this one may be a software device."""
        if not self._adapters:
            return diagnosis
        self._adapters.launch_failed()
        if diagnosis is NO_VULKAN_DEVICE and not self._adapters.exhausted:
            return replace(diagnosis, hopeless=False)
        return diagnosis

    def _check_gpu(self) -> Diagnosis | None:
        """A diagnosis if the server runs on another card than its own: CARLA sometimes ignores its option."""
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
