"""A design becomes a registration: sized for its target, refused if out of reach, and put into words."""

import bisect
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from orchestrator import plural
from orchestrator.analysis.inference import ALPHA, MIN_ROUTES
from orchestrator.analysis.looks import four_looks
from orchestrator.analysis.planning import Forecast, Size
from orchestrator.analysis.sites import Sites, shared_sites
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.results.registration import ESTIMANDS, EarlierResults, Look, Registration, RouteSeed
from routekit.errors import InputError

SEQUENTIAL_RERUN_ROUTES = 10


@dataclass(frozen=True)
class Reuse:
    """The scored episodes that a study takes from earlier ones. They cost nothing, but may make its test stricter."""

    episodes: tuple[tuple[int, int, int], ...]  # each as its route's position in the pool, seed and repeat
    results: EarlierResults

    @classmethod
    def of(cls, pool: Iterable[str], episodes: Iterable[RouteSeed], results: EarlierResults) -> "Reuse":
        position = {route_id: number for number, route_id in enumerate(pool)}
        known = (each for each in episodes if each.route_id in position)
        return cls(tuple((position[route_id], seed, repeat) for route_id, seed, repeat in known), results)


NO_REUSE = Reuse((), EarlierResults())


@dataclass(frozen=True)
class Resources:
    """What a study has to work with."""

    forecast: Forecast
    pool: int  # routes
    reruns: int
    budget_gpu_hours: float
    stop_for_futility: bool
    reuse: Reuse

    @classmethod
    def of(
        cls,
        design: Design,
        assumptions: Assumptions,
        shape: StudyShape,
        pool: int,
        reruns: int,
        sites: Sites,
        reuse: Reuse,
    ) -> "Resources":
        sequential, budget = design.stopping == "sequential", design.budget_gpu_hours or math.inf
        forecast = Forecast(
            design.estimand, assumptions, sequential, shape, sites, reuse.results.alpha_divisor
        )
        return cls(forecast, pool, reruns, budget, design.stop_for_futility, reuse)

    def rerun_routes(self, size: Size) -> int:
        return min(size.routes, SEQUENTIAL_RERUN_ROUTES) if self.forecast.sequential else size.routes

    def reused(self, size: Size) -> int:
        """How many of the design's episodes come from earlier studies."""
        rerun_routes = self.rerun_routes(size)
        return sum(
            seed < size.seeds and repeat <= self.reruns and route < (rerun_routes if repeat else size.routes)
            for route, seed, repeat in self.reuse.episodes
        )

    def episodes(self, size: Size) -> int:
        """The most episodes to drive, on all arms: with the reruns, and without the reused ones."""
        return self.forecast.shape.arms * (
            size.per_arm + self.reruns * self.rerun_routes(size)
        ) - self.reused(size)

    def gpu_hours(self, size: Size) -> float:
        return self.forecast.gpu_hours(self.episodes(size))

    def affordable(self, target_ds: float) -> Size | None:
        size = self.forecast.cheapest(target_ds, self.pool)
        return size if size and self.gpu_hours(size) <= self.budget_gpu_hours else None

    def looks(self, size: Size) -> tuple[Look, ...]:
        tests = self.forecast.alpha_shares
        if self.forecast.sequential:
            return four_looks(self.forecast.estimand, size.routes, size.seeds, self.stop_for_futility, tests)
        return (Look(size.routes, size.seeds, ALPHA / tests),)

    def priced(self, size: Size) -> str:
        besides = f" besides {reused} reused" if (reused := self.reused(size)) else ""
        return f"{size} ({self.episodes(size)} episodes{besides}, about {self.gpu_hours(size):.0f} GPU-hours)"


def register(
    design: Design,
    assumptions: Assumptions,
    shape: StudyShape,
    route_hashes: Mapping[str, str],
    seeds: int,
    reruns: int,
    attempts: int,
    sites: Mapping[str, str] | None = None,
    earlier: EarlierResults | None = None,
    reused: Iterable[RouteSeed] = (),
) -> Registration:
    """Commit to a design on these routes, in their order. A sequential one chooses its own seeds.

    `sites` is by route id, as `route_sites` gives it. The `reused` episodes do not count against the budget.
    """
    earlier = earlier or EarlierResults()
    shared = shared_sites(route_hashes, sites or {})
    reuse = Reuse.of(route_hashes, reused, earlier)
    resources = Resources.of(design, assumptions, shape, len(route_hashes), reruns, shared, reuse)
    size = Size(resources.pool, seeds)
    if design.target_ds is not None:
        enough = resources.affordable(design.target_ds)
        if enough is None:
            raise InputError(
                f"design: {out_of_reach(resources, design.target_ds)} {assumed(assumptions, len(set(shared)))} "
                "Set design.pilot to plan from a study of your agent." + why_stricter(earlier)
            )
        if design.stopping == "sequential":
            size = enough
    if resources.gpu_hours(size) > resources.budget_gpu_hours:
        raise InputError(
            f"design: {resources.priced(size)} exceeds budget_gpu_hours: {design.budget_gpu_hours:g}. "
            "Raise the budget or drive fewer routes or seeds; `orchestrator plan` prices the choices."
        )
    return Registration(
        question=design.question or shape.question,
        estimand=design.estimand,
        margin_ds=design.margin_ds,
        target_ds=design.target_ds,
        stopping=design.stopping,
        looks=resources.looks(size),
        route_pool=tuple(route_hashes),
        route_hashes=tuple(route_hashes.values()),
        reruns=reruns,
        rerun_routes=resources.rerun_routes(size),
        retry_rule=(
            f"Broken machinery is retried with the same seed, up to {attempts} attempts, and then missing. "
            "Where a broken attempt had stalled or been penalised, the verdict must also hold with it counted. "
            "An exception in the agent's own code is a result, and keeps the score earned until then."
        ),
        assumptions=assumptions,
        shape=shape,
        route_sites=shared,
        earlier_results=earlier,
    )


