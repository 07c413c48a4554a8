"""Whether an attempt that broke had already gone badly, judged from its partial trace.

Stuck drives last longer and so break more often. Retrying them unnoticed would replace bad scores by good ones.
"""

import itertools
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

STALL_S = 15.0  # in one place with nothing to wait for; at most half the limit for being blocked
GREEN_S = 8.0  # the same at a light, counting only the time for which it is green
SAME_PLACE_M = 2.0
WAITING_GAP_M = (
    12.0  # a car that waits for a light stands this close to its stop line, or to the car in front
)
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
    last, light = ticks[-1], _awaited_light(trace, ticks)
    there = itertools.takewhile(
        lambda tick: math.dist(tick.location, last.location) < SAME_PLACE_M, reversed(ticks)
    )
    held = (LightState.RED, LightState.YELLOW)
    free_s = TICK_S * sum(light is None or tick.lights[light] not in held for tick in there)
    return free_s >= min(STALL_S if light is None else GREEN_S, limits.blocked_s / 2)


def _awaited_light(trace: Trace, ticks: Sequence[Tick]) -> int | None:
    """The light at which the car stands on the last tick, first in line or in its queue."""
    last = ticks[-1]
    x, y, _ = last.forward

    def ahead_m(place: Sequence[float], half_width_m: float) -> float:
        dx, dy = place[0] - last.location[0], place[1] - last.location[1]
        along_m = dx * x + dy * y
        return along_m if along_m > -SAME_PLACE_M and abs(dx * y - dy * x) < half_width_m else math.inf

    others = trace.others(len(ticks) - 1)
    queued = any(ahead_m((other.x, other.y), LANE_HALF_WIDTH_M) < WAITING_GAP_M for other in others)
    stop_lines = [
        (ahead_m(line.centre, ROAD_HALF_WIDTH_M), number)
        for number, light in enumerate(trace.header.lights)
        for line in light.stop_lines
        if line.forward[0] * x + line.forward[1] * y > 0.5
    ]
    distance_m, nearest = min(stop_lines, default=(math.inf, None))
    return nearest if distance_m < (QUEUE_M if queued else WAITING_GAP_M) else None
