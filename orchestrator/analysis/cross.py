"""Splits a gap into the effects of rendering and of the world, from a two-by-two design of worlds and renderers."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from orchestrator.analysis.attribution import agent_gap
from orchestrator.analysis.differences import difference
from orchestrator.analysis.effects import INTERACTION, Effect
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.pairing import pair
from orchestrator.results.comparison import ArmResults, RouteInfo
from orchestrator.results.cross import ArmScores, Part, Parts, RouteScores, Steering, TypeParts


class FourArms(NamedTuple):
    baseline: ArmResults
    other_rendering: ArmResults  # the baseline's world, rendered by the candidate
    other_world: ArmResults  # the candidate's world, rendered by the baseline
    candidate: ArmResults


# In the order of FourArms. Every part uses all four arms, so all are computed on the same routes and seeds,
# and `rendering` and `world` add up to `total`.
WEIGHTS: dict[str, Sequence[float]] = {
    "total": (-1, 0, 0, 1),
    "rendering": (-0.5, 0.5, -0.5, 0.5),
    "world": (-0.5, -0.5, 0.5, 0.5),
    "interaction": INTERACTION,
}


def parts(arms: FourArms, routes: Sequence[RouteInfo], rule: DecisionRule) -> Parts | None:
    """The effects in WEIGHTS, with their intervals. None if no route and seed has a score in all four arms."""
    found = {name: _part(Effect(arms, weights), routes, rule) for name, weights in WEIGHTS.items()}
    return Parts.model_validate(found) if all(found.values()) else None


def parts_by_type(arms: FourArms, routes: Sequence[RouteInfo], rule: DecisionRule) -> list[TypeParts]:
    """The parts for each route type. The error rate is divided among the types, as a reader picks the largest."""
    types = sorted({route.type for route in routes if route.type})
    found = {
        name: parts(arms, [route for route in routes if route.type == name], rule.shared_among(len(types)))
        for name in types
    }
    return [TypeParts(**dict(own), type=name) for name, own in found.items() if own]


def route_scores(arms: FourArms, routes: Sequence[RouteInfo]) -> list[RouteScores]:
    """Each route's mean DS in the four arms, and its effects of rendering and world."""
    pairing, rows = pair(arms, routes), []
    for route, *cells in zip(pairing.routes, *pairing.cells, strict=True):
        means = dict(zip(FourArms._fields, (cell.mean for cell in cells), strict=True))
        effects = {
            name: sum(weight * mean for weight, mean in zip(WEIGHTS[name], means.values(), strict=True))
            for name in ("rendering", "world")
        }
        rows.append(RouteScores(id=route.id, type=route.type, **means, **effects))
    return rows


def arm_scores(rows: Sequence[RouteScores]) -> ArmScores:
    return ArmScores(**{name: fmean(getattr(row, name) for row in rows) for name in FourArms._fields})


def steering_share(
    arms: FourArms, linear: ArmResults, routes: Sequence[RouteInfo], rule: DecisionRule
) -> Steering | None:
    """The world's effect under the baseline's rendering, and how much of it the steering curve causes.

    `linear` is the engine that has the curve, driven with `linear_steering` under the baseline's rendering.
    """
    three = (arms.baseline, arms.other_world, linear)
    in_baseline = linear.engine == arms.baseline.engine
    world, curve = (
        _part(Effect(three, weights), routes, rule)
        for weights in ((-1, 1, 0), (-1, 0, 1) if in_baseline else (0, 1, -1))
    )
    return Steering(engine=str(linear.engine), world=world, curve=curve) if world and curve else None


def _part(effect: Effect, routes: Sequence[RouteInfo], rule: DecisionRule) -> Part | None:
    """The estimate of one effect. Its interval and `shown` are chosen as in `agent_gap`."""
    if (found := difference(effect, routes, rule)) is None:
        return None
    gap = agent_gap(found)
    estimand = "these" if found.these and not found.verdict else found.estimand
    return Part.model_validate({**dict(found), **dict(gap), "estimand": estimand})
