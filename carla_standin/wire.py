"""CARLA's encodings: the packed layouts of the streams, and checked readers for RPC arguments.

A reader raises TypeError or ValueError, so nothing malformed is ever stored in the world.
"""

import struct
from enum import IntEnum
from typing import Any, NamedTuple

from carla_standin.geometry import Pose, Vector

EPISODE_STREAM = 1
LARGEST_NUMBER = 1e7

STREAM_ID = struct.Struct("<I")
TOKEN = struct.Struct("<IHBB16x")  # stream, port, protocol, address type
MESSAGE_HEADER = struct.Struct("<IQQd6f")  # length, sensor type, frame, time, pose
EPISODE_HEADER = struct.Struct("<Qdf12xI")  # episode, wall clock, step, flags
ACTOR_MOTION = struct.Struct("<IB15f")  # id, state, pose, velocity, angular velocity, acceleration
# Each actor's record ends in one of these, all 54 bytes long.
VEHICLE_DETAIL = struct.Struct("<3f3?ifB?I25x")  # control, speed limit, light state, at a light, its id
WALKER_DETAIL = struct.Struct("<4f?37x")  # direction, speed, jump
LIGHT_DETAIL = struct.Struct("<31sx4fI?B")  # signal id, three times, elapsed, pole, frozen, state
SIGN_DETAIL = struct.Struct("<31s23x")  # signal id


class WireFormat(NamedTuple):
    """Where releases differ. The defaults are 0.9.15's, which 0.10.0 kept."""

    episode_type: int = 16  # the sensor type of the world's state
    first_attribute_type: int = 0
    has_sockets: bool = False  # a spawn names the parent's socket, and a batch's spawn the attachment too
    box_has_actor: bool = False  # a bounding box ends with its actor's id

    def box(self, centre: Vector, extent: Vector, rotation: Vector, actor_id: int) -> list[Any]:
        return [centre, extent, rotation, *([actor_id] if self.box_has_actor else [])]


class SensorType(IntEnum):
    COLLISION = 0
    GNSS = 4
    IMU = 5
    RADAR = 9
    LIDAR = 11
    CAMERA = 13


class Label(IntEnum):
    NONE = 0
    ROAD = 1
    SIDEWALK = 2
    TRAFFIC_LIGHT = 7
    TRAFFIC_SIGN = 8
    VEGETATION = 9
    TERRAIN = 10
    SKY = 11
    PEDESTRIAN = 12
    CAR = 14
    STATIC = 20
    ROAD_LINE = 24


class LightState(IntEnum):
    RED = 0
    YELLOW = 1
    GREEN = 2
    OFF = 3
    UNKNOWN = 4


def token(stream: int, port: int) -> bytes:
    """Where to subscribe: over TCP, at the host that the client already talks to."""
    return TOKEN.pack(stream, port, 1, 0)


def message(kind: int, frame: int, time_s: float, pose: Pose, *payload: bytes) -> bytes:
    length = MESSAGE_HEADER.size - 4 + sum(map(len, payload))
    return b"".join((MESSAGE_HEADER.pack(length, kind, frame, time_s, *pose), *payload))


def actor(actor_id: int, parent_id: int, description: Any, box: Any, label: Label, token: bytes) -> list[Any]:
    return [actor_id, parent_id, description, box, bytes([label]) if label else b"", token]


def transform(pose: Pose) -> list[Any]:
    return [pose[:3], pose[3:]]


def read_number(value: Any) -> float:
    if not -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
        raise ValueError(f"{value} is out of range")
    return float(value)


def read_integer(value: Any, bits: int) -> int:
    if not isinstance(value, int) or not 0 <= value < 1 << bits:
        raise ValueError(f"expected an unsigned integer of {bits} bits")
    return value


def read_text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value


def read_vector(value: Any) -> Vector:
    x, y, z = map(read_number, value)
    return x, y, z


def read_pose(value: Any) -> Pose:
    location, rotation = value
    return Pose(*read_vector(location), *read_vector(rotation))


def read_optional(value: Any) -> Any:
    present, *content = value
    return content[0] if present else None


def read_like(template: list[Any], value: Any) -> list[Any]:
    """A struct with the template's fields, for values that are only stored and handed back."""
    if [type(field) for field in value] != [type(field) for field in template]:
        raise TypeError("the fields do not match this server's version")
    return list(value)