def why_stricter(earlier: EarlierResults) -> str:
    """Why a study that reuses episodes tests below 5%, after a space; empty if it does not."""
    causes = {
        "both arms of a contrast were seen before this study was registered": earlier.analyses > 0,
        f"an agent may have been picked from {earlier.agents} for its score": earlier.agents > 2,
    }
    if not any(causes.values()):
        return ""
    return (
        f" Among the reused episodes, {' and '.join(cause for cause, holds in causes.items() if holds)}. So it "
        f"tests at {100 * ALPHA / earlier.alpha_divisor:.2g}% instead of {ALPHA:.0%}. That pays for the earlier "
        "results, and leaves the verdict about as sure as any other: false positives stay under 6% in all."
    )


def out_of_reach(resources: Resources, target_ds: float) -> str:
    """Why nothing within the pool and the budget finds the target, and the nearest designs that work."""
    budget = f" and {resources.budget_gpu_hours:g} GPU-hours" if resources.budget_gpu_hours < math.inf else ""
    words = ESTIMANDS[resources.forecast.estimand]
    text = (
        f"No study within {resources.pool} routes{budget} finds {target_ds:g} DS on {words} with 80% power."
    )
    nearest = resources.forecast.cheapest(target_ds, resources.pool)
    if nearest is None and resources.forecast.estimand == "like":
        nearest = resources.forecast.cheapest(target_ds)
    if nearest:
        elsewhere = bool(resources.forecast.sites) and nearest.routes > resources.pool
        text += f" The nearest that does is {resources.priced(nearest)}"
        text += ", with each further route at a new site." if elsewhere else "."
    # Seeds buy less and less, so the very smallest target would cost without bound.
    ten_seeds = resources.gpu_hours(Size(resources.pool, 10))
    modest = replace(resources, budget_gpu_hours=min(resources.budget_gpu_hours, ten_seeds))
    targets = [half_points / 2 for half_points in range(1, 201)]
    index = bisect.bisect_left(targets, True, key=lambda target: modest.affordable(target) is not None)
    if index < len(targets) and (within := modest.affordable(targets[index])):
        text += f" Within your limits, target_ds: {targets[index]:g} takes {resources.priced(within)}."
    return text


def assumed(assumptions: Assumptions, sites: int) -> str:
    """`sites` is how many the routes share; 0 if they share none."""
    text = (
        f"This assumes an SD of {assumptions.run_sd:.3g} DS between runs "
        f"and of {assumptions.effect_sd:.3g} DS between the routes' true differences, "
        f"and {assumptions.episode_minutes:.3g} minutes an episode."
    )
    if sites:
        text += f" The routes are at {plural.count(sites, 'site')}, and {_in_common(assumptions)}."
    return text


def _in_common(assumptions: Assumptions) -> str:
    return f"those at one site are taken to share {assumptions.site_share:.0%} of their true difference's variance"


def what_it_can_detect(registration: Registration) -> str:
    """The sentences that `run` starts with."""
    forecast, last = Forecast.of(registration), registration.looks[-1]
    size, target_ds = Size(last.routes, last.seeds), registration.target_ds
    mde = forecast.mde(size)
    sites = forecast.site_count(size.routes)
    if math.isinf(mde) and sites < size.routes:
        return f"{size} can give no verdict: that takes at least {MIN_ROUTES} sites, and these routes have {sites}."
    if math.isinf(mde):
        return f"{size} can give no verdict: that takes at least {MIN_ROUTES} routes."
    looks = len(registration.looks)
    subject = f"Up to {size}, in {looks} looks," if looks > 1 else str(size)
    words = ESTIMANDS[registration.estimand if size.seeds > 1 else "like"]
    text = (
        f"{subject} can detect a difference of about {mde:.1f} DS on {words} "
        f"(80% power, if runs vary with an SD of {forecast.assumptions.run_sd:.3g} DS)."
    )
    if sites < size.routes and (registration.estimand == "like" or size.seeds < 2):
        text += f" That allows for their being at {sites} sites: {_in_common(forecast.assumptions)}."
    if (shape := registration.shape).tests > 1:
        text += f" That holds for each contrast, with the 5% false-positive rate shared among {shape.tests} tests."
        if shape.interactions:  # a difference of two differences has twice the variance
            text += f" An interaction has to be about {mde * math.sqrt(2):.1f} DS."
    text += why_stricter(registration.earlier_results)
    pool = len(registration.route_pool)
    if target_ds and mde > target_ds and (enough := forecast.cheapest(target_ds, pool)):
        text += f" That misses the target of {target_ds:g} DS, which takes {enough}."
    return text
