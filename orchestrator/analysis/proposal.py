"""What `plan` answers: the power and price of a design, of its neighbours and of the cheapest one."""

import math
from dataclasses import asdict, replace
from typing import Any

from orchestrator.analysis.planning import MAX_ROUTES, Forecast, Size
from orchestrator.analysis.sizing import Resources, out_of_reach
from orchestrator.config.design import Assumptions, Design, StudyShape

DEFAULT_TARGET_DS = 10.0
CLASSIC = Size(20, 3)

Proposal = dict[str, Any]


def propose(
    design: Design,
    assumptions: Assumptions,
    shape: StudyShape,
    routes: int | None,
    seeds: int | None,
    reruns: int,
) -> Proposal:
    """`routes` is the pool as well as the size of the given design; without it, routes are free."""
    target_ds = design.target_ds or DEFAULT_TARGET_DS
    given = Size(routes or CLASSIC.routes, seeds or CLASSIC.seeds)
    pool = routes or (given.routes if design.estimand == "these" else MAX_ROUTES)
    chosen = Resources.of(design, assumptions, shape, pool, reruns)
    fixed, sequential = (
        replace(chosen, forecast=Forecast(design.estimand, assumptions, looks, shape))
        for looks in (False, True)
    )
    more_routes, more_seeds = Size(2 * given.routes, given.seeds), Size(given.routes, 2 * given.seeds)
    options = {
        "given": (fixed, given),
        "twice the routes": (fixed, more_routes),
        "twice the seeds": (fixed, more_seeds),
        "cheapest fixed": (fixed, fixed.affordable(target_ds)),
        "cheapest sequential": (sequential, sequential.affordable(target_ds)),
    }
    mde = fixed.forecast.mde
    routes_win = design.estimand == "like" and mde(more_routes) <= mde(more_seeds)
    return {
        "estimand": design.estimand,
        "target_ds": target_ds,
        "assumptions": asdict(assumptions),
        "designs": [
            {"name": name, **_priced(resources, size, target_ds)}
            for name, (resources, size) in options.items()
            if size
        ],
        "buys_more": "routes" if routes_win else "seeds",
        "out_of_reach": None if chosen.affordable(target_ds) else out_of_reach(chosen, target_ds),
    }


def _priced(resources: Resources, size: Size, target_ds: float) -> Proposal:
    forecast = resources.forecast
    mde, power, episodes = forecast.mde(size), 0.0, float(forecast.episodes(size))
    if math.isfinite(mde):
        power, episodes = forecast.outlook(resources.looks(size), target_ds)
    expected = episodes + resources.episodes(size) - forecast.episodes(size)
    return {
        **asdict(size),
        "mde": mde if math.isfinite(mde) else None,
        "power": power,
        "episodes": resources.episodes(size),
        "gpu_hours": resources.gpu_hours(size),
        "expected_episodes": expected,
        "expected_gpu_hours": forecast.gpu_hours(expected),
    }
