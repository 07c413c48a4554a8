"""Two arms compared route by route. A difference is candidate minus baseline, in Driving Score points."""

from collections.abc import Sequence
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from orchestrator.config.design import Estimand
from routekit.events import EndingKind

Verdict = Literal["different", "equivalent", "different but within the margin", "inconclusive"]
BandSource = Literal["reruns", "calibration", "seeds", "borrowed"]
Range = tuple[float, float]  # low and high
T = TypeVar("T")


class ResultModel(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ByRole(ResultModel, Generic[T]):
    """A value for each arm of a contrast."""

    baseline: T
    candidate: T | None = None  # None in a study of one arm

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle finds a class by its name, and `ByRole[str]` has none."""
        return ByRole.of, ([self.baseline, self.candidate],)

    @classmethod
    def of(cls, values: Sequence[T]) -> "ByRole[T]":
        return cls(baseline=values[0], candidate=values[1] if len(values) > 1 else None)


class Interval(ResultModel):
    """Where there are two readings (see `MeanDifference`), the bounds, `mde` and `p` hold under both."""

    low: float  # the bounds are cut to what the difference can be
    high: float
    mde: float  # the minimum detectable effect: the true difference that is found 80% of the time
    se: float
    df: int | float  # fractional where routes share sites
    p: float  # two-sided, before any allowance for several tests


class MeanDifference(ResultModel):
    mean: float  # over the routes, each with its whole pairs
    mean_with_broken_drives: float | None  # the second reading: stalled or penalised attempts count
    routes: int
    sites: int  # of those routes; fewer than `routes` if some share one
    level: float  # the intervals' confidence, after the allowance for several looks and tests
    like: Interval | None  # for routes like these; it takes two sites
    these: Interval | None  # for exactly these routes; it takes two seeds

    def interval(self, estimand: Estimand) -> Interval | None:
        return self.these if estimand == "these" else self.like


class WhatIf(ResultModel):
    """The result under another treatment of the episodes that broke."""

    scenario: str
    mean: float | None
    verdict: Verdict | None


class Difference(MeanDifference):
    low: float | None  # the interval for `estimand`
    high: float | None
    verdict: Verdict | None  # None with too few routes or sites
    estimand: Estimand  # the claim that the verdict is about
    margin: float  # of equivalence
    sign_flip_p: float  # a cross-check that assumes no distribution
    fragile: bool  # one of `what_if` has another verdict
    what_if: list[WhatIf]


class Interaction(Difference):
    """The second agent's change from the first engine to the second, minus the first agent's."""

    agents: tuple[str, str]
    engines: tuple[str, str]

    @property
    def name(self) -> str:
        return f"({self.agents[1]} - {self.agents[0]}) x ({self.engines[1]} - {self.engines[0]})"


class RouteScores(ResultModel):
    """One arm's episodes of one route."""

    mean: float  # of `runs`
    mean_band: Range | None  # where that mean would lie 95% of the time if the study were repeated
    runs: list[float]  # a Driving Score for each of `seeds`
    seeds: list[int]
    endings: list[EndingKind]
    reruns: list[float]  # repeats of the first seed, which measure noise and stay out of the mean
    rerun_endings: list[EndingKind]
    flips: bool  # stuck in some of those episodes, but not in all
    band: Range | None  # where one more run of the kind that `band_from` names would lie
    band_from: BandSource | None
    band_note: str | None


class RouteRow(ResultModel):
    id: str
    type: str | None
    scenarios: list[str]  # the kinds that were played on it
    site: str | None  # the id of the first route at its site; None without scenarios
    length_m: float | None
    approximate: bool  # the arms drove similar routes, not the same one
    delta: float | None
    noise_band: Range | None  # where `delta` would lie 95% of the time if the two arms were the same
    flagged: bool  # `delta` lies outside its noise band
    confirmed: bool | None  # by a permutation test; None unless it is flagged and has six seeds
    disputed: bool  # our scorer and the official one disagree on one of its episodes
    untriggered: bool  # one of its episodes completed the route without triggering one of its scenarios
    reused: list[str] = Field(default_factory=list)  # the arms for which an earlier study drove it
    baseline: RouteScores
    candidate: RouteScores | None

    @property
    def arms(self) -> list[RouteScores]:
        return [self.baseline, self.candidate] if self.candidate else [self.baseline]


class UnpairedRoute(ResultModel):
    id: str
    reason: str


class Totals(ResultModel):
    """An arm's episodes without its reruns, paired or not."""

    mean: float | None  # over every route that the arm scored on
    paired_mean: float | None  # over the whole pairs, as in the table
    routes: int
    scored: int
    missing: int
    bounds: Range | None  # the mean with every missing episode at 0, and at 100
    endings: dict[EndingKind, int]
    failed_attempts: int  # of reruns too
    slot_hours: float | None  # without reused episodes


class RepeatNoise(ResultModel):
    """How much two episodes of one route differ. Each route weighs the same."""

    source: Literal["reruns", "seeds"]
    routes: int
    sd: float
    mean_gap: float  # the figure that papers quote as "rerun noise"; with flips it is well below the SD
    large_gap_share: float  # of pairs that are 25 DS or more apart
    flip_rate: float  # the share of pairs in which exactly one episode is stuck
    flip_low: float
    flip_high: float


class VarianceComponents(ResultModel):
    """Standard deviations in DS; None where the design cannot separate one."""

    route: float
    route_by_side: float | None  # tau: how much the true difference varies over routes
    run: float | None  # sigma: one run with a new seed
    seed: float | None
    rerun: float | None
    clipped: list[str]  # estimated below zero, and shown as zero


class FlagCount(ResultModel):
    count: int  # routes outside their noise band
    expected: float  # by chance alone


class CauseContribution(ResultModel):
    """The mean points that each arm lost to one cause."""

    name: str
    baseline: float
    candidate: float
    contribution: float  # to the difference


class RouteGroup(CauseContribution):
    """Some of the routes, with each arm's mean score on them."""

    routes: int
    sites: int
    delta: float


class Bench2DriveFigures(ResultModel):
    success_rate: float | None  # 0 to 1
    efficiency: float | None  # percent of the traffic's speed
    smoothness: float | None  # 0 to 1; it takes traces


class Exploratory(ResultModel):
    """All episodes together, where some lie outside the registered sample. It carries no verdict."""

    episodes: int  # outside the sample
    difference: MeanDifference | None
    routes: list[RouteRow]


class Contrast(ResultModel):
    """Two arms compared. All but `totals` and `bench2drive_headline` use only routes and seeds that both scored."""

    sides: ByRole[str]  # the arms' names
    harnesses: ByRole[str | None]
    difference: Difference | None  # None without a whole pair
    routes: list[RouteRow]
    unpaired: list[UnpairedRoute]
    half_pairs: int  # scored episodes that are left out, because the other arm has no score for their seed
    totals: ByRole[Totals]
    bench2drive: ByRole[Bench2DriveFigures] | None  # under those rules
    bench2drive_headline: ByRole[float | None] | None  # over 220 routes, the absent ones at 0
    noise: ByRole[RepeatNoise | None]  # between reruns where there are any, else between seeds
    seed_noise: ByRole[RepeatNoise | None]  # between seeds
    variance: VarianceComponents | None
    flags: FlagCount
    # In this list and in each of the next three, the contributions add up to the difference.
    parts: list[CauseContribution]
    strata: list[RouteGroup]  # by how often a route gets stuck
    types: list[RouteGroup]
    scenario_kinds: list[RouteGroup]  # empty without scenarios
    without_min_speed: MeanDifference | None
    facts: ByRole[dict[str, JsonValue]]
    exploratory: Exploratory | None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.sides.baseline, self.sides.candidate) if name is not None]

    @property
    def name(self) -> str:
        """Such as "ue5 - ue4"."""
        return " - ".join(reversed(self.names))

    def each(self, values: ByRole[T]) -> list[tuple[str, T]]:
        """The name and value of each arm that has one."""
        both = zip(self.names, (values.baseline, values.candidate), strict=False)
        return [(name, value) for name, value in both if value is not None]
