"""Start and end pairs on a map's lanes, drawn at random and aimed at a route type.

These are only proposals: the planner decides what route a pair makes.
"""

import math
import random
from collections import defaultdict
from typing import NamedTuple

from orchestrator.routes.lane_links import LaneLinks
from orchestrator.routes.ties import along
from routekit.planner import STRAIGHT_BELOW_RAD, Planner
from routekit.routes.lane_graph import Edge, NodePair, neighbour_lane
from routekit.routes.route import LANE_CHANGES, DensePoint, Point, RoadOption

START_WITHIN_M = 80
END_BEYOND_M = 30
# A keypoint near a lane's end could snap to the next lane, and the two clients settle that tie differently.
MARGIN_STEPS = 3


class Place(NamedTuple):
    """A point of a lane; points lie about a metre apart."""

    pair: NodePair
    step: int


class Candidate(NamedTuple):
    start: Point
    end: Point
    via: DensePoint | None = None  # the middle of the junction manoeuvre that the search began from


class Candidates:
    def __init__(self, planner: Planner, rng: random.Random, lengths_m: tuple[int, int]) -> None:
        self._planner, self._rng, self._lengths_m = planner, rng, lengths_m
        links = LaneLinks(planner.graph)
        self._lanes, self._leaving, self._entering = links.lanes, links.leaving, links.entering
        self._manoeuvres: dict[str, list[NodePair]] = defaultdict(list)
        self._places: list[Place] = []
        for pair, lane in self._lanes.items():
            if lane.in_junction:
                self._manoeuvres[_manoeuvre(lane)].append(pair)
            else:
                self._places += [Place(pair, step) for step in range(len(lane.points))]

    def draw(self, kind: str) -> Candidate | None:
        """Draw a candidate for a route of this type, or None if the draw fails.

        For a turn or a straight crossing, half the draws begin at a junction that offers it.
        """
        length_m = self._rng.randint(*self._lengths_m)
        if self._manoeuvres[kind] and self._rng.random() < 0.5:
            return self._through_junction(self._rng.choice(self._manoeuvres[kind]), length_m)
        if not self._places:
            return None
        place = self._rng.choice(self._places)
        goal = self._walk(place, length_m)
        start, end = self._keypoint(place), self._keypoint(goal)
        if goal and end and kind == "lane_change":
            end = self._beside(self._lanes[goal.pair].points[goal.step])
        return Candidate(start, end) if start and end else None

    def _beside(self, point: DensePoint) -> Point | None:
        side, lane = self._rng.choice(LANE_CHANGES), self._planner.snap(point)
        if not (neighbour := neighbour_lane(lane, side)):
            return None
        yaw_deg = point.yaw + (90 if side == RoadOption.CHANGELANERIGHT else -90)
        return rounded(along(point, yaw_deg, (lane.lane_width + neighbour.lane_width) / 2))

    def _through_junction(self, pair: NodePair, length_m: int) -> Candidate | None:
        points = self._lanes[pair].points
        before_m = self._rng.randint(1, START_WITHIN_M)
        after_m = length_m - before_m - len(points)
        if after_m < END_BEYOND_M:
            return None
        start = self._keypoint(self._walk(Place(pair, 0), -before_m))
        end = self._keypoint(self._walk(Place(pair, len(points) - 1), after_m))
        if not start or not end or math.dist(end, points[-1][:3]) < END_BEYOND_M:
            return None
        return Candidate(start, end, points[len(points) // 2])

    def _walk(self, place: Place, steps: int) -> Place | None:
        """The place this many steps along the lanes, or back if negative, taking forks at random.

        None at a dead end.
        """
        pair, step = place.pair, place.step + steps
        while step >= len(self._lanes[pair].points):
            if not self._leaving[pair[1]]:
                return None
            step -= self._lanes[pair].cost
            pair = self._rng.choice(self._leaving[pair[1]])
        while step < 0:
            if not self._entering[pair[0]]:
                return None
            pair = self._rng.choice(self._entering[pair[0]])
            step += self._lanes[pair].cost
        return Place(pair, step)

    def _keypoint(self, place: Place | None) -> Point | None:
        if place is None:
            return None
        lane = self._lanes[place.pair]
        clear = not lane.in_junction and MARGIN_STEPS <= place.step < len(lane.points) - MARGIN_STEPS
        return rounded(lane.points[place.step]) if clear else None


def _manoeuvre(lane: Edge) -> str:
    turn_rad = math.radians(math.remainder(lane.points[-1].yaw - lane.points[0].yaw, 360))
    return "straight" if abs(turn_rad) < STRAIGHT_BELOW_RAD else "right" if turn_rad > 0 else "left"


def rounded(point: Point | DensePoint) -> Point:
    return Point(*(round(value, 1) + 0.0 for value in (point.x, point.y, point.z)))  # + 0.0: never -0.0
