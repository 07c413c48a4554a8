"""The changes that the harness sends to the renderer after a tick. Actors have their ids on the simulating server."""

from __future__ import annotations

from typing import Tuple, TypedDict

from routekit.world.poses import Pose

Vector = Tuple[float, ...]


class SpawnedActor(TypedDict):
    id: int
    model: str
    attributes: dict[str, str]
    extent: Vector  # half its size, in metres
    pose: Pose


class Changes(TypedDict):
    """Each list holds only what differs from the tick before.

    They are lists of pairs, as JSON has no integer keys.
    """

    spawned: list[SpawnedActor]
    removed: list[int]
    poses: list[tuple[int, Pose]]
    velocities: list[tuple[int, Vector]]  # the ego's alone, unless the agent has a radar
    wheel_angles: list[tuple[int, int]]  # of the front wheels, in degrees
    walking_speeds: list[tuple[int, float]]
    vehicle_lights: list[tuple[int, int]]
    doors: list[tuple[int, int, bool]]  # the vehicle, the `carla.VehicleDoor`, and whether it opens
    traffic_lights: list[tuple[str, int]]  # the OpenDRIVE id, and the `carla.TrafficLightState`
    spectator: Pose
