"""How large a new study would have to be to settle the questions that this one left open."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from orchestrator.analysis.effects import Effect, contrasts, interactions
from orchestrator.analysis.planning import MAX_ROUTES, Forecast, Size, learn_from
from orchestrator.config.design import Assumptions, Estimand
from orchestrator.results.comparison import Comparison
from orchestrator.results.contrasts import Difference, Interaction
from orchestrator.results.summary import Summary


@dataclass(frozen=True)
class LargerStudy:
    estimand: Estimand
    size: Size
    target_ds: float  # the true difference that it finds 80% of the time
    episodes: int  # on all arms, without reruns
    # The largest open gap, and a far smaller size that would find it.
    for_measured_gap: tuple[float, Size] | None
    slot_hours: float | None  # at this study's pace; None if its episodes were not timed


@dataclass(frozen=True)
class _OpenQuestion:
    found: Difference
    forecast: Forecast

    def size(self, estimand: Estimand, target_ds: float) -> Size | None:
        # A difference of two differences has twice the variance.
        target_ds /= math.sqrt(2) if isinstance(self.found, Interaction) else 1
        pool = self.found.routes if estimand == "these" else MAX_ROUTES
        return replace(self.forecast, estimand=estimand).cheapest(target_ds, pool)


def is_open(found: Difference) -> bool:
    return found.verdict in (None, "inconclusive")


def larger_studies(comparison: Comparison, summary: Summary) -> list[LargerStudy]:
    """For the claim that was made and then, if that was about routes like these, for exactly these routes.

    Each is the cheapest that finds a difference as large as the margin, in the noise that this study met. If there
    is none that large, such a study most often shows equivalence. Empty if no question is open.
    """
    questions = _open_questions(comparison, summary)
    if not questions:
        return []
    claim = summary.registration.estimand if summary.registration else questions[0].found.estimand
    estimands: tuple[Estimand, ...] = ("like", "these") if claim == "like" else ("these",)
    return [study for one in estimands if (study := _larger_study(comparison, summary, questions, one))]


def _open_questions(comparison: Comparison, summary: Summary) -> list[_OpenQuestion]:
    tested: list[tuple[Effect, Difference | None]] = [
        (effect, contrast.difference)
        for effect, contrast in zip(contrasts(comparison.arms), summary.contrasts, strict=True)
    ]
    crossed = {(one.agents[1], one.engines[1]): one for one in summary.interactions}
    tested += [
        (effect, crossed.get((effect.arms[-1].agent, str(effect.arms[-1].engine))))
        for effect in interactions(comparison.arms)
    ]
    defaults = summary.registration.assumptions if summary.registration else Assumptions()
    counted = {row.id for contrast in summary.contrasts for row in contrast.routes}
    routes = [route for route in comparison.routes if route.id in counted]  # not those driven ahead of a look

    def forecast(effect: Effect) -> Forecast:
        assumptions = learn_from(replace(comparison, arms=effect.arms, routes=routes), defaults)
        return Forecast("like", assumptions, alpha_divisor=summary.tests)

    return [_OpenQuestion(found, forecast(effect)) for effect, found in tested if found and is_open(found)]


def _larger_study(
    comparison: Comparison, summary: Summary, questions: Sequence[_OpenQuestion], estimand: Estimand
) -> LargerStudy | None:
    """Where this study could already find the margin, the difference lies near half of it: so that is the target."""
    target_ds = questions[0].found.margin
    if any(_detects(one.found, estimand, target_ds) for one in questions if one.found.estimand == estimand):
        target_ds /= 2
    sizes = [one.size(estimand, target_ds) for one in questions]
    if not all(sizes):
        return None
    size = Size(max(one.routes for one in sizes if one), max(one.seeds for one in sizes if one))
    episodes = len(summary.arms) * size.per_arm
    seconds = [episode.slot_s for episode in comparison.episodes if episode.slot_s]
    hours = episodes * fmean(seconds) / 3600 if seconds else None
    largest = max(questions, key=lambda one: abs(one.found.mean))
    gap_ds = abs(largest.found.mean)
    smaller = largest.size(estimand, gap_ds) if gap_ds > 1.5 * target_ds else None
    return LargerStudy(estimand, size, target_ds, episodes, (gap_ds, smaller) if smaller else None, hours)


def _detects(found: Difference, estimand: Estimand, target_ds: float) -> bool:
    """Nearly: a study that is hardly larger than this one would be a poor bet."""
    interval = found.interval(estimand)
    return interval is not None and found.verdict is not None and interval.mde <= 1.2 * target_ds
