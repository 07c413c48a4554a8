"""The ego's state as JSON, and the `hero_actor` that the agent's process rebuilds from it."""

from __future__ import annotations

from typing import Any

import carla

from routekit.agents.bridge.channel import Message
from routekit.agents.bridge.link import CONTROL_FIELDS
from routekit.agents.bridge.no_world import LiveObjectStub
from routekit.float32 import vector_of
from routekit.world.poses import pose_of, transform_from


def control_fields(control: carla.VehicleControl) -> Message:
    return {name: kind(getattr(control, name)) for name, kind in CONTROL_FIELDS.items()}


def describe(actor: carla.Vehicle) -> Message:
    """The ego's id, model, attributes and bounding box, with its current `motion`."""
    box = actor.bounding_box
    return {
        "id": actor.id,
        "type_id": actor.type_id,
        "attributes": actor.attributes,
        "box": [vector_of(box.location), vector_of(box.extent)],
        "motion": motion(actor),
    }


def motion(actor: carla.Vehicle) -> Message:
    """The ego's pose, velocities, control and speed limit, read from the client's last snapshot without a request."""
    return {
        "pose": pose_of(actor.get_transform()),
        "velocity": vector_of(actor.get_velocity()),
        "acceleration": vector_of(actor.get_acceleration()),
        "angular_velocity": vector_of(actor.get_angular_velocity()),
        "control": control_fields(actor.get_control()),
        "speed_limit_kmh": actor.get_speed_limit(),
    }


class Hero(LiveObjectStub):
    """A read-only `carla.Vehicle`. Like the client's, its getters return new objects, because agents modify them."""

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
        return transform_from(self.motion["pose"])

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
