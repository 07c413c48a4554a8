"""A slot's servers, handled as one: a plain engine's only server, or a crossed engine's two."""

from collections.abc import Iterator, Mapping, Sequence

from orchestrator.errors import Paused
from orchestrator.runtimes import Containers
from orchestrator.runtimes.job_runner import JobRunner
from orchestrator.runtimes.roles import Role
from orchestrator.runtimes.slot_spec import SimulatorSpec, SlotSpec
from orchestrator.supervision.attached_server import AttachedServer
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.launched_server import LaunchedServer
from orchestrator.supervision.server import LaunchFailed, Server, ServerFacts


class Servers:
    def __init__(
        self, context: RunContext, spec: SlotSpec, containers: Containers, runners: Mapping[Role, JobRunner]
    ) -> None:
        def server_for(simulator: SimulatorSpec) -> Server:
            kind = AttachedServer if simulator.attached else LaunchedServer
            return kind(context, spec, simulator, containers, runners)

        self.world = server_for(spec.world)
        self.sensors = server_for(spec.sensors) if spec.sensors else None

    def __iter__(self) -> Iterator[Server]:
        """In the order of `Engine.parts`."""
        return filter(None, (self.world, self.sensors))

    @property
    def running(self) -> bool:
        return all(server.running for server in self)

    def launch(self, towns: Sequence[str] = ()) -> list[ServerFacts]:
        """Start those that do not run, side by side, and wait for them. Raises LaunchFailed.

        With `towns`, named as routes name them, all start anew and are asked for those maps.
        """
        starting = [server for server in self if towns or not server.running]
        facts: list[ServerFacts] = []
        try:
            for server in starting:
                server.start(taken=[port for other in self if other is not server for port in other.ports])
            for server in starting:
                facts.append(server.wait_until_ready(towns))
        except LaunchFailed:
            for server in starting[len(facts) :]:  # one that was never probed must not pass for ready
                server.stop()
            raise
        return facts

    def loss(self) -> Paused | None:
        """Of a server that the user started, and that has gone."""
        return next(filter(None, (server.loss() for server in self)), None)

    def detach(self) -> None:
        """End the relays, whose outer ends are no part of the slot's containers."""
        for server in self:
            if isinstance(server, AttachedServer):
                server.stop()

    def stop(self) -> None:
        for server in self:
            server.stop()
