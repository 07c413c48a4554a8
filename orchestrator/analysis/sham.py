"""Whether rendering on a second server of the same engine changes an agent's score more than a rerun does."""

import functools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from orchestrator.analysis.inference import ALPHA
from orchestrator.analysis.world_gap import TOLERANCE_DS
from orchestrator.results.cross import ShamRoute, ShamScores


def sham_scores(routes: Sequence[ShamRoute]) -> ShamScores:
    """An exact permutation test: if the mirror does nothing, any of a route's three episodes could be the sham.

    Differences count by their size, so that those of opposite signs do not cancel. It tries all 3^n choices.
    """
    scores = np.array([(route.plain, route.rerun, route.sham) for route in routes])
    apart = np.abs(scores[:, :, None] - scores[:, None, :])
    from_the_others = apart.sum(axis=2) / 2
    gap, floor = float(from_the_others[:, 2].mean()), float(apart[:, 0, 1].mean())
    gaps = functools.reduce(np.add.outer, from_the_others) / len(routes)
    p = float(np.mean(gaps >= gap - 1e-9))
    outcome: Literal["same", "unclear", "moves"] = "same"
    if gap > floor + TOLERANCE_DS:
        outcome = "moves" if p <= ALPHA else "unclear" if floor <= TOLERANCE_DS else "same"
    return ShamScores(gap=gap, floor=floor, p=p, outcome=outcome, routes=list(routes))
