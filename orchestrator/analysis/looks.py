"""Group-sequential testing: when to look, when to stop, and which runs a registered verdict rests on."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from orchestrator.analysis.inference import ALPHA, MIN_ROUTES, Estimate, Verdict
from orchestrator.analysis.pairing import Pairing, pair
from orchestrator.config.design import DEFAULT_MARGIN_DS, Estimand
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from orchestrator.results.registration import Look, Registration

# Four equal looks that spend a two-sided 5% in proportion to the square of the information.
LOOK_ALPHAS = (0.0031, 0.0105, 0.0214, 0.0364)
FUTILITY_TS = (0.0, 0.5, 1.2, 0.0)

Stop = Literal["difference", "equivalence", "futility", "last look", "earlier rules"]


@dataclass(frozen=True)
class DecisionRule:
    """What turns a pairing into a verdict."""

    estimand: Estimand = "like"
    margin_ds: float = DEFAULT_MARGIN_DS
    alpha: float = ALPHA
    equivalence_alpha: float = 2 * ALPHA

    @classmethod
    def at(cls, registration: Registration, look: Look) -> "DecisionRule":
        """A sequential design asks its look's own interval to lie inside the margin."""
        equivalence_alpha = look.alpha if registration.stopping == "sequential" else 2 * look.alpha
        return cls(registration.estimand, registration.margin_ds, look.alpha, equivalence_alpha)

    def estimand_for(self, pairing: Pairing) -> Estimand:
        """With one seed, the interval for routes like these stands in: it is the wider one."""
        return "these" if self.estimand == "these" and pairing.these else "like"

    def estimate(self, pairing: Pairing) -> Estimate | None:
        """The estimate that gives the verdict, if there are routes enough for one."""
        if self.estimand_for(pairing) == "these":
            return pairing.these
        return pairing.like if len(pairing.deltas) >= MIN_ROUTES else None

    def verdict(self, estimate: Estimate | None) -> Verdict | None:
        return estimate.verdict(self.margin_ds, self.alpha, self.equivalence_alpha) if estimate else None


@dataclass(frozen=True)
class InterimStatus:
    """Where a registered study has got to."""

    look: Look
    number: int  # of that look, from 1
    stop: Stop | None  # None while the look still waits for episodes
    comparison: Comparison  # only the runs that the look counts


def four_looks(estimand: Estimand, routes: int, seeds: int, futility: bool = True) -> tuple[Look, ...]:
    """Looks after each quarter of the routes or, for these routes, of the seed rounds."""
    looks = {}
    for quarter, (alpha, futility_t) in enumerate(zip(LOOK_ALPHAS, FUTILITY_TS, strict=True), 1):
        if estimand == "like":
            size = math.ceil(routes * quarter / 4), seeds
        else:
            size = routes, max(math.ceil(seeds * quarter / 4), 2)
        if estimand == "these" or size[0] >= MIN_ROUTES or quarter == 4:
            # Of two looks that coincide, the later stays.
            looks[size] = Look(*size, alpha, futility_t if futility else 0.0)
    return tuple(looks.values())


def early_stop(estimate: Estimate | None, look: Look, margin_ds: float) -> Stop | None:
    if estimate is None:
        return None
    verdict = estimate.verdict(margin_ds, look.alpha, look.alpha)
    if verdict != "inconclusive":
        return "equivalence" if verdict == "equivalent" else "difference"
    return "futility" if abs(estimate.t) < look.futility_t else None


def interim_status(comparison: Comparison, registration: Registration) -> InterimStatus:
    """The first look that stops the study or still waits for episodes.

    It follows from the runs alone. Routes count in the registered order and not as they finish,
    because stuck runs finish last.
    """
    if stopped := comparison.stopped_at_look:
        look = registration.looks[stopped - 1]
        reason: Stop = "last look" if look is registration.looks[-1] else "earlier rules"
        return InterimStatus(look, stopped, reason, _counted_by(comparison, registration, look))
    for number, look in enumerate(registration.looks, 1):
        counted = _counted_by(comparison, registration, look)
        seeded = (run for side in counted.sides for run in side.runs if not run.repeat)
        if any(run.record is None and not run.failures for run in seeded):
            return InterimStatus(look, number, None, counted)
        if look is registration.looks[-1]:
            break
        estimate = DecisionRule.at(registration, look).estimate(pair(counted))
        if stop := early_stop(estimate, look, registration.margin_ds):
            return InterimStatus(look, number, stop, counted)
    return InterimStatus(look, number, "last look", counted)


def look_that_stopped(comparison: Comparison) -> int | None:
    where = interim_status(comparison, comparison.registration) if comparison.registration else None
    return where.number if where and where.stop else None


def _counted_by(comparison: Comparison, registration: Registration, look: Look) -> Comparison:
    """The look's runs, with a missing one for each that the study does not list."""
    route_ids, drives = set(registration.route_pool[: look.routes]), registration.drives(look)

    def counted(side: ArmResults) -> list[EpisodeResult]:
        runs = [run for run in side.runs if run.route_id in route_ids and run.seed < look.seeds]
        listed = {(run.route_id, run.seed, run.repeat) for run in runs}
        return runs + [EpisodeResult(*drive, record=None) for drive in drives if drive not in listed]

    return replace(comparison.with_runs(counted), routes=[r for r in comparison.routes if r.id in route_ids])
