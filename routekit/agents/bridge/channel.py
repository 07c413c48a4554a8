"""JSON messages between a harness and another process of its attempt, over an abstract Unix socket."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import socket
import struct
import time
from pathlib import Path
from typing import Any, Dict, NamedTuple

import numpy as np

from routekit.agents import descriptors
from routekit.errors import BrokenAttempt

AGENT_ENDED = "the agent's process ended"
MAX_REQUEST_BYTES = 256 * 2**20  # a large town's OpenDRIVE text fits
MAX_REPLY_BYTES = 4 * 2**20
_LENGTH = struct.Struct("<I")
_CREDENTIALS = struct.Struct("iII")  # process, user, group
_RETRY_S = 0.01

Message = Dict[str, Any]


class Peer(NamedTuple):
    """A process that a harness talks to."""

    name: str
    ended: str  # the reason that the attempt's result gives if this process ends


AGENT = Peer("agent", AGENT_ENDED)


class Disconnected(BrokenAttempt):
    """The other process has ended."""


class ProtocolError(BrokenAttempt):
    """The other process sent something that the protocol does not allow."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the bridge received {what}")


class Channel:
    """Sends and receives JSON objects, each preceded by its length in bytes."""

    def __init__(self, connection: socket.socket, max_incoming_bytes: int, peer: Peer = AGENT) -> None:
        self._socket, self._max_bytes, self._ended = connection, max_incoming_bytes, peer.ended

    def send(self, message: Message) -> None:
        body = json.dumps(message, default=_as_json, skipkeys=True).encode()
        try:
            self._socket.sendall(_LENGTH.pack(len(body)) + body)
        except ConnectionError:
            raise Disconnected(self._ended) from None

    def receive(self) -> Message:
        (size,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if size > self._max_bytes:
            raise ProtocolError(f"a message of {size:,} bytes, and its limit is {self._max_bytes:,}")
        try:
            message = json.loads(self._read(size))
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            raise ProtocolError("a message that is not a JSON object")
        return message

    def send_descriptor(self, descriptor: int) -> None:
        descriptors.send_descriptor(self._socket, descriptor)

    def receive_descriptor(self) -> int:
        descriptor = descriptors.receive_descriptor(self._socket)
        if descriptor is None:
            raise Disconnected(self._ended)
        return descriptor

    def close(self) -> None:
        """Shut the socket down, so that the other process notices even if a fork of this one still holds it."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            try:
                count = self._socket.recv_into(rest)
            except ConnectionError:
                count = 0
            if not count:
                raise Disconnected(self._ended)
            rest = rest[count:]
        return data


def accept(folder: Path, peer: Peer = AGENT) -> Channel:
    """Wait for that peer of the attempt in `folder` to connect, and return the harness's end."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(_address(folder, peer))
        listener.listen()
        while not _is_same_user(connection := listener.accept()[0]):
            connection.close()
    return Channel(connection, MAX_REPLY_BYTES, peer)


def connect(folder: Path, peer: Peer = AGENT) -> Channel:
    """Wait until the harness of the attempt in `folder` listens, and return the peer's end."""
    connection = socket.socket(socket.AF_UNIX)
    while connection.connect_ex(_address(folder, peer)) != 0:
        time.sleep(_RETRY_S)
    if not _is_same_user(connection):
        raise ProtocolError("an answer from another user's process")
    # A worker that the agent forks must not keep the socket open after the agent has died.
    os.register_at_fork(after_in_child=connection.close)
    return Channel(connection, MAX_REQUEST_BYTES, peer)


def _address(folder: Path, peer: Peer) -> bytes:
    """A name in Linux's abstract socket namespace, which a slot's containers share because they share a network."""
    return f"\0carla-orchestrator-{peer.name}-{hashlib.sha256(bytes(folder)).hexdigest()[:32]}".encode()


def _is_same_user(connection: socket.socket) -> bool:
    """Whether the other end runs as this user. On the host's network, anyone can reach the address."""
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(peer)[1] == os.geteuid())


def _as_json(value: Any) -> Any:
    """Convert what JSON cannot hold: a sensor list may have NumPy numbers, or any object under an ignored key."""
    return value.item() if isinstance(value, np.generic) else str(value)
