"""Spreads work on a study's traces over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from orchestrator.results.comparison import EpisodeResult

T = TypeVar("T")


def map_episodes(function: Callable[[EpisodeResult], T], episodes: Sequence[EpisodeResult]) -> list[T]:
    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), 1 + len(episodes) // 20)) as pool:
        return list(pool.map(function, episodes, chunksize=8))
