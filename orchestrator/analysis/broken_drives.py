"""Whether an attempt that broke had already gone badly, judged from its partial trace.

Stuck drives last longer and so break more often. Retrying them unnoticed would replace bad scores by good ones.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.results.comparison import BrokenDrive
from routekit.criteria.waiting import HOLDING_STATES, awaited_light, is_queued
from routekit.errors import InputError
from routekit.events import Kind
from routekit.rules import Limits, Rules
from routekit.scorer import score
from routekit.trace import Cause, Tick, Trace, read_trace
from routekit.trace.model import ticks_in

# Of standing or crawling with no red light to wait for. It is at most half the limit for being blocked.
STALL_S = 15.0
CRAWL_MPS = 0.5
GREEN_S = 8.0  # in one place at a light, counting only the time for which it is green
SAME_PLACE_M = 2.0
SAMPLE_S = 0.5
NEGLIGIBLE_DS = 0.5


def first_broken_drive(
    folders: Iterable[Path], final_ds: float | None, rules: Rules, limits: Limits
) -> BrokenDrive | None:
    """Of an episode's broken attempts, the first that would have scored less than the episode did."""
    ceiling = (100.0 if final_ds is None else final_ds) - NEGLIGIBLE_DS
    drives = (_broken_drive(folder, rules, limits) for folder in folders)
    return next((drive for drive in drives if drive and drive.ds < ceiling), None)


def _broken_drive(folder: Path, rules: Rules, limits: Limits) -> BrokenDrive | None:
    """The score that a drive which broke off was heading for, or None if it had lost no points yet.

    One that was still moving is taken to reach the goal with the penalties that it had.
    """
    try:
        trace = read_trace(folder, partial=True)
        so_far, ticks = score(trace, rules, limits), list(trace.ticks())
    except InputError:  # it broke before its first tick
        return None
    if not ticks:
        return None
    ended_short = so_far.completion < 100 and so_far.failure in (*Kind, Cause.STALLED)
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
    step = ticks_in(SAMPLE_S, trace.header.tick_s)
    for number in range(len(ticks) - 1, step - 1, -step):
        tick = ticks[number]
        light = awaited_light(trace.header.lights, tick, is_queued(tick, trace.others(number)))
        driven_m += math.dist(tick.location, ticks[number - step].location)
        if light is None or tick.lights[light] not in HOLDING_STATES:
            free_s += step * trace.header.tick_s
        ignored_green = light is not None and free_s >= green_s and driven_m < SAME_PLACE_M
        if ignored_green or (free_s >= stall_s and driven_m < CRAWL_MPS * free_s):
            return True
    return False
