"""Which routes a difference comes from. These are contributions that add up to it, not tests."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from orchestrator.analysis.pairing import Cell, Pairing, ending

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
