"""Chooses the episodes that a study reuses from earlier ones. The choice never depends on a score's value."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from orchestrator.analysis.effects import contrasts
from orchestrator.config.arms import Arm
from orchestrator.results.comparison import ArmResults
from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.results.registration import EarlierData, EarlierResults, RouteSeed
from orchestrator.routes.measure import PlannedRoute
from orchestrator.routes.route_plan import RoutePlan
from orchestrator.study.conditions import arm_conditions, route_conditions
from orchestrator.study.identity import changes
from orchestrator.study.inputs import FoundInputs
from orchestrator.study.manifest import ArmRecord, Manifest
from orchestrator.study.source import NotReusable, Source, SourceAttempt, episode_file
from routekit.episode.inputs import listing

TAKEN_BY_ANOTHER_ARM = "another arm has taken the same drives, and none may count twice"


@dataclass
class Offer:
    """The episodes that one earlier study can supply to one arm of the new study."""

    source: Source
    arm: str
    match: ArmRecord | None  # the source's arm with the same conditions
    why_not: str = ""  # why there is no match
    scored: list[RouteSeed] = field(default_factory=list)
    unscored: list[RouteSeed] = field(default_factory=list)  # episodes that have only broken attempts
    left: Counter[str] = field(default_factory=Counter)  # how many episodes are not taken, by reason


@dataclass(frozen=True)
class Choice:
    """All that a study reuses: each source's offer to each arm, and the attempts to copy for each episode."""

    contrasts: list[tuple[str, str]]  # the new study's, each as the names of its two arms
    offers: list[Offer]
    histories: dict[Episode, list[SourceAttempt]]

    @property
    def scored(self) -> list[RouteSeed]:
        """The route and seed of every reused episode that has a score, on all arms."""
        return [each for offer in self.offers for each in offer.scored]

    def earlier_data(self, route_ids: Iterable[str]) -> tuple[EarlierData, ...]:
        """What the registration records about each source. `route_ids` are the new study's routes."""
        own, by_source = set(route_ids), defaultdict(list)
        for offer in self.offers:
            by_source[offer.source].append(offer)
        return tuple(
            EarlierData(
                study=str(source.folder),
                registration_sha256=source.registration.sha256 if source.registration else None,
                scored={each.arm: tuple(each.scored) for each in offers if each.scored},
                unscored={each.arm: tuple(each.unscored) for each in offers if each.unscored},
                routes_left_out=sum(
                    any(each.match and each.scored and source.has_driven(each.match, id) for each in offers)
                    for id in {route.id for route in source.manifest.routes} - own
                ),
                gpus=tuple(source.manifest.settings.gpus),
            )
            for source, offers in by_source.items()
        )

    @property
    def earlier_results(self) -> EarlierResults:
        """How much the reused episodes had already shown, which decides how much stricter the test must be."""
        taken = defaultdict(set)
        for offer in self.offers:
            if offer.match and offer.scored and self.contrasts:
                taken[offer.source].add(offer.match.agent)
        picked_from = max(itertools.starmap(_picked_from, taken.items()), default=1)
        return EarlierResults(self._earlier_analyses(), picked_from)

    def _earlier_analyses(self) -> int:
        """How many studies in a row could already have shown one of the contrasts.

        That is so once both its arms have a reused score on the same route.
        """
        routes: dict[str, set[str]] = defaultdict(set)
        for offer in self.offers:
            routes[offer.arm] |= {each.route_id for each in offer.scored if not each.repeat}
        seen = {
            arm
            for first, second in self.contrasts
            if routes[first] & routes[second]
            for arm in (first, second)
        }
        sources = (offer.source for offer in self.offers if offer.scored and offer.arm in seen)
        return max((1 + source.earlier_results.analyses for source in sources), default=0)


def _picked_from(source: Source, taken: set[str]) -> int:
    """The number of agents from which those taken may have been picked for their scores.

    The best of several was partly lucky, and reusing its episodes keeps that luck.
    """
    agents = {arm.agent for arm in source.manifest.arms}
    return source.earlier_results.agents + (0 if taken == agents else len(agents) - 1)


@dataclass(frozen=True)
class NewStudy:
    """The study that reuses episodes, as it is known before its first episode."""

    manifest: Manifest
    arms: Mapping[str, Arm]
    inputs: Mapping[str, FoundInputs]  # by arm, with the sources' inputs probed
    route_plan: RoutePlan


