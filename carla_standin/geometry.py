"""Poses and footprints in CARLA's frame: x forward, y right, z up, angles in degrees."""

import array
import math
from typing import NamedTuple

Vector = tuple[float, float, float]
ZERO: Vector = (0.0, 0.0, 0.0)


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0

    def carrying(self, child: "Pose") -> "Pose":
        """Where something mounted on this pose is. Exact while this pose is level, as cars always are."""
        x, y = turned(child.x, child.y, self.yaw)
        angles = self.pitch + child.pitch, wrapped(self.yaw + child.yaw), self.roll + child.roll
        return Pose(self.x + x, self.y + y, self.z + child.z, *angles)

    def float32(self) -> "Pose":
        """As CARLA's `Transform` holds it."""
        return Pose(*array.array("f", self))

    def axes(self) -> tuple[Vector, Vector, Vector]:
        """The forward, right and up directions."""
        (cp, sp), (cy, sy), (cr, sr) = (turned(1.0, 0.0, angle) for angle in self[3:])
        return (
            (cp * cy, cp * sy, sp),
            (cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, -cp * sr),
            (-cy * sp * cr - sy * sr, -sy * sp * cr + cy * sr, cp * cr),
        )


class Footprint(NamedTuple):
    """A rectangle on the ground."""

    x: float
    y: float
    cos: float
    sin: float
    half_length_m: float
    half_width_m: float

    def reach_m(self, ux: float, uy: float) -> float:
        """How far it extends from its centre along a unit direction."""
        along, across = self.cos * ux + self.sin * uy, self.cos * uy - self.sin * ux
        return self.half_length_m * abs(along) + self.half_width_m * abs(across)

    def corners(self) -> list[tuple[float, float]]:
        x, y, cos, sin, length, width = self
        offsets = (length, width), (-length, width), (-length, -width), (length, -width)
        return [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in offsets]


class Overlap(NamedTuple):
    """How deep one thing is in another, and the unit direction that leads further in."""

    depth_m: float
    nx: float
    ny: float


def overlap(a: Footprint, b: Footprint) -> Overlap | None:
    """The least overlap of `a` into `b` over the four axes that could separate them."""
    found = []
    for ux, uy in ((a.cos, a.sin), (-a.sin, a.cos), (b.cos, b.sin), (-b.sin, b.cos)):
        apart_m = (b.x - a.x) * ux + (b.y - a.y) * uy
        depth_m = a.reach_m(ux, uy) + b.reach_m(ux, uy) - abs(apart_m)
        if depth_m <= 0:
            return None
        found.append((depth_m, ux, uy) if apart_m >= 0 else (depth_m, -ux, -uy))
    return Overlap(*min(found))


def turned(x: float, y: float, angle_deg: float) -> tuple[float, float]:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return x * cos - y * sin, x * sin + y * cos


def wrapped(angle_deg: float) -> float:
    return (angle_deg + 180.0) % 360.0 - 180.0
