"""What a stall limit would have saved in a study, and which scores it would have changed, from its traces."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from orchestrator.analysis.processes import map_episodes
from orchestrator.results.comparison import Comparison, EpisodeResult
from orchestrator.results.records import driving_score
from routekit.errors import InputError
from routekit.results import route_record
from routekit.rules import RULES, Limits
from routekit.scorer import score
from routekit.trace import Cause, read_trace

DEFAULT_VALUES_S = (5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0)


@dataclass(frozen=True)
class EndedEpisode:
    """An episode that the limit would have ended."""

    arm: str
    route: str
    seed: int
    rerun: int
    ticks: int
    ticks_with_limit: int
    ds: float
    ds_with_limit: float
    slot_s_saved: float  # the ticks saved, at the mean wall time of this drive's ticks

    @property
    def ds_change(self) -> float:
        return self.ds_with_limit - self.ds


@dataclass(frozen=True)
class StallPrice:
    stall_s: float
    ticks_saved: int
    slot_s_saved: float
    ds_change: dict[str, float]  # by arm: of the mean over its priced episodes
    ended: list[EndedEpisode]

    @property
    def changed(self) -> list[EndedEpisode]:
        """Those whose score would differ, the largest change first."""
        return sorted((one for one in self.ended if one.ds_change), key=lambda one: -abs(one.ds_change))


@dataclass(frozen=True)
class StallPrices:
    """The totals are those of the priced episodes, as they were driven."""

    episodes: int
    without_trace: int  # scored episodes that are left out, because their trace is gone or damaged
    ticks: int
    slot_s: float
    own_stall_s: float | None  # the study's own limit; no longer one can be priced
    prices: list[StallPrice]


class _Drive(NamedTuple):
    ticks: int
    endings: dict[float, tuple[int, float]]  # by each limit that ends it: its ticks and Driving Score then


def price_stall_limits(study: Comparison, values_s: Sequence[float] = DEFAULT_VALUES_S) -> StallPrices:
    """Scores each trace with each limit, by the code that would have ended the drive."""
    assert study.settings
    values_s = sorted({value for value in values_s if study.stall_s is None or value < study.stall_s})
    scored = [(arm.name, one) for arm in study.arms for one in arm.episodes if one.score]
    replay = functools.partial(_replay, study.rules, study.settings.limits, values_s)
    drives = map_episodes(replay, [one for _, one in scored])
    priced = [(arm, one, drive) for (arm, one), drive in zip(scored, drives, strict=True) if drive]
    return StallPrices(
        episodes=len(priced),
        without_trace=len(scored) - len(priced),
        ticks=sum(drive.ticks for _, _, drive in priced),
        slot_s=sum(one.slot_s or one.score.wall_s for _, one, _ in priced if one.score),
        own_stall_s=study.stall_s,
        prices=[_price(value, priced) for value in values_s if priced],
    )


def _replay(rules: str, limits: Limits, values_s: Sequence[float], episode: EpisodeResult) -> _Drive | None:
    """`values_s` ascend: once one lets the drive run to its end, so do the rest."""
    if episode.folder is None:
        return None
    endings = {}
    try:
        trace = read_trace(episode.folder)
        for value in values_s:
            found = score(trace, RULES[rules], replace(limits, stall_s=value))
            if found.cause is not Cause.STALLED:
                break
            endings[value] = found.ticks, driving_score(route_record(found))
    except InputError:
        return None
    return _Drive(len(trace), endings)


def _price(stall_s: float, priced: Sequence[tuple[str, EpisodeResult, _Drive]]) -> StallPrice:
    ended, changes = [], {arm: list[float]() for arm, _, _ in priced}
    for arm, one, drive in priced:
        assert one.score
        ticks, ds = drive.endings.get(stall_s, (drive.ticks, one.score.ds))
        changes[arm].append(ds - one.score.ds)
        if stall_s in drive.endings:
            saved_s = one.score.wall_s * (1 - ticks / drive.ticks)
            names = arm, one.route_id, one.seed, one.repeat
            ended.append(EndedEpisode(*names, drive.ticks, ticks, one.score.ds, ds, saved_s))
    return StallPrice(
        stall_s=stall_s,
        ticks_saved=sum(one.ticks - one.ticks_with_limit for one in ended),
        slot_s_saved=sum(one.slot_s_saved for one in ended),
        ds_change={arm: fmean(own) for arm, own in changes.items()},
        ended=ended,
    )
