"""What the analysis is given, whether it comes from a study or from result files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from orchestrator.results.registration import Registration

SAME_LENGTH_M = 5.0  # the two client libraries can plan one route 4 m apart

Simulator = Literal["standin", "carla", "imported"]


@dataclass(frozen=True)
class FailedAttempt:
    reason: str
    folder: Path | None = None
    score_so_far: float | None = None  # the Driving Score earned when the machinery broke, if known


@dataclass(frozen=True)
class EpisodeResult:
    """One episode. Without a record it is missing, and its last failure says why."""

    route_id: str
    seed: int
    repeat: int  # 0, or the number of a rerun of that seed
    record: Mapping[str, Any] | None  # a route record in the leaderboard's layout
    failures: Sequence[FailedAttempt] = ()
    folder: Path | None = None  # the attempt that counts, with its trace
    disagreements: Sequence[str] = ()  # between our scorer and the official evaluator's record
    flags: Sequence[str] = ()
    slot_s: float | None = None  # wall time for which the counted attempt held its slot


@dataclass(frozen=True)
class ArmResults:
    name: str  # an engine, or what the user compared
    runs: Sequence[EpisodeResult]
    harness: str | None = None  # None for imported results
    facts: Mapping[str, Any] = field(default_factory=dict)  # server, client, ego, weather, images, revisions
    calibration_scores: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by route id
    unrecorded: int = 0  # episodes that an imported file planned, but whose routes it does not name


@dataclass(frozen=True)
class RouteInfo:
    id: str
    type: str | None = None
    length_m: float | None = None
    town: str | None = None
    geometry_hash: str | None = None
    approximate: bool = False  # the sides drove similar routes, not the same one
    weather_hash: str | None = None  # of the weather that it was driven in; None if that is not known

    def differs_from(self, other: "RouteInfo") -> str | None:
        """How two routes with one id are seen to differ, as far as town and length tell."""
        if self.town and other.town and self.town.removesuffix("_Opt") != other.town.removesuffix("_Opt"):
            return f"in {self.town!r:.40} and in {other.town!r:.40}"
        if self.length_m and other.length_m and abs(self.length_m - other.length_m) > SAME_LENGTH_M:
            return f"{self.length_m:.0f} m and {other.length_m:.0f} m long"
        return None


@dataclass(frozen=True)
class Source:
    """One side as it was read, before it is known to match another."""

    simulator: Simulator
    rules: Sequence[str]  # those that its scores fit, likeliest first
    routes: Sequence[RouteInfo]
    side: ArmResults
    maps: Mapping[str, Path] = field(default_factory=dict)
    notes: Sequence[str] = ()
    files: Sequence[Path] = ()  # the result files that it was read from


@dataclass(frozen=True)
class Comparison:
    simulator: Simulator
    rules: str
    routes: Sequence[RouteInfo]  # in the order of the table
    baseline: ArmResults
    candidate: ArmResults | None
    settings: Mapping[str, Any] = field(default_factory=dict)  # agent, traffic, limits, runtime
    maps: Mapping[str, Path] = field(default_factory=dict)  # town to its OpenDRIVE file
    notes: Sequence[str] = ()  # sentences that belong with the table
    registration: Registration | None = None  # without one, every run counts and the defaults judge
    stopped_at_look: int | None = None  # of a re-scored study: its own rules decided that, not the new ones

    @property
    def sides(self) -> list[ArmResults]:
        return [self.baseline] if self.candidate is None else [self.baseline, self.candidate]

    def with_runs(self, runs_of: Callable[[ArmResults], list[EpisodeResult]]) -> "Comparison":
        baseline, *candidate = (replace(side, runs=runs_of(side)) for side in self.sides)
        return replace(self, baseline=baseline, candidate=candidate[0] if candidate else None)
