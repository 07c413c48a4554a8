"""Passes a file descriptor over a Unix socket. Python 3.8 has no `socket.send_fds`."""

from __future__ import annotations

import array
import socket


def send_descriptor(connection: socket.socket, descriptor: int | None) -> None:
    rights = [] if descriptor is None else [array.array("i", [descriptor])]
    connection.sendmsg([b"d"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, each) for each in rights])


def receive_descriptor(connection: socket.socket) -> int | None:
    """None if None was sent, or if the other end has closed."""
    extras = connection.recvmsg(1, socket.CMSG_LEN(array.array("i").itemsize))[1]
    return array.array("i", extras[0][2])[0] if extras else None
