"""Whether an attempt that broke had already gone badly, judged from its partial trace.

Stuck drives last longer and so break more often. Retrying them unnoticed would replace bad scores by good ones.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.results.comparison import BrokenDrive
from routekit.errors import InputError
from routekit.events import Kind
from routekit.rules import Limits, Rules
from routekit.scorer import score
from routekit.trace import LightState, Tick, Trace, read_trace
from routekit.trace.model import TICK_S

STALL_S = (
    15.0  # of standing or crawling with no red light to wait for; at most half the limit for being blocked
)
CRAWL_MPS = 0.5
GREEN_S = 8.0  # in one place at a light, counting only the time for which it is green
SAME_PLACE_M = 2.0
WAITING_GAP_M = 12.0  # from a waiting car to its stop line, or to the car in front
SAMPLE_TICKS = 10
QUEUE_M = 50.0
LANE_HALF_WIDTH_M, ROAD_HALF_WIDTH_M = 2.0, 8.0
NEGLIGIBLE_DS = 0.5


def first_broken_drive(
    folders: Iterable[Path], final_ds: float | None, rules: Rules, limits: Limits
) -> BrokenDrive | None:
    """Of an episode's broken attempts, the first that would have scored less than the episode did."""
    ceiling = (100.0 if final_ds is None else final_ds) - NEGLIGIBLE_DS
    drives = (_broken_drive(folder, rules, limits) for folder in folders)
    return next((drive for drive in drives if drive and drive.ds < ceiling), None)


def _broken_drive(folder: Path, rules: Rules, limits: Limits) -> BrokenDrive | None:
    """A drive that was still moving is taken to reach the goal with the penalties that it had."""
    try:
        trace = read_trace(folder, partial=True)
        so_far, ticks = score(trace, rules, limits), list(trace.ticks())
    except InputError:  # it broke before its first tick
        return None
    if not ticks:
        return None
    ended_short = so_far.completion < 100 and isinstance(so_far.failure, Kind)
    if ended_short or _has_stalled(trace, ticks, limits):
        return BrokenDrive(round(so_far.completion * rules.penalty(so_far.events), 6), "stalled")
    # The share off the lane shrinks as the drive goes on, and the speed is judged only at checkpoints.
    lasting = [
        replace(event, percentage=event.percentage * so_far.completion / 100)
        for event in so_far.events
        if event.kind is not Kind.MIN_SPEED
    ]
    return BrokenDrive(round(100 * rules.penalty(lasting), 6), "penalised") if lasting else None


def _has_stalled(trace: Trace, ticks: Sequence[Tick], limits: Limits) -> bool:
    """Whether some last part of the drive made next to no progress, although no light held the car."""
    stall_s, green_s = (min(seconds, limits.blocked_s / 2) for seconds in (STALL_S, GREEN_S))
    free_s = driven_m = 0.0
    for number in range(len(ticks) - 1, SAMPLE_TICKS - 1, -SAMPLE_TICKS):
        tick, light = ticks[number], _awaited_light(trace, ticks, number)
        driven_m += math.dist(tick.location, ticks[number - SAMPLE_TICKS].location)
        if light is None or tick.lights[light] not in (LightState.RED, LightState.YELLOW):
            free_s += SAMPLE_TICKS * TICK_S
        ignored_green = light is not None and free_s >= green_s and driven_m < SAME_PLACE_M
        if ignored_green or (free_s >= stall_s and driven_m < CRAWL_MPS * free_s):
            return True
    return False


def _awaited_light(trace: Trace, ticks: Sequence[Tick], number: int) -> int | None:
    """The light at which the car is on that tick, first in line or in its queue."""
    tick = ticks[number]
    x, y, _ = tick.forward

    def ahead_m(place: Sequence[float], half_width_m: float) -> float:
        dx, dy = place[0] - tick.location[0], place[1] - tick.location[1]
        along_m = dx * x + dy * y
        return along_m if along_m > -SAME_PLACE_M and abs(dx * y - dy * x) < half_width_m else math.inf

    others = [other for other in trace.others(number) if not other.body.type_id.startswith("static.")]
    queued = any(ahead_m((other.x, other.y), LANE_HALF_WIDTH_M) < WAITING_GAP_M for other in others)
    stop_lines = [
        (ahead_m(line.centre, ROAD_HALF_WIDTH_M), index)
        for index, light in enumerate(trace.header.lights)
        for line in light.stop_lines
        if line.forward[0] * x + line.forward[1] * y > 0.5
    ]
    distance_m, nearest = min(stop_lines, default=(math.inf, None))
    return nearest if distance_m < (QUEUE_M if queued else WAITING_GAP_M) else None
