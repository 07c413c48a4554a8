"""The best that others do: one seed, a job for each route from a shared queue, and a new server for each job.

It is computed and not run, so it has no overhead of its own. It sees a crash at once, and retries on the spot.
"""

import heapq
from dataclasses import dataclass

from scipy import stats

from benchmarks.node_hours.workloads import ATTEMPTS, IMPORT_S, Draw, fixed_routes, route_ids
from orchestrator.analysis.inference import ALPHA
from orchestrator.results.episodes import Episode

SERVER_WAIT_S = 60.0


@dataclass(frozen=True)
class Job:
    seconds: float
    ds: float | None  # None: every attempt crashed


def job(draw: Draw, episode: Episode) -> Job:
    seconds = 0.0
    for attempt in range(ATTEMPTS):
        seconds += SERVER_WAIT_S + IMPORT_S + draw.attempt_s(episode, attempt)
        if draw.crash_at(episode, attempt) is None:
            return Job(seconds, draw.score(episode).ds)
    return Job(seconds, None)


def node_hours(draw: Draw, arms: tuple[str, ...], slots: int) -> float:
    free_at = [0.0] * slots
    for route in route_ids(fixed_routes()):
        for arm in arms:
            heapq.heapreplace(free_at, free_at[0] + job(draw, Episode(arm, route, 0)).seconds)
    return slots * max(free_at) / 3600


def finds_a_difference(draw: Draw, arms: tuple[str, ...]) -> bool:
    """By the paired t test."""
    pairs = ([job(draw, Episode(arm, route, 0)).ds for arm in arms] for route in route_ids(fixed_routes()))
    return bool(
        stats.ttest_rel(*zip(*(pair for pair in pairs if None not in pair), strict=True)).pvalue <= ALPHA
    )
