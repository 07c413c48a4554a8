"""A map's driving lanes as the graph that the official planner searches.

The order in which edges are added decides between equally cheap routes, so it is part of the result.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Dict, Iterator, Tuple

import carla

from routekit.float32 import Vector, vector_of
from routekit.routes.route import DensePoint, RoadOption, positions
from routekit.routes.topology import LaneId, RoadNetwork, lane_of

STEP_M = 1.0
MAX_LANE_STEPS = 100_000

NodePair = Tuple[int, int]


@dataclass(frozen=True, eq=False)
class Edge:
    """A lane from its entry to the next lane's entry, or a change to the lane beside it."""

    option: RoadOption  # LANEFOLLOW or a lane change
    points: tuple[DensePoint, ...]  # entry, interior, exit; a lane change has only the two ends
    lanes: tuple[LaneId, ...]  # of each point
    xyz: Any  # `positions` of the points
    in_junction: bool = False
    exit_heading: Vector | None = None  # None for lane changes and loose ends

    @property
    def cost(self) -> int:
        return len(self.points) - 1 if self.option == RoadOption.LANEFOLLOW else 0


WalkedEdges = Dict[int, Dict[int, Edge]]  # by source node, then by target node


class LaneGraph:
    """A node's lanes are walked when they are first needed: walking all of a large map takes minutes."""

    def __init__(self, network: RoadNetwork, walked: WalkedEdges | None = None) -> None:
        """`walked` can be the `walked` attribute of another graph of the same map, to save walking its lanes again."""
        topology = network.topology()
        self._map, self._walker = network.map, _LaneWalker(topology)
        self.walked = walked or {}
        self.nodes: dict[int, Vector] = {}  # loose ends have negative numbers
        self.lanes: dict[LaneId, NodePair] = {}  # of a lane that forks, its last edge
        self._segments: dict[int, list[tuple[int, Any, Any]]] = {}  # by source: target, entry and exit
        self._loose_ends: dict[int, dict[int, Edge]] = {}
        self._lane_pairs: list[NodePair] = []
        numbers: dict[Vector, int] = {}

        def node(waypoint: Any) -> int:
            x, y, z = map(round, _place(waypoint))
            number = numbers.setdefault((x, y, z), len(numbers))
            self.nodes[number] = (x, y, z)
            return number

        exits = []
        for entry, exit_ in topology:
            if _is_within_a_step(entry, exit_.transform.location) and not entry.next(STEP_M):
                continue  # a dead end of less than a step
            source, target = self.lanes[lane_of(entry)] = node(entry), node(exit_)
            self._segments.setdefault(source, []).append((target, entry, exit_))
            self._lane_pairs.append((source, target))
            exits.append((target, exit_))
        self._add_loose_ends(exits)

    def leaving(self, source: int) -> dict[int, Edge]:
        """A node's edges by their target: lanes, loose ends, then lane changes."""
        if source not in self.walked:
            ends = self._segments.get(source, [])
            segments = [(target, self._walker.segment(entry, exit_)) for target, entry, exit_ in ends]
            edges = {}
            for target, segment in segments:
                heading = vector_of(segment[-1].transform.get_forward_vector())
                edges[target] = _edge(RoadOption.LANEFOLLOW, segment, segment[0].is_junction, heading)
            edges.update(self._loose_ends.get(source, {}))
            for _, segment in segments:
                if not segment[0].is_junction:
                    edges.update(self._lane_changes(segment[1:-1]))
            self.walked[source] = edges
        return self.walked[source]

    @cached_property
    def edges(self) -> dict[NodePair, Edge]:
        """Every edge, with the lanes first and in the client's order. This walks the whole map."""
        every = {(node, end): edge for node in self.nodes for end, edge in self.leaving(node).items()}
        return {pair: every[pair] for pair in (*self._lane_pairs, *every)}

    def _add_loose_ends(self, exits: list[tuple[int, Any]]) -> None:
        """Add the lanes that segments lead into but that are no segment's entry."""
        loose_end = 0
        for source, exit_ in exits:
            lane = lane_of(exit_)
            if lane in self.lanes:
                continue
            loose_end -= 1
            self.lanes[lane] = (source, loose_end)
            steps = []
            for waypoint in self._walker.walk(exit_):
                if lane_of(waypoint) != lane:
                    break
                steps.append(waypoint)
            if steps:
                self.nodes[loose_end] = _place(steps[-1])
                edge = _edge(RoadOption.LANEFOLLOW, [exit_, *steps, steps[-1]], exit_.is_junction)
                self._loose_ends.setdefault(source, {})[loose_end] = edge
                self._lane_pairs.append((source, loose_end))

    def _lane_changes(self, interior: list[Any]) -> Iterator[tuple[int, Edge]]:
        """An edge to each neighbour's entry, if a change is allowed anywhere along the lane."""
        sides = [RoadOption.CHANGELANERIGHT, RoadOption.CHANGELANELEFT]
        for waypoint in interior:
            for side in tuple(sides):
                neighbour = neighbour_lane(waypoint, side)
                if not neighbour:
                    continue
                snapped = self._map.get_waypoint(neighbour.transform.location)
                if pair := self.lanes.get(lane_of(snapped)):
                    yield pair[0], _edge(side, [waypoint, neighbour])
                    sides.remove(side)


