"""Compares the front camera's picture of one tick as each of the two servers drew it."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from routekit.agents.hosting.first_frames import png, shrunk
from routekit.episode.frame_facts import ComparedFrames
from routekit.errors import BrokenAttempt
from routekit.trace.model import ticks_in

FOLDER_NAME = "pairs"
_EVERY_S = 2.0
_MAX_SIDE_PX = 400
_SIDES = ("world", "sensors")


class FramePairs:
    """Records the pixel difference at intervals, and saves thumbnails of the first pair and the most different one."""

    def __init__(self, folder: Path, tick_s: float) -> None:
        self._folder = folder
        self._ticks, self._ticks_per_pair = 0, ticks_in(_EVERY_S, tick_s)
        self._largest: ComparedFrames | None = None
        self.pairs: list[ComparedFrames] = []

    def compare(self, world: NDArray[np.uint8], sensors: NDArray[np.uint8]) -> None:
        """Call once per step of the agent, with two BGRA images."""
        tick, self._ticks = self._ticks, self._ticks + 1
        if tick % self._ticks_per_pair:
            return
        difference = float(np.abs(np.subtract(world[..., :3], sensors[..., :3], dtype=np.int16)).mean())
        pair = ComparedFrames(tick=tick, difference=difference, world=None, sensors=None)
        self.pairs.append(pair)
        if tick == 0:
            self._keep(pair, "first", (world, sensors))
        elif self._largest is None or difference > self._largest["difference"]:
            if self._largest:  # its files are about to be replaced
                self._largest["world"] = self._largest["sensors"] = None
            self._largest = pair
            self._keep(pair, "largest", (world, sensors))

    def _keep(self, pair: ComparedFrames, name: str, images: tuple[NDArray[np.uint8], ...]) -> None:
        files = pair["world"], pair["sensors"] = [f"{FOLDER_NAME}/{name}-{side}.png" for side in _SIDES]
        try:
            (self._folder / FOLDER_NAME).mkdir(exist_ok=True)
            for file, image in zip(files, images):
                (self._folder / file).write_bytes(png(shrunk(image, _MAX_SIDE_PX)))
        except OSError as error:  # this can be within the agent's step, and must not count as its crash
            raise BrokenAttempt(f"cannot save the two servers' pictures: {error}") from error
