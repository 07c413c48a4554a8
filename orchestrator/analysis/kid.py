"""The kernel inception distance between two sets of features, row by row from the same poses.

It is the unbiased squared MMD under the kernel (x.y / dim + 1)^3, so it can be negative. The kernel is summed
once, by group of frames; every subset, interval and test after that only adds up those sums.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orchestrator.analysis.inference import RESAMPLES, critical_t
from orchestrator.results.explanation import FeatureModelInfo, Kid, KidEstimate, RouteKid, TypeKid

_ROWS_AT_ONCE = 512
_STRETCHES = 4  # each route is cut into this many groups, the jackknife's units if there is only one site
_LEAST_ROUTES_TO_SWAP = 6  # with fewer, no distance reaches p < 0.05

Floats = NDArray[np.float64]
Groups = Sequence[int]


@dataclass(frozen=True)
class KernelSums:
    """The kernel summed over each pair of groups of frames. KID on any subset of the groups follows from these."""

    sizes: NDArray[np.int_]  # frames in each group
    within: Floats  # (groups, groups): both sets' kernels with themselves, without a frame's with itself
    across: Floats  # (groups, groups): one set's with the other's and back, without those of equal poses
    same_pose: Floats  # (groups,): what `across` leaves out

    @classmethod
    def of(cls, ours: NDArray[np.float32], theirs: NDArray[np.float32], sizes: Groups) -> "KernelSums":
        """Features have the shape (frames, dim), and each group is a run of consecutive frames."""
        x, y = ours.astype(np.float64), theirs.astype(np.float64)
        across = _group_sums(x, y, sizes)
        same_pose = np.add.reduceat(_kernel(np.einsum("ij,ij->i", x, y), x.shape[1]), _starts(sizes))
        within = _group_sums(x, x, sizes) + _group_sums(y, y, sizes)
        return cls(np.array(sizes), within, across + across.T, 2 * same_pose)

    def kid(self, groups: Groups, matched: bool = True) -> float:
        """KID on these groups. It leaves out pairs of frames at the same pose, which would bias it downwards.

        `matched=False` keeps them, which gives the usual estimator for unrelated sets.
        """
        block, frames = np.ix_(groups, groups), int(self.sizes[list(groups)].sum())
        pairs, within, across = frames * (frames - 1), self.within[block].sum(), self.across[block].sum()
        if matched:
            return float((within - across) / pairs)
        return float(within / pairs - (across + self.same_pose[list(groups)].sum()) / frames**2)

    def interval(self, units: Sequence[Groups]) -> tuple[float, float]:
        """The 95% jackknife interval over two or more units. A unit is a set of groups whose frames are dependent."""
        groups = [group for unit in units for group in unit]
        left_out = [self.kid([group for group in groups if group not in unit]) for unit in units]
        half_width = critical_t(len(units) - 1) * math.sqrt((len(units) - 1) * np.var(left_out))
        return self.kid(groups) - half_width, self.kid(groups) + half_width

    def swap_p(self, units: Sequence[Groups]) -> float:
        """The one-sided p-value of a permutation test that swaps the two engines' frames within whole units."""
        terms = self.within - self.across  # a swap of one of two units turns the sign of their term
        member = np.array([np.isin(np.arange(len(terms)), unit) for unit in units], float)
        by_unit = member @ terms @ member.T
        signs = np.random.default_rng(0).choice((-1.0, 1.0), (RESAMPLES, len(units)))
        swapped = ((signs @ by_unit) * signs).sum(axis=1)
        rounding = 1e-12 * np.abs(self.within).sum()
        return (1 + int((swapped >= by_unit.sum() - rounding).sum())) / (1 + RESAMPLES)


def kid_by_route(
    baseline: NDArray[np.float32],
    candidate: NDArray[np.float32],
    again: NDArray[np.float32],
    routes: Sequence[tuple[str, str, int]],
    model: FeatureModelInfo,
    sites: Mapping[str, str | None] | None = None,
) -> Kid:
    """KID between the two engines' features, shape (frames, dim): overall, by route type and by route.

    `again` is a second capture on the baseline. `routes` has each route's id, type and number of frames, in the
    order of the rows. `sites` is by route id; the routes of a site show the same road, so they are one unit.
    """
    sizes = [len(part) for *_, frames in routes for part in np.array_split(range(frames), _STRETCHES)]
    gap, floor = (KernelSums.of(baseline, other, sizes) for other in (candidate, again))
    units = {id: range(_STRETCHES * n, _STRETCHES * (n + 1)) for n, (id, _, _) in enumerate(routes)}

    def by_site(ids: Sequence[str]) -> list[Groups]:
        found: dict[str, list[int]] = {}
        for id in ids:
            found.setdefault((sites or {}).get(id) or id, []).extend(units[id])
        return list(found.values())

    def estimate(ids: Sequence[str]) -> KidEstimate:
        groups = [group for id in ids for group in units[id]]
        if len(left_out := by_site(ids)) == 1:
            left_out = [groups[stretch::_STRETCHES] for stretch in range(_STRETCHES)]
        value, low, high, least = (
            round(each, 9) + 0.0  # equal features give 0, not rounding error
            for each in (gap.kid(groups), *gap.interval(left_out), floor.kid(groups))
        )
        return KidEstimate(frames=int(gap.sizes[groups].sum()), value=value, low=low, high=high, floor=least)

    swapped = by_site(list(units))
    return Kid(
        **dict(estimate(list(units))),
        model=model,
        p=gap.swap_p(swapped) if len(swapped) >= _LEAST_ROUTES_TO_SWAP else None,
        types=[
            TypeKid(type=kind, **dict(estimate([id for id, its_kind, _ in routes if its_kind == kind])))
            for kind in sorted({kind for _, kind, _ in routes})
        ],
        routes=[RouteKid(id=id, type=kind, **dict(estimate([id]))) for id, kind, _ in routes],
    )


def _kernel(products: Floats, dim: int) -> Floats:
    base: Floats = products / dim + 1
    return base * base * base  # several times as fast as a power


def _starts(sizes: Groups) -> NDArray[np.int_]:
    return np.cumsum([0, *sizes[:-1]])


def _group_sums(x: Floats, y: Floats, sizes: Groups) -> Floats:
    """The kernel summed by pair of groups, without its diagonal. It works in blocks of rows to save memory."""
    by_row = np.empty((len(x), len(sizes)))
    for first in range(0, len(x), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        block = _kernel(x[rows] @ y.T, x.shape[1])
        np.fill_diagonal(block[:, rows], 0.0)
        by_row[rows] = np.add.reduceat(block, _starts(sizes), axis=1)
    return np.add.reduceat(by_row, _starts(sizes), axis=0)
