"""Placement rules for the scenario kinds that play at a junction. Each is tried on every way through one.

The highway and country-road kinds need only a junction without lights, so they can be placed in a town too.
"""

import math
import random
from collections.abc import Callable, Iterable
from functools import partial

import carla

from orchestrator.routes.placing.placement import (
    END,
    FIRST_START,
    FLOW_MPS,
    SLOW_FLOW_MPS,
    Parameter,
    Placement,
    Rule,
    flow,
    keypoints,
    last_step,
    run_out,
    run_up,
)
from orchestrator.routes.placing.roads import Step, Stretch, Way
from routekit.routes.lane_graph import dense_point
from routekit.routes.route import DensePoint, distances_m, positions

APPROACH = 24  # steps from the start to the junction, where the stretch has them
LEAD = 2  # from the start to the trigger
SOURCE, SINK = 40, 25  # of a flow, before and past the junction, where the stretches have them
TOUCHING_M = 2.0  # between two ways' centre lines
# CrossingBicycleFlow follows its lane in these steps until it is this far from where it left the junction.
BICYCLE_STEP_M, BICYCLE_END_M = 2.0, 40.0
MOST_BICYCLE_STEPS = 300  # over all the lane's branches

Condition = Callable[[Way], bool]
Place = Callable[[Way, random.Random], Placement | None]


def _route(way: Way, wanted: int = END, least: int = 0, /, **parameters: Parameter) -> Placement | None:
    """A route through the junction that ends `least` to `wanted` steps past it, or None if there is no room.

    Its trigger lies on the stretch that leads into this junction.
    """
    before, after = run_up(way.entry, APPROACH), run_out(way.exit, wanted, least)
    if not before or not after:
        return None
    trigger = before[0].number + LEAD if len(before) == 1 else min(LEAD, len(way.entry) - 1)
    return Placement(keypoints(*before, *after), way.entry.points[trigger], parameters)


def _where(place: Place, *conditions: Condition) -> Place:
    return lambda way, rng: place(way, rng) if all(condition(way) for condition in conditions) else None


def _plain(way: Way, _: random.Random) -> Placement | None:
    return _route(way)


def _with_room_after(way: Way, _: random.Random) -> Placement | None:
    return _route(way, 18) if len(way.exit) >= END else None


def _lit(way: Way) -> bool:
    return way.entry.signal == "light"


def _unlit(way: Way) -> bool:
    return not way.has_lights


def _turns(way: Way) -> bool:
    return way.turn != "straight"


def _left(way: Way) -> bool:
    return way.turn == "left"


def _right(way: Way) -> bool:
    return way.turn == "right"


def _has_three_arms(way: Way) -> bool:
    return len({way.arm_of(other) for other in way.junction}) == 3


def _has_sidewalk(way: Way) -> bool:
    return way.entry.to_the_right(carla.LaneType.Sidewalk, -1) is not None


def _straight_from(arm: str, way: Way) -> list[Way]:
    return [other for other in way.junction if other.turn == "straight" and way.arm_of(other) == arm]


def _turn_through_flow(arm: str, way: Way, rng: random.Random) -> Placement | None:
    """A turn across or into traffic that goes straight on from `arm`. The scenario's class finds its lanes."""
    return (
        _route(way, **flow(rng, SLOW_FLOW_MPS if _right(way) else FLOW_MPS))
        if _straight_from(arm, way)
        else None
    )


def _crossing_vehicle(way: Way, rng: random.Random) -> Placement | None:
    """A vehicle crosses the ego's way from the left or right.

    It takes its straightest way, and needs 20 m before it.
    """

    def meets(other: Way) -> bool:
        return bool(distances_m(positions(way.points)[:, None], positions(other.points)).min() < TOUCHING_M)

    ways = [other for other in way.junction if other is other.entry.ways_out[0] and len(other.entry) >= 20]
    arms = sorted({way.arm_of(other) for other in ways if meets(other)} & {"left", "right"})
    return _route(way, direction=rng.choice(arms)) if arms else None


def _source(stretch: Stretch) -> Step:
    return Step(stretch, max(len(stretch) - SOURCE, min(LEAD, len(stretch) - 1)))


def _sink(stretch: Stretch) -> Step:
    return Step(stretch, max(min(SINK, last_step(stretch)), 0))


def _flow_along(other: Way) -> dict[str, Parameter]:
    return {"start_actor_flow": _source(other.entry).point, "end_actor_flow": _sink(other.exit).point}


