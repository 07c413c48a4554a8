"""Error rates when routes share a site."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks import worlds
from benchmarks.statistics_acceptance.figures import STUDIES, Figure, covers, percent
from benchmarks.worlds import World, with_effect
from orchestrator.analysis.inference import ALPHA, MIN_ROUTES, Estimate, like_these_routes
from orchestrator.analysis.looks import early_stop, four_looks
from orchestrator.config.design import DEFAULT_MARGIN_DS
from orchestrator.results.registration import Look

# The routes at each site. The second is one route of each kind on Town10HD, and the third Bench2Drive's 220.
SITE_SIZES = (
    (12, 10, 8, 8, 6, 6, 6, 5, 5, 5, *[4] * 4, *[3] * 6, *[2] * 5, *[1] * 5),
    (9, 7, 7, 6, 4, 3, 2, 2, 2, 1, 1, 1),
    (4, *[3] * 4, *[2] * 14, *[1] * 176),
)
SITE_SHARES = (0.0, 0.5, 1.0)


def at_sites(world: World, sizes: Sequence[int], share: float) -> np.ndarray:
    """Differences by study and route."""
    scores = worlds.draw_at_sites(world, np.random.default_rng(sizes), STUDIES, sizes, share)
    return np.diff(scores, axis=2)[..., 0, 0]


def last_looks(
    looks: Sequence[Look], deltas: np.ndarray, sites: Sequence[int]
) -> list[tuple[Estimate, float]]:
    """Each study's estimate and threshold at the look that stops it. Empty `sites` ignores them."""
    looks = [look for look in looks if not sites or len(set(sites[: look.routes])) >= MIN_ROUTES]
    stopped = []
    for study in deltas.tolist():
        for look in looks:
            found = like_these_routes(study[: look.routes], sites[: look.routes])
            if look is looks[-1] or early_stop([found], look, DEFAULT_MARGIN_DS):
                break
        assert found
        stopped.append((found, look.alpha))
    return stopped


def site_designs(sizes: Sequence[int]) -> Iterator[tuple[str, Sequence[Look], np.ndarray]]:
    """Each with its name, its looks and its order of the routes."""
    routes = sum(sizes)
    yield "fixed", [Look(routes, 1, ALPHA)], np.arange(routes)
    if sizes is SITE_SIZES[0]:
        looks, place_at_site = four_looks("like", routes, 1), np.concatenate([range(size) for size in sizes])
        yield "four looks, sites in turn", looks, np.argsort(place_at_site, kind="stable")
        yield "four looks, shuffled", looks, np.random.default_rng(0).permutation(routes)


def shared_sites(name: str) -> Iterator[Figure]:
    """One seed a route, under the bounds of independent routes; and the same studies with the sites ignored."""
    balanced, worse = with_effect(name, 0), with_effect(name, -10)
    truth = worse.effect
    for sizes, share in itertools.product(SITE_SIZES, SITE_SHARES):
        null, changed = (at_sites(world, sizes, share) for world in (balanced, worse))
        for design, looks, order in site_designs(sizes):
            label = f"{sum(sizes)} routes at {len(sizes)} sites, share {share:g}, {design}"
            for sites in (np.repeat(range(len(sizes)), sizes)[order].tolist(), []):
                named = label if sites else f"{label}, ignored"
                high, low = (6, 92.5) if sites else (math.inf, -math.inf)
                rate = percent(one.p <= alpha for one, alpha in last_looks(looks, null[:, order], sites))
                yield Figure(f"{named}: false positives %", rate, high=high)
                found = last_looks(looks, changed[:, order], sites)
                yield Figure(f"{named}: coverage %", percent(covers(one, truth, a) for one, a in found), low)
                yield Figure(f"{named}: power %", percent(one.p <= alpha for one, alpha in found))
