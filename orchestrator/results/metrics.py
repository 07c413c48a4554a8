"""The figures that papers print: for each arm, for each paired difference, and as Bench2Drive defines them."""

from orchestrator.config.design import Estimand
from orchestrator.results.contrasts import Range, ResultModel


class Measured(ResultModel):
    """A figure with its confidence interval."""

    value: float
    low: float | None = None  # None where there are too few routes or sites for an interval
    high: float | None = None
    level: float = 0.95
    estimand: Estimand = "like"
    corrected: bool = False  # it allows for all of the study's tests and looks; false: it is descriptive


class Metrics(ResultModel):
    """One row of the paper's table. Seeds are averaged within a route, and each route then counts once."""

    name: str  # the arm's, or the difference in words, such as "ue5 - ue4"
    weights: dict[str, float]  # by arm: 1 for an arm's own row, and -1 and 1 for a difference
    routes: int
    sites: int
    episodes: int  # that count, of all arms with a weight
    seeds: list[int]  # of those episodes; for other evaluators' files they only number a route's runs
    driving_score: Measured  # 0 to 100
    driving_score_with_broken_drives: float | None  # the second reading, which the interval covers too
    route_completion: Measured  # percent
    infraction_score: Measured  # 0 to 1
    success_rate: Measured  # 0 to 1: the route was completed with no infraction but slowness
    # The next two are None and empty if nothing was driven, or a record lacks its route's length.
    infractions_per_km: Measured | None  # of every kind but slowness
    per_km_by_kind: dict[str, Measured]  # by the name of the leaderboard's infraction list
    km_driven: float | None  # by all of an arm's episodes that count; None for a difference

    @property
    def is_difference(self) -> bool:
        return len(self.weights) > 1


class Ability(ResultModel):
    """The share of an ability's routes that an arm passed, from 0 to 1."""

    routes: int
    value: float | None  # None if the records leave it open
    possible: Range  # the least and the most that the records allow
    low: float | None  # a descriptive 95% interval for routes like these, which covers all of `possible`
    high: float | None


class Bench2DriveResult(ResultModel):
    """What Bench2Drive's own tools give for one arm: over all of its records, paired or not."""

    name: str
    routes: int  # with a record
    driving_score: float | None  # over 220 routes, the absent ones at 0; None if it is not that benchmark
    success_rate: float | None  # likewise, from 0 to 1
    abilities: dict[str, Ability]  # by the keys of merged_ability.json; only those with a route
    mean: Ability | None  # of the five, if all have a route; it has no interval
    traffic_signs_0_0_4: Ability | None  # that release changed the formula; `abilities` has the earlier one