def _past_flow(
    way: Way,
    flows: Iterable[Way],
    rng: random.Random,
    wanted: int = END,
    speeds_mps: tuple[int, int] = FLOW_MPS,
) -> Placement | None:
    other = next(iter(flows), None)
    return _route(way, wanted, **_flow_along(other), **flow(rng, speeds_mps)) if other else None


def _rightwards_m(origin: DensePoint, point: DensePoint) -> float:
    yaw = math.radians(origin.yaw)
    return (point.y - origin.y) * math.cos(yaw) - (point.x - origin.x) * math.sin(yaw)


def _from_another_road(way: Way, other: Way) -> bool:
    return bool(other.entry.waypoint(-1).road_id != way.entry.waypoint(-1).road_id)


def _merge(way: Way, rng: random.Random, speeds_mps: tuple[int, int] = FLOW_MPS) -> Placement | None:
    """The ego joins a flow that comes from its left, by a right turn or from a ramp."""
    flows = (
        other
        for other in way.exit.ways_in
        if other.turn == "straight"
        and _from_another_road(way, other)
        and _rightwards_m(way.entry.points[-1], other.entry.points[-1]) < 0
    )
    return None if _left(way) else _past_flow(way, flows, rng, SINK, speeds_mps)


def _faces_traffic(step: Step) -> bool:
    return step.stretch.neighbour("left", step.number, step.number) == "oncoming"


def _leave_country_road(way: Way, rng: random.Random) -> Placement | None:
    if not _faces_traffic(Step(way.exit, min(10, len(way.exit) - 1))):
        return None
    return _past_flow(way, _straight_from("opposite", way), rng)


def _join_country_road(way: Way, rng: random.Random) -> Placement | None:
    """The class mirrors the flow from the left onto the oncoming lane, which the ego joins."""
    flows = (
        other
        for other in _straight_from("left", way)
        if _faces_traffic(_source(other.entry)) and _faces_traffic(_sink(other.exit))
    )
    return _past_flow(way, flows, rng, SINK)


def _highway_exit(way: Way, rng: random.Random) -> Placement | None:
    """The ego starts left of the outer lane, and must merge into that lane's flow to take the exit."""
    lane, start = way.entry, max(len(way.entry) - 60, FIRST_START)
    leaves = _right(way) or (way.turn == "straight" and way is not lane.ways_out[0])
    after = run_out(way.exit, END)
    if not (
        leaves and after and len(lane) >= 50 and lane.neighbour("left", start, len(lane) - 1) == "same way"
    ):
        return None
    first, trigger, change = (lane.beside("left", start + steps) for steps in (0, LEAD, 20))
    parameters = {
        **_flow_along(lane.ways_out[0]),
        **flow(rng),
        "start_actor_flow": lane.points[max(start - 20, LEAD)],
    }
    return Placement(keypoints(first, change, Step(lane, last_step(lane)), *after), trigger, parameters, True)


def _highway_cut_in(way: Way, _: random.Random) -> Placement | None:
    """A car joins the lane on the ego's right, and changes into the ego's 10 m on."""
    if way.turn != "straight" or len(way.exit) < 25 or way.exit.neighbour("right", 0, 24) != "same way":
        return None
    beside = way.exit.beside("right", 0)
    for other in way.junction:
        joins = math.dist(other.exit.points[0][:2], beside[:2]) < TOUCHING_M
        if joins and other is other.entry.ways_out[0] and _from_another_road(way, other):
            place = other.entry.points[max(len(other.entry) - 15, min(LEAD, len(other.entry) - 1))]
            return _route(way, 55, 35, other_actor_location=place)
    return None


def _bicycle_flow(way: Way, rng: random.Random) -> Placement | None:
    """A right turn across the biking lane beside the ego, or a left turn across the opposite one."""
    for other in _straight_from("own" if _right(way) else "opposite", way):
        lane = other.entry.to_the_right(carla.LaneType.Biking, _source(other.entry).number)
        if lane and _leads_past_a_junction(lane):
            return _route(way, start_actor_flow=dense_point(lane), **flow(rng))
    return None


