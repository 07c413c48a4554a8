"""A road network's lanes, forks and junction paths in the order of the 0.9.15 client, on any client.

A client keeps roads, and each junction's connections, in a `std::unordered_map`, and lists whatever it derives
from them in that map's order. Planners and traffic take the first of a list, so the order decides where cars
go. It differs between builds with libstdc++ (0.9.15, 0.9.16) and with libc++ (0.10.0). This module works out the
0.9.15 order from the ids in the OpenDRIVE file.
"""

from __future__ import annotations

import functools
import sys
from typing import Any, Iterable, NamedTuple, Tuple
from xml.etree.ElementTree import Element

import carla

from routekit.routes.safe_xml import parse_xml

LaneId = Tuple[int, int, int]  # road, section and lane

# The table sizes that libstdc++ grows through, each when the one before is full.
BUCKET_COUNTS = (13, 29, 59, 127, 257, 541, 1109, 2357, 5087, 10273, 20753, 42043, 85229, 172933, 351061)
# The library's own methods. A harness replaces them with ones that call this module.
NATIVE_NEXT, NATIVE_PREVIOUS = carla.Waypoint.next, carla.Waypoint.previous
_NATIVE_TOPOLOGY, _NATIVE_XODR = carla.Map.get_topology, carla.Map.get_waypoint_xodr
# A client shortens each step by this much, and stays ten times as far from a lane's ends.
_EPSILON_M = 10 * sys.float_info.epsilon
_JUST_BEYOND_M = 1e-9
_OUTLINE_TAGS = {
    *("road", "planView", "geometry", "line", "elevationProfile", "elevation"),
    *("lanes", "laneSection", "left", "center", "right", "lane", "junction", "connection"),
}


class RoadLane(NamedTuple):
    """One lane of one lane section. `s` runs along the road, whichever way the lane is driven."""

    id: LaneId
    low_s: float
    length_m: float
    is_straight: bool

    def remaining_m(self, s: float, forwards: bool) -> float:
        """The distance from `s` to the lane's end, or back to its start."""
        return self.length_m - (s - self.low_s) if (self.id[2] < 0) == forwards else s - self.low_s


