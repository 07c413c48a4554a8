"""A harness says what it is waiting for, so that the host can tell a hung simulator from a slow agent."""

from __future__ import annotations

import os
import struct
import time
from collections import defaultdict
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "heartbeat"
_LAYOUT = struct.Struct("<QB")


class Phase(IntEnum):
    IMPORTING = 0
    WAITING = 1  # for the host's word that the server is ready
    LOADING = 2  # the world, the ego and the sensors
    AGENT_SETUP = 3
    SIMULATOR = 4  # a tick, or its sensor data
    AGENT = 5
    CLEANUP = 6  # the result is on disk


class Beat(NamedTuple):
    ticks: int
    phase: Phase


class Heartbeat:
    def __init__(self, folder: Path) -> None:
        self._file = os.open(folder / FILE_NAME, os.O_WRONLY | os.O_CREAT, 0o666)
        self._since = time.monotonic()
        self.ticks = 0
        self.phase = Phase.IMPORTING
        self.seconds: dict[str, float] = defaultdict(float)
        self.enter(Phase.IMPORTING)

    def enter(self, phase: Phase) -> None:
        """Publish the phase. Each call of the agent counts as a tick."""
        now = time.monotonic()
        self.seconds[self.phase.name.lower()] += now - self._since
        self.phase, self._since = phase, now
        self.ticks += phase is Phase.AGENT
        os.pwrite(self._file, _LAYOUT.pack(self.ticks, phase), 0)


def last_beat(folder: Path) -> Beat:
    try:
        ticks, phase = _LAYOUT.unpack((folder / FILE_NAME).read_bytes())
    except (FileNotFoundError, struct.error):
        return Beat(0, Phase.IMPORTING)
    return Beat(ticks, Phase(phase))
