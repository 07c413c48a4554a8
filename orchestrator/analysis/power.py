"""After a study: whether it could find its target in the noise that it met, and what would if not."""

import math
from dataclasses import asdict
from typing import Any

from orchestrator.analysis.looks import DecisionRule, InterimStatus
from orchestrator.analysis.pairing import pair
from orchestrator.analysis.planning import MAX_ROUTES, Forecast, Size, learn_from
from orchestrator.results.registration import Registration


def power_reached(registration: Registration, where: InterimStatus) -> dict[str, Any] | None:
    """A study that stopped early is judged by what its last look would have been able to find."""
    target_ds, last = registration.target_ds, registration.looks[-1]
    estimate = DecisionRule.at(registration, where.look).estimate(pair(where.comparison))
    if target_ds is None or where.stop is None or estimate is None:
        return None
    size = Size(last.routes, last.seeds)
    share_driven = Size(where.look.routes, where.look.seeds).episodes / size.episodes
    mde = estimate.mde(last.alpha) * math.sqrt(share_driven)
    forecast = Forecast(registration.estimand, learn_from(where.comparison, registration.assumptions))
    return {
        "mde": mde,
        "adequate": mde <= target_ds,
        "expansion": _expansion(forecast, size, mde, target_ds) if mde > target_ds else None,
    }


def _expansion(forecast: Forecast, size: Size, mde: float, target_ds: float) -> dict[str, Any] | None:
    # Where the study did worse than forecast for its size, as with missing episodes, so would a larger one.
    optimism = min(forecast.mde(size) / mde, 1.0)
    pool = size.routes if forecast.estimand == "these" else MAX_ROUTES
    larger = forecast.cheapest(target_ds * optimism, pool, at_least=size)
    if larger is None:
        return None
    added = larger.episodes - size.episodes
    return {**asdict(larger), "added_episodes": added, "added_gpu_hours": forecast.gpu_hours(added)}
