"""The route checks that need a map: keypoints off the road, detours, and keypoints that the planner misses."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from orchestrator import cache
from orchestrator.routes.findings import Finding, with_flaws_allowed
from orchestrator.routes.measure import PlannedRoute, length_m
from orchestrator.routes.ties import along, move_off_ties
from routekit.planner import Planner, UnreachableError
from routekit.routes.lane_graph import STEP_M, dense_point
from routekit.routes.route import DensePoint, Point, Route, dense_route_from_json, distances_m, positions
from routekit.routes.topology import client_orders_like_0_9_15, lane_of

OFF_ROAD_M = 5.0  # from a driving lane's centre; a parking lane is nearer
MISS_M = 10.0  # between a keypoint and the end of the leg that leads to it
SHORTEST_M = 5.0
# A leg is noted, or refused, if it is longer than this many times its keypoints' distance plus the slack.
# Official routes reach a factor of 2.6.
LONG_WAY, DETOUR, SLACK_M = 2.0, 4.0, 50.0
ON_ROUTE_M = 2.0
OVERLAP_M = 2.0  # what a keypoint adds to a route's length when it changes nothing: its two legs overlap
AHEAD_M = 0.1
POINTS_PAST_JUNCTION = 8  # in Bench2Drive's Traffic Signs ability
PLANNING_CODE = ("routekit/planner.py", "routekit/routes/*.py", "orchestrator/routes/*.py")


def check_ahead(routes: Sequence[Route], planners: Mapping[str, Planner], allow_flaws: bool = False) -> None:
    """Fill `check_route`'s cache town by town, so that only one large map is in memory at a time."""
    for town, planner in planners.items():
        if planner.is_large:
            for route in routes:
                if route.town == town:
                    check_route(route, planner, allow_flaws)
            planner.release()


def check_route(
    route: Route, planner: Planner, allow_flaws: bool = False
) -> tuple[PlannedRoute | None, list[Finding]]:
    """The route's plan, or None if it is refused, and all findings. On a large map both are cached on disk."""
    if not planner.is_large:
        return _check(route, planner, allow_flaws)

    def as_json() -> list[Any]:
        plan, findings = _check(route, planner, allow_flaws)
        return [plan and [plan.dense, plan.settled, plan.past_junction], list(map(asdict, findings))]

    code = cache.source_hash(*PLANNING_CODE), client_orders_like_0_9_15()
    key = [planner.map_hash, route.id, route.keypoints, allow_flaws, code]
    plan, findings = cache.json_value("planned-routes", key, as_json)
    return (
        plan
        and PlannedRoute(route, dense_route_from_json(plan[0]), tuple(map(Point._make, plan[1])), plan[2]),
        [Finding(**{**found, "removals": tuple(map(tuple, found["removals"]))}) for found in findings],
    )


def is_long_way(way_m: float, apart_m: float, factor: float = LONG_WAY) -> bool:
    return way_m > factor * apart_m + SLACK_M


def _check(route: Route, planner: Planner, allow_flaws: bool) -> tuple[PlannedRoute | None, list[Finding]]:
    findings = with_flaws_allowed(_off_road(route, planner), allow_flaws)
    if any(finding.refuses for finding in findings):
        return None, findings
    breaks_ties_as_the_evaluator = client_orders_like_0_9_15() or not planner.is_large
    as_written = allow_flaws and breaks_ties_as_the_evaluator
    settled = route.keypoints if as_written else move_off_ties(route.keypoints, planner)
    if settled != route.keypoints:
        findings.append(_nudged(route, settled))
    try:
        legs = planner.legs(settled)
    except UnreachableError as error:
        remedy = "check that both lie on lanes of the intended direction"
        return None, [*findings, Finding(route.id, f"{error}; {remedy}", removals=_either_end(error.leg))]
    waypoints = [planner.snap(keypoint) for keypoint in settled]
    findings += with_flaws_allowed(_RouteChecker(route, planner, waypoints, legs).findings(), allow_flaws)
    if any(finding.refuses for finding in findings):
        return None, findings
    dense = tuple(itertools.chain(*legs))
    past_junction = _past_junction(dense, planner) if route.scenarios else None
    return PlannedRoute(route, dense, settled, past_junction), findings


