"""What the harness tells the renderer after a tick. Actors go by their ids on the simulating server."""

from __future__ import annotations

from typing import Tuple, TypedDict

import carla

Pose = Tuple[float, ...]  # x, y, z in metres, then pitch, yaw, roll in degrees
Vector = Tuple[float, ...]


class Newcomer(TypedDict):
    id: int
    model: str
    attributes: dict[str, str]
    extent: Vector  # half its size, in metres
    pose: Pose


class Changes(TypedDict):
    """Each list holds only what differs from the tick before. JSON has no integer keys, so they are pairs."""

    spawned: list[Newcomer]
    removed: list[int]
    poses: list[tuple[int, Pose]]
    velocities: list[tuple[int, Vector]]  # the ego's alone, unless the agent has a radar
    wheel_angles: list[tuple[int, int]]  # of the front wheels, in degrees
    walking_speeds: list[tuple[int, float]]
    vehicle_lights: list[tuple[int, int]]
    doors: list[tuple[int, int, bool]]  # the vehicle, the `carla.VehicleDoor`, and whether it opens
    traffic_lights: list[tuple[str, int]]  # the OpenDRIVE id, and the `carla.TrafficLightState`
    spectator: Pose


def transform_from(pose: Pose, lift_m: float = 0.0) -> carla.Transform:
    x, y, z, pitch, yaw, roll = pose
    return carla.Transform(carla.Location(x, y, z + lift_m), carla.Rotation(pitch, yaw, roll))


def pose_of(transform: carla.Transform) -> Pose:
    place, turned = transform.location, transform.rotation
    return place.x, place.y, place.z, turned.pitch, turned.yaw, turned.roll
