"""A map's driving lanes as the graph that the official planner searches, in plain data.

The order in which edges are added decides between equally cheap routes, so it is part of the result.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Iterator, Tuple

import carla

from routekit.float32 import Vector, vector_of
from routekit.routes.route import DensePoint, RoadOption, positions
from routekit.routes.topology import LaneId, lane_of, ordered_topology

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


@dataclass(frozen=True)
class LaneGraph:
    nodes: dict[int, Vector] = field(default_factory=dict)  # loose ends have negative numbers
    edges: dict[NodePair, Edge] = field(default_factory=dict)
    lanes: dict[LaneId, NodePair] = field(default_factory=dict)  # of a lane that forks, its last edge


def build_lane_graph(carla_map: Any) -> LaneGraph:
    topology = ordered_topology(carla_map)
    walker = _LaneWalker(topology)
    segments = [segment for entry, exit_ in topology if (segment := walker.segment(entry, exit_))]
    graph = LaneGraph()
    numbers: dict[Vector, int] = {}

    def node(waypoint: Any) -> int:
        x, y, z = map(round, vector_of(waypoint.transform.location))
        number = numbers.setdefault((x, y, z), len(numbers))
        graph.nodes[number] = (x, y, z)
        return number

    pairs = [(node(segment[0]), node(segment[-1])) for segment in segments]
    for pair, segment in zip(pairs, segments):
        heading = vector_of(segment[-1].transform.get_forward_vector())
        graph.edges[pair] = _edge(RoadOption.LANEFOLLOW, segment, segment[0].is_junction, heading)
        graph.lanes[lane_of(segment[0])] = pair
    _add_loose_ends(graph, walker, [(pair[1], segment[-1]) for pair, segment in zip(pairs, segments)])
    for (source, _), segment in zip(pairs, segments):
        if not segment[0].is_junction:
            _add_lane_changes(graph, carla_map, source, segment[1:-1])
    return graph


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
        """Entry, interior and exit; empty for a dead end of less than a step."""
        end = exit_.transform.location
        if entry.transform.location.distance(end) <= STEP_M:
            step = next(self.walk(entry), None)
            return [] if step is None else [entry, step, exit_]
        interior = []
        for waypoint in self.walk(entry):
            if waypoint.transform.location.distance(end) <= STEP_M:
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


def _add_loose_ends(graph: LaneGraph, walker: _LaneWalker, exits: list[tuple[int, Any]]) -> None:
    """Add the lanes that segments lead into but that are no segment's entry."""
    loose_end = 0
    for source, exit_ in exits:
        lane = lane_of(exit_)
        if lane in graph.lanes:
            continue
        loose_end -= 1
        graph.lanes[lane] = (source, loose_end)
        steps = []
        for waypoint in walker.walk(exit_):
            if lane_of(waypoint) != lane:
                break
            steps.append(waypoint)
        if steps:
            graph.nodes[loose_end] = vector_of(steps[-1].transform.location)
            waypoints = [exit_, *steps, steps[-1]]
            graph.edges[source, loose_end] = _edge(RoadOption.LANEFOLLOW, waypoints, exit_.is_junction)


def _add_lane_changes(graph: LaneGraph, carla_map: Any, source: int, interior: list[Any]) -> None:
    """Link a lane's entry to each neighbour's entry, if a change is allowed anywhere along the lane."""
    sides = [RoadOption.CHANGELANERIGHT, RoadOption.CHANGELANELEFT]
    for waypoint in interior:
        for side in tuple(sides):
            neighbour = neighbour_lane(waypoint, side)
            if not neighbour:
                continue
            snapped = carla_map.get_waypoint(neighbour.transform.location)
            if pair := graph.lanes.get(lane_of(snapped)):
                graph.edges[source, pair[0]] = _edge(side, [waypoint, neighbour])
                sides.remove(side)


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
