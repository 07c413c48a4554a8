"""The long waits of a drive, each with what the trace shows around the ego while it stood."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from orchestrator.report.wording import listed
from routekit.criteria.base import STANDSTILL_MPS, planar_speed
from routekit.criteria.waiting import (
    LANE_HALF_WIDTH_M,
    ROAD_HALF_WIDTH_M,
    WAITING_GAP_M,
    ahead_m,
    awaited_light,
    pushes_in_vain,
)
from routekit.trace import LightState, Pose, Tick, Trace

LONG_WAIT_S = 10.0
CREEP_M = 1.0  # an ego that inches forward by less than this is still in the same wait
STOP_SIGN_M = 8.0
CLEAR_AHEAD_M = 25.0
LEAST_SHARE = 0.1  # of a wait; a briefer circumstance, such as pulling away at green, is not named
MOST_NAMED = 3
_LIGHTS = {LightState.RED: "at a red light", LightState.YELLOW: "at a yellow light"}

Sample = tuple[int, Tick]  # a tick after its number


@dataclass(frozen=True)
class Wait:
    tick: int  # its first
    start_s: float
    end_s: float
    circumstances: tuple[tuple[str, float], ...]  # each with the seconds that it held, the longest first

    @property
    def words(self) -> str:
        """For example "34 s at a red light"."""
        return listed([f"{seconds:.0f} s {words}" for words, seconds in self.circumstances])


def long_waits(trace: Trace, samples: Sequence[Sample]) -> Iterator[Wait]:
    """`samples` are evenly spaced ticks of the trace."""
    for standing in _standstills(samples):
        (number, first), (_, last) = standing[0], standing[-1]
        if (duration_s := last.time_s - first.time_s) < LONG_WAIT_S:
            continue
        seen = Counter(_circumstance(trace, *sample) for sample in standing)
        shares = [(words, times / len(standing)) for words, times in seen.most_common(MOST_NAMED)]
        named = [(words, share * duration_s) for words, share in shares if share >= LEAST_SHARE]
        yield Wait(number, first.time_s, last.time_s, tuple(named or [("standing still", duration_s)]))


def _standstills(samples: Sequence[Sample]) -> Iterator[Sequence[Sample]]:
    """For each place where the ego stood, the samples from the first to the last on which it did."""
    still = [index for index, (_, tick) in enumerate(samples) if planar_speed(tick.velocity) < STANDSTILL_MPS]
    if not still:
        return
    first = last = still[0]
    for index in still:
        place = samples[first][1].location
        if any(math.dist(tick.location, place) > CREEP_M for _, tick in samples[last : index + 1]):
            yield samples[first : last + 1]
            first = index
        last = index
    yield samples[first : last + 1]


def _circumstance(trace: Trace, number: int, tick: Tick) -> str:
    """What stood between the ego and driving on. The trace cannot tell why the agent chose to wait."""
    if pushes_in_vain(tick):
        return "on the throttle without moving"
    others = trace.others(number)
    in_lane = [(ahead_m(tick, (one.x, one.y), LANE_HALF_WIDTH_M), one) for one in others]
    in_front = [(gap_m, one) for gap_m, one in in_lane if gap_m > 0]
    gap_m, nearest = min(in_front, key=lambda pair: pair[0], default=(math.inf, None))
    obstacle = _obstacle(tick, nearest) if nearest and gap_m < WAITING_GAP_M else ""
    light = awaited_light(trace.header.lights, tick, queued=obstacle == "behind a vehicle")
    signal = "" if light is None else _LIGHTS.get(LightState(tick.lights[light]), "")
    if signal:
        return f"{obstacle} {signal}" if obstacle == "behind a vehicle" else signal
    if obstacle:
        return obstacle
    signs = (sign.trigger_centre for sign in trace.header.stop_signs)
    if any(ahead_m(tick, centre, LANE_HALF_WIDTH_M) < STOP_SIGN_M for centre in signs):
        return "at a stop sign"
    if any(abs(contact.frame - tick.frame) * trace.header.tick_s < 1 for contact in trace.contacts):
        return "in contact with something"
    if any(ahead_m(tick, (one.x, one.y), ROAD_HALF_WIDTH_M) < CLEAR_AHEAD_M for one in others):
        return "with vehicles, pedestrians or props nearby"
    return "with nothing in the way"


def _obstacle(tick: Tick, other: Pose) -> str:
    if other.body.type_id.startswith("walker."):
        return "waiting for a pedestrian"
    if not other.body.type_id.startswith("vehicle."):
        return "behind an obstacle"
    same_way = math.cos(math.radians(other.yaw - tick.rotation[1])) > 0.5
    return "behind a vehicle" if same_way else "with a vehicle in the way"
