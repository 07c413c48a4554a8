"""Group-sequential testing: when to look, when to stop, and which episodes a registered verdict rests on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import special

from orchestrator.analysis.effects import Estimates, estimate_both_readings, family
from orchestrator.analysis.inference import ALPHA, MIN_ROUTES, Estimate
from orchestrator.config.design import DEFAULT_MARGIN_DS, Estimand
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from orchestrator.results.contrasts import Verdict
from orchestrator.results.registration import Look, Registration
from orchestrator.results.summary import Stop

FUTILITY_TS = (0.0, 0.5, 1.2, 0.0)


@dataclass(frozen=True)
class DecisionRule:
    """What turns an effect's estimates into a verdict."""

    estimand: Estimand = "like"
    margin_ds: float = DEFAULT_MARGIN_DS
    alpha: float = ALPHA
    equivalence_alpha: float = 2 * ALPHA

    @classmethod
    def at(cls, registration: Registration, look: Look) -> "DecisionRule":
        """A sequential design asks its look's own interval to lie inside the margin."""
        equivalence_alpha = look.alpha if registration.stopping == "sequential" else 2 * look.alpha
        return cls(registration.estimand, registration.margin_ds, look.alpha, equivalence_alpha)

    def shared_among(self, tests: int) -> "DecisionRule":
        """The rule for each of several tests whose errors together keep this rule's rate (Bonferroni)."""
        return replace(self, alpha=self.alpha / tests, equivalence_alpha=self.equivalence_alpha / tests)

    def estimand_for(self, found: Estimates) -> Estimand:
        """The registered estimand, or "like" (the wider interval) where one seed gives none for these routes."""
        return "these" if self.estimand == "these" and found.these else "like"

    def estimate(self, found: Estimates) -> Estimate | None:
        """The estimate that gives the verdict, if there are routes and sites enough for one."""
        if self.estimand_for(found) == "these":
            return found.these
        return found.like if found.site_count >= MIN_ROUTES else None

    def verdict(self, estimate: Estimate | None) -> Verdict | None:
        return estimate.verdict(self.margin_ds, self.alpha, self.equivalence_alpha) if estimate else None


@dataclass(frozen=True)
class InterimStatus:
    """Where a registered study has got to."""

    look: Look
    number: int  # of that look, from 1
    stop: Stop | None  # None while the look still waits for episodes
    comparison: Comparison  # only the episodes that the look counts


@cache
def look_alphas(tests: int = 1) -> tuple[float, ...]:
    """The p thresholds of four equal looks that spend 5% / tests in proportion to the information squared.

    The sum of the looks' standard normal increments is followed on a grid, less the paths that have stopped.
    """
    step = 0.01
    grid = np.arange(-1200, 1201) * step
    increment = np.exp(-(grid**2) / 2) * step / math.sqrt(2 * math.pi)
    running, alphas, bounds = increment, [], np.arange(1200, -1, -1) * step - step / 2
    for look in range(1, 5):
        spend = ALPHA / tests * (2 * look - 1) / 16
        bound = float(np.interp(spend / 2, running.cumsum()[: len(bounds)], bounds))
        alphas.append(round(tests * 2 * float(special.ndtr(-bound / math.sqrt(look))), 4) / tests)
        running = np.convolve(running * np.clip((bound - np.abs(grid)) / step + 0.5, 0, 1), increment, "same")
    return tuple(alphas)


def four_looks(
    estimand: Estimand, routes: int, seeds: int, futility: bool = True, tests: int = 1
) -> tuple[Look, ...]:
    """Looks after each quarter of the routes or, for these routes, of the seed rounds."""
    looks = {}
    for quarter, (alpha, futility_t) in enumerate(zip(look_alphas(tests), FUTILITY_TS, strict=True), 1):
        if estimand == "like":
            size = math.ceil(routes * quarter / 4), seeds
        else:
            size = routes, max(math.ceil(seeds * quarter / 4), 2)
        if estimand == "these" or size[0] >= MIN_ROUTES or quarter == 4:
            # Of two looks that coincide, the later stays.
            looks[size] = Look(*size, alpha, futility_t if futility else 0.0)
    return tuple(looks.values())


def early_stop(estimates: Sequence[Estimate | None], look: Look, margin_ds: float) -> Stop | None:
    """A study stops at the first look that settles every one of its contrasts and interactions."""
    reasons = {_settled_by(estimate, look, margin_ds) for estimate in estimates}
    if not reasons or None in reasons:
        return None
    return reasons.pop() if len(reasons) == 1 else "all settled"


def _settled_by(estimate: Estimate | None, look: Look, margin_ds: float) -> Stop | None:
    if estimate is None:
        return None
    verdict = estimate.verdict(margin_ds, look.alpha, look.alpha)
    if verdict != "inconclusive":
        return "equivalence" if verdict == "equivalent" else "difference"
    return "futility" if estimate.largest_t < look.futility_t else None


def interim_status(comparison: Comparison, registration: Registration) -> InterimStatus:
    """The first look that stops the study or still waits for episodes.

    It follows from the episodes alone. Routes count in the registered order and not as they finish,
    because stuck drives finish last.
    """
    if stopped := comparison.stopped_at_look:
        look = registration.looks[stopped - 1]
        reason: Stop = "last look" if look is registration.looks[-1] else "earlier rules"
        return InterimStatus(look, stopped, reason, _counted_by(comparison, registration, look))
    for number, look in enumerate(registration.looks, 1):
        counted = _counted_by(comparison, registration, look)
        if any(episode.pending and not episode.repeat for episode in counted.episodes):
            return InterimStatus(look, number, None, counted)
        if look is registration.looks[-1]:
            break
        rule = DecisionRule.at(registration, look)
        estimates = [
            rule.estimate(estimate_both_readings(one, counted.routes)) for one in family(counted.arms)
        ]
        if stop := early_stop(estimates, look, registration.margin_ds):
            return InterimStatus(look, number, stop, counted)
    return InterimStatus(look, number, "last look", counted)


def look_that_stopped(comparison: Comparison) -> int | None:
    where = interim_status(comparison, comparison.registration) if comparison.registration else None
    return where.number if where and where.stop else None


def _counted_by(comparison: Comparison, registration: Registration, look: Look) -> Comparison:
    """The look's episodes, with a pending one for each that the study does not list."""
    route_ids, planned = set(registration.route_pool[: look.routes]), registration.route_seeds(look)

    def counted(arm: ArmResults) -> list[EpisodeResult]:
        episodes = [one for one in arm.episodes if one.route_id in route_ids and one.seed < look.seeds]
        listed = {(one.route_id, one.seed, one.repeat) for one in episodes}
        return episodes + [EpisodeResult(*key, None, pending=True) for key in planned if key not in listed]

    routes = [route for route in comparison.routes if route.id in route_ids]
    return replace(comparison.with_episodes(counted), routes=routes)
