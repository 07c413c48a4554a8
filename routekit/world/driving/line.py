"""The line to drive: the dense route with one point per metre, so that an index is a distance."""

from __future__ import annotations

import cmath
import math
from typing import Any, Iterable

import numpy as np

RUN_OUT_M = 40  # straight on past the end, so that the driver crosses it at speed
_MIN_STEP_M = 0.2
_CHORD_M = 4
_SEARCH_M = 6


def place_of(vector: Any) -> complex:
    return complex(vector.x, vector.y)


def heading_of(yaw_deg: float) -> complex:
    return cmath.rect(1.0, math.radians(yaw_deg))


class Line:
    def __init__(self, poses: Iterable[tuple[complex, float]]) -> None:
        """Build the line from places and yaws. Repeated points and the planner's small backward steps are dropped."""
        corners: list[complex] = []
        heading = 1 + 0j
        for place, yaw_deg in poses:
            if not corners or ((place - corners[-1]) / heading).real > _MIN_STEP_M:
                corners.append(place)
                heading = heading_of(yaw_deg)
        corners.append(corners[-1] + RUN_OUT_M * heading)
        along_m = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(corners)))])
        self.length_m = float(along_m[-2])
        self.points = np.interp(np.arange(along_m[-1]), along_m, corners)
        self.headings = np.exp(1j * np.angle(np.gradient(self.points)))
        self._places: list[complex] = self.points.tolist()
        self._directions: list[complex] = self.headings.tolist()

    def at(self, along_m: float, left_m: float = 0.0) -> complex:
        index = self._index(along_m)
        return self._places[index] + complex(along_m - index, -left_m) * self._directions[index]

    def heading_at(self, along_m: float) -> complex:
        return self._directions[self._index(along_m)]

    def progress_m(self, place: complex, last_m: float) -> float:
        """How far along `place` is, looking only just ahead of where it last was."""
        first = self._index(last_m)
        nearby = range(first, min(first + _SEARCH_M, len(self._places)))
        index = min(nearby, key=lambda candidate: abs(self._places[candidate] - place))
        return index + ((place - self._places[index]) / self._directions[index]).real

    def passes(self, place: complex, within_m: float) -> list[float]:
        """The distance along the route of each closest approach to `place` that comes that near."""
        gaps_m = np.abs(self.points[: int(self.length_m) + 1] - place)
        padded = np.pad(gaps_m, 1, constant_values=np.inf)
        closest = (gaps_m < within_m) & (gaps_m <= padded[:-2]) & (gaps_m < padded[2:])
        return [self.progress_m(place, int(index)) for index in np.flatnonzero(closest)]

    def bends_per_m(self) -> list[float]:
        """The curvature at each point, over chords long enough to see a lane change as one manoeuvre."""
        turns = np.abs(np.angle(self.headings[_CHORD_M:] / self.headings[:-_CHORD_M]))
        bends: list[float] = (np.pad(turns, _CHORD_M // 2) / _CHORD_M).tolist()
        return bends

    def _index(self, along_m: float) -> int:
        return min(max(int(along_m), 0), len(self._places) - 1)
