"""Power and cost before they are spent: what a design can detect, and the cheapest one that is enough."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from orchestrator import plural
from orchestrator.analysis.effects import contrasts
from orchestrator.analysis.inference import (
    ALPHA,
    MIN_ROUTES,
    Estimate,
    critical_t,
    like_se,
    these_se,
    variance,
)
from orchestrator.analysis.noise import noise_in_deltas, rerun_variance, run_variance
from orchestrator.analysis.pairing import Pairing, pair, sites_of
from orchestrator.analysis.sites import (
    Sites,
    mean_variance_over_sites,
    satterthwaite_df,
    site_count,
    site_sizes,
)
from orchestrator.config.design import Assumptions, Estimand, StudyShape
from orchestrator.results.comparison import Comparison
from orchestrator.results.registration import Look, Registration

MAX_ROUTES = 100_000
MAX_SEEDS = 200
SEQUENTIAL_INFLATION = 1.12  # looking four times costs this much more at the worst, for the same power
MIN_SEQUENTIAL_ROUTES = 40
ROUTES_TO_TRUST_EFFECT_SD = 30
SIMULATED_STUDIES = 20_000


@dataclass(frozen=True)
class Size:
    routes: int
    seeds: int

    def __str__(self) -> str:
        return f"{plural.count(self.routes, 'route')} x {plural.count(self.seeds, 'seed')}"

    @property
    def per_arm(self) -> int:
        """Episodes, without reruns."""
        return self.routes * self.seeds


@dataclass(frozen=True)
class Forecast:
    """What to expect of a design under one estimand and one set of assumptions."""

    estimand: Estimand
    assumptions: Assumptions
    sequential: bool = False
    shape: StudyShape = field(default_factory=StudyShape)
    sites: Sites = ()  # of the pool, in its order. Each route beyond it is taken to be at a new site.
    alpha_divisor: int = 1  # for what reused episodes had shown

    @classmethod
    def of(cls, registration: Registration) -> "Forecast":
        return cls(
            registration.estimand,
            registration.assumptions,
            registration.stopping == "sequential",
            registration.shape,
            registration.route_sites,
            registration.earlier_results.alpha_divisor,
        )

    @property
    def alpha_shares(self) -> int:
        """Each of the study's tests gets one of so many equal shares of the 5%."""
        return self.shape.tests * self.alpha_divisor

    def episodes(self, size: Size) -> int:
        """On all arms, without reruns."""
        return self.shape.arms * size.per_arm

    def site_count(self, routes: int) -> int:
        """Among the first so many routes."""
        return len(set(self.sites[:routes])) + max(routes - len(self.sites), 0)

    def gives_verdict(self, routes: int, seeds: int) -> bool:
        return (self.estimand == "these" and seeds > 1) or self.site_count(routes) >= MIN_ROUTES

    def error(self, routes: int, seeds: int) -> Estimate:
        """The standard error and degrees of freedom to expect; needs two sites or, for these, two seeds."""
        noise = 2 * self.assumptions.run_sd**2 / seeds
        if self.estimand == "these" and seeds > 1:
            return Estimate(0.0, these_se(routes * noise, routes, seeds), 2 * routes * (seeds - 1))
        of_a_route, count = self.assumptions.effect_sd**2 + noise, self.site_count(routes)
        if count == routes:
            return Estimate(0.0, like_se(of_a_route / routes, routes), routes - 1)
        sizes = np.append(site_sizes(self.sites[:routes]), np.ones(max(routes - len(self.sites), 0)))
        in_common = self.assumptions.site_share * self.assumptions.effect_sd**2
        of_mean = (routes * of_a_route + float(sizes @ (sizes - 1)) * in_common) / routes**2
        return Estimate(0.0, like_se(of_mean, count), satterthwaite_df(sizes, in_common / (of_a_route or 1)))

    def mde(self, size: Size) -> float:
        """The difference that a contrast finds 80% of the time; infinite for a design that can give no verdict."""
        if not self.gives_verdict(size.routes, size.seeds):
            return math.inf
        inflation = math.sqrt(SEQUENTIAL_INFLATION) if self.sequential else 1.0
        return inflation * self.error(size.routes, size.seeds).mde(ALPHA / self.alpha_shares)

    def gpu_hours(self, episodes: float) -> float:
        return episodes * self.assumptions.episode_minutes / 60

    def cheapest(self, target_ds: float, pool: int = MAX_ROUTES, at_least: Size | None = None) -> Size | None:
        """The fewest episodes that reach the target with at most `pool` routes, if any do.

        A claim about these routes is about all of the pool, so there only the seeds can grow.
        """
        start = at_least or Size(1, 1)
        if self.estimand == "these":
            routes, first_seeds = range(pool, pool + 1), max(start.seeds, 2)
        else:
            fewest = max(start.routes, min(MIN_SEQUENTIAL_ROUTES, pool) if self.sequential else 1)
            routes, first_seeds = range(fewest, pool + 1), start.seeds
        best = None
        for seeds in range(first_seeds, MAX_SEEDS + 1):
            if not routes or (best and Size(routes[0], seeds).per_arm >= best.per_arm):
                break
            index = bisect.bisect_left(routes, True, key=lambda n: self.mde(Size(n, seeds)) <= target_ds)
            if index < len(routes) and (best is None or Size(routes[index], seeds).per_arm < best.per_arm):
                best = Size(routes[index], seeds)
        return best

    def outlook(
        self, looks: Sequence[Look], effect_ds: float, episodes_at: Callable[[Size], int] | None = None
    ) -> tuple[float, float]:
        """The chance that a contrast finds a true difference of this size, and the mean episodes until the stop.

        With several tests the study goes on until all are settled, so its episodes are given at their most.
        `episodes_at` counts the episodes of a look, by default without reruns.
        """
        episodes_at = episodes_at or self.episodes
        looks = [look for look in looks if self.gives_verdict(look.routes, look.seeds)]
        errors = [self.error(look.routes, look.seeds) for look in looks]
        ses = np.array([error.se for error in errors])
        information = np.maximum.accumulate(ses**-2)  # more routes at a few large sites can raise the error
        rng = np.random.default_rng(0)
        gained = np.diff(information, prepend=0)
        steps = rng.standard_normal((SIMULATED_STUDIES, len(looks))) * np.sqrt(gained)
        z = steps.cumsum(axis=1) / np.sqrt(information) + effect_ds / ses
        running, found, episodes = np.ones(SIMULATED_STUDIES, bool), 0.0, np.zeros(SIMULATED_STUDIES)
        for look, error, column in zip(looks, errors, z.T, strict=True):
            t = np.abs(column) / np.sqrt(rng.chisquare(error.df, SIMULATED_STUDIES) / error.df)
            episodes[running] = episodes_at(Size(look.routes, look.seeds))
            differs = t >= critical_t(error.df, look.alpha)
            found += float((running & differs).mean())
            running &= ~differs & (t >= look.futility_t)
        most = episodes_at(Size(looks[-1].routes, looks[-1].seeds))
        return found, float(episodes.mean() if self.shape.arms == 2 else most)