def _past_junction(dense: Sequence[DensePoint], planner: Planner) -> float | None:
    """The value of `PlannedRoute.past_junction`.

    A lane's last point is also the first of the next, and counts as that, so this looks a little ahead of each.
    """
    for number, point in enumerate(dense, 1):
        if planner.snap(along(point, point.yaw, AHEAD_M)).is_junction:
            return (number + POINTS_PAST_JUNCTION) / len(dense)
    return None


def _nudged(route: Route, settled: tuple[Point, ...]) -> Finding:
    most_m = max(map(math.dist, route.keypoints, settled))
    message = f"keypoints are moved up to {most_m:.3f} m along the lane, so both client libraries plan alike"
    return Finding(route.id, message, refuses=False)


def _off_road(route: Route, planner: Planner) -> Iterator[Finding]:
    for index, keypoint in enumerate(route.keypoints):
        waypoint = planner.snap(keypoint)
        away_m = math.dist(keypoint[:2], dense_point(waypoint)[:2])
        if away_m > OFF_ROAD_M:
            message = f"{_name(route, index)} is {away_m:,.0f} m from any driving lane; move or remove it"
            yield Finding(route.id, message, removals=((index,),), evaluator="drives on")
        elif away_m > waypoint.lane_width / 2:
            message = f"{_name(route, index)} is beside the driving lanes, so the nearest one is taken"
            yield Finding(route.id, message, refuses=False)