class _LaneWalker:
    """Steps along lanes, taking at each fork the branch that the 0.9.15 client lists first."""

    def __init__(self, topology: list[tuple[Any, Any]]) -> None:
        self._first_successor = {lane_of(entry): lane_of(exit_) for entry, exit_ in reversed(topology)}

    def walk(self, waypoint: Any) -> Iterator[Any]:
        """The steps after `waypoint`, up to a dead end."""
        start = lane_of(waypoint)
        for _ in range(MAX_LANE_STEPS):
            branches = waypoint.next(STEP_M)
            if not branches:
                return
            waypoint = branches[0] if len(branches) == 1 else self._first(waypoint, branches)
            yield waypoint
        raise ValueError(f"lane {start[2]} of road {start[0]} never meets the lane that it links to")

    def segment(self, entry: Any, exit_: Any) -> list[Any]:
        """The waypoints from a lane's entry to its exit, a step apart."""
        end = exit_.transform.location
        if _is_within_a_step(entry, end):
            return [entry, next(self.walk(entry)), exit_]
        interior = []
        for waypoint in self.walk(entry):
            if _is_within_a_step(waypoint, end):
                break
            interior.append(waypoint)
        return [entry, *interior, exit_]

    def _first(self, waypoint: Any, branches: list[Any]) -> Any:
        by_lane, lane = {lane_of(branch): branch for branch in branches}, lane_of(waypoint)
        for _ in self._first_successor:  # one step may cross several very short lanes
            lane = self._first_successor.get(lane, lane)
            if lane in by_lane:
                return by_lane[lane]
        return by_lane[min(by_lane)]


def _is_within_a_step(waypoint: Any, location: Any) -> bool:
    return bool(waypoint.transform.location.distance(location) <= STEP_M)


def _place(waypoint: Any) -> Vector:
    return vector_of(waypoint.transform.location)


def neighbour_lane(waypoint: Any, side: RoadOption) -> Any:
    """The waypoint on the driving lane to that side, or None if there is none or the marking forbids it."""
    if side == RoadOption.CHANGELANERIGHT:
        marking, direction = waypoint.right_lane_marking, carla.LaneChange.Right
        beside = waypoint.get_right_lane
    else:
        marking, direction = waypoint.left_lane_marking, carla.LaneChange.Left
        beside = waypoint.get_left_lane
    neighbour = beside() if marking and marking.lane_change & direction else None
    return neighbour if neighbour and neighbour.lane_type == carla.LaneType.Driving else None


def dense_point(waypoint: Any) -> DensePoint:
    transform = waypoint.transform
    location, rotation = transform.location, transform.rotation
    return DensePoint(
        *vector_of(location), rotation.pitch, rotation.yaw, rotation.roll, RoadOption.LANEFOLLOW
    )


def _edge(
    option: RoadOption, waypoints: list[Any], in_junction: bool = False, exit_heading: Vector | None = None
) -> Edge:
    points = tuple(map(dense_point, waypoints))
    if not all(math.isfinite(value) for point in points for value in point):
        raise ValueError(f"road {waypoints[0].road_id} has coordinates that are not numbers")
    return Edge(option, points, tuple(map(lane_of, waypoints)), positions(points), in_junction, exit_heading)
