"""The variance of a mean over routes, where routes that share a site may be alike.

It is the bias-reduced cluster-robust variance (CR2, Bell and McCaffrey) with Satterthwaite's degrees of
freedom at the estimated correlation within sites (Imbens and Kolesár). With one route at each site these
are the usual s^2 / n and n - 1.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Sites = Sequence[Hashable]  # the site of each route, in order; empty if no two share one
Floats = NDArray[np.float64]


class MeanVariance(NamedTuple):
    variance: float
    df: float
    correlation: float  # between two routes of one site, from 0 to 1


def shared_sites(route_ids: Iterable[str], sites: Mapping[str, str | None]) -> tuple[str, ...]:
    """As `Sites`, from a site by route id. A route without one is alone at its own."""
    found = tuple(sites.get(route_id) or route_id for route_id in route_ids)
    return found if len(set(found)) < len(found) else ()


def site_count(sites: Sites, routes: int) -> int:
    return len(set(sites)) or routes


def site_sums(values: ArrayLike, sites: Sites) -> Floats:
    """From a value for each route, in the order in which the sites first appear."""
    numbers: dict[Hashable, int] = {}
    indices = [numbers.setdefault(site, len(numbers)) for site in sites]
    weights = np.asarray(values, dtype=np.float64)
    return np.bincount(indices, weights).astype(np.float64) if indices else weights


def site_sizes(sites: Sites) -> Floats:
    return site_sums(np.ones(len(sites)), sites)


def mean_variance_over_sites(values: Sequence[float], sites: Sites) -> MeanVariance:
    """Of the plain mean of a value for each route. It takes two sites."""
    residuals = np.asarray(values) - np.mean(values)
    sizes, squares = site_sizes(sites), site_sums(residuals, sites) ** 2
    routes, total = len(values), float(residuals @ residuals)
    pairs = float(sizes @ (sizes - 1))
    correlation = (
        float(np.clip((squares.sum() - total) / pairs / (total / routes), 0, 1)) if pairs * total else 0
    )
    variance = float(np.sum(squares / (1 - sizes / routes))) / routes**2
    return MeanVariance(variance, satterthwaite_df(sizes, correlation), correlation)


def satterthwaite_df(sizes: Floats, correlation: float) -> float:
    """tr(AC)^2 / tr(ACAC), for the covariance C of the sites' summed residuals and the CR2 weights A.

    C = diag(v) - w u' - u w', so both traces are sums over the sites and no matrix is built.
    """
    w = sizes / sizes.sum()
    a = 1 / (1 - w)
    v = sizes * (1 + (sizes - 1) * correlation)
    u = v - v.sum() * w / 2
    cross = 2 * a * w * u
    diagonal = a * v - cross
    off_diagonal = 2 * (a @ w**2) * (a @ u**2) + cross.sum() ** 2 / 2 - cross @ cross
    return float(diagonal.sum() ** 2 / (diagonal @ diagonal + off_diagonal))