def _leads_past_a_junction(start: carla.Waypoint) -> bool:
    """Whether every branch of the lane crosses a junction and then gets BICYCLE_END_M away from it.

    The scenario's class raises an error at a dead end, and never returns on a lane that circles a small block.
    """
    # Each branch's waypoint, whether it has entered the junction, and where it left it.
    branches: list[tuple[carla.Waypoint, bool, carla.Location | None]] = [(start, False, None)]
    for _ in range(MOST_BICYCLE_STEPS):
        if not branches:
            return True
        point, has_entered, left_at = branches.pop()
        if not (following := point.next(BICYCLE_STEP_M)):
            return False
        for ahead in following:
            here = ahead.transform.location
            if left_at is None:
                leaves = has_entered and not ahead.is_junction
                branches.append((ahead, has_entered or ahead.is_junction, here if leaves else None))
            elif here.distance(left_at) <= BICYCLE_END_M:
                branches.append((ahead, True, left_at))
    return False


def _stops(way: Way) -> bool:
    return way.entry.signal == "stop sign"


_ONCOMING, _FROM_LEFT = partial(_turn_through_flow, "opposite"), partial(_turn_through_flow, "left")
_LIT_LEFT = Rule("a left turn at lights, facing oncoming traffic", _where(_ONCOMING, _left, _lit))
_UNLIT_LEFT = Rule("a left turn without lights, facing oncoming traffic", _where(_ONCOMING, _left, _unlit))
_MERGE = Rule("a ramp or right turn without lights into a through lane", _where(_merge, _unlit))
_SLOW_MERGE = Rule(_MERGE.needs, _where(partial(_merge, speeds_mps=SLOW_FLOW_MPS), _unlit))
_TURN_WITH_ROOM = Rule("a turn with 12 m of road after it", _where(_with_room_after, _turns))
_LIT_TURN = Rule("a turn at lights", _where(_plain, _turns, _lit))

RULES: dict[str, Rule[Way]] = {
    "BlockedIntersection": _TURN_WITH_ROOM,
    "CrossingBicycleFlow": Rule(
        "a turn across a biking lane that goes on for 40 m", _where(_bicycle_flow, _turns)
    ),
    "EnterActorFlow": _MERGE,
    "EnterActorFlowV2": _MERGE,
    "HighwayCutIn": Rule(
        "a road that joins the outer of two lanes, without lights", _where(_highway_cut_in, _unlit)
    ),
    "HighwayExit": Rule("an exit without lights after 50 m of two lanes", _where(_highway_exit, _unlit)),
    "InterurbanActorFlow": Rule(
        "a left turn without lights, facing oncoming traffic, into a two-way road",
        _where(_leave_country_road, _left, _unlit),
    ),
    "InterurbanAdvancedActorFlow": Rule(
        "a left turn without lights onto a two-way through road", _where(_join_country_road, _left, _unlit)
    ),
    "MergerIntoSlowTraffic": _SLOW_MERGE,
    "MergerIntoSlowTrafficV2": _SLOW_MERGE,
    "NonSignalizedJunctionLeftTurn": _UNLIT_LEFT,
    "NonSignalizedJunctionLeftTurnEnterFlow": _UNLIT_LEFT,
    "NonSignalizedJunctionRightTurn": Rule(
        "a right turn without lights onto a through road", _where(_FROM_LEFT, _right, _unlit)
    ),
    "OppositeVehicleRunningRedLight": Rule("crossing ways at lights", _where(_crossing_vehicle, _lit)),
    "OppositeVehicleTakingPriority": Rule("crossing ways without lights", _where(_crossing_vehicle, _unlit)),
    "PedestrianCrossing": Rule("a sidewalk at a junction's entry", _where(_plain, _has_sidewalk)),
    "PriorityAtJunction": Rule(
        "a way straight on at lights", _where(_plain, lambda way: not _turns(way), _lit)
    ),
    "SignalizedJunctionLeftTurn": _LIT_LEFT,
    "SignalizedJunctionLeftTurnEnterFlow": _LIT_LEFT,
    "SignalizedJunctionRightTurn": Rule(
        "a right turn at lights onto a through road", _where(_FROM_LEFT, _right, _lit)
    ),
    "T_Junction": Rule("a turn at a junction of three arms", _where(_plain, _turns, _has_three_arms)),
    "VanillaNonSignalizedTurn": Rule(
        "a turn with neither lights nor a stop sign",
        _where(_plain, _turns, _unlit, lambda way: not _stops(way)),
    ),
    "VanillaNonSignalizedTurnEncounterStopsign": Rule(
        "a turn at a stop sign", _where(_plain, _turns, _stops)
    ),
    "VanillaSignalizedTurnEncounterGreenLight": _LIT_TURN,
    "VanillaSignalizedTurnEncounterRedLight": _LIT_TURN,
    "VehicleTurningRoute": _TURN_WITH_ROOM,
    "VehicleTurningRoutePedestrian": _TURN_WITH_ROOM,
}
