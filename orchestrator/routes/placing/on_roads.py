"""Placement rules for the scenario kinds that play between junctions. Each is tried at starts along every stretch.

Distances are in steps of about 1 m from the trigger, and follow where scenario_runner's classes put their actors.
Most classes silently stop at the next junction, so the room is checked here.
"""

import random
from collections.abc import Iterator
from functools import partial

import carla

from orchestrator.routes.placing.placement import (
    FIRST_START,
    SHORTEST_START,
    Parameter,
    Placement,
    Rule,
    keypoints,
    last_step,
    run_out,
)
from orchestrator.routes.placing.roads import Neighbour, Roads, Side, Step

START_EVERY = 25
QUEUE = 30  # of background cars before a red light
LEAD = 3  # from the start to the trigger
STRAIGHT_DEG, BEND_DEG = 5.0, 30.0
MERGE_ROOM, MERGE = 9, 20  # past an obstacle: lane that must be there, and that the route takes if it can
BLOCKERS = ("static.prop.advertisement", "static.prop.vendingmachine")  # equally large on every engine


def starts(roads: Roads) -> Iterator[Step]:
    for stretch in roads.stretches:
        for number in range(FIRST_START, len(stretch) - SHORTEST_START + FIRST_START + 1, START_EVERY):
            yield Step(stretch, number)


def _ahead(start: Step, lead: int = LEAD) -> int:
    """How much of the stretch lies past the trigger."""
    return len(start.stretch) - 1 - start.number - lead


def _has(start: Step, room: int, left: Neighbour | None = None, right: Neighbour | None = None) -> bool:
    """Whether there is this much lane past the trigger, with these neighbours all along it."""
    sides: dict[Side, Neighbour | None] = {"left": left, "right": right}
    return _ahead(start) >= room and all(
        wanted is None or start.stretch.neighbour(side, start.number, start.number + LEAD + room) == wanted
        for side, wanted in sides.items()
    )


def _is_outermost(start: Step, room: int) -> bool:
    return _has(start, room, right="parking") or _has(start, room, right="nothing")


def _bend_deg(start: Step, first: int, last: int) -> float:
    return start.stretch.bend_deg(start.number + LEAD + first, start.number + LEAD + last)


def _passing_side(start: Step, room: int) -> Side | None:
    if _has(start, room, right="same way"):
        return "right"
    return "left" if _has(start, room, left="same way") else None


def _route(
    start: Step,
    wanted: int,
    least: int,
    lead: int = LEAD,
    soonest: int = FIRST_START,
    /,
    **parameters: Parameter,
) -> Placement | None:
    """A route that ends `least` to `wanted` steps past the trigger, or None if there is no room.

    If it would reach the next junction, or the queue at its lights, it must start by step `soonest`.
    """
    trigger = Step(start.stretch, start.number + lead)
    end = run_out(start.stretch, trigger.number + wanted, trigger.number + least)
    queue = QUEUE if start.stretch.signal == "light" else 0
    is_clear = trigger.number + least + queue <= last_step(start.stretch)
    if not end or not (is_clear or start.number <= soonest):
        return None
    return Placement(keypoints(start, *(end[1:] or end)), trigger.point, parameters)


def _obstacle(length: int, start: Step, rng: random.Random) -> Placement | None:
    distance = rng.randint(32, 42)
    room = distance + length + MERGE_ROOM
    if not (_has(start, room, left="same way") and _is_outermost(start, room)):
        return None
    end = distance + length + MERGE
    return _route(start, end, end - 5, distance=distance, direction="right", speed=rng.randint(40, 59))


def _two_way_obstacle(
    length: int, right: Neighbour | None, start: Step, rng: random.Random
) -> Placement | None:
    """An obstacle that is passed on the oncoming lane. The trigger is early, as that lane opens only 5 s after it."""
    distance = min(rng.randint(37, 50), _ahead(start) - length - rng.randint(MERGE_ROOM, 2 * MERGE_ROOM))
    room = distance + length
    if distance < 16 or not (_has(start, room, "oncoming", right) and _is_outermost(start, room)):
        return None
    gap_m = rng.randint(50, 90)
    frequency = range(gap_m, gap_m + rng.randint(30, 60))
    return _route(
        start, room + MERGE, room + MERGE_ROOM - 1, 1, distance=distance + LEAD - 1, frequency=frequency
    )


