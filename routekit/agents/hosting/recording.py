"""A small film of the agent's front camera, for `orchestrator clip`. Needs no `carla`.

The file is a row of PNG images, each after its tick and its length, so it is whole after every frame.
"""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Any

import numpy as np

from routekit.agents.hosting.first_frames import png, shrunk
from routekit.episode.sensor_specs import CAMERA, Spec
from routekit.trace.model import TICK_S, ticks_in

FILE_NAME = "camera.frames"
_EVERY_S = 0.2
_MAX_SIDE_PX = 272
_KEPT_BITS = 0b11111000  # the rest is mostly noise, which does not compress
_PREFIX = struct.Struct("<II")


def front_camera(specs: list[Spec]) -> str | None:
    """The id of the camera that looks most nearly ahead, and of those the one nearest the car's axis."""

    def offset(spec: Spec) -> tuple[float, float]:
        turned = sum(abs((float(spec[angle]) + 180) % 360 - 180) for angle in ("yaw", "pitch"))
        return turned, abs(float(spec["y"]))

    cameras = [spec for spec in specs if spec["type"] == CAMERA]
    return min(cameras, key=offset)["id"] if cameras else None


def record_frame(image: Any, tick: int, folder: Path, tick_s: float = TICK_S) -> None:
    """Append a BGRA image, if this tick is one that is kept."""
    if tick % ticks_in(_EVERY_S, tick_s) == 0:
        frame = png(np.bitwise_and(shrunk(image, _MAX_SIDE_PX), _KEPT_BITS))
        with (folder / FILE_NAME).open("ab") as file:
            file.write(_PREFIX.pack(tick, len(frame)) + frame)


class Recording:
    """The frames in an attempt's folder, read one at a time. It is empty if nothing was recorded."""

    def __init__(self, folder: Path, tick_s: float = TICK_S) -> None:
        self._path, self._step = folder / FILE_NAME, ticks_in(_EVERY_S, tick_s)
        self._places: dict[int, tuple[int, int]] = {}  # by tick: offset and length
        if self._path.exists():
            self._index(self._path.stat().st_size)

    def __len__(self) -> int:
        return len(self._places)

    def png_at(self, tick: int) -> bytes | None:
        place = self._places.get(tick - tick % self._step)
        if place is None:
            return None
        with self._path.open("rb") as file:
            file.seek(place[0])
            return file.read(place[1])

    def _index(self, size: int) -> None:
        """Up to the first frame that is cut off or out of order."""
        with self._path.open("rb") as file:
            while file.tell() + _PREFIX.size <= size:
                tick, length = _PREFIX.unpack(file.read(_PREFIX.size))
                if tick != self._step * len(self) or file.tell() + length > size:
                    return
                self._places[tick] = file.tell(), length
                file.seek(length, 1)
