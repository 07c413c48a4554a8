"""The episodes on which some arms can be compared: those whose route and seed all of them scored on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from orchestrator.analysis.sites import Sites, shared_sites
from orchestrator.results.comparison import ArmResults, EpisodeResult, RouteInfo
from orchestrator.results.contrasts import UnpairedRoute
from orchestrator.results.records import EpisodeScore

Reading = Callable[[EpisodeResult], float | None]  # an episode's Driving Score; None leaves the episode out


def as_scored(episode: EpisodeResult) -> float | None:
    return episode.ds


def sites_of(routes: Sequence[RouteInfo]) -> Sites:
    sites = {route.id: route.site for route in routes}
    return shared_sites(sites, sites)


def scored_arms(arms: Sequence[ArmResults]) -> list[ArmResults]:
    """An arm with no score at all has no mean, and takes none from the others."""
    return [arm for arm in arms if any(one.score and not one.repeat for one in arm.episodes)]


def whole_pairs(arms: Sequence[ArmResults], route_id: str, read: Reading) -> list[list[EpisodeResult]]:
    """For each arm, its episodes of the route that count. Empty if an arm has none.

    A seed that one arm lacks counts on no arm. Repeats in other evaluators' files have no seed, so all count.
    """
    found = [
        [one for one in arm.by_route.get(route_id, ()) if not one.repeat and read(one) is not None]
        for arm in arms
    ]
    seeds = [{one.seed for one in own} for arm, own in zip(arms, found, strict=True) if arm.has_seeds]
    shared = set.intersection(*seeds) if seeds else set()
    found = [
        [one for one in own if one.seed in shared or not arm.has_seeds]
        for arm, own in zip(arms, found, strict=True)
    ]
    return found if all(found) else []


@dataclass(frozen=True)
class Cell:
    """One arm's scored episodes of one route."""

    episodes: Sequence[EpisodeResult]  # those that count, one for each seed
    reruns: Sequence[EpisodeScore]
    same_seed: Sequence[EpisodeScore]  # the reruns, after the episode that they repeat

    @cached_property
    def counted(self) -> list[EpisodeScore]:
        return [episode.score for episode in self.episodes if episode.score]

    @cached_property
    def scores(self) -> list[float]:
        return [score.ds for score in self.counted]

    @cached_property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def stuck(self) -> list[bool]:
        """For each episode, reruns included. Every count of stuck routes rests on this."""
        return [score.ending == "stuck" for score in (*self.counted, *self.reruns)]


@dataclass(frozen=True)
class Pairing:
    arms: Sequence[ArmResults]
    routes: Sequence[RouteInfo]  # those with a whole pair
    cells: Sequence[Sequence[Cell]]  # by arm and route
    unpaired: list[UnpairedRoute]

    @cached_property
    def deltas(self) -> list[float]:
        """The second arm minus the first, by route; empty with one arm."""
        return [row[1].mean - row[0].mean for row in zip(*self.cells, strict=True) if len(row) > 1]

    @property
    def all_cells(self) -> list[Cell]:
        return [cell for cells in self.cells for cell in cells]


def pair(arms: Sequence[ArmResults], routes: Sequence[RouteInfo]) -> Pairing:
    paired, unpaired = [], []
    cells: list[list[Cell]] = [[] for _ in arms]
    for route in routes:
        if not (counted := whole_pairs(arms, route.id, as_scored)):
            unpaired.append(UnpairedRoute(id=route.id, reason=_why_unpaired(arms, route.id)))
            continue
        paired.append(route)
        for column, arm, episodes in zip(cells, arms, counted, strict=True):
            column.append(_cell(episodes, arm.by_route[route.id]))
    return Pairing(arms, paired, cells, unpaired)


def _cell(counted: Sequence[EpisodeResult], every: Sequence[EpisodeResult]) -> Cell:
    return Cell(
        counted,
        reruns=[one.score for one in every if one.score and one.repeat],
        same_seed=[one.score for one in every if one.score and one.seed == every[0].seed],
    )


def _why_unpaired(arms: Sequence[ArmResults], route_id: str) -> str:
    gaps = []
    for arm in arms:
        episodes = [one for one in arm.by_route.get(route_id, ()) if not one.repeat]
        if not any(one.score for one in episodes):
            gaps.append(
                f"{arm.name}: {next((one.why_missing for one in episodes if one.failures), 'no result')}"
            )
    return "; ".join(gaps) or "the arms have scores for different seeds"
