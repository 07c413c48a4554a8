"""`python handshake.py HOST PORT` prints a server's version and its blueprints' ids, as JSON.

It makes two calls of CARLA's msgpack-RPC itself. Which client library may talk to the server is not known yet, and one
of another release can crash on the answers.
"""

import json
import socket
import sys
from typing import Any

import msgpack

REQUEST = 0
WAIT_FOR_ANSWER = [False]  # the first argument of every call


def call(server: socket.socket, name: str) -> Any:
    server.sendall(msgpack.packb([REQUEST, 1, name, [WAIT_FOR_ANSWER]]))
    answers = msgpack.Unpacker(unicode_errors="replace", strict_map_key=False)
    while data := server.recv(1 << 16):
        answers.feed(data)
        for _, _, _, [[_, value]] in answers:
            return value
    raise ConnectionError("it closed the connection")


def main() -> None:
    try:
        with socket.create_connection((sys.argv[1], int(sys.argv[2]))) as server:
            version, definitions = call(server, "version"), call(server, "get_actor_definitions")
        print(json.dumps({"version": str(version), "blueprints": [each[1] for each in definitions]}))
    except OSError as error:
        sys.exit(str(error.strerror or error))
    except (ValueError, TypeError, LookupError, msgpack.UnpackException):
        sys.exit("its answer is not CARLA's")


if __name__ == "__main__":
    main()
