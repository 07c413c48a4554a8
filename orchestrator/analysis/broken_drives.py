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
from routekit.trace.model import TICK_S, Lane

STALL_S = 15.0  # in one place, not counting the time at a red light; at most half the limit for being blocked
SAME_PLACE_M = 2.0
QUEUE_M = 50.0  # a light this far ahead can hold the car up
ROAD_HALF_WIDTH_M = 8.0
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
    if ended_short or _stalled_s(trace, ticks) >= min(STALL_S, limits.blocked_s / 2):
        return BrokenDrive(round(so_far.completion * rules.penalty(so_far.events), 6), "stalled")
    # The share off the lane shrinks as the drive goes on, and the speed is judged only at checkpoints.
    lasting = [
        replace(event, percentage=event.percentage * so_far.completion / 100)
        for event in so_far.events
        if event.kind is not Kind.MIN_SPEED
    ]
    return BrokenDrive(round(100 * rules.penalty(lasting), 6), "penalised") if lasting else None


def _stalled_s(trace: Trace, ticks: Sequence[Tick]) -> float:
    last = ticks[-1]
    there = itertools.takewhile(
        lambda tick: math.dist(tick.location, last.location) < SAME_PLACE_M, reversed(ticks)
    )
    lights = [
        number
        for number, light in enumerate(trace.header.lights)
        if any(_is_ahead(line, last) for line in light.stop_lines)
    ]
    held = (LightState.RED, LightState.YELLOW)
    return TICK_S * sum(not any(tick.lights[number] in held for number in lights) for tick in there)


def _is_ahead(stop_line: Lane, tick: Tick) -> bool:
    dx, dy = stop_line.centre[0] - tick.location[0], stop_line.centre[1] - tick.location[1]
    x, y, _ = stop_line.forward
    facing = x * tick.forward[0] + y * tick.forward[1] > 0.5
    return facing and -5 < dx * x + dy * y < QUEUE_M and abs(dx * y - dy * x) < ROAD_HALF_WIDTH_M
