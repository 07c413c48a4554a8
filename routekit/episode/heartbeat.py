"""The heartbeat file: a harness's current phase and progress.

By it the host tells a hung server from a slow agent.
"""

from __future__ import annotations

import os
import struct
import time
from collections import defaultdict
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "heartbeat"
_LAYOUT = struct.Struct("<QB4d")  # the fields of a Beat; earlier releases wrote only the first two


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
    completion: float = 0.0  # of the route so far, from 0 to 1
    simulated_s: float = 0.0
    # The simulated time at which a limit ends the episode if the ego stands still from now on.
    ends_by_s: float | None = None  # None before the first tick
    driving_s: float = 0.0  # the wall time of its ticks

    @property
    def speed(self) -> float | None:
        """Simulated time over wall time."""
        return self.simulated_s / self.driving_s if self.driving_s else None


class Heartbeat:
    def __init__(self, folder: Path) -> None:
        self._file = os.open(folder / FILE_NAME, os.O_WRONLY | os.O_CREAT, 0o666)
        self._since = time.monotonic()
        self.ticks = 0
        self.phase = Phase.IMPORTING
        self.progress = (0.0, 0.0, 0.0)  # a Beat's `completion` to `ends_by_s`, published with the next phase
        self.seconds: dict[str, float] = defaultdict(float)
        self.enter(Phase.IMPORTING)

    def enter(self, phase: Phase) -> None:
        """Publish the phase. Each call of the agent counts as a tick."""
        now = time.monotonic()
        self.seconds[self.phase.name.lower()] += now - self._since
        self.phase, self._since = phase, now
        self.ticks += phase is Phase.AGENT
        driving_s = self.seconds.get("simulator", 0.0) + self.seconds.get("agent", 0.0)
        os.pwrite(self._file, _LAYOUT.pack(self.ticks, phase, *self.progress, driving_s), 0)


def last_beat(folder: Path) -> Beat:
    try:
        stored = (folder / FILE_NAME).read_bytes().ljust(_LAYOUT.size, b"\0")
        ticks, phase, completion, simulated_s, ends_by_s, driving_s = _LAYOUT.unpack(stored)
    except (FileNotFoundError, struct.error):
        return Beat(0, Phase.IMPORTING)
    return Beat(ticks, Phase(phase), completion, simulated_s, ends_by_s or None, driving_s)
