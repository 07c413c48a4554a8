"""Where a server that is already running listens."""

import re
from typing import NamedTuple

HIGHEST_PORT = 65534  # its streams use the next one
_ADDRESS = re.compile(r"(?:([A-Za-z0-9_][A-Za-z0-9_.-]{0,252}):)?([0-9]{1,5})")


class ServerAddress(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "ServerAddress":
        """`HOST:PORT`, or a port of this machine. Raises ValueError."""
        match = _ADDRESS.fullmatch(text.strip())
        if not match or not 1 <= int(match[2]) <= HIGHEST_PORT:
            raise ValueError(
                f"should be HOST:PORT or PORT, as in localhost:2000, with a port from 1 to {HIGHEST_PORT}"
            )
        return cls(match[1] or "localhost", int(match[2]))

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"