@dataclass(frozen=True)
class _RouteChecker:
    route: Route
    planner: Planner
    waypoints: list[Any]  # the keypoints, snapped to their lanes
    legs: list[list[DensePoint]]

    def findings(self) -> Iterator[Finding]:
        explained: set[int] = set()
        for first, last in self._junction_crossings():
            if finding := self._wrong_manoeuvre(first, last):
                explained.update(range(first, last))
                yield finding
        for leg in range(len(self.legs)):
            if leg not in explained and (finding := self._detour(leg) or self._miss(leg)):
                yield finding
        if (total_m := self._length_m(0, len(self.legs))) < SHORTEST_M:
            remedy = "put the last keypoint ahead of the first, in the lane's direction"
            yield Finding(self.route.id, f"is planned only {total_m:.0f} m long; {remedy}")

    def _length_m(self, first: int, last: int) -> float:
        return length_m(list(itertools.chain(*self.legs[first:last])))

    def _junction_crossings(self) -> list[tuple[int, int]]:
        """Indices of the keypoints before and after each run of inner keypoints in a junction."""
        ends = (0, len(self.legs))
        outside = [i for i, waypoint in enumerate(self.waypoints) if i in ends or not waypoint.is_junction]
        return [(first, last) for first, last in itertools.pairwise(outside) if last > first + 1]

    def _wrong_manoeuvre(self, first: int, last: int) -> Finding | None:
        """A finding if a keypoint in this junction snaps to another manoeuvre's lane, and so adds a detour."""
        keypoints, inner = self.route.keypoints, range(first + 1, last)
        try:
            direct = self.planner.plan([keypoints[first], keypoints[last]])
        except UnreachableError:
            return None
        added_m, xyz = self._length_m(first, last) - length_m(direct), positions(direct)
        on_the_way = all(distances_m(xyz, positions([keypoints[i]])).min() < ON_ROUTE_M for i in inner)
        if not on_the_way or added_m < MISS_M + OVERLAP_M * len(inner):
            return None
        way = set(itertools.pairwise(self.planner.search(self.waypoints[first], self.waypoints[last])))
        astray = [i for i in inner if self.planner.graph.lanes[lane_of(self.waypoints[i])] not in way]
        worst = max(astray or inner, key=lambda i: len(self.legs[i - 1]) + len(self.legs[i]))
        which = f"keypoints {first + 2} to {last}" if len(inner) > 1 else "it"
        message = (
            f"{_name(self.route, worst)} lies in a junction and snaps to another manoeuvre's "
            f"lane, a detour of {added_m:,.0f} m that makes the route "
            f"{self._length_m(0, len(self.legs)):,.0f} m long; remove {which}"
        )
        return Finding(self.route.id, message, removals=(tuple(inner),), evaluator="drives on")

    def _detour(self, leg: int) -> Finding | None:
        apart_m, way_m = math.dist(*self.route.keypoints[leg : leg + 2]), length_m(self.legs[leg])
        if not is_long_way(way_m, apart_m):
            return None
        fact = (
            f"the way from {_name(self.route, leg)} to {_name(self.route, leg + 1)} "
            f"is {way_m:,.0f} m long, though they are {apart_m:,.0f} m apart"
        )
        if in_junction := [index for index in (leg, leg + 1) if self._snaps_to_a_longer_way(leg, index)]:
            remedy = f"move keypoint {in_junction[0] + 1} out of its junction, where lanes overlap"
        elif is_long_way(way_m, apart_m, DETOUR):
            remedy = "check their lanes' direction, or add keypoints along the way if it is meant"
        else:
            return Finding(self.route.id, fact, refuses=False)
        return Finding(
            self.route.id, f"a detour: {fact}; {remedy}", removals=_either_end(leg), evaluator="drives on"
        )

    def _snaps_to_a_longer_way(self, leg: int, index: int) -> bool:
        """Whether that keypoint of the leg also lies on another lane of a junction, which would save a lap."""
        if not self.waypoints[index].is_junction:
            return False
        graph, place = self.planner.graph, positions([self.route.keypoints[index]])

        def steps(lane: Any) -> float:
            origin, goal = (lane if end == index else self.waypoints[end] for end in (leg, leg + 1))
            try:
                nodes = self.planner.search(origin, goal)
            except KeyError:
                return math.inf
            return sum(graph.leaving(a)[b].cost for a, b in itertools.pairwise(nodes))

        def covers_it(lane: Any) -> bool:
            ends = graph.lanes.get(lane_of(lane))
            return bool(ends and distances_m(graph.leaving(ends[0])[ends[1]].xyz, place).min() < ON_ROUTE_M)

        own = self.waypoints[index]
        lanes = [entry for entry, _ in own.get_junction().get_waypoints(own.lane_type) if covers_it(entry)]
        return any((steps(own) - steps(lane)) * STEP_M > SLACK_M for lane in lanes)

    def _miss(self, leg: int) -> Finding | None:
        """A finding if the leg ends far past its keypoint.

        That happens when the keypoint is behind the leg's start, or 2 m or more off the lane's centre.
        """
        miss_m = math.dist(self.legs[leg][-1][:3], dense_point(self.waypoints[leg + 1])[:3])
        if miss_m <= MISS_M:
            return None
        fact = f"the planner ends {miss_m:,.0f} m past {_name(self.route, leg + 1)}"
        if leg == len(self.legs) - 1:
            return Finding(self.route.id, fact, refuses=False)
        remedy = "put it on the lane's centre, at the road's height and ahead of the keypoint before"
        return Finding(
            self.route.id,
            f"{fact} and then jumps back; {remedy}",
            removals=((leg + 1,),),
            evaluator="drives on",
        )


def _either_end(leg: int) -> tuple[tuple[int, ...], ...]:
    return (leg + 1,), (leg,)


def _name(route: Route, index: int) -> str:
    x, y, _ = route.keypoints[index]
    return f"keypoint {index + 1} (x={x:.1f}, y={y:.1f})"
