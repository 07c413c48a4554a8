"""What a trace holds. Metres, seconds and degrees, in CARLA's axes and exactly as the client gave them."""

from __future__ import annotations

from enum import Enum, IntEnum
from typing import NamedTuple

from routekit.float32 import Vector

START_RAISE_M = 0.5  # the evaluator lifts the route's first point in place, to spawn the ego there
TICK_S = 0.05  # the leaderboard's; an agent's profile may have another
# CARLA's physics makes at most 10 substeps of 0.01 s in a tick, so in a longer one the cars would lag behind the clock.
LOWEST_TICK_HZ, HIGHEST_TICK_HZ = 10, 100


def ticks_in(seconds: float, tick_s: float) -> int:
    """The whole number of ticks that lasts most nearly that long, and at least one."""
    return max(round(seconds / tick_s), 1)


class LightState(IntEnum):
    """Numbered as `carla.TrafficLightState`."""

    RED = 0
    YELLOW = 1
    GREEN = 2
    OFF = 3
    UNKNOWN = 4


class Cause(str, Enum):
    """Why a drive stopped before an official criterion ended it, in the words of the record's status."""

    AGENT_CRASHED = "Agent crashed"
    TICK_CAP = "TickRuntime"
    STALLED = "Stall limit"
    STOPPED = "Stopped early"


class RoutePoint(NamedTuple):
    location: Vector
    forward: Vector


class Lane(NamedTuple):
    """A waypoint on the centre line of a driving lane."""

    road_id: int
    lane_id: int
    in_junction: bool
    yaw: float
    width_m: float
    centre: Vector
    forward: Vector


class Light(NamedTuple):
    id: int
    location: Vector
    trigger_centre: Vector
    stop_lines: tuple[Lane, ...]  # each lane's last waypoint before the junction


class StopSign(NamedTuple):
    id: int
    location: Vector
    trigger_centre: Vector
    trigger_extent: Vector  # half sizes


class Body(NamedTuple):
    """A vehicle, walker or prop."""

    id: int
    type_id: str
    extent: Vector  # half sizes


class ScenarioSite(NamedTuple):
    name: str
    kind: str
    trigger: Vector


class Header(NamedTuple):
    route_id: str
    town: str
    route: tuple[RoutePoint, ...]  # the dense route, with its first point raised
    ego: Body
    start_lane: Lane  # nearest to the ego when the criteria were built
    lights: tuple[Light, ...]  # those near the route, in the order of the actor list
    stop_signs: tuple[StopSign, ...]  # likewise
    scenarios: tuple[ScenarioSite, ...] = ()
    tick_s: float = TICK_S
    # For leaderboard 1.0's rules. Older traces have neither.
    keypoints: tuple[Vector, ...] = ()  # the route file's
    lane_forwards: tuple[Vector, ...] = ()  # of the driving lane nearest to each point of the route


class Control(NamedTuple):
    throttle: float
    steer: float
    brake: float
    hand_brake: bool
    reverse: bool


class Tick(NamedTuple):
    """The ego on one frame, and the map's answers about where it is."""

    frame: int
    time_s: float
    location: Vector
    rotation: Vector  # pitch, yaw, roll
    forward: Vector
    velocity: Vector
    acceleration: Vector
    angular_velocity: Vector
    control: Control  # the one that acted on this frame
    speed_limit_kmh: float
    traffic_mps: float | None  # mean planar speed of all background vehicles, if there are any
    lane: Lane  # the nearest driving lane
    lane_gap_m: float  # from the ego to that lane's centre
    parking: tuple[float, float] | None  # the nearest parking lane's gap and width, where they can matter
    tail_lane: tuple[int, int]  # road and lane id behind the ego; (0, 0) when no light is near
    lights: bytes  # a LightState for each of the header's lights
    look_ahead: tuple[tuple[float, float], ...]  # x and y along the lane; empty when no stop sign is near
    # Leaderboard 1.0 looks 20 m along the lane, and asks for the lane behind the ego at twice the ego's height.
    far_look_ahead: tuple[tuple[float, float], ...] = ()  # only the points close to a stop sign's box
    raised_tail_lane: tuple[int, int] | None = None  # None: it is `tail_lane`


class Pose(NamedTuple):
    """Where another vehicle, a walker or a prop is, seen from above."""

    body: Body
    x: float
    y: float
    yaw: float


class Contact(NamedTuple):
    """One callback of the collision sensor, unfiltered."""

    frame: int
    other_id: int
    other_type_id: str


class Switch(str, Enum):
    """What a scenario turns on and off."""

    RUNNING = "running"  # on at its trigger, off at its end
    BLOCKED_TEST = "blocked_test"  # the route's own; each switch restarts its clock
    WRONG_WAY_TEST = "wrong_way_test"  # the route's own
    COLLISION_TEST = "collision_test"  # a second one, which the scenario brings
    # These two cost points if they are on when the scenario or the route ends.
    TIMED_OUT = "timed_out"
    NOT_YIELDED = "not_yielded"


class Mark(NamedTuple):
    """A switch that changed on this frame, before the criteria judged it."""

    frame: int
    switch: Switch
    on: bool
    scenario: int | None = None  # its index in the header; None for the route's own tests


class Ending(NamedTuple):
    cause: Cause | None
    wall_s: float
