"""Ticks as bytes. A trace's header lists their fields by name, so a later release can add some."""

from __future__ import annotations

import math
import operator
import re
import struct
from typing import Iterable, Mapping, Sequence, Tuple

from routekit.trace.model import Body, Control, Lane, Pose, Tick

Layout = Sequence[Tuple[str, str]]  # each field's name and its code for `struct`, in stored order

TICK_LAYOUT: Layout = (
    ("frame", "Q"),
    ("time_s", "d"),
    ("location", "3f"),
    ("rotation", "3f"),
    ("forward", "3f"),
    ("velocity", "3f"),
    ("acceleration", "3f"),
    ("angular_velocity", "3f"),
    ("throttle_steer_brake", "3f"),
    ("hand_brake_reverse", "2?"),
    ("speed_limit_kmh", "f"),
    ("traffic_mps", "d"),
    ("road_and_lane_id", "2i"),
    ("in_junction", "?"),
    ("lane_yaw", "f"),
    ("lane_width_m", "f"),
    ("lane_centre", "3f"),
    ("lane_forward", "3f"),
    ("lane_gap_m", "f"),
    ("parking_gap_and_width_m", "2f"),
    ("tail_road_and_lane_id", "2i"),
    ("look_ahead_points", "B"),
)
POSE_LAYOUT: Layout = (("id", "I"), ("x", "f"), ("y", "f"), ("yaw", "f"))
MAX_MAGNITUDE = 1e12

_ABSENT = -1.0  # in fields that are otherwise never negative
_POINT = struct.Struct("<2f")
_LANE_ID = struct.Struct("<2i")
_CODE = re.compile(r"([1-9][0-9]?)?[?bBhHiIqQfd]")


class _Fields:
    """Reads the fields of `wanted`, in that order, from bytes in the `stored` layout."""

    def __init__(self, stored: Layout, wanted: Layout) -> None:
        places: dict[tuple[str, str], int | slice] = {}
        start = 0
        for name, code in stored:
            if not _CODE.fullmatch(code):
                raise ValueError("a field has an unknown type")
            count = int(code[:-1] or 1)
            places[name, code] = slice(start, start + count) if count > 1 else start
            start += count
        self.struct = struct.Struct("<" + "".join(code for _, code in stored))
        self.pick = operator.itemgetter(*(places[field] for field in wanted))


_TICK, _POSE = (_Fields(layout, layout).struct for layout in (TICK_LAYOUT, POSE_LAYOUT))


def encode_tick(tick: Tick, others: Iterable[Pose]) -> bytes:
    """The fields of TICK_LAYOUT, a byte for each light, the look-ahead points, then each pose."""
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


def encode_extras_1_0(tick: Tick) -> bytes:
    """The raised tail lane's road and lane id, then the far look-ahead points. Empty on most ticks."""
    if not (tick.far_look_ahead or tick.raised_tail_lane):
        return b""
    points = [_POINT.pack(*point) for point in tick.far_look_ahead]
    return b"".join([_LANE_ID.pack(*(tick.raised_tail_lane or tick.tail_lane)), *points])


def with_extras_1_0(tick: Tick, payload: bytes) -> Tick:
    lane, points = _LANE_ID.unpack_from(payload), _POINT.iter_unpack(payload[_LANE_ID.size :])
    return tick._replace(
        far_look_ahead=tuple((number(x), number(y)) for x, y in points),
        raised_tail_lane=None if lane == tick.tail_lane else lane,
    )


class TickDecoder:
    def __init__(self, tick_layout: Layout, pose_layout: Layout, light_count: int) -> None:
        self._tick, self._pose = _Fields(tick_layout, TICK_LAYOUT), _Fields(pose_layout, POSE_LAYOUT)
        self._points_at = self._tick.struct.size + light_count

    def tick(self, payload: bytes) -> Tick:
        values = self._tick.struct.unpack_from(payload)
        (
            frame, time_s, location, rotation, forward, velocity, acceleration, angular_velocity,
            pedals, switches, speed_limit_kmh, traffic_mps,
            lane_ids, in_junction, lane_yaw, lane_width_m, lane_centre, lane_forward, lane_gap_m,
            parking, tail_lane, points,
        ) = self._tick.pick(values)  # fmt: skip
        poses_at = self._points_at + points * _POINT.size
        if not math.hypot(*values) < MAX_MAGNITUDE or len(payload) < poses_at:
            raise ValueError("a tick is malformed")
        return Tick(
            *(frame, time_s, location, rotation, forward, velocity, acceleration, angular_velocity),
            Control._make(pedals + switches),
            speed_limit_kmh,
            None if traffic_mps < 0 else traffic_mps,
            Lane._make((*lane_ids, in_junction, lane_yaw, lane_width_m, lane_centre, lane_forward)),
            lane_gap_m,
            None if parking[0] < 0 else parking,
            tail_lane,
            payload[self._tick.struct.size : self._points_at],
            tuple(_POINT.iter_unpack(payload[self._points_at : poses_at])) if points else (),
        )

    def others(self, payload: bytes, bodies: Mapping[int, Body]) -> list[Pose]:
        points = self._tick.pick(self._tick.struct.unpack_from(payload))[-1]
        poses = self._pose.struct.iter_unpack(payload[self._points_at + points * _POINT.size :])
        return [Pose(bodies[id_], *map(number, place)) for id_, *place in map(self._pose.pick, poses)]


def number(value: float) -> float:
    if not abs(value) < MAX_MAGNITUDE:
        raise ValueError("a number is out of range")
    return float(value)
