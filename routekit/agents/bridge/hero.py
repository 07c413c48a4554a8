"""The ego as plain numbers, and the `hero_actor` that the agent's process makes of them."""

from __future__ import annotations

from typing import Any

import carla

from routekit.agents.bridge.channel import Message
from routekit.agents.bridge.link import CONTROL_FIELDS
from routekit.agents.bridge.no_world import LiveObjectStub


def pose_numbers(pose: carla.Transform) -> list[float]:
    rotation = pose.rotation
    return [*_numbers(pose.location), rotation.pitch, rotation.yaw, rotation.roll]


def pose_from(numbers: list[float]) -> carla.Transform:
    return carla.Transform(carla.Location(*numbers[:3]), carla.Rotation(*numbers[3:]))


def control_fields(control: carla.VehicleControl) -> Message:
    return {name: kind(getattr(control, name)) for name, kind in CONTROL_FIELDS.items()}


def describe(actor: carla.Vehicle) -> Message:
    box = actor.bounding_box
    return {
        "id": actor.id,
        "type_id": actor.type_id,
        "attributes": actor.attributes,
        "box": [_numbers(box.location), _numbers(box.extent)],
        "motion": motion(actor),
    }


def motion(actor: carla.Vehicle) -> Message:
    """All from the client's last snapshot, so the server is asked nothing."""
    return {
        "pose": pose_numbers(actor.get_transform()),
        "velocity": _numbers(actor.get_velocity()),
        "acceleration": _numbers(actor.get_acceleration()),
        "angular_velocity": _numbers(actor.get_angular_velocity()),
        "control": control_fields(actor.get_control()),
        "speed_limit_kmh": actor.get_speed_limit(),
    }


def _numbers(vector: carla.Vector3D) -> list[float]:
    return [vector.x, vector.y, vector.z]


class Hero(LiveObjectStub):
    """Each getter gives a new object, as the client's do: agents change what they get."""

    is_alive = True

    def __init__(self, description: Message) -> None:
        super().__init__("hero_actor")
        self.id, self.type_id = description["id"], description["type_id"]
        self.attributes = description["attributes"]
        self.motion: dict[str, Any] = description["motion"]
        self._box = description["box"]

    @property
    def bounding_box(self) -> carla.BoundingBox:
        return carla.BoundingBox(carla.Location(*self._box[0]), carla.Vector3D(*self._box[1]))

    def get_transform(self) -> carla.Transform:
        return pose_from(self.motion["pose"])

    def get_location(self) -> carla.Location:
        return carla.Location(*self.motion["pose"][:3])

    def get_velocity(self) -> carla.Vector3D:
        return carla.Vector3D(*self.motion["velocity"])

    def get_acceleration(self) -> carla.Vector3D:
        return carla.Vector3D(*self.motion["acceleration"])

    def get_angular_velocity(self) -> carla.Vector3D:
        return carla.Vector3D(*self.motion["angular_velocity"])

    def get_control(self) -> carla.VehicleControl:
        return carla.VehicleControl(**self.motion["control"])

    def get_speed_limit(self) -> float:
        return float(self.motion["speed_limit_kmh"])
