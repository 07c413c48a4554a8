"""Trace format 1: a gzip stream of tagged records. docs/trace.md describes it."""

from __future__ import annotations

import json
import math
import struct
from typing import Any, Iterable, Mapping

from routekit.float32 import Vector
from routekit.trace.model import (
    Body,
    Cause,
    Contact,
    Control,
    Ending,
    Header,
    Lane,
    Light,
    Pose,
    RoutePoint,
    StopSign,
    Tick,
)

FILE_NAME = "trace.gz"
MAGIC = b"carla-orchestrator trace "
FORMAT = b"1\n"
HEADER, BODY, TICK, CONTACT, ENDING = b"H", b"B", b"T", b"C", b"E"
RECORD = struct.Struct("<cI")  # tag, payload bytes

_MAX_MAGNITUDE = 1e12
_ABSENT = -1.0  # in fields that are otherwise never negative
_TICK = struct.Struct("<Qd18f3f2?fd2i?8ff2f2iB")
_POINT = struct.Struct("<2f")
_POSE = struct.Struct("<I3f")


def encode_tick(tick: Tick, others: Iterable[Pose]) -> bytes:
    lane = tick.lane
    fixed = _TICK.pack(
        *(tick.frame, tick.time_s, *tick.location, *tick.rotation, *tick.forward, *tick.velocity),
        *(*tick.acceleration, *tick.angular_velocity, *tick.control, tick.speed_limit_kmh),
        _ABSENT if tick.traffic_mps is None else tick.traffic_mps,
        *(*lane[:5], *lane.centre, *lane.forward, tick.lane_gap_m),
        *(*(tick.parking or (_ABSENT, _ABSENT)), *tick.tail_lane, len(tick.look_ahead)),
    )
    points = [_POINT.pack(*point) for point in tick.look_ahead]
    poses = [_POSE.pack(pose.body.id, pose.x, pose.y, pose.yaw) for pose in others]
    return b"".join([fixed, tick.lights, *points, *poses])


def decode_tick(payload: bytes, light_count: int) -> Tick:
    v = _TICK.unpack_from(payload)
    points_at = _TICK.size + light_count
    poses_at = points_at + v[43] * _POINT.size
    if not math.hypot(*v) < _MAX_MAGNITUDE or len(payload) < poses_at:
        raise ValueError("a tick is malformed")
    return Tick(
        *(v[0], v[1], v[2:5], v[5:8], v[8:11], v[11:14], v[14:17], v[17:20]),
        Control._make(v[20:25]),
        v[25],
        None if v[26] < 0 else v[26],
        Lane(v[27], v[28], v[29], v[30], v[31], v[32:35], v[35:38]),
        v[38],
        None if v[39] < 0 else v[39:41],
        v[41:43],
        payload[_TICK.size : points_at],
        tuple(_POINT.iter_unpack(payload[points_at:poses_at])) if v[43] else (),
    )


def decode_others(payload: bytes, light_count: int, bodies: Mapping[int, Body]) -> list[Pose]:
    poses_at = _TICK.size + light_count + payload[_TICK.size - 1] * _POINT.size
    return [Pose(bodies[id_], *map(_number, pose)) for id_, *pose in _POSE.iter_unpack(payload[poses_at:])]


def encode_json(value: Header | Body | Contact | Ending) -> bytes:
    """Named tuples become nested arrays."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def decode_header(payload: bytes) -> Header:
    route_id, town, route, ego, start_lane, lights, stop_signs = json.loads(payload)
    points = tuple(RoutePoint(*map(_vector, point)) for point in route)
    if not any(math.dist(point.location, points[0].location) > 0.1 for point in points):
        raise ValueError("its route has no length")
    return Header(
        str(route_id),
        str(town),
        points,
        _body(*ego),
        _lane(*start_lane),
        tuple(_light(*light) for light in lights),
        tuple(StopSign(int(id_), *map(_vector, vectors)) for id_, *vectors in stop_signs),
    )


def decode_body(payload: bytes) -> Body:
    return _body(*json.loads(payload))


def decode_contact(payload: bytes) -> Contact:
    frame, other_id, other_type_id = json.loads(payload)
    return Contact(int(frame), int(other_id), str(other_type_id))


def decode_ending(payload: bytes) -> Ending:
    cause, wall_s = json.loads(payload)
    return Ending(None if cause is None else Cause(cause), _number(wall_s))


def _number(value: Any) -> float:
    if not abs(value) < _MAX_MAGNITUDE:
        raise ValueError("a number is out of range")
    return float(value)


def _vector(values: Any) -> Vector:
    x, y, z = values
    return _number(x), _number(y), _number(z)


def _body(id_: Any, type_id: Any, extent: Any) -> Body:
    return Body(int(id_), str(type_id), _vector(extent))


def _lane(road: Any, lane: Any, in_junction: Any, yaw: Any, width: Any, *vectors: Any) -> Lane:
    return Lane(int(road), int(lane), bool(in_junction), _number(yaw), _number(width), *map(_vector, vectors))


def _light(id_: Any, location: Any, centre: Any, lines: Any) -> Light:
    return Light(int(id_), _vector(location), _vector(centre), tuple(_lane(*line) for line in lines))
