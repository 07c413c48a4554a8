"""Bench2Drive's three figures besides the Driving Score, with its tools' quirks."""

from __future__ import annotations

import functools
import itertools
from typing import Any, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from routekit.events import EndingKind, Kind
from routekit.trace import Tick, Trace

Array = NDArray[np.float64]

_IMPLAUSIBLE_PERCENT = 1000
# Its tool counts samples and assumes their spacing, whatever the tick rate. The forks that run at 10 Hz keep it so.
_BLOCK_TICKS = 20
_WINDOW_TICKS = 7
_ASSUMED_TICK_S = 0.1


def is_success(ending: EndingKind, infractions: Iterable[Kind]) -> bool:
    """The route was finished with no infraction but slowness."""
    return ending == "completed" and all(kind is Kind.MIN_SPEED for kind in infractions)


def efficiency(speeds_percent: Iterable[float]) -> float | None:
    """The ego's mean speed in percent of the traffic's, from that figure at each checkpoint of a drive."""
    plausible = [percent for percent in speeds_percent if percent <= _IMPLAUSIBLE_PERCENT]
    return sum(plausible) / len(plausible) if plausible else None


def smoothness(trace: Trace, game_s: float) -> float | None:
    """The share of comfortable blocks of 20 ticks in the first `game_s` seconds; None if the ticks are too few."""
    rows = [
        (*tick.acceleration[:2], *tick.forward[:2], *tick.rotation, tick.angular_velocity[2])
        for tick in _first_ticks(trace, game_s)
    ]
    if len(rows) < _WINDOW_TICKS:
        return None
    size = min(len(rows), _BLOCK_TICKS)
    blocks = np.array(rows[: len(rows) // size * size]).reshape(-1, size, len(rows[0]))
    return float(_comfortable(*np.moveaxis(blocks, 2, 0)).mean())


def metric_info(trace: Trace, game_s: float) -> dict[int, dict[str, Sequence[float]]]:
    """What Bench2Drive's agents save as metric_info.json, for the first `game_s` seconds."""
    return {
        step: {
            "acceleration": tick.acceleration,
            "angular_velocity": tick.angular_velocity,
            "forward_vector": tick.forward,
            "right_vector": _right_vector(*tick.rotation).tolist(),
            "location": tick.location,
            "rotation": (tick.rotation[2], *tick.rotation[:2]),
        }
        for step, tick in enumerate(_first_ticks(trace, game_s))
    }


def _first_ticks(trace: Trace, seconds: float) -> Iterable[Tick]:
    return itertools.islice(trace.ticks(), round(seconds / trace.header.tick_s))


def _right_vector(pitch_deg: Any, yaw_deg: Any, roll_deg: Any) -> Array:
    """As `carla.Rotation.get_right_vector`, of numbers or of arrays; x, y and z are the first axis."""
    pitch, yaw, roll = np.radians([pitch_deg, yaw_deg, roll_deg])
    tilt = np.sin(pitch) * np.sin(roll)
    return np.array(
        [
            np.cos(yaw) * tilt - np.sin(yaw) * np.cos(roll),
            np.sin(yaw) * tilt + np.cos(yaw) * np.cos(roll),
            -np.cos(pitch) * np.sin(roll),
        ]
    )


def _comfortable(
    ax: Array,
    ay: Array,
    forward_x: Array,
    forward_y: Array,
    pitch: Array,
    yaw: Array,
    roll: Array,
    yaw_rate: Array,
) -> Any:
    """Every argument has the shape (blocks, ticks); the result has one truth per block."""
    smooth, slope = _filters(ax.shape[1])
    right_x, right_y, _ = _right_vector(pitch, yaw, roll)
    along = (ax * forward_x + ay * forward_y) @ smooth
    bounded = (
        (along, -4.05, 2.40),
        ((ax * right_x + ay * right_y) @ smooth, -4.89, 4.89),
        (np.hypot(ax, ay) @ smooth @ slope, -8.37, 8.37),
        (along @ slope, -4.13, 4.13),
        # Degrees a second, treated as an angle in radians. The "yaw acceleration" is this again, within 1.93.
        (np.unwrap(yaw_rate) @ smooth, -0.95, 0.95),
    )
    return np.all([(low < signal) & (signal < high) for signal, low, high in bounded], axis=(0, 2))


@functools.lru_cache(maxsize=None)
def _filters(size: int) -> tuple[Array, Array]:
    """Quadratic Savitzky-Golay smoothing and its derivative, as matrices to multiply a row of samples by."""
    smooth, slope = np.zeros((2, size, size))
    for index in range(size):
        first = min(max(index - _WINDOW_TICKS // 2, 0), size - _WINDOW_TICKS)
        window = np.arange(first, first + _WINDOW_TICKS)
        fit = np.linalg.pinv(np.vander((window - index) * _ASSUMED_TICK_S, 3, increasing=True))
        smooth[window, index], slope[window, index] = fit[:2]
    return smooth, slope
