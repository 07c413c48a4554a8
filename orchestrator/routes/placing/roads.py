"""A map as scenarios see it: stretches of lane between junctions, and the ways through each junction."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import carla

from orchestrator.routes.drivable import snap_ahead
from orchestrator.routes.lane_links import LaneLinks
from routekit.planner import STRAIGHT_BELOW_RAD, Planner
from routekit.routes.lane_graph import NodePair, dense_point
from routekit.routes.route import DensePoint
from routekit.routes.signal_types import LIGHT, STOP_SIGN

Side = Literal["left", "right"]
Neighbour = Literal["same way", "oncoming", "parking", "nothing"]

STRAIGHT_BELOW_DEG = math.degrees(STRAIGHT_BELOW_RAD)
PARKING_WIDTH_M = 1.9  # a shoulder this wide holds a car
SAMPLE_STEPS = 8  # between the points at which a stretch's sides are looked at
SIGNAL_BEFORE_STEPS, SIGNAL_BEYOND_M = 12, 4  # around a lane's end, where its light or sign stands
MOST_LANES = 12  # on one side of a lane


def turn_deg(first: DensePoint, second: DensePoint) -> float:
    """From one heading to the other; positive is to the right."""
    return math.remainder(second.yaw - first.yaw, 360)


@dataclass(eq=False)
class Stretch:
    """One lane from a junction or a fork to the next. Its points are a step, about a metre, apart."""

    planner: Planner
    points: list[DensePoint]
    ways_out: list["Way"] = field(default_factory=list)  # the straightest first
    ways_in: list["Way"] = field(default_factory=list)  # the same
    _waypoints: dict[int, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.points)

    def waypoint(self, step: int) -> Any:
        step %= len(self)
        if step not in self._waypoints:
            self._waypoints[step] = snap_ahead(self.points[step], self.planner)
        return self._waypoints[step]

    def neighbour(self, side: Side, first: int, last: int) -> Neighbour:
        """What lies beside the lane all the way between these steps."""
        found = {_neighbour(self.waypoint(step), side) for step in (*range(first, last, SAMPLE_STEPS), last)}
        return found.pop() if len(found) == 1 else "nothing"

    def beside(self, side: Side, step: int) -> DensePoint:
        """The centre of the neighbouring lane, which must exist."""
        return dense_point(_lane_beside(self.waypoint(step), side))

    def to_the_right(self, lane_type: Any, step: int) -> Any:
        """The waypoint of the nearest such lane on the right, or None."""
        lane = self.waypoint(step)
        for _ in range(MOST_LANES):
            lane = lane.get_right_lane()
            if lane is None or lane.lane_type == lane_type:
                return lane
        return None

    def bend_deg(self, first: int, last: int) -> float:
        return abs(turn_deg(self.points[first], self.points[last]))

    @cached_property
    def signal(self) -> Literal["light", "stop sign"] | None:
        """The traffic light or stop sign at the lane's end, if there is one."""
        before = min(SIGNAL_BEFORE_STEPS, len(self))
        types = {mark.type for mark in self.waypoint(-before).get_landmarks(before + SIGNAL_BEYOND_M)}
        return "light" if LIGHT in types else "stop sign" if STOP_SIGN in types else None


@dataclass(eq=False)
class Way:
    """From the end of one stretch to the start of another. At a fork outside a junction, it has no points."""

    entry: Stretch
    points: list[DensePoint]
    exit: Stretch
    junction: list["Way"] = field(default_factory=list)  # all the ways through it, this one too

    @property
    def turn_deg(self) -> float:
        return turn_deg(self.entry.points[-1], self.exit.points[0])

    @property
    def turn(self) -> Literal["left", "straight", "right"]:
        if abs(self.turn_deg) < STRAIGHT_BELOW_DEG:
            return "straight"
        return "right" if self.turn_deg > 0 else "left"

    @property
    def has_lights(self) -> bool:
        return any(way.entry.signal == "light" for way in self.junction)

    def arm_of(self, other: "Way") -> Literal["own", "left", "right", "opposite"]:
        """Where the other way comes from, for a driver at the start of this one."""
        angle_deg = turn_deg(self.entry.points[-1], other.entry.points[-1])
        if abs(angle_deg) < STRAIGHT_BELOW_DEG:
            return "own"
        if abs(angle_deg) > 180 - STRAIGHT_BELOW_DEG:
            return "opposite"
        return "left" if angle_deg > 0 else "right"


class Step(NamedTuple):
    """A point of a stretch."""

    stretch: Stretch
    number: int

    @property
    def point(self) -> DensePoint:
        return self.stretch.points[self.number]


class Roads:
    """A map's stretches and junction ways, in the order of its lane graph, which no client library changes."""

    def __init__(self, planner: Planner) -> None:
        links = LaneLinks(planner.graph)
        self._lanes, self._leaving, self._entering = links.lanes, links.leaving, links.entering
        chains = list(self._chains())
        self._begun_by = {chain[0]: Stretch(planner, self._points(chain)) for chain in chains}
        self.stretches = list(self._begun_by.values())
        ways = [
            Way(self._begun_by[chain[0]], self._points(crossing), exit_)
            for chain in chains
            for crossing, exit_ in self._crossings(chain[-1][1], [])
        ]
        junctions: dict[int, list[Way]] = defaultdict(list)
        for way in sorted(ways, key=lambda way: round(abs(way.turn_deg))):
            way.entry.ways_out.append(way)
            way.exit.ways_in.append(way)
            if way.points:
                way.junction = junctions[planner.snap(way.points[len(way.points) // 2]).junction_id]
                way.junction.append(way)
        self.junction_ways = [way for way in ways if way.points]

    def _chains(self) -> Iterator[list[NodePair]]:
        """The graph's edges outside junctions, joined wherever one leads only to the next."""
        plain = [pair for pair, lane in self._lanes.items() if not lane.in_junction]
        following = {
            before: pair
            for pair in plain
            for before in self._entering[pair[0]]
            if len(self._entering[pair[0]]) == len(self._leaving[pair[0]]) == 1
            and not self._lanes[before].in_junction
        }
        inner, used = set(following.values()), set()
        for first in sorted(plain, key=inner.__contains__):  # an inner edge that is left over is on a ring
            chain: list[NodePair] = []
            pair: NodePair | None = first
            while pair and pair not in used:
                used.add(pair)
                chain.append(pair)
                pair = following.get(pair)
            if chain:
                yield chain

    def _crossings(self, node: int, so_far: list[NodePair]) -> Iterator[tuple[list[NodePair], Stretch]]:
        for pair in self._leaving[node]:
            if pair in self._begun_by:
                yield so_far, self._begun_by[pair]
            elif self._lanes[pair].in_junction and pair not in so_far:
                yield from self._crossings(pair[1], [*so_far, pair])

    def _points(self, chain: Sequence[NodePair]) -> list[DensePoint]:
        return [point for pair in chain for point in self._lanes[pair].points[:-1]]


def _lane_beside(waypoint: Any, side: Side) -> Any:
    return waypoint.get_left_lane() if side == "left" else waypoint.get_right_lane()


def _neighbour(waypoint: Any, side: Side) -> Neighbour:
    lane = _lane_beside(waypoint, side)
    if lane is None:
        return "nothing"
    if lane.lane_type == carla.LaneType.Driving:
        return "same way" if lane.lane_id * waypoint.lane_id > 0 else "oncoming"
    holds_cars = lane.lane_type in (carla.LaneType.Parking, carla.LaneType.Shoulder)
    return "parking" if holds_cars and lane.lane_width >= PARKING_WIDTH_M else "nothing"
