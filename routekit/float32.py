"""CARLA's vector arithmetic, which rounds every step to single precision.

The comparisons work in double precision, and repeat the client's rounding only where it could decide.
"""

from __future__ import annotations

import math
from ctypes import c_float
from typing import Any, Tuple

Vector = Tuple[float, float, float]

_DOUBT = 1e-3  # far above the rounding error of anything that the criteria compare


def vector_of(vector: Any) -> Vector:
    """A client's `Vector3D` or `Location` as a tuple."""
    return vector.x, vector.y, vector.z


def single(value: float) -> float:
    return c_float(value).value


def minus(a: Vector, b: Vector) -> Vector:
    return single(a[0] - b[0]), single(a[1] - b[1]), single(a[2] - b[2])


def dot(a: Vector, b: Vector) -> float:
    return single(single(single(a[0] * b[0]) + single(a[1] * b[1])) + single(a[2] * b[2]))


def distance(a: Vector, b: Vector) -> float:
    gap = minus(a, b)
    return single(math.sqrt(dot(gap, gap)))


def distance_beyond(a: Vector, b: Vector, limit_m: float) -> float:
    """A number with the sign of the client's `a.distance(b) - limit_m`."""
    excess = math.dist(a, b) - limit_m
    return excess if abs(excess) > _DOUBT else distance(a, b) - limit_m


def is_ahead(point: Vector, origin: Vector, forward: Vector) -> bool:
    """The client's `(point - origin).dot(forward) > 0`."""
    along = (
        (point[0] - origin[0]) * forward[0]
        + (point[1] - origin[1]) * forward[1]
        + (point[2] - origin[2]) * forward[2]
    )
    return along > 0 if abs(along) > _DOUBT else dot(minus(point, origin), forward) > 0


def moved(point: Vector, metres: float, yaw_deg: float) -> Vector:
    """The point that lies `metres` from `point` along a heading, at the same height."""
    step, yaw = single(metres), math.radians(yaw_deg)
    return (
        single(point[0] + single(math.cos(yaw) * step)),
        single(point[1] + single(math.sin(yaw) * step)),
        point[2],
    )
