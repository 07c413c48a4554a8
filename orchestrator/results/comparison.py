"""What the analysis is given, whether it comes from a study or from result files."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from orchestrator.results.records import EpisodeScore, Record
from orchestrator.results.registration import Registration
from orchestrator.results.settings import StudySettings
from routekit.episode.result import ScenarioOutcome

SAME_LENGTH_M = 5.0  # the two client libraries can plan one route 4 m apart

Simulator = Literal["standin", "carla", "imported", "mixed"]  # mixed: only some arms are the stand-in's
Facts = Mapping[str, JsonValue]


@dataclass(frozen=True)
class FailedAttempt:
    reason: str
    score_so_far: float | None = None  # the Driving Score earned when the machinery broke, if known


@dataclass(frozen=True)
class BrokenDrive:
    """An attempt that had already gone badly when it broke, so that leaving it out flatters the agent."""

    ds: float  # stalled: its score then; penalised: the most that it could still have earned
    state: Literal["stalled", "penalised"]


@dataclass(frozen=True)
class EpisodeResult:
    """One episode. Without a score it is missing, and its last failure says why."""

    route_id: str
    seed: int
    repeat: int  # 0, or the number of a rerun of that seed
    score: EpisodeScore | None
    failures: Sequence[FailedAttempt] = ()
    broken_drive: BrokenDrive | None = None  # the first that would have scored less than the episode did
    pending: bool = False  # it has no score yet, and attempts left
    record: Record | None = None  # the score in the leaderboard's layout, for writing result files
    folder: Path | None = None  # the attempt that counts, with its trace
    disagreements: Sequence[str] = ()  # between our scorer and the official evaluator's record
    flags: Sequence[str] = ()
    slot_s: float | None = None  # wall time for which the counted attempt held its slot
    reused: bool = False  # driven by an earlier study
    scenarios: Sequence[ScenarioOutcome] = ()  # of the attempt that counts; other evaluators record none

    @property
    def untriggered(self) -> list[ScenarioOutcome]:
        return [scenario for scenario in self.scenarios if scenario.triggered_s is None]

    @property
    def completed(self) -> bool:
        return self.score is not None and self.score.ending == "completed"

    @property
    def ds(self) -> float | None:
        return self.score.ds if self.score else None

    @property
    def attempts(self) -> int:
        """An attempt that the user interrupted counts only if it had gone badly."""
        return max(len(self.failures), self.broken_drive is not None) + (self.score is not None)

    @property
    def why_missing(self) -> str:
        if not self.failures:
            return "no result"
        return self.failures[-1].reason + f" ({len(self.failures)} attempts)" * (len(self.failures) > 1)


@dataclass(frozen=True)
class ArmResults:
    name: str
    agent: str
    engine: str | None  # None for another evaluator's files, as is the harness
    simulator: Simulator
    episodes: Sequence[EpisodeResult]
    harness: str | None = None
    facts: Facts = field(default_factory=dict)  # server, client, ego, weather, images, revisions
    calibration_scores: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by route id
    unrecorded: int = 0  # episodes that an imported file planned, but whose routes it does not name
    has_seeds: bool = True  # false: its seeds only number the repeats in imported files, and pair nothing

    @cached_property
    def by_route(self) -> Mapping[str, Sequence[EpisodeResult]]:
        """In the order of seeds and reruns."""
        grouped = defaultdict(list)
        for episode in sorted(self.episodes, key=lambda episode: (episode.seed, episode.repeat)):
            grouped[episode.route_id].append(episode)
        return dict(grouped)


@dataclass(frozen=True)
class RouteInfo:
    id: str
    type: str | None = None
    length_m: float | None = None
    town: str | None = None
    geometry_hash: str | None = None
    approximate: bool = False  # the arms drove similar routes, not the same one
    weather_hash: str | None = None  # of the weather that it was driven in; None if that is not known
    scenarios: tuple[str, ...] = ()  # the kinds that were played on it
    site: str | None = None  # routes that share a site are not independent
    scenario_hash: str | None = None  # of their triggers and parameters; None if not known, or without any
    past_junction: float | None = None  # see `PlannedRoute`; None if not known

    def differs_from(self, other: "RouteInfo") -> str | None:
        """How two routes with one id are seen to differ, as far as town and length tell."""
        if self.town and other.town and self.town.removesuffix("_Opt") != other.town.removesuffix("_Opt"):
            return f"in {self.town!r:.40} and in {other.town!r:.40}"
        if self.length_m and other.length_m and abs(self.length_m - other.length_m) > SAME_LENGTH_M:
            return f"{self.length_m:.0f} m and {other.length_m:.0f} m long"
        return None


@dataclass(frozen=True)
class Comparison:
    rules: str
    routes: Sequence[RouteInfo]  # in the order of the table
    arms: Sequence[ArmResults]  # the first is the baseline
    settings: StudySettings | None = None  # of a study
    maps: Mapping[str, Path] = field(default_factory=dict)  # town to its OpenDRIVE file
    notes: Sequence[str] = ()  # sentences that belong with the table
    registration: Registration | None = None  # without one, every episode counts and the defaults judge
    stall_s: float | None = None  # the stall limit of every arm, if there is one
    stopped_at_look: int | None = None  # of a re-scored study: its own rules decided that, not the new ones

    @property
    def simulator(self) -> Simulator:
        simulators = {arm.simulator for arm in self.arms}
        if len(simulators) == 1:
            return self.arms[0].simulator
        return "mixed" if "standin" in simulators else "imported"

    @property
    def episodes(self) -> list[EpisodeResult]:
        return [episode for arm in self.arms for episode in arm.episodes]

    def with_episodes(self, episodes_of: Callable[[ArmResults], list[EpisodeResult]]) -> "Comparison":
        return replace(self, arms=[replace(arm, episodes=episodes_of(arm)) for arm in self.arms])
