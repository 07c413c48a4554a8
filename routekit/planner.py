"""Keypoints to dense route, point for point as the 0.9.15 evaluator plans it, on any client library.

Only the host plans; harnesses are handed the result.
"""

from __future__ import annotations

import heapq
import itertools
import math
from functools import cached_property
from typing import Any, Callable, NamedTuple, Sequence

import carla

from routekit.errors import InputError
from routekit.files import text_hash
from routekit.float32 import Vector
from routekit.routes.lane_graph import STEP_M, Edge, LaneGraph, dense_point
from routekit.routes.map_size import is_large
from routekit.routes.opendrive import cannot_load, load_map
from routekit.routes.route import LANE_CHANGES, DensePoint, Point, RoadOption, distances_m, positions
from routekit.routes.snapping import Snapper
from routekit.routes.topology import client_orders_like_0_9_15, lane_of

STRAIGHT_BELOW_RAD = math.radians(35)
LANE_CHANGE_STEPS = 5


class UnreachableError(InputError):
    """No lanes lead from one keypoint to the next; the evaluator would crash."""

    def __init__(self, leg: int) -> None:
        super().__init__(f"no lanes lead from keypoint {leg + 1} to keypoint {leg + 2}")
        self.leg = leg


class _LoadedMap(NamedTuple):
    map: Any
    graph: LaneGraph
    snap: Callable[[Any], Any]


class Planner:
    """Plans on one map. A map that cannot be used raises InputError, naming `source`.

    A large map is loaded only when it is first used, since all that is wanted of it may be in the cache.
    """

    def __init__(self, opendrive: str, source: str = "the map") -> None:
        self.opendrive, self._source = opendrive, source
        self.is_large = is_large(len(opendrive))
        self._loaded = None if self.is_large else self._load()

    @property
    def map(self) -> Any:
        """The offline `carla.Map`."""
        return self._roads.map

    @property
    def graph(self) -> LaneGraph:
        return self._roads.graph

    @cached_property
    def map_hash(self) -> str:
        return text_hash(self.opendrive)

    def release(self) -> None:
        """Free a large map's memory, half a gigabyte or so. It is loaded again if it is needed."""
        if self.is_large:
            self._loaded = None

    @property
    def _roads(self) -> _LoadedMap:
        self._loaded = self._loaded or self._load()
        return self._loaded

    def _load(self) -> _LoadedMap:
        network, graph = load_map(self.opendrive, self._source)
        snap = network.map.get_waypoint if client_orders_like_0_9_15() else Snapper(network).snap
        return _LoadedMap(network.map, graph, snap)

    def plan(self, keypoints: Sequence[Point]) -> tuple[DensePoint, ...]:
        return tuple(point for leg in self.legs(keypoints) for point in leg)

    def legs(self, keypoints: Sequence[Point]) -> list[list[DensePoint]]:
        """The dense points from each keypoint to the next. Neighbouring legs overlap, as upstream's do."""
        labeller = _ManoeuvreLabeller(self.graph)
        waypoints = [self.snap(keypoint) for keypoint in keypoints]
        legs = []
        for leg, (origin, goal) in enumerate(zip(waypoints, waypoints[1:])):
            try:
                nodes = self.search(origin, goal)
                edges = [self.graph.leaving(node)[following] for node, following in zip(nodes, nodes[1:])]
                labels = labeller.labels(nodes, edges)
                legs.append(self._leg_points(edges, labels, origin, goal, keypoints[leg + 1]))
            except KeyError:
                raise UnreachableError(leg) from None
            except ValueError as error:  # only on a large map, whose lanes were not all walked when it loaded
                raise cannot_load(self._source, str(error)) from None
        return legs

    def snap(self, point: Point | DensePoint) -> Any:
        """The `carla.Waypoint` on the nearest driving lane's centre."""
        return self._roads.snap(carla.Location(point.x, point.y, point.z))

    def search(self, origin: Any, goal: Any) -> list[int]:
        """The graph's nodes from the entry of one waypoint's lane to the exit of the other's.

        KeyError if none lead there.
        """
        source, _ = self.graph.lanes[lane_of(origin)]
        target, beyond = self.graph.lanes[lane_of(goal)]
        return [*_a_star(self.graph, source, target), beyond]

    def _leg_points(
        self, edges: list[Edge], labels: list[RoadOption], origin: Any, goal: Any, keypoint: Point
    ) -> list[DensePoint]:
        cursor = dense_point(origin)
        dense: list[DensePoint] = []
        for index, (edge, label) in enumerate(zip(edges, labels)):
            if edge.option in LANE_CHANGES:
                points: Sequence[DensePoint] = (cursor, self._lane_change_end(edge, cursor))
            else:
                start = _nearest(edge.xyz, cursor)
                stop = _end_of_leg(edge, start, goal, keypoint) if index == len(edges) - 1 else None
                points = edge.points[start:stop]
            dense += points if label == RoadOption.LANEFOLLOW else [DensePoint(*p[:6], label) for p in points]
            cursor = points[-1]
        return dense

    def _lane_change_end(self, change: Edge, cursor: DensePoint) -> DensePoint:
        """Where a lane change that begins at the cursor meets the new lane."""
        source, target = self.graph.lanes[change.lanes[-1]]
        lane = self.graph.leaving(source)[target]
        interior = lane.points[1:-1]
        if not interior:
            return lane.points[-1]
        return interior[min(_nearest(lane.xyz[1:-1], cursor) + LANE_CHANGE_STEPS, len(interior) - 1)]


