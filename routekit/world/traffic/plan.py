"""Where each seeded car starts, where it goes and how fast: a function of seed, route and road network."""

from __future__ import annotations

import itertools
import math
import random
from dataclasses import dataclass
from typing import Iterator, Sequence

import carla

from routekit.routes.route import DensePoint, Point
from routekit.world.lanes import in_lane_order, lanes_under, leave_junction, oncoming_lane, open_road

CARS = (4, 6)
LEAD_AHEAD_M = (14, 24)
LEAD_SPEED_KMH = (20.0, 25.0)
SPEED_KMH = (20.0, 30.0)
CROSSING_BACK_M = (12, 24)
CROSSING_PER_JUNCTION = 2
SPACING_M = 11.0  # between any two starts in a lane, the ego's included
STOPPING_ROOM_M = 10  # before a junction, so that a car starts ahead of its light's trigger
GOAL_PAST_JUNCTION_M = 9  # the Traffic Manager cuts the last 5.5 m to a goal short
GOALS_PER_CAR = 8
_GOAL_INSIDE_JUNCTION_M = 4.0
_LONGEST_ROAD_M = 300
_LANE_HALF_WIDTH_M = 1.5
COLOURS = ("200,200,200", "30,30,30", "150,20,20", "20,50,130", "110,110,115", "20,90,50")


@dataclass(frozen=True)
class PlannedCar:
    role: str  # lead, crossing or oncoming
    start: Point
    pitch: float
    yaw: float
    goals: tuple[Point, ...]  # one past each junction, which decides the turn there
    speed_kmh: float
    model: int  # an index into the engine's traffic blueprints
    colour: str


def plan_traffic(town: carla.Map, route: Sequence[DensePoint], seed: int, models: int) -> list[PlannedCar]:
    rng = random.Random(seed)
    wanted = rng.randint(*CARS)
    lanes = lanes_under(town, route)
    taken, cars = [lanes[0]], []
    for role, start in _candidates(lanes, rng):
        if _has_room(start, taken):
            taken.append(start)
            cars.append(_car(role, start, route, rng, models))
            if len(cars) == wanted:
                break
    return cars


def _candidates(lanes: list[carla.Waypoint], rng: random.Random) -> Iterator[tuple[str, carla.Waypoint]]:
    """Starts by priority: one car ahead, cars on the side roads, oncoming cars, then more cars ahead."""
    ahead = [lane for lane in lanes[rng.randint(*LEAD_AHEAD_M) :] if not lane.is_junction]
    lead = next((lane for lane in ahead if _has_room(lane, lanes[:1])), None)
    if lead is not None:
        yield "lead", lead
    for before, inside in zip(lanes, lanes[1:]):
        if inside.is_junction and not before.is_junction:
            entries = _side_entries(inside.get_junction(), before.road_id)
            for entry in rng.sample(entries, min(len(entries), CROSSING_PER_JUNCTION)):
                yield "crossing", open_road(entry, rng.randint(*CROSSING_BACK_M), backwards=True)[-1]
    spread = rng.sample(ahead[::15], len(ahead[::15]))
    yield from (("oncoming", lane) for lane in map(oncoming_lane, spread) if lane is not None)
    yield from (("lead", lane) for lane in spread)


def _side_entries(junction: carla.Junction, own_road: int) -> list[carla.Waypoint]:
    """The last point before the junction in each lane of the other roads."""
    starts = in_lane_order(start for start, _ in junction.get_waypoints(carla.LaneType.Driving))
    entries = filter(None, (leave_junction(start, backwards=True) for start in starts))
    by_lane = {(entry.road_id, entry.lane_id): entry for entry in entries if entry.road_id != own_road}
    return list(by_lane.values())


def _has_room(start: carla.Waypoint, taken: list[carla.Waypoint]) -> bool:
    pose = start.transform
    for other in taken:
        offset = other.transform.location - pose.location
        if offset.length() < SPACING_M and abs(offset.dot(pose.get_right_vector())) < 2 * _LANE_HALF_WIDTH_M:
            return False
    return not start.is_junction and len(open_road(start, STOPPING_ROOM_M)) > STOPPING_ROOM_M


def _car(
    role: str, start: carla.Waypoint, route: Sequence[DensePoint], rng: random.Random, models: int
) -> PlannedCar:
    goals = goals_from(start, route if role == "lead" else (), rng)
    return PlannedCar(
        role=role,
        start=_point(start),
        pitch=round(start.transform.rotation.pitch, 1),
        yaw=round(start.transform.rotation.yaw, 1),
        goals=tuple(map(_point, itertools.islice(goals, GOALS_PER_CAR))),
        speed_kmh=round(rng.uniform(*(LEAD_SPEED_KMH if role == "lead" else SPEED_KMH)), 1),
        model=rng.randrange(models),
        colour=rng.choice(COLOURS),
    )


def goals_from(
    point: carla.Waypoint, route: Sequence[DensePoint], rng: random.Random
) -> Iterator[carla.Waypoint]:
    """Turn as `route` does where it passes the same junction, and at random elsewhere."""
    while True:
        branches = in_lane_order(open_road(point, _LONGEST_ROAD_M)[-1].next(1.0))
        exits = list(filter(None, map(leave_junction, branches)))
        if not exits:
            return
        chosen = rng.choice([way for way in exits if _is_on(way, route)] or exits)
        if sum(way.road_id == chosen.road_id for way in exits) > 1:
            # The Traffic Manager takes the first branch that ends on a goal's road, in whichever lane, and
            # then swerves. A goal on no such road makes it take the branch that ends nearest.
            yield in_lane_order(chosen.previous(_GOAL_INSIDE_JUNCTION_M))[0]
        point = open_road(chosen, GOAL_PAST_JUNCTION_M)[-1]
        yield point


def _is_on(lane: carla.Waypoint, route: Sequence[DensePoint]) -> bool:
    x, y, _ = _point(lane)
    return any(math.hypot(point.x - x, point.y - y) < _LANE_HALF_WIDTH_M for point in route)


def _point(lane: carla.Waypoint) -> Point:
    """The waypoint's position to the centimetre, which hides the last bits in which client builds may differ."""
    location = lane.transform.location
    return Point(round(location.x, 2), round(location.y, 2), round(location.z, 2))
