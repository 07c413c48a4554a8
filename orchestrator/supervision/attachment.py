"""A run's hold on a server that the user started: what that server is, and a lock against other runs."""

import contextlib
import errno
import ipaddress
import json
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator import cache
from orchestrator.config.engines import Engine
from orchestrator.config.server_address import ServerAddress
from orchestrator.errors import Unavailable
from routekit.episode.engine import STANDIN_BLUEPRINT
from routekit.errors import InputError
from routekit.files import write_json

HANDSHAKE_S = 60.0  # a server that is loading a town answers late
LOOPBACK = "127.0.0.1"


class Handshake(NamedTuple):
    version: str
    standin: bool


@dataclass
class Attachment:
    """Shared by all the slots that use that server, one at a time."""

    host: str  # as an IPv4 address
    port: int
    is_local: bool
    state: dict[str, Any] | None = None  # as it was found; None while there is nothing to restore
    is_lost: bool = False  # it has gone or hung during a drive

    @classmethod
    def to(cls, address: ServerAddress) -> "Attachment":
        try:
            host = socket.gethostbyname(address.host)
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"the server at {address}: no IPv4 address is known for {address.host}; correct the name"
            ) from error
        return cls(host, address.port, _is_this_machine(host))

    @property
    def key(self) -> str:
        """The same for all names of one server."""
        return f"{LOOPBACK if self.is_local else self.host}:{self.port}"

    def earlier_state(self) -> dict[str, Any] | None:
        """The state that an earlier command saved and never restored, as when it was killed."""
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads(self._state_file.read_bytes()))
        return None

    def remember(self, state: dict[str, Any]) -> None:
        self.state = state
        with contextlib.suppress(OSError):
            write_json(self._state_file, state)

    def forget(self) -> None:
        self.state = None
        with contextlib.suppress(OSError):
            self._state_file.unlink()

    @property
    def _state_file(self) -> Path:
        return cache.path("attached", [socket.gethostname(), self.key])


def _is_this_machine(host: str) -> bool:
    with socket.socket() as trial, contextlib.suppress(OSError):
        trial.bind((host, 0))
        return True
    return ipaddress.ip_address(host).is_loopback


def handshake(address: ServerAddress) -> Handshake:
    """What server is at that address, or Unavailable. It asks from a process of its own, and changes nothing."""
    script = Path(__file__).with_name("handshake.py")
    command = [sys.executable, str(script), Attachment.to(address).host, str(address.port)]
    try:
        asked = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=HANDSHAKE_S
        )
        cause = asked.stderr.strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        asked, cause = None, f"no answer in {HANDSHAKE_S:g} s"
    if not asked or asked.returncode:
        raise Unavailable(f"no CARLA server answers at {address} ({cause}); start it, or correct the address")
    answer = json.loads(asked.stdout)
    return Handshake(answer["version"], STANDIN_BLUEPRINT in answer["blueprints"])


@contextlib.contextmanager
def attachments(engines: Iterable[Engine]) -> Iterator[dict[ServerAddress, Attachment]]:
    """Lock the servers of those engines that name one. InputError if another run has one."""
    by_address: dict[ServerAddress, Attachment] = {}
    by_key: dict[str, Attachment] = {}
    with contextlib.ExitStack() as stack:
        for engine in engines:
            for address in filter(None, (part.server_address for part in engine.parts)):
                attachment = Attachment.to(address)
                if attachment.key not in by_key:
                    stack.enter_context(_locked(address, attachment.key))
                by_address[address] = by_key.setdefault(attachment.key, attachment)
            _refuse_shared_ports(engine)
        yield by_address


def _refuse_shared_ports(engine: Engine) -> None:
    """A slot reaches each server under that server's own port numbers."""
    ports = [part.server_address.port for part in engine.parts if part.server_address]
    if len(ports) == 2 and abs(ports[0] - ports[1]) < 2:
        raise InputError(
            f"engines.{engine.name}: a crossed engine needs two servers whose ports are at least 2 apart, and "
            f"those given have {ports[0]} and {ports[1]}; start another on other ports, or let the run start its own"
        )


def _locked(address: ServerAddress, key: str) -> socket.socket:
    """An abstract Unix socket's name: it holds against other users too, and is freed however its owner ends."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0carla-orchestrator-server-{key}")
    except OSError as error:
        lock.close()
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(
            f"the server at {address}: another orchestrator command is using it, and each would spoil the other's "
            "drives; wait for that one, or give another server"
        ) from None
    return lock
