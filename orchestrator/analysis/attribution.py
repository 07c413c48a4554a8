"""Relates the controls to each agent's gap: which factors are ruled out, and which differ and so may be a cause."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from orchestrator.analysis.inference import RESAMPLES, resampling_p
from orchestrator.analysis.sites import shared_sites, site_sizes, site_sums
from orchestrator.results.contrasts import Contrast, Difference
from orchestrator.results.cross import Cross
from orchestrator.results.explanation import (
    AgentGap,
    Attribution,
    Controls,
    CorrelatedRoute,
    Correlation,
    Explanation,
    Factor,
    NotRun,
    RenderingControl,
)
from orchestrator.results.summary import Summary
from routekit.episode.sensor_specs import RENDERED_AS_LISTED

LEAST_ROUTES = 5  # with fewer, no order of the routes reaches p < 0.05


def explanation_of(
    controls: Controls, summary: Summary, crosses: Mapping[str, Cross] | None = None
) -> Explanation:
    """The controls, and what they mean for each agent's gap in the summary. `crosses` is by agent."""
    contrasts = engine_contrasts(summary, controls.sides.candidate)
    agents = [
        _attribution(controls, agent, contrast, (crosses or {}).get(agent))
        for agent, contrast in contrasts.items()
    ]
    return Explanation(**dict(controls), agents=agents, stall_s=summary.stall_s)


def engine_contrasts(summary: Summary, candidate: str) -> dict[str, Contrast]:
    """Each agent's contrast between the baseline engine and `candidate`, by agent."""
    arms = {arm.name: arm for arm in summary.arms}
    return {
        arms[contrast.sides.baseline].agent: contrast
        for contrast in summary.contrasts
        if [arms[name].engine for name in contrast.names] == [summary.arms[0].engine, candidate]
    }


def _attribution(controls: Controls, agent: str, contrast: Contrast, cross: Cross | None) -> Attribution:
    gap, sensors = agent_gap(contrast.difference), contrast.facts.baseline.get("sensors")
    ruled_out: list[Factor] = []
    if contrast.harnesses.baseline == contrast.harnesses.candidate:
        ruled_out.append("harness")
    if not (isinstance(sensors, list) and any(kind in sensors for kind in RENDERED_AS_LISTED)):
        ruled_out.append("rendering")
    differing = [name for name, control in controls.factors.items() if control.differs]
    return Attribution(
        agent=agent,
        gap=gap,
        ruled_out=ruled_out,
        suspects=[name for name in differing if gap.shown and name not in ruled_out],
        correlation=_correlation(controls.rendering, contrast),
        cross=cross,
    )


def agent_gap(difference: Difference | None) -> AgentGap:
    """The difference with its interval, and whether it establishes a gap.

    It does if the verdict is `different` or, with too few routes for a verdict, if the interval excludes 0.
    """
    if difference is None:
        return AgentGap()
    verdict = difference.verdict
    estimand = difference.estimand if verdict else "these" if difference.these else "like"
    interval = difference.interval(estimand)
    low, high = (interval.low, interval.high) if interval else (None, None)
    excludes_zero = interval is not None and interval.low * interval.high > 0
    shown = verdict == "different" if verdict else excludes_zero
    return AgentGap(mean=difference.mean, low=low, high=high, verdict=verdict, shown=shown, estimand=estimand)


def _correlation(rendering: RenderingControl | NotRun, contrast: Contrast) -> Correlation:
    """Spearman's correlation between the routes' KID and their differences in DS, or the reason why there is none."""
    deltas = {row.id: row.delta for row in contrast.routes if row.delta is not None}
    by_route = rendering.kid.routes if rendering.ran and rendering.kid else []
    points = [
        CorrelatedRoute(id=row.id, kid=row.value, delta=deltas[row.id])
        for row in by_route
        if row.id in deltas
    ]
    kids, gaps = [point.kid for point in points], [round(point.delta, 6) for point in points]
    if sites := shared_sites((point.id for point in points), {row.id: row.site for row in contrast.routes}):
        kids, gaps = ((site_sums(own, sites) / site_sizes(sites)).round(9).tolist() for own in (kids, gaps))
    obstacles = {
        "there is no KID": not points,
        "the pictures do not differ": not rendering.differs,
        f"it takes {LEAST_ROUTES} {'sites' if sites else 'routes'}": len(kids) < LEAST_ROUTES,
        "the DS difference is the same on every route": len(set(gaps)) == 1,
        "KID is the same on every route": len(set(kids)) == 1,
    }
    reason = next((reason for reason, holds in obstacles.items() if holds), None)
    rho, p = (None, None) if reason else spearman(kids, gaps)
    return Correlation(rho=rho, p=p, reason=reason, routes=points, sites=len(kids) if sites else None)


def spearman(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float]:
    """The rank correlation, and its two-sided p from seeded permutations."""
    x, y = _unit_ranks(xs), _unit_ranks(ys)
    shuffled = np.random.default_rng(0).permuted(np.tile(y, (RESAMPLES, 1)), axis=1)
    return float(x @ y), resampling_p(float(x @ y), shuffled @ x)


def _unit_ranks(values: Sequence[float]) -> NDArray[np.float64]:
    """The ranks, centred and scaled to length 1. Equal values get their mean rank."""
    ranks = np.sign(np.subtract.outer(values, values)).sum(axis=1)
    return np.asarray(ranks / np.linalg.norm(ranks))