def choose(study: NewStudy, sources: Sequence[Source], route_seeds: Sequence[RouteSeed]) -> Choice:
    """Choose the attempts to reuse.

    Each episode collects those of one source after another, until one has a score.
    """
    arms, differences = study.manifest.arms, functools.partial(_differences, study)
    offers = [offer for source in sources for offer in match_arms(arms, source, differences)]
    choice = Choice(contrast_names(arms), offers, {})
    owners: dict[tuple[RouteSeed, str], str] = {}  # the arm that has taken each drive
    for offer in choice.offers:
        if offer.match is None:
            continue
        routes = _MatchedArm(study, offer.arm, offer.source, offer.match)
        for route_seed, episode in zip(route_seeds, episodes_of(route_seeds, [offer.arm]), strict=True):
            if any(attempt.scored for attempt in choice.histories.get(episode, ())):
                continue
            try:
                history = routes.history(episode)
                if any(owners.get((route_seed, one.fingerprint), offer.arm) != offer.arm for one in history):
                    raise NotReusable(TAKEN_BY_ANOTHER_ARM)
            except NotReusable as reason:
                offer.left[str(reason)] += 1
                continue
            if new := [one for one in history if (route_seed, one.fingerprint) not in owners]:
                owners |= {(route_seed, one.fingerprint): offer.arm for one in new}
                choice.histories.setdefault(episode, []).extend(new)
                (offer.scored if any(one.scored for one in new) else offer.unscored).append(route_seed)
    return choice


def contrast_names(arms: Sequence[ArmRecord]) -> list[tuple[str, str]]:
    """The names of the two arms of each contrast."""
    empty = [ArmResults(arm.name, arm.agent, arm.engine, "carla", []) for arm in arms]
    return [(effect.arms[0].name, effect.arms[1].name) for effect in contrasts(empty)]


def match_arms(
    arms: Sequence[ArmRecord], source: Source, differences: Callable[[ArmRecord, Source, ArmRecord], str]
) -> list[Offer]:
    """An offer for each new arm, naming the source's arm that has the same conditions, if there is one.

    `differences` gives a line for each condition that differs. Each of the source's arms is matched once at most,
    and an arm of the same name is preferred.
    """
    offers, free = [], {arm.name for arm in source.manifest.arms}
    for arm in arms:
        theirs = sorted(source.manifest.arms, key=lambda other: other.name != arm.name)
        compared = [(other, differences(arm, source, other)) for other in theirs]
        same = [other for other, listed in compared if not listed]
        if match := next((other for other in same if other.name in free), None):
            free.remove(match.name)
            offers.append(Offer(source, arm.name, match))
        elif same:
            offers.append(Offer(source, arm.name, None, TAKEN_BY_ANOTHER_ARM))
        else:
            nearest, listed = min(compared, key=lambda pair: pair[1].count("\n"))
            items = "; ".join(line.strip() for line in listed.splitlines())
            why_not = f"it differs from the nearest arm there, {nearest.name} ({items})"
            offers.append(Offer(source, arm.name, None, why_not))
    return offers


def _differences(study: NewStudy, arm: ArmRecord, source: Source, other: ArmRecord) -> str:
    """A line for each condition or agent input in which the two arms differ; empty if they are the same."""
    before, now = arm_conditions(source.manifest, other), arm_conditions(study.manifest, arm)
    if listed := changes(before, now, whole=True):
        return listed
    builds = [value for key, value in now.items() if key.endswith("server build")]
    if study.manifest.simulator == "carla" and not all(builds):
        return (
            "  server build: it is not known, as there is neither an image digest nor a server binary to hash"
        )
    return listing(source.agents[other.name].changes(study.arms[arm.name], study.inputs[arm.name]))


class _MatchedArm:
    """A source's arm that matches one of the new study's. It gives an episode only if the route is the same too."""

    def __init__(self, study: NewStudy, name: str, source: Source, match: ArmRecord) -> None:
        [arm] = (each for each in study.manifest.arms if each.name == name)
        self._source, self._match = source, match
        self._plans = {route.id: route.driven(arm.engine) for route in study.route_plan.routes}
        self._now = route_conditions(study.manifest, arm)
        self._before = route_conditions(source.manifest, match)
        self._their_ids = {route.geometry_hash: route.id for route in source.manifest.routes}

    def history(self, episode: Episode) -> list[SourceAttempt]:
        """The source's attempts at the episode. Raises NotReusable if it has none, or drove another route or map."""
        plan = self._plans[episode.route_id]
        self._require_same(plan)
        history = self._source.history(episode._replace(arm=self._match.name))
        if not history:
            raise NotReusable("that study did not drive them, or no longer holds them")
        given = episode_file(history)
        if given and (given.dense_route, given.traffic_seed) != (plan.dense, episode.traffic_seed):
            raise NotReusable("the route was planned along other points")
        return history

    def _require_same(self, plan: PlannedRoute) -> None:
        key, town = f"route {plan.route.id}", plan.route.town
        if self._before.get(key) != self._now[key]:
            if self._their_ids.get(plan.hash, plan.route.id) != plan.route.id:
                raise NotReusable("the route has another id there, which gives it other traffic and lights")
            if key in self._before:
                raise NotReusable("the route of that id has other points, weather or scenarios there")
            raise NotReusable("that study does not have the route")
        if any(
            self._before.get(key) != self._now.get(key) for key in (f"map {town}", f"rendering map {town}")
        ):
            raise NotReusable(f"the map {town} has changed")
