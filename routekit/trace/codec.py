"""The trace's records, other than ticks. docs/reference/study-folder.md describes the format."""

from __future__ import annotations

import json
import math
import struct
from typing import Any

from routekit.float32 import Vector
from routekit.trace.model import (
    HIGHEST_TICK_HZ,
    LOWEST_TICK_HZ,
    Body,
    Cause,
    Contact,
    Ending,
    Header,
    Lane,
    Light,
    Mark,
    RoutePoint,
    ScenarioSite,
    StopSign,
    Switch,
)
from routekit.trace.tick_codec import POSE_LAYOUT, TICK_LAYOUT, TickDecoder, number

FILE_NAME = "trace.gz"
MAGIC = b"carla-orchestrator trace "
FORMAT = b"2\n"
READABLE_FORMATS = (b"1\n", FORMAT)
# A reader skips a tag in lower case that it does not know. One in upper case may change the score, and is refused.
HEADER, BODY, TICK, CONTACT, MARK, ENDING = b"H", b"B", b"T", b"C", b"M", b"E"
EXTRAS_1_0 = b"a"  # the fields of the next tick that only leaderboard 1.0 reads, if it has any
RECORD = struct.Struct("<cI")  # tag, payload bytes


def encode_json(value: Header | Body | Contact | Mark | Ending) -> bytes:
    layouts = {"tick_fields": TICK_LAYOUT, "pose_fields": POSE_LAYOUT} if isinstance(value, Header) else {}
    return json.dumps({**_named(value), **layouts}, separators=(",", ":"), allow_nan=False).encode()


def _named(value: Any) -> Any:
    """Named tuples as objects. Route points stay arrays, as a header may have 100,000."""
    if not isinstance(value, tuple) or isinstance(value, RoutePoint):
        return value
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(_named, value)))
    return [_named(item) for item in value]


def _values(kind: Any, stored: Any) -> list[Any]:
    """The fields of that named tuple, without those that a later release added. Format 1 stored them as arrays."""
    named = dict(zip(kind._fields, stored)) if isinstance(stored, list) else stored
    return [{**kind._field_defaults, **named}[name] for name in kind._fields]


def decode_header(payload: bytes) -> tuple[Header, TickDecoder]:
    stored = json.loads(payload)
    *values, keypoints, lane_forwards = _values(Header, stored)
    route_id, town, route, ego, start_lane, lights, stop_signs, scenarios, tick_s = values
    points = tuple(RoutePoint(*map(_vector, point)) for point in route)
    if not any(math.dist(point.location, points[0].location) > 0.1 for point in points):
        raise ValueError("its route has no length")
    if not 1 / HIGHEST_TICK_HZ <= number(tick_s) <= 1 / LOWEST_TICK_HZ:
        raise ValueError(f"a tick of {tick_s!s:.12} s is not one of {LOWEST_TICK_HZ} to {HIGHEST_TICK_HZ} Hz")
    if len(lane_forwards) not in (0, len(points)):
        raise ValueError("its route and its lanes' directions differ in number")
    signals = tuple(map(_light, lights)), tuple(map(_stop_sign, stop_signs))
    header = Header(
        str(route_id),
        str(town),
        points,
        _body(ego),
        _lane(start_lane),
        *signals,
        tuple(map(_site, scenarios)),
        number(tick_s),
        tuple(map(_vector, keypoints)),
        tuple(map(_vector, lane_forwards)),
    )
    if isinstance(stored, list):  # format 1, which had the same fields and did not list them
        return header, TickDecoder(TICK_LAYOUT, POSE_LAYOUT, len(lights))
    return header, TickDecoder(stored["tick_fields"], stored["pose_fields"], len(lights))


def decode_body(payload: bytes) -> Body:
    return _body(json.loads(payload))


def decode_contact(payload: bytes) -> Contact:
    frame, other_id, other_type_id = _values(Contact, json.loads(payload))
    return Contact(int(frame), int(other_id), str(other_type_id))


def decode_mark(payload: bytes) -> Mark:
    frame, switch, on, scenario = _values(Mark, json.loads(payload))
    return Mark(int(frame), Switch(switch), bool(on), None if scenario is None else int(scenario))


def decode_ending(payload: bytes) -> Ending:
    cause, wall_s = _values(Ending, json.loads(payload))
    return Ending(None if cause is None else Cause(cause), number(wall_s))


def _vector(values: Any) -> Vector:
    x, y, z = values
    return number(x), number(y), number(z)


def _body(stored: Any) -> Body:
    id_, type_id, extent = _values(Body, stored)
    return Body(int(id_), str(type_id), _vector(extent))


def _lane(stored: Any) -> Lane:
    road, lane, in_junction, yaw, width, centre, forward = _values(Lane, stored)
    return Lane(
        int(road), int(lane), bool(in_junction), number(yaw), number(width), _vector(centre), _vector(forward)
    )


def _light(stored: Any) -> Light:
    id_, location, centre, lines = _values(Light, stored)
    return Light(int(id_), _vector(location), _vector(centre), tuple(map(_lane, lines)))


def _site(stored: Any) -> ScenarioSite:
    name, kind, trigger = _values(ScenarioSite, stored)
    return ScenarioSite(str(name), str(kind), _vector(trigger))


def _stop_sign(stored: Any) -> StopSign:
    id_, *vectors = _values(StopSign, stored)
    return StopSign(int(id_), *map(_vector, vectors))
