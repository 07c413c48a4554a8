"""An arm's scores by kind of scenario, and how many of those scenarios triggered."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from orchestrator.analysis.pairing import Cell
from orchestrator.results.comparison import ArmResults, RouteInfo
from orchestrator.results.summary import ScenarioKind


def scenario_kinds(
    arm: ArmResults, routes: Sequence[RouteInfo], cells: Mapping[str, Cell]
) -> list[ScenarioKind]:
    """By name. A route counts under each kind that it has."""
    outcomes = [outcome for episode in arm.episodes for outcome in episode.scenarios]
    found = []
    for kind in sorted({kind for route in routes for kind in route.scenarios}):
        own = [cells[one.id] for one in routes if kind in one.scenarios and one.id in cells]
        triggered = [outcome.triggered_s is not None for outcome in outcomes if outcome.kind == kind]
        found.append(
            ScenarioKind(
                kind=kind,
                routes=len(own),
                mean=fmean(cell.mean for cell in own) if own else None,
                success_rate=fmean(fmean(s.succeeded for s in cell.counted) for cell in own) if own else None,
                planned=len(triggered),
                triggered=sum(triggered),
            )
        )
    return found
