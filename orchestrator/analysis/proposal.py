"""What `plan` prints: the power and cost of a design, of two twice its size, and of the cheapest ones."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from orchestrator.analysis.planning import MAX_ROUTES, Size
from orchestrator.analysis.sites import Sites
from orchestrator.analysis.sizing import NO_REUSE, Resources, Reuse, out_of_reach, why_stricter
from orchestrator.config.design import Assumptions, Design, Estimand, StudyShape

DEFAULT_TARGET_DS = 10.0
CLASSIC = Size(20, 3)


@dataclass(frozen=True)
class PricedDesign:
    name: str
    routes: int
    seeds: int
    mde: float | None  # the true difference that it finds 80% of the time; None if it can give no verdict
    power: float  # to find the target
    episodes: int  # the most to drive, on all arms, with the reruns
    reused: int  # further episodes, which earlier studies are expected to supply
    gpu_hours: float
    expected_episodes: float  # with early stopping, if the true difference is the target
    expected_gpu_hours: float


@dataclass(frozen=True)
class Proposal:
    estimand: Estimand
    target_ds: float
    sequential: bool  # whether the config's study is
    shape: StudyShape
    assumptions: Assumptions
    sites: int  # how many the given routes share; 0 if they share none
    assumptions_from: str  # a sentence
    designs: list[PricedDesign]
    buys_more: Literal["routes", "seeds"]  # doubling which lowers `mde` more
    out_of_reach: str | None  # why no design within the routes and the budget finds the target
    stricter_test: str | None  # why reused episodes make the study test below 5%


def propose(
    design: Design,
    assumptions: Assumptions,
    assumptions_from: str,
    shape: StudyShape,
    routes: int | None,
    seeds: int | None,
    reruns: int,
    sites: Sites = (),
    reuse: Reuse = NO_REUSE,
) -> Proposal:
    """`routes` is the given design's size, and the most that the cheapest may use; None sets no such limit.

    Routes beyond those that `sites` lists are taken to be at new sites.
    """
    target_ds = design.target_ds or DEFAULT_TARGET_DS
    given = Size(routes or CLASSIC.routes, seeds or CLASSIC.seeds)
    pool = routes or (given.routes if design.estimand == "these" else MAX_ROUTES)
    chosen = Resources.of(design, assumptions, shape, pool, reruns, sites, reuse)
    fixed, sequential = (
        replace(chosen, forecast=replace(chosen.forecast, sequential=looks)) for looks in (False, True)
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
    return Proposal(
        estimand=design.estimand,
        target_ds=target_ds,
        sequential=design.stopping == "sequential",
        shape=shape,
        assumptions=assumptions,
        sites=len(set(sites[:routes])),
        assumptions_from=assumptions_from,
        designs=[
            _priced(name, resources, size, target_ds) for name, (resources, size) in options.items() if size
        ],
        buys_more="routes" if routes_win else "seeds",
        out_of_reach=None if chosen.affordable(target_ds) else out_of_reach(chosen, target_ds),
        stricter_test=why_stricter(reuse.results).strip() or None,
    )


def _priced(name: str, resources: Resources, size: Size, target_ds: float) -> PricedDesign:
    forecast = resources.forecast
    mde, power, expected = forecast.mde(size), 0.0, float(resources.episodes(size))
    if math.isfinite(mde):
        power, expected = forecast.outlook(resources.looks(size), target_ds, resources.episodes)
    return PricedDesign(
        name=name,
        routes=size.routes,
        seeds=size.seeds,
        mde=mde if math.isfinite(mde) else None,
        power=power,
        episodes=resources.episodes(size),
        reused=resources.reused(size),
        gpu_hours=resources.gpu_hours(size),
        expected_episodes=expected,
        expected_gpu_hours=forecast.gpu_hours(expected),
    )