class RoadNetwork:
    """Puts the answers of a `carla.Map` in the 0.9.15 client's order."""

    def __init__(self, carla_map: Any, outline: Element | None = None) -> None:
        """Pass the map's `parse_outline` if it is at hand."""
        self.map = carla_map
        root = parse_outline(carla_map.to_opendrive(), "the map") if outline is None else outline
        roads = {int(road.attrib["id"]): road for road in root.iterfind("road")}
        self.road_rank = {road: rank for rank, road in enumerate(hash_order(roads))}
        self.lanes = {lane.id: lane for road in self.road_rank for lane in _lanes(road, roads[road])}
        self._connecting_roads: dict[int, list[int]] = {}
        self._turn_rank: dict[tuple[int, int], int] = {}
        for junction in root.iterfind("junction"):
            by_id = {int(item.attrib["id"]): item.attrib for item in junction.iterfind("connection")}
            for connection in map(by_id.__getitem__, hash_order(by_id)):
                turn = int(connection["incomingRoad"]), int(connection["connectingRoad"])
                self._turn_rank.setdefault(turn, len(self._turn_rank))
                self._connecting_roads.setdefault(int(junction.attrib["id"]), []).append(turn[1])
        self._linked: dict[tuple[LaneId, bool], list[Any]] = {}

    def topology(self) -> list[tuple[Any, Any]]:
        """`Map.get_topology()`. Within a road, every client lists sections and lanes alike."""

        def rank(segment: tuple[Any, Any]) -> tuple[int, LaneId, int]:
            entry, exit_ = segment
            turn = self._turn_rank.get((entry.road_id, exit_.road_id), 0)
            return self.road_rank[entry.road_id], lane_of(entry), turn

        return sorted(_NATIVE_TOPOLOGY(self.map), key=rank)

    def junction_paths(self, junction_id: int, paths: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        """Reorder the result of `Junction.get_waypoints`, which lists a road's lanes once per connection."""
        by_road: dict[int, dict[LaneId, tuple[Any, Any]]] = {}
        for path in paths:
            by_road.setdefault(path[0].road_id, {})[lane_of(path[0])] = path
        roads = self._connecting_roads.get(junction_id, ())
        return [path for road in roads for path in by_road.get(road, {}).values()]

    def step(self, waypoint: Any, distance_m: float, forwards: bool) -> list[Any]:
        """`Waypoint.next` or `previous`."""
        lane = self.lanes[lane_of(waypoint)]
        beyond_m = distance_m - lane.remaining_m(waypoint.s, forwards)
        if beyond_m <= 0:
            return list((NATIVE_NEXT if forwards else NATIVE_PREVIOUS)(waypoint, distance_m))
        reached: list[Any] = []
        for entry in self._linked_lanes(waypoint, forwards):
            more = self.step(entry, beyond_m, forwards)
            reached = more + reached if len(more) > len(reached) else reached + more  # the longer list leads
        return reached

    def lane_end(self, lane: RoadLane, last: bool) -> Any:
        """The first or last waypoint of a lane; None if the lane is too short to hold one."""
        high = (lane.id[2] < 0) == last
        s = lane.low_s + lane.length_m - 10 * _EPSILON_M if high else lane.low_s + 10 * _EPSILON_M
        waypoint = _NATIVE_XODR(self.map, lane.id[0], lane.id[2], lane.low_s + lane.length_m / 2)
        if waypoint is None or lane_of(waypoint) != lane.id:
            return None
        for _ in range(2):  # that call takes only a float32; the second step mends the first one's rounding
            forwards = (s > waypoint.s) == (lane.id[2] < 0)
            step_m = min(abs(s - waypoint.s) + _EPSILON_M, lane.remaining_m(waypoint.s, forwards))
            if step_m > 0:
                [waypoint] = (NATIVE_NEXT if forwards else NATIVE_PREVIOUS)(waypoint, step_m)
        return waypoint

    def _linked_lanes(self, start: Any, forwards: bool) -> list[Any]:
        """Where a step enters each lane that follows this waypoint's lane, or precedes it."""
        lane = self.lanes[lane_of(start)]

        def rank(other: LaneId) -> int:
            return self._turn_rank.get((lane.id[0], other[0]), 0) if forwards else self.road_rank[other[0]]

        if (lane.id, forwards) not in self._linked:
            move = NATIVE_NEXT if forwards else NATIVE_PREVIOUS
            beyond = move(start, lane.remaining_m(start.s, forwards) + _JUST_BEYOND_M)
            beyond.sort(key=lambda waypoint: rank(lane_of(waypoint)))
            self._linked[lane.id, forwards] = [
                self.lane_end(self.lanes[lane_of(waypoint)], last=not forwards) or waypoint
                for waypoint in beyond
            ]
        return self._linked[lane.id, forwards]


def parse_outline(opendrive: str, source: str) -> Element:
    """The elements of an OpenDRIVE text that `RoadNetwork` reads: a quarter of those in CARLA's towns."""
    return parse_xml(opendrive, source, _OUTLINE_TAGS)


def _lanes(road_id: int, road: Element) -> Iterable[RoadLane]:
    """The road's lanes.

    A client treats one as straight if one line of the plan view spans it, at a constant slope.
    """
    sections = road.findall("lanes/laneSection")
    starts = [_number(section, "s") for section in sections]
    geometries = road.findall("planView/geometry")
    elevations = road.iterfind("elevationProfile/elevation")
    is_even = not any(_number(elevation, name) for elevation in elevations for name in "cd")
    for index, (section, low_s) in enumerate(zip(sections, starts)):
        length_m = min((s for s in starts if s > low_s), default=_number(road, "length")) - low_s
        is_straight = is_even and any(
            part.find("line") is not None and low_s + length_m <= _number(part, "s") + _number(part, "length")
            for part in [part for part in geometries if _number(part, "s") <= low_s][-1:]
        )
        for lane_id in sorted({int(lane.attrib["id"]) for lane in section.iterfind("*/lane")} - {0}):
            yield RoadLane((road_id, index, lane_id), low_s, length_m, is_straight)


def _number(element: Element, name: str) -> float:
    return float(element.get(name) or 0)


@functools.lru_cache(maxsize=None)
def client_orders_like_0_9_15() -> bool:
    """Whether the installed client already lists roads in the 0.9.15 order, as a map of 20 bare roads shows."""
    road = (
        '<road id="{0}" length="1" junction="-1"><planView><geometry s="0" x="0" y="{0}" hdg="0" length="1">'
        '<line/></geometry></planView><lanes><laneSection s="0"><center><lane id="0" type="none"/></center>'
        '<right><lane id="-1" type="driving"><width sOffset="0" a="1"/></lane></right></laneSection></lanes></road>'
    )
    ids = range(7, 147, 7)
    header = "<header><geoReference>+lat_0=0 +lon_0=0</geoReference></header>"
    probe = carla.Map("probe", f"<OpenDRIVE>{header}{''.join(map(road.format, ids))}</OpenDRIVE>")
    return [waypoint.road_id for waypoint in probe.generate_waypoints(2.0)] == hash_order(ids)


def ordered_topology(carla_map: Any) -> list[tuple[Any, Any]]:
    """`carla_map.get_topology()`, as the 0.9.15 client orders it."""
    return RoadNetwork(carla_map).topology()


def lane_of(waypoint: Any) -> LaneId:
    """Road, section and lane ids."""
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


def hash_order(keys: Iterable[int]) -> list[int]:
    """The order in which libstdc++'s `unordered_map` iterates over integers inserted in this order."""
    pending = list(dict.fromkeys(keys))
    order: list[int] = []
    for count in BUCKET_COUNTS:
        # Growing re-inserts the old keys in iteration order. A key goes to the front of its bucket,
        # and a bucket that was empty goes to the front of the whole list.
        buckets: dict[int, list[int]] = {}
        for key in order + pending[len(order) : count]:
            buckets.setdefault(key % count, []).append(key)
        order = [key for bucket in buckets.values() for key in bucket][::-1]
        if len(order) == len(pending):
            return order
    raise ValueError(f"more than {BUCKET_COUNTS[-1]} roads")