def learn_from(pilot: Comparison, defaults: Assumptions) -> Assumptions:
    """The assumptions as far as a pilot shows them, from its noisiest contrast."""
    groups = [effect.arms for effect in contrasts(pilot.arms)] or [pilot.arms]
    each = [_spreads(pair(arms, pilot.routes), defaults) for arms in groups]
    learnt = max(each, key=lambda one: one.effect_sd**2 + 2 * one.run_sd**2)
    seconds = [episode.slot_s for episode in pilot.episodes if episode.slot_s]
    return replace(learnt, episode_minutes=fmean(seconds) / 60) if seconds else learnt


def _spreads(pairing: Pairing, defaults: Assumptions) -> Assumptions:
    """The run SD and effect SD that a pilot shows. A small pilot may raise the effect SD, never lower it.

    The same goes for the share of the effect that the routes of a site have in common, and for the run SD of a
    pilot that is too small for a verdict.
    """
    cells = pairing.all_cells
    of_one_run = run_variance(cells)
    if of_one_run is None:
        of_one_run = rerun_variance(cells)
    learnt = defaults
    if len(pairing.deltas) > 1:
        of_deltas = variance(pairing.deltas)
        if of_one_run is None:  # one run a route cannot tell the two apart, so take them to be equal
            of_one_run = of_deltas / 3
        effect_sd = math.sqrt(max(of_deltas - noise_in_deltas(pairing, of_one_run), 0))
        sites = sites_of(pairing.routes)
        count = site_count(sites, len(pairing.deltas))
        trusted = count >= ROUTES_TO_TRUST_EFFECT_SD
        learnt = replace(learnt, effect_sd=effect_sd if trusted else max(effect_sd, defaults.effect_sd))
        if sites and count > 1 and learnt.effect_sd:
            in_common = mean_variance_over_sites(pairing.deltas, sites).correlation * of_deltas
            share = min(in_common / learnt.effect_sd**2, 1.0)
            trusted = trusted and len(sites) - count >= ROUTES_TO_TRUST_EFFECT_SD
            learnt = replace(learnt, site_share=share if trusted else max(share, defaults.site_share))
    if of_one_run is None:
        return learnt
    least = defaults.run_sd if len(pairing.routes) < MIN_ROUTES else 0.0
    return replace(learnt, run_sd=max(math.sqrt(of_one_run), least))
