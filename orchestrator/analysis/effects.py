"""The contrasts and interactions of a comparison, and their estimates under both readings of broken drives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from orchestrator.analysis.inference import CONTRAST, Estimate, like_these_routes, on_these_routes
from orchestrator.analysis.pairing import Reading, as_scored, sites_of, whole_pairs
from orchestrator.analysis.sites import Sites, site_count
from orchestrator.results.comparison import ArmResults, EpisodeResult, RouteInfo
from orchestrator.results.contrasts import Range

INTERACTION = (1, -1, -1, 1)  # the first agent on both engines, then the second


@dataclass(frozen=True)
class Effect:
    """A weighted sum of arms' scores, taken route by route."""

    arms: Sequence[ArmResults]
    weights: Sequence[float] = CONTRAST


@dataclass(frozen=True)
class Estimates:
    deltas: Sequence[float]  # the effect on each route that has whole pairs
    sites: Sites  # of those routes
    like: Estimate | None
    these: Estimate | None
    possible: Range  # what the effect can be at all
    second: "Estimates | None" = None  # with the broken drives counted, if the effect's arms have any

    @property
    def second_mean(self) -> float | None:
        return self.second.mean if self.second else None

    @property
    def mean(self) -> float:
        return fmean(self.deltas)

    @property
    def site_count(self) -> int:
        return site_count(self.sites, len(self.deltas))


def possible_range(weights: Sequence[float], top: float) -> Range:
    """The range of a weighted sum of scores from 0 to `top`."""
    return top * sum(min(weight, 0) for weight in weights), top * sum(max(weight, 0) for weight in weights)


def contrasts(arms: Sequence[ArmResults]) -> list[Effect]:
    """Each agent on a later engine against the first engine, then each later agent against the first agent."""
    rows = _grid(arms)
    columns = list(zip(*rows, strict=True))
    return [Effect((line[0], arm)) for line in (*rows, *columns) for arm in line[1:]]


def interactions(arms: Sequence[ArmResults]) -> list[Effect]:
    first, *others = _grid(arms)
    return [
        Effect((first[0], first[column], row[0], row[column]), INTERACTION)
        for row in others
        for column in range(1, len(first))
    ]


def family(arms: Sequence[ArmResults]) -> list[Effect]:
    """All effects that get a verdict, and so share the false-positive rate."""
    return [*contrasts(arms), *interactions(arms)]


def _grid(arms: Sequence[ArmResults]) -> list[list[ArmResults]]:
    """A row for each agent and a column for each engine. Unrelated arms make one column."""
    agents, engines = dict.fromkeys(arm.agent for arm in arms), dict.fromkeys(arm.engine for arm in arms)
    by_place = {(arm.agent, arm.engine): arm for arm in arms}
    if not len(arms) == len(by_place) == len(agents) * len(engines):
        return [[arm] for arm in arms]
    return [[by_place[agent, engine] for engine in engines] for agent in agents]


def with_broken_drives(episode: EpisodeResult) -> float | None:
    """The pessimistic (second) reading: a broken attempt that had stalled or been penalised replaces its retry."""
    return episode.broken_drive.ds if episode.broken_drive else episode.ds


def estimate(effect: Effect, routes: Sequence[RouteInfo], read: Reading) -> Estimates:
    """Under one reading. An arm of weight 0 only narrows down the episodes that count."""
    paired = [(route, row) for route in routes if (row := whole_pairs(effect.arms, route.id, read))]
    sites = sites_of([route for route, _ in paired])
    scores = [[[read(one) or 0.0 for one in cell] for cell in row] for _, row in paired]
    deltas = [
        sum(weight * fmean(cell) for weight, cell in zip(effect.weights, row, strict=True)) for row in scores
    ]
    by_arm = list(zip(*scores, strict=True))
    these = on_these_routes(by_arm, effect.weights) if scores else None
    return Estimates(
        deltas, sites, like_these_routes(deltas, sites), these, possible_range(effect.weights, 100)
    )


def estimate_both_readings(effect: Effect, routes: Sequence[RouteInfo]) -> Estimates:
    first = estimate(effect, routes, as_scored)
    if not any(one.broken_drive for arm in effect.arms for one in arm.episodes):
        return first
    second = estimate(effect, routes, with_broken_drives)
    if second.deltas == first.deltas:
        return first

    def under_both(one: Estimate | None, other: Estimate | None) -> Estimate | None:
        return replace(one, second_reading=other) if one and other else None

    like, these = under_both(first.like, second.like), under_both(first.these, second.these)
    return replace(first, like=like, these=these, second=second)
