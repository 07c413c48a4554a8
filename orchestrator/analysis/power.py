"""After a study: whether it could find its target in the noise that it met, and what would if not."""

import math
from dataclasses import replace

from orchestrator.analysis.effects import contrasts, estimate_both_readings
from orchestrator.analysis.looks import DecisionRule, InterimStatus
from orchestrator.analysis.planning import MAX_ROUTES, Forecast, Size, learn_from
from orchestrator.results.registration import Registration
from orchestrator.results.summary import Expansion, Power


def power_reached(registration: Registration, where: InterimStatus) -> Power | None:
    """A study that stopped early is judged by what its last look would have been able to find."""
    target_ds, last, counted = registration.target_ds, registration.looks[-1], where.comparison
    if target_ds is None or where.stop is None:
        return None
    rule = DecisionRule.at(registration, where.look)
    estimates = (
        rule.estimate(estimate_both_readings(one, counted.routes)) for one in contrasts(counted.arms)
    )
    if not (mdes := [estimate.mde(last.alpha) for estimate in estimates if estimate]):
        return None
    size = Size(last.routes, last.seeds)
    assumptions = learn_from(counted, registration.assumptions)
    forecast = replace(Forecast.of(registration), assumptions=assumptions, sequential=False)
    reached = Size(where.look.routes, where.look.seeds)
    mde = max(mdes) * math.sqrt(reached.per_arm / size.per_arm)
    mde *= _cost_of_sites(forecast, size) / _cost_of_sites(forecast, reached)
    expansion = _expansion(forecast, size, mde, target_ds) if mde > target_ds else None
    return Power(mde=mde, adequate=mde <= target_ds, expansion=expansion)


def _cost_of_sites(forecast: Forecast, size: Size) -> float:
    """The factor by which shared sites raise the detectable difference."""
    return forecast.mde(size) / replace(forecast, sites=()).mde(size)


def _expansion(forecast: Forecast, size: Size, mde: float, target_ds: float) -> Expansion | None:
    # Where the study did worse than forecast for its size, as with missing episodes, so would a larger one.
    optimism = min(forecast.mde(size) / mde, 1.0)
    pool = size.routes if forecast.estimand == "these" else MAX_ROUTES
    larger = forecast.cheapest(target_ds * optimism, pool, at_least=size)
    if larger is None:
        return None
    added = forecast.episodes(larger) - forecast.episodes(size)
    return Expansion(
        routes=larger.routes,
        seeds=larger.seeds,
        added_episodes=added,
        added_gpu_hours=forecast.gpu_hours(added),
    )
