"""Where a difference comes from. These are contributions that add up to it, not tests."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from orchestrator.analysis.pairing import Cell, Pairing
from orchestrator.results.penalties import COMPLETION, OFF_LANE, PRICED, points_lost
from orchestrator.results.records import ending

STRATA = ("never stuck", "sometimes stuck", "always stuck")


def by_stratum(pairing: Pairing) -> list[dict[str, Any]]:
    """Judged on both sides' runs together: sorting by one side's outcome would regress to the mean."""
    labels = [_stratum(*cells) for cells in zip(pairing.baseline, pairing.candidate, strict=True)]
    return sorted(_groups(pairing, labels), key=lambda group: STRATA.index(group["name"]))


def by_type(pairing: Pairing) -> list[dict[str, Any]]:
    if not any(route.type for route in pairing.routes):
        return []
    groups = _groups(pairing, [route.type or "untyped" for route in pairing.routes])
    return sorted(groups, key=lambda group: group["contribution"])


def by_cause(pairing: Pairing, rules: str) -> list[dict[str, Any]]:
    """Accounting, not causes: a collision that blocks the car also shows under completion."""
    before, after = (_mean_losses(cells, rules) for cells in (pairing.baseline, pairing.candidate))
    return [
        {
            "name": name,
            "baseline": before[name],
            "candidate": after[name],
            "contribution": before[name] - after[name],
        }
        for name in (COMPLETION, *(kind.value for kind in PRICED), OFF_LANE)
        if name == COMPLETION or before[name] or after[name]
    ]


def _mean_losses(cells: Sequence[Cell], rules: str) -> defaultdict[str, float]:
    """Averaged as the Driving Score is: over seeds, then over routes."""
    losses: defaultdict[str, float] = defaultdict(float)
    for cell in cells:
        for record in cell.by_seed.values():
            for name, points in points_lost(record, rules).items():
                losses[name] += points / len(cell.by_seed) / len(cells)
    return losses


def _stratum(*cells: Cell) -> str:
    stuck = [ending(record) == "stuck" for cell in cells for record in cell.by_seed.values()]
    return STRATA[any(stuck) + all(stuck)]


def _groups(pairing: Pairing, labels: Sequence[str]) -> list[dict[str, Any]]:
    members = defaultdict(list)
    for index, label in enumerate(labels):
        members[label].append(index)
    return [
        {
            "name": label,
            "routes": len(indices),
            "baseline": fmean(pairing.baseline[i].mean for i in indices),
            "candidate": fmean(pairing.candidate[i].mean for i in indices),
            "delta": fmean(pairing.deltas[i] for i in indices),
            "contribution": sum(pairing.deltas[i] for i in indices) / len(labels),
        }
        for label, indices in members.items()
    ]
