"""The things in a world, and the record that each adds to a frame."""

import copy
import math
from typing import Any, NamedTuple

from carla_standin import wire
from carla_standin.blueprints import Description
from carla_standin.catalogue import OPEN_SIDED
from carla_standin.geometry import ZERO, Footprint, Pose, Vector
from carla_standin.wire import Label, LightState

ACTIVE = 1
SPEED_LIMIT_KMH = 30.0
FLAT_M = 0.2  # cars drive over anything lower
LYING_DEG = 90.0
SMALL_M = 1.3
# By `carla.VehicleDoor`: the hinge as a share of the half length, and the side. Hood and trunk reach nothing.
DOORS = {0: (0.3, -1), 1: (0.3, 1), 2: (-0.15, -1), 3: (-0.15, 1)}
ALL_DOORS = 6
DOOR_REACH_M, DOOR_SWEEP_M = 1.0, 0.5  # of an open door: out from the car's side, and along it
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

    def viewpoint(self) -> Pose:
        """Where it is as a camera, lidar or radar: on its parent as that is drawn."""
        return self.parent.pose.float32().carrying(self.mount) if self.parent else self.pose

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
    """Something solid. A plain body is a prop, which stays where it is put unless it is small and has physics."""

    label = Label.STATIC
    can_move = False

    def __init__(self, actor_id: int, description: Description, pose: Pose) -> None:
        super().__init__(actor_id, description, pose)
        self.radius_m = math.hypot(*self.extent[:2])
        self.has_physics = self.can_move
        self.has_gravity = True
        self.previous_velocity = ZERO
        self.is_flat = 2 * self.extent[2] < FLAT_M
        self.is_light = 2 * max(self.extent) < SMALL_M  # with physics, it gives way to a car

    @property
    def is_upright(self) -> bool:
        """Sensors miss what lies on the ground."""
        return abs(self.pose.roll) < LYING_DEG

    def drawn(self) -> "Body":
        """A copy for cameras, lidars and radars. They see a pose no finer than a client does, and can set it."""
        body = copy.copy(self)
        body.pose = self.pose.float32()
        return body

    def footprints(self) -> list[Footprint]:
        """All that can be hit."""
        box = self.footprint()
        return [box._replace(half_width_m=box.half_length_m) if self.extent in OPEN_SIDED else box]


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
        self.open_doors: set[int] = set()

    def set_door(self, door: int, is_open: bool) -> None:
        """As on a real server, the bounding box stays as it is, and a model without doors ignores the call."""
        if self.description.attributes["has_dynamic_doors"]:
            doors = {each for each in DOORS if door in (each, ALL_DOORS)}
            self.open_doors = self.open_doors | doors if is_open else self.open_doors - doors
            self.radius_m = math.hypot(self.extent[0], self.extent[1] + DOOR_REACH_M * bool(self.open_doors))

    def footprints(self) -> list[Footprint]:
        shell = self.footprint()
        return [shell, *(_door(shell, *DOORS[door]) for door in sorted(self.open_doors))]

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
        self.is_light = True
        self.walked_s = 0.0  # since its speed was last zero

    def detail(self) -> bytes:
        return wire.WALKER_DETAIL.pack(*self.direction, self.speed_mps, False)


def _door(car: Footprint, hinge: float, side: int) -> Footprint:
    ahead_m = hinge * car.half_length_m - DOOR_SWEEP_M / 2
    right_m = side * (car.half_width_m + DOOR_REACH_M / 2)
    x, y = car.x + ahead_m * car.cos - right_m * car.sin, car.y + ahead_m * car.sin + right_m * car.cos
    return Footprint(x, y, car.cos, car.sin, DOOR_SWEEP_M / 2, DOOR_REACH_M / 2)


HEDGE = Actor(0, Description("static.vegetation"), Pose())
HEDGE.label = Label.VEGETATION
