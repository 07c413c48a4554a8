"""What `routekit.world.inspection` measures of a server's signals and GNSS. This module needs no `carla`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence


@dataclass(frozen=True)
class Signals:
    """The traffic lights and stop signs that a server lists."""

    count: int  # of traffic lights
    timings_s: Sequence[Sequence[float]]  # each distinct green, yellow and red time
    stop_signs: int
    triggers: Sequence[Sequence[float]]  # x, y and half sizes of each trigger box
    map_has_lights: bool  # by its OpenDRIVE text
    map_has_stop_signs: bool


@dataclass(frozen=True)
class GnssFix:
    """Latitude and longitude of one place."""

    reading: Sequence[float]  # from the server's sensor
    converted: Sequence[float]  # that reading, taken from the client library's projection to the plan's
    plan: Sequence[float]  # as the leaderboard's GPS plan has it