def _a_star(graph: LaneGraph, source: int, target: int) -> list[int]:
    """The path that upstream's `networkx.astar_path` finds, which would need the whole graph first.

    Free lane changes make the estimate inadmissible: another search, or order of ties, would find other routes.
    """
    order, (x, y, z) = itertools.count(), graph.nodes[target]
    queue, costs = [(0.0, next(order), source, 0, source)], {source: 0}
    parents: dict[int, int] = {}
    while queue and target not in parents:
        _, _, node, cost, parent = heapq.heappop(queue)
        if node in parents and cost > costs[node]:
            continue
        parents[node] = parent
        for following, edge in graph.leaving(node).items():
            if (total := cost + edge.cost) < costs.get(following, math.inf):
                costs[following], (a, b, c) = total, graph.nodes[following]
                estimate = math.sqrt((a - x) ** 2 + (b - y) ** 2 + (c - z) ** 2)
                heapq.heappush(queue, (total + estimate, next(order), following, total, node))
    path = [target]
    while path[-1] != source:
        path.append(parents[path[-1]])
    return path[::-1]


def _nearest(xyz: Any, point: DensePoint) -> int:
    return int(distances_m(xyz, positions([point])).argmin())


def _end_of_leg(edge: Edge, start: int, goal: Any, keypoint: Point) -> int | None:
    """One past the last point that a leg takes from its final edge."""
    close = (distances_m(edge.xyz, positions([keypoint])) < 2 * STEP_M).tolist()
    overshot_lane = lane_of(goal) if start > _nearest(edge.xyz, dense_point(goal)) else None
    ends = (i + 1 for i in range(start, len(close)) if close[i] or edge.lanes[i] == overshot_lane)
    return next(ends, None)


class _ManoeuvreLabeller:
    """Gives each edge its RoadOption. Like upstream, it remembers the last junction from one leg to the next."""

    def __init__(self, graph: LaneGraph) -> None:
        self._graph = graph
        self._previous = RoadOption.VOID
        self._junction_end = -1

    def labels(self, nodes: list[int], edges: list[Edge]) -> list[RoadOption]:
        self._previous = edges[0].option
        return [edges[0].option, *(self._label(nodes, edges, index) for index in range(1, len(edges)))]

    def _label(self, nodes: list[int], edges: list[Edge], index: int) -> RoadOption:
        before, edge = edges[index - 1], edges[index]
        crossing = self._junction_end > 0 and self._junction_end != nodes[index - 1]
        if crossing and edge.in_junction and self._previous != RoadOption.VOID:
            return self._previous
        self._junction_end = -1
        label = edge.option
        if edge.in_junction and before.option == RoadOption.LANEFOLLOW and not before.in_junction:
            last = index
            while last + 1 < len(edges) and edges[last + 1].in_junction:
                last += 1
            self._junction_end = nodes[last + 1]
            entering, leaving = before.exit_heading, edges[last].exit_heading
            if entering is None or leaving is None:
                return label
            label = _turn(entering, leaving, self._other_chords(nodes[index], nodes[index + 1]))
        self._previous = label
        return label

    def _other_chords(self, node: int, taken: int) -> list[Vector]:
        """Unit vectors from entry to exit of the lanes that leave `node` and are not taken."""
        chords = []
        for successor, edge in self._graph.leaving(node).items():
            if successor != taken and edge.option == RoadOption.LANEFOLLOW:
                first, last = edge.points[0], edge.points[-1]
                span_m = math.dist(first[:3], last[:3]) or 1.0
                chords.append(((last.x - first.x) / span_m, (last.y - first.y) / span_m, 0.0))
        return chords


def _turn(entering: Vector, leaving: Vector, other_chords: list[Vector]) -> RoadOption:
    def rightwards(heading: Vector) -> float:
        return entering[0] * heading[1] - entering[1] * heading[0]

    cosine = sum(a * b for a, b in zip(entering, leaving)) / (math.hypot(*entering) * math.hypot(*leaving))
    if cosine > math.cos(STRAIGHT_BELOW_RAD):
        return RoadOption.STRAIGHT
    bend, others = rightwards(leaving), [rightwards(chord) for chord in other_chords] or [0.0]
    if bend < min(others):
        return RoadOption.LEFT
    if bend > max(others):
        return RoadOption.RIGHT
    return RoadOption.LEFT if bend < 0 else RoadOption.RIGHT
