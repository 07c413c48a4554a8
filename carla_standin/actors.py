"""The things in a world, and the record that each adds to a frame."""

import math
from typing import Any, NamedTuple

from carla_standin import wire
from carla_standin.blueprints import Description
from carla_standin.geometry import ZERO, Footprint, Pose, Vector
from carla_standin.wire import Label, LightState

ACTIVE = 1
SPEED_LIMIT_KMH = 30.0
NO_DETAIL = wire.SIGN_DETAIL.pack(b"")


class VehicleControl(NamedTuple):
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    hand_brake: bool = False
    reverse: bool = False
    manual_gear_shift: bool = False
    gear: int = 0


class Actor:
    label = Label.NONE

    def __init__(self, actor_id: int, description: Description, pose: Pose) -> None:
        self.id = actor_id
        self.description = description
        self.pose = pose
        self.extent = description.extent
        self.centre: Vector = (0.0, 0.0, self.extent[2])  # of the bounding box, from the origin
        self.parent: Actor | None = None
        self.mount = pose  # relative to the parent, if there is one
        self.token = b""
        self.velocity = self.acceleration = ZERO
        self.yaw_rate_dps = 0.0
        self.has_physics = False

    def place(self, pose: Pose) -> None:
        self.mount = pose
        self.pose = self.parent.pose.carrying(pose) if self.parent else pose

    def footprint(self) -> Footprint:
        x, y, _, _, yaw_deg, _ = self.pose
        yaw = math.radians(yaw_deg)
        return Footprint(x, y, math.cos(yaw), math.sin(yaw), self.extent[0], self.extent[1])

    def encoded(self, wire_format: wire.WireFormat) -> list[Any]:
        parent_id, description = self.parent.id if self.parent else 0, self.description.encoded(wire_format)
        return wire.actor(self.id, parent_id, description, self.box(wire_format), self.label, self.token)

    def box(self, wire_format: wire.WireFormat) -> list[Any]:
        return wire_format.box(self.centre, self.extent, ZERO, self.id)

    def record(self) -> bytes:
        return self.motion() + self.detail()

    def motion(self) -> bytes:
        return wire.ACTOR_MOTION.pack(
            self.id, ACTIVE, *self.pose, *self.velocity, 0.0, 0.0, self.yaw_rate_dps, *self.acceleration
        )

    def detail(self) -> bytes:
        return NO_DETAIL


class Body(Actor):
    """Something solid. A plain body is a prop, which stays where it is put."""

    label = Label.STATIC
    can_move = False

    def __init__(self, actor_id: int, description: Description, pose: Pose) -> None:
        super().__init__(actor_id, description, pose)
        self.radius_m = math.hypot(*self.extent[:2])
        self.has_physics = self.can_move
        self.has_gravity = True
        self.previous_velocity = ZERO


class Vehicle(Body):
    label = Label.CAR
    can_move = True

    def __init__(self, actor_id: int, description: Description, pose: Pose) -> None:
        super().__init__(actor_id, description, pose)
        self.control = VehicleControl()
        self.constant_speed_mps: float | None = None
        self.physics_control: list[Any] | None = None
        self.lamps = 0
        self.odometer_m = 0.0
        self.steer = 0.0  # the command, as far as the rate limit has let it through
        self.rested_s = 0.0
        self.signal_id = 0  # of the light or sign whose trigger it is on
        self.signal_since_s = 0.0
        self.signal_state = LightState.GREEN
        self.is_at_light = False

    def detail(self) -> bytes:
        light_id = self.signal_id if self.is_at_light else 0
        return wire.VEHICLE_DETAIL.pack(
            *self.control, SPEED_LIMIT_KMH, self.signal_state, self.is_at_light, light_id
        )


class Walker(Body):
    label = Label.PEDESTRIAN
    can_move = True

    def __init__(self, actor_id: int, description: Description, pose: Pose) -> None:
        super().__init__(actor_id, description, pose)
        self.centre = ZERO
        self.direction: Vector = (1.0, 0.0, 0.0)
        self.speed_mps = 0.0

    def detail(self) -> bytes:
        return wire.WALKER_DETAIL.pack(*self.direction, self.speed_mps, False)


HEDGE = Actor(0, Description("static.vegetation"), Pose())
HEDGE.label = Label.VEGETATION