def _cyclists(left: Neighbour, start: Step, rng: random.Random) -> Placement | None:
    """Two cyclists ride 9 m apart at the lane's edge. On a short street they start sooner and ride less far."""
    distance, ride = (min(rng.randint(35, 45), (_ahead(start) - 9) // 2) for _ in range(2))
    room = distance + 9 + ride
    if distance < 15 or not (_has(start, room, left) and _is_outermost(start, room)):
        return None
    others = {"speed": rng.randint(40, 59)} if left == "same way" else {"frequency": rng.randint(70, 100)}
    cyclists = {"distance": distance, "bicycle_speed": rng.randint(6, 12), "bicycle_drive_distance": ride}
    return _route(start, room + MERGE, room + MERGE - 5, **cyclists, **others)


def _invading_turn(start: Step, rng: random.Random) -> Placement | None:
    """Oncoming cars start 30 m past `distance`, and swerve round cones that end 15 m past it."""
    distance = rng.randint(40, 50)
    if not _has(start, distance + 30, left="oncoming") or _bend_deg(start, 15, distance + 15) < BEND_DEG:
        return None
    return _route(start, distance + 25, distance + 20, distance=distance, offset=rng.randint(18, 34) / 100)


def _static_cut_in(start: Step, rng: random.Random) -> Placement | None:
    """Six cars stand 11 m apart in the next lane, and the third cuts in."""
    distance = rng.randint(15, 25)
    side = _passing_side(start, distance + 58)
    return side and _route(start, distance + 58, distance + 50, distance=distance, direction=side)


def _parking_cut_in(start: Step, _: random.Random) -> Placement | None:
    """Cars are parked 28 and 35 m past the trigger, and the second pulls out."""
    return _route(start, 60, 50, direction="right") if _has(start, 42, right="parking") else None


def _parking_exit(start: Step, _: random.Random) -> Placement | None:
    """The ego is moved to the kerb beside its trigger, between two cars."""
    gaps = {"front_vehicle_distance": 9, "behind_vehicle_distance": 9}
    if not _has(start, 35, right="parking"):
        return None
    return _route(
        Step(start.stretch, start.number + 6), 35, 25, 0, FIRST_START + 6, direction="right", **gaps
    )


def _walker_behind_prop(start: Step, rng: random.Random) -> Placement | None:
    distance = rng.randint(26, 36)
    if not _is_outermost(start, distance + 6):
        return None
    if not start.stretch.to_the_right(carla.LaneType.Sidewalk, start.number + LEAD + distance):
        return None
    walker: dict[str, Parameter] = {
        "blocker_model": rng.choice(BLOCKERS),
        "crossing_angle": rng.randint(0, 11),
    }
    return _route(start, distance + 15, distance + 8, distance=distance, direction="right", **walker)


def _walker_behind_car(start: Step, rng: random.Random) -> Placement | None:
    """A walker crosses from behind a parked car. The lane must be straight there, or the two would overlap."""
    distance = rng.randint(26, 36)
    if (
        not _has(start, distance + 6, right="parking")
        or _bend_deg(start, distance, distance + 6) > STRAIGHT_DEG
    ):
        return None
    angle = rng.randint(0, 12)
    return _route(
        start, distance + 18, distance + 10, distance=distance, direction="right", crossing_angle=angle
    )


def _control_loss(start: Step, _: random.Random) -> Placement | None:
    """Debris lies at 14, 48 and 74 m; the route passes the first two."""
    return _route(start, 62, 58) if _has(start, 62) else None


def _hard_brake(start: Step, _: random.Random) -> Placement | None:
    """The trigger is late, so that the ego and the car ahead are moving."""
    return _route(start, 35, 30, 15) if _has(start, 55) else None


def _emergency_vehicle(start: Step, rng: random.Random) -> Placement | None:
    distance = rng.randint(26, 30)
    if start.number + LEAD < distance or not _passing_side(start, 65):
        return None
    return _route(start, 75, 62, LEAD, FIRST_START + START_EVERY, distance=distance)


def _lane_changes(start: Step, _: random.Random) -> Placement | None:
    """A change into the next lane. The planner begins it at the keypoint before the one on that lane."""
    stretch, number = start
    side = _passing_side(start, 60)
    if not side:
        return None
    end = stretch.beside(side, min(number + 60, last_step(stretch)))
    return Placement(
        keypoints(start, Step(stretch, number + 22), end), stretch.points[number + LEAD], {}, True
    )


_TWO_LANES = "of outer lane with a second lane in its direction"
_ONE_EACH_WAY = "of street with one lane each way"
_PARKING = "of lane beside a parking lane or a shoulder that holds a car"

RULES: dict[str, Rule[Step]] = {
    "Accident": Rule(f"75 m {_TWO_LANES}", partial(_obstacle, 16)),
    "AccidentTwoWays": Rule(f"55 m {_ONE_EACH_WAY}", partial(_two_way_obstacle, 16, None)),
    "ConstructionObstacle": Rule(f"70 m {_TWO_LANES}", partial(_obstacle, 10)),
    "ConstructionObstacleTwoWays": Rule(f"50 m {_ONE_EACH_WAY}", partial(_two_way_obstacle, 7, None)),
    "ControlLoss": Rule("75 m of lane without a junction", _control_loss),
    "DynamicObjectCrossing": Rule("50 m of outer lane along a sidewalk", _walker_behind_prop),
    "HardBreakRoute": Rule("65 m of lane without a junction", _hard_brake),
    "HazardAtSideLane": Rule(f"50 m {_TWO_LANES}", partial(_cyclists, "same way")),
    "HazardAtSideLaneTwoWays": Rule(f"50 m {_ONE_EACH_WAY}", partial(_cyclists, "oncoming")),
    "InvadingTurn": Rule("90 m of lane beside an oncoming one, with a bend", _invading_turn),
    "ParkedObstacle": Rule(f"60 m {_TWO_LANES}", partial(_obstacle, 3)),
    "ParkedObstacleTwoWays": Rule(f"45 m {_ONE_EACH_WAY}", partial(_two_way_obstacle, 3, None)),
    "ParkingCrossingPedestrian": Rule(f"50 m, straight at its end, {_PARKING}", _walker_behind_car),
    "ParkingCutIn": Rule(f"55 m {_PARKING}", _parking_cut_in),
    "ParkingExit": Rule(f"45 m {_PARKING}", _parking_exit),
    "SequentialLaneChange": Rule("70 m of two lanes in one direction", _lane_changes),
    "StaticCutIn": Rule("95 m of two lanes in one direction", _static_cut_in),
    "VehicleOpensDoorTwoWays": Rule(
        f"45 m {_ONE_EACH_WAY} and room to park", partial(_two_way_obstacle, 3, "parking")
    ),
    "YieldToEmergencyVehicle": Rule("100 m of two lanes in one direction", _emergency_vehicle),
}
