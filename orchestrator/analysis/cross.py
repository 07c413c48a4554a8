"""A gap split into rendering and world, from the four arms that cross two worlds with two renderers."""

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


# Every part takes all four arms, so that all rest on the same routes and seeds and the middle two add up.
WEIGHTS: dict[str, Sequence[float]] = {
    "total": (-1, 0, 0, 1),
    "rendering": (-0.5, 0.5, -0.5, 0.5),
    "world": (-0.5, -0.5, 0.5, 0.5),
    "interaction": INTERACTION,
}


def parts(arms: FourArms, routes: Sequence[RouteInfo], rule: DecisionRule) -> Parts | None:
    """None if there is no route and seed that all four arms scored on."""
    found = {name: _part(Effect(arms, weights), routes, rule) for name, weights in WEIGHTS.items()}
    return Parts.model_validate(found) if all(found.values()) else None


def parts_by_type(arms: FourArms, routes: Sequence[RouteInfo], rule: DecisionRule) -> list[TypeParts]:
    """The types share the rule's error rate, since a reader picks out the one that stands out."""
    types = sorted({route.type for route in routes if route.type})
    found = {
        name: parts(arms, [route for route in routes if route.type == name], rule.shared_among(len(types)))
        for name in types
    }
    return [TypeParts(**dict(own), type=name) for name, own in found.items() if own]


def route_scores(arms: FourArms, routes: Sequence[RouteInfo]) -> list[RouteScores]:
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
    """`linear` is the world that has the curve, with `linear_steering` and the baseline's rendering."""
    three = (arms.baseline, arms.other_world, linear)
    in_baseline = linear.engine == arms.baseline.engine
    world, curve = (
        _part(Effect(three, weights), routes, rule)
        for weights in ((-1, 1, 0), (-1, 0, 1) if in_baseline else (0, 1, -1))
    )
    return Steering(engine=str(linear.engine), world=world, curve=curve) if world and curve else None


def _part(effect: Effect, routes: Sequence[RouteInfo], rule: DecisionRule) -> Part | None:
    """Its interval and `shown` follow the same rule as an agent's gap in a plain `explain`."""
    if (found := difference(effect, routes, rule)) is None:
        return None
    gap = agent_gap(found)
    estimand = "these" if found.these and not found.verdict else found.estimand
    return Part.model_validate({**dict(found), **dict(gap), "estimand": estimand})
