"""Where a difference comes from. These are contributions that add up to it, not tests."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from orchestrator.analysis.pairing import Cell, Pairing, sites_of
from orchestrator.analysis.sites import site_count
from orchestrator.results.contrasts import CauseContribution, RouteGroup
from orchestrator.results.penalties import COMPLETION, OFF_LANE, PRICED, points_lost

STRATA = ("never stuck", "sometimes stuck", "always stuck")


def by_stratum(pairing: Pairing) -> list[RouteGroup]:
    """Group the routes by how often they get stuck.

    Both arms' episodes count, because grouping by one arm's outcome would regress to the mean.
    """
    stuck = [before.stuck + after.stuck for before, after in zip(*pairing.cells, strict=True)]
    labels = [STRATA[any(route) + all(route)] for route in stuck]
    return sorted(_groups(pairing, labels), key=lambda group: STRATA.index(group.name))


def by_type(pairing: Pairing) -> list[RouteGroup]:
    if not any(route.type for route in pairing.routes):
        return []
    groups = _groups(pairing, [route.type or "untyped" for route in pairing.routes])
    return sorted(groups, key=lambda group: group.contribution)


def by_scenario_kind(pairing: Pairing) -> list[RouteGroup]:
    """A route's score cannot be split among its scenarios, so routes with several kinds make one group."""
    kinds = [set(route.scenarios) for route in pairing.routes]
    if not any(kinds):
        return []
    labels = ["several kinds" if len(own) > 1 else min(own, default="no scenario") for own in kinds]
    return sorted(_groups(pairing, labels), key=lambda group: group.contribution)


def by_cause(pairing: Pairing, rules: str) -> list[CauseContribution]:
    """Split the difference by where the points were lost.

    This is accounting: a collision that blocks the car also shows under completion.
    """
    before, after = (_mean_losses(cells, rules) for cells in pairing.cells)
    return [
        CauseContribution(
            name=name, baseline=before[name], candidate=after[name], contribution=before[name] - after[name]
        )
        for name in (COMPLETION, *(kind.value for kind in PRICED), OFF_LANE)
        if name == COMPLETION or before[name] or after[name]
    ]


def _mean_losses(cells: Sequence[Cell], rules: str) -> defaultdict[str, float]:
    """Averaged as the Driving Score is: over seeds, then over routes."""
    losses: defaultdict[str, float] = defaultdict(float)
    for cell in cells:
        for score in cell.counted:
            for name, points in points_lost(score, rules).items():
                losses[name] += points / len(cell.counted) / len(cells)
    return losses


def _groups(pairing: Pairing, labels: Sequence[str]) -> list[RouteGroup]:
    members = defaultdict(list)
    for index, label in enumerate(labels):
        members[label].append(index)
    baseline, candidate = pairing.cells
    return [
        RouteGroup(
            name=label,
            routes=len(indices),
            sites=site_count(sites_of([pairing.routes[i] for i in indices]), len(indices)),
            baseline=fmean(baseline[i].mean for i in indices),
            candidate=fmean(candidate[i].mean for i in indices),
            delta=fmean(pairing.deltas[i] for i in indices),
            contribution=sum(pairing.deltas[i] for i in indices) / len(labels),
        )
        for label, indices in members.items()
    ]
