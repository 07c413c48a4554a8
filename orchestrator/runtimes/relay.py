"""Carries a slot's connections to a server outside its private network, and to nothing else.

`relay.py inside FOLDER PORT...` runs in the slot. It opens those ports on the slot's loopback, hands the listening
sockets over a Unix socket in FOLDER, and lives for as long as the other end does.
`relay.py outside FOLDER HOST PORT` runs on the host, and forwards each connection to the same port of HOST. It ends
when the server closes PORT, when the inner end goes, or when its own standard input closes.

The ports keep their numbers because a server tells its clients which port has its streams.
It is copied into containers, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import array
import contextlib
import os
import select
import socket
import sys
import threading
from pathlib import Path
from typing import Any

SOCKET_FILE = "relay.socket"  # used from within FOLDER, since the path of a Unix socket ends at 107 bytes
PORTS = 2  # for calls, and the next for streams
CHUNK_BYTES = 1 << 20
CONNECT_S = 10.0


def inside(ports: list[int]) -> None:
    listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(SOCKET_FILE)
        descriptors = array.array("i", [listener.fileno() for listener in listeners])
        link.sendmsg([b"d"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptors)] if ports else [])
        link.recv(1)


def outside(host: str, port: int) -> None:
    Path(SOCKET_FILE).unlink(missing_ok=True)
    link_listener = socket.socket(socket.AF_UNIX)
    link_listener.bind(SOCKET_FILE)
    link_listener.listen()
    sentinel = connect(host, port)  # never used, so it becomes readable only when the server has gone
    print("ready", flush=True)
    endings: list[Any] = [sys.stdin, sentinel]  # the relay ends when one of these becomes readable
    if select.select([*endings, link_listener], [], [])[0] != [link_listener]:
        return
    with link_listener:
        endings.append(link := link_listener.accept()[0])
    listeners = [each for each in _receive_sockets(link) if each.getsockname()[1] in (port, port + 1)]
    while True:
        for ready in select.select([*endings, *listeners], [], [])[0]:
            if ready in endings:
                return
            threading.Thread(target=forward, args=(ready.accept()[0], host), daemon=True).start()


def _receive_sockets(link: socket.socket) -> list[socket.socket]:
    extras = link.recvmsg(1, socket.CMSG_LEN(4 * PORTS))[1]
    return [socket.socket(fileno=descriptor) for extra in extras for descriptor in array.array("i", extra[2])]


def connect(host: str, port: int) -> socket.socket:
    server = socket.create_connection((host, port), CONNECT_S)
    server.settimeout(None)
    return server


def forward(client: socket.socket, host: str) -> None:
    with contextlib.suppress(OSError), client, connect(host, client.getsockname()[1]) as server:
        answers = threading.Thread(target=pump, args=(server, client), daemon=True)
        answers.start()
        pump(client, server)
        answers.join()


def pump(source: socket.socket, target: socket.socket) -> None:
    """Until either end goes. Then both are shut, which also ends the pump of the other direction."""
    chunk = memoryview(bytearray(CHUNK_BYTES))
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while size := source.recv_into(chunk):
            target.sendall(chunk[:size])
    for end in (source, target):
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    side, folder, *arguments = sys.argv[1:]
    os.chdir(folder)
    try:
        if side == "inside":
            inside([*map(int, arguments)])
        else:
            outside(arguments[0], int(arguments[1]))
    except OSError as error:
        sys.exit(str(error.strerror or error))
