"""An arm's scores by kind of scenario, and how many of those scenarios triggered."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from orchestrator.results.comparison import ArmResults, RouteInfo
from orchestrator.results.summary import ScenarioKind


def scenario_kinds(
    arm: ArmResults, routes: Sequence[RouteInfo], route_means: Mapping[str, float]
) -> list[ScenarioKind]:
    """By name. A route counts under each kind that it has."""
    outcomes = [outcome for episode in arm.episodes for outcome in episode.scenarios]
    found = []
    for kind in sorted({kind for route in routes for kind in route.scenarios}):
        means = [route_means[one.id] for one in routes if kind in one.scenarios and one.id in route_means]
        triggered = [outcome.triggered_s is not None for outcome in outcomes if outcome.kind == kind]
        found.append(
            ScenarioKind(
                kind=kind,
                routes=len(means),
                mean=fmean(means) if means else None,
                planned=len(triggered),
                triggered=sum(triggered),
            )
        )
    return found
