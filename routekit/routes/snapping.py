"""`Map.get_waypoint` as the 0.9.15 client answers it, on any client.

A client cuts each lane into straight pieces and snaps a point to the nearest. Where two pieces meet or overlap
both are equally near, and builds choose differently: another road, or a place 0.3 m along. That is no rare
case, since routes are made of such points. Only there is the library's own answer replaced.
"""

from __future__ import annotations

import functools
import logging
import math
from typing import Any, Iterator, NamedTuple

import carla

from routekit.float32 import Vector, dot, single, vector_of
from routekit.routes.rtree import SegmentTree
from routekit.routes.topology import NATIVE_NEXT, LaneId, RoadLane, RoadNetwork, lane_of

log = logging.getLogger(__name__)

MAX_LANES_KM = 500  # rebuilding the search tree of a larger map would add minutes to each episode
_NATIVE_SNAP = carla.Map.get_waypoint
# How a client cuts a lane: in steps of 1 m, wherever it has turned by 1.8 degrees or run for 100 m.
_STEP_M, _MAX_TURN_RAD, _MAX_PIECE_M, _END_MARGIN_M = 1.0, math.pi / 100, 100.0, 1e-6
_NEAR_A_JOINT_M = 1e-3


class _Piece(NamedTuple):
    first: Any  # both are waypoints
    last: Any
    lane_type: int


class Snapper:
    def __init__(self, network: RoadNetwork) -> None:
        self._network = network
        self._pieces: dict[LaneId, list[_Piece]] = {}
        self._joints: dict[LaneId, list[float]] = {}
        self._search = functools.lru_cache(maxsize=1024)(self._nearest)  # standing cars ask again and again
        self._is_too_large = sum(lane.length_m for lane in network.lanes.values()) > 1000 * MAX_LANES_KM
        if self._is_too_large:
            log.warning(
                "The map has over %d km of lanes, so a point where two lanes meet may snap differently than with "
                "the 0.9.15 client.",
                MAX_LANES_KM,
            )

    def snap(self, location: Any, lane_type: int = carla.LaneType.Driving) -> Any:
        """The waypoint on the centre of the nearest lane of that type, or None if the map has none."""
        found = _NATIVE_SNAP(self._network.map, location, True, lane_type)
        if found is None or self._is_too_large or not (found.is_junction or self._is_at_a_joint(found)):
            return found
        return self._search(vector_of(location), int(lane_type)) or found

    def _is_at_a_joint(self, waypoint: Any) -> bool:
        """Whether the waypoint is where two pieces of its lane meet.

        In a bend a piece's chord is shorter than its stretch of road, so its end has two values of s.
        """
        lane = lane_of(waypoint)
        if lane not in self._joints:
            self._joints[lane] = [
                s
                for first, last, _ in self._pieces_of(self._network.lanes[lane])
                for s in (first.s, last.s, _project(_place(last), first, last).s)
            ]
        s = waypoint.s
        return any(abs(s - joint) < _NEAR_A_JOINT_M for joint in self._joints[lane])

    def _nearest(self, point: Vector, lane_type: int) -> Any:
        piece = self._tree.nearest(point, lambda piece: piece.lane_type & lane_type > 0)
        return piece and _project(point, piece.first, piece.last)

    @functools.cached_property
    def _tree(self) -> SegmentTree[_Piece]:
        pieces = (piece for lane in self._network.lanes.values() for piece in self._pieces_of(lane))
        return SegmentTree((_place(piece.first), _place(piece.last), piece) for piece in pieces)

    def _pieces_of(self, lane: RoadLane) -> list[_Piece]:
        if lane.id not in self._pieces:
            start = self._network.lane_end(lane, last=False)
            joints = [start, *_cuts(lane, start)] if start and start.lane_type != carla.LaneType.NONE else []
            self._pieces[lane.id] = [_Piece(*ends, int(start.lane_type)) for ends in zip(joints, joints[1:])]
        return self._pieces[lane.id]


def _cuts(lane: RoadLane, start: Any) -> Iterator[Any]:
    """The waypoint at the end of each of the lane's pieces."""
    if lane.is_straight:
        length_m = lane.remaining_m(start.s, True) - _END_MARGIN_M
        if length_m >= _END_MARGIN_M:
            yield NATIVE_NEXT(start, length_m)[0]
        return
    here, cut_s, cut_heading = start, start.s, _heading(start)
    while (step_m := min(_STEP_M, lane.remaining_m(here.s, True) - _END_MARGIN_M)) >= _END_MARGIN_M:
        here = NATIVE_NEXT(here, step_m)[0]
        heading = _heading(here)
        if _has_turned(cut_heading, heading) or abs(here.s - cut_s) > _MAX_PIECE_M:
            yield here
            cut_s, cut_heading = here.s, heading
    yield here


def _has_turned(first: Vector, second: Vector) -> bool:
    if math.dist(first, second) < 0.9 * _MAX_TURN_RAD:  # spares the float32 arithmetic
        return False
    lengths = single(single(math.sqrt(dot(first, first))) * single(math.sqrt(dot(second, second))))
    cosine = single(dot(first, second) / lengths)
    return abs(cosine) <= 1 and single(math.acos(cosine)) > _MAX_TURN_RAD


def _project(point: Vector, first: Any, last: Any) -> Any:
    """The waypoint as far past `first` as the point lies along the chord to `last`, in the client's float32."""
    (x0, y0, _), (x1, y1, _) = _place(first), _place(last)
    chord, offset = (
        (single(x1 - x0), single(y1 - y0), 0.0),
        (single(point[0] - x0), single(point[1] - y0), 0.0),
    )
    squared = dot(chord, chord)
    share = min(max(single(dot(offset, chord) / squared), 0.0), 1.0) if squared else 0.0
    along_m = single(share * single(math.sqrt(squared)))
    if first.s + along_m >= last.s if first.lane_id < 0 else first.s - along_m <= last.s:
        return last
    return NATIVE_NEXT(first, along_m)[0] if along_m > 0 else first


def _place(waypoint: Any) -> Vector:
    return vector_of(waypoint.transform.location)


def _heading(waypoint: Any) -> Vector:
    return vector_of(waypoint.transform.get_forward_vector())
