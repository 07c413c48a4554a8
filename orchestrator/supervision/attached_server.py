"""A server that the user started. It is never launched, stopped or signalled: only the relay to it is."""

import contextlib
import errno
import json
import logging
import os
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from orchestrator.config.engines import Engine
from orchestrator.errors import Paused
from orchestrator.runtimes import Containers, relay
from orchestrator.runtimes.job_runner import JobRunner
from orchestrator.runtimes.roles import Role
from orchestrator.runtimes.slot_spec import SimulatorSpec, SlotSpec
from orchestrator.supervision import server_facts
from orchestrator.supervision.attachment import handshake
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.diagnosis import Diagnosis
from orchestrator.supervision.server import CLIENT_START_S, Server, ServerFacts, free_ports, last_line
from routekit.errors import InputError
from routekit.files import write_json

log = logging.getLogger(__name__)


def check_attached(engine: Engine) -> None:
    """Unavailable if the engine's server does not answer, and InputError if it is of another release or kind."""
    assert engine.server_address
    found = handshake(engine.server_address)
    where = f"engines.{engine.name}: the server at {engine.server_address}"
    if server_facts.is_other_release(found.version, [engine.profile.version]):
        raise InputError(
            f"{where} is CARLA {found.version}, and this engine is {engine.profile.version}; "
            "choose the engine of that release with --engine, or give another server"
        )
    if found.standin == engine.real:
        kinds = ("the stand-in", "real CARLA") if found.standin else ("real CARLA", "the stand-in")
        raise InputError(
            f"{where} is {kinds[0]}, and the config or the study is for {kinds[1]}; give another server, "
            f"or start a new study with `simulator: {'standin' if found.standin else 'carla'}`"
        )


class AttachedServer(Server):
    def __init__(
        self,
        context: RunContext,
        slot: SlotSpec,
        spec: SimulatorSpec,
        containers: Containers,
        runners: Mapping[Role, JobRunner],
    ) -> None:
        super().__init__(context, slot, spec, containers, runners)
        assert spec.engine.server_address
        self._address = spec.engine.server_address
        self.attachment = context.attachments[self._address]
        self._outside = contextlib.ExitStack()
        self.port = self._address.port

    @property
    def reusable(self) -> bool:
        """Always, since no other can be launched in its place."""
        return True

    def start(self, taken: Collection[int]) -> None:
        """Open the relay. Its inner end is the job, so that ends when the server goes."""
        self.stop()
        self.traffic_manager_port = free_ports([*taken, self.port, self.port + 1])
        attachment, folder = self.attachment, str(self._client.folder)
        outside = subprocess.Popen(
            [sys.executable, "-IS", relay.__file__, "outside", folder, attachment.host, str(self.port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        self._outside.enter_context(outside)
        assert outside.stdout
        if (said := outside.stdout.readline().strip()) != "ready":
            if said == os.strerror(errno.ECONNREFUSED):  # it has ended, and a new one has nothing of ours
                attachment.forget()
            raise self._lost(f"cannot be reached ({said})")
        needs_no_relay = attachment.is_local and not self._containers.private_network
        ports = [] if needs_no_relay else [str(self.port), str(self.port + 1)]
        self.job = self._client.start(
            "relay", self._client.script_command("relay.py", "inside", folder, *ports)
        )

    def stop(self) -> None:
        with self._outside:
            if self.job:
                self._client.stop(self.job)
                self.job = None

    def wait_until_ready(self, towns: Sequence[str]) -> ServerFacts:
        """Raises Paused, never LaunchFailed: a second try would meet the same server."""
        if self.attachment.state:  # it may have been restarted since its last episode
            check_attached(self.engine)
        else:
            self._save_state()
        self._run("take", self._timeouts.tick_s)
        outcome = self._probe([self.engine.profile.map_name(town) for town in towns], self._timeouts.load_s)
        if isinstance(outcome, Diagnosis):
            raise self._lost(f"does not work: {outcome.cause}")
        outcome.pop("loads")
        return ServerFacts(**outcome)

    def diagnosis(self, launching: bool = False) -> Diagnosis | None:
        if self.running or not self.job:
            return None
        return Diagnosis(last_line(self.job.log.recent(self._context.secrets)) or "it closed its connection")

    def loss(self) -> Paused | None:
        if self.running and self._ping() == 0:
            return None
        self.attachment.is_lost = True
        return self._lost("has stopped answering" if self.running else "has gone")

    def restore(self) -> None:
        """Put back the state that was found. Raises Paused."""
        self.start(taken=())
        if self.attachment.is_lost:  # so that a server that hangs does not cost the time for a load
            self._run("take", self._timeouts.tick_s)
        self._run("restore", self._timeouts.load_s, self.attachment.state)
        self.attachment.forget()

    def _save_state(self) -> None:
        """Save the state to restore. Refuses a server that someone else is using, before anything on it changes."""
        found, earlier = self._run("read", self._timeouts.tick_s), self.attachment.earlier_state()
        state, actors, where = found["state"], found["actors"], f"the server at {self._address}"
        if found["ticked"]:
            raise InputError(
                f"{where}: another client is ticking it, which would spoil every drive; stop that client"
            )
        if earlier and found["as_a_drive_leaves_it"] and state["frame"] >= earlier["frame"]:
            log.warning(f"An earlier command could not restore {where}; this one will, when it ends.")
            state = earlier
        elif actors:
            more = f" and {len(actors) - 1} more" if actors[1:] else ""
            raise InputError(
                f"{where} holds actors of another client ({actors[0]}{more}), which loading the route's town would "
                "destroy; stop that client. If a script has left them behind, reload the world, as CARLA's "
                "`PythonAPI/util/config.py --reload-map` does"
            )
        self.attachment.remember(state)

    def _run(self, action: str, limit_s: float, state: dict[str, Any] | None = None) -> dict[str, Any]:
        """An action of routekit.world.server_state, and what it found."""
        file, limit_s = self._client.folder / "server-state.json", limit_s + CLIENT_START_S
        write_json(file, state or {})
        status, output = self._ask("routekit.world.server_state", [action, str(file)], limit_s)
        if status != 0:
            silence = (
                f"no answer in {limit_s:g} s on port {self.port}, or on port {self.port + 1} for its streams"
            )
            cause = self.diagnosis() or (last_line(output) if status else silence)
            raise self._lost(f"does not work: {cause}")
        return dict(json.loads(file.read_bytes()))

    def _lost(self, what: str) -> Paused:
        self.stop()
        return Paused(
            f"the server at {self._address} {what}. Finished episodes are kept, and no attempt is used up; "
            "once it runs again, repeat the command, with --server if its address has changed"
        )
