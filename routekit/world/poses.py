"""A `carla.Transform` as six numbers, which can be compared and sent as JSON."""

from __future__ import annotations

from typing import Sequence, Tuple

import carla

Pose = Tuple[float, ...]  # x, y, z in metres, then pitch, yaw, roll in degrees


def pose_of(transform: carla.Transform) -> Pose:
    location, rotation = transform.location, transform.rotation
    return location.x, location.y, location.z, rotation.pitch, rotation.yaw, rotation.roll


def transform_from(pose: Sequence[float], lift_m: float = 0.0) -> carla.Transform:
    x, y, z, pitch, yaw, roll = pose
    return carla.Transform(carla.Location(x, y, z + lift_m), carla.Rotation(pitch, yaw, roll))
