"""A flat row for each figure of the paper's tables: the lines of metrics.csv, and a list that pandas takes."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.config.design import Estimand
from orchestrator.results.metrics import Measured, Metrics
from orchestrator.results.summary import Summary


@dataclass(frozen=True)
class MetricRow:
    name: str  # of an arm or a difference
    is_difference: bool
    metric: str  # a field of `Metrics`, or an infraction list's name followed by `_per_km`
    value: float
    low: float | None
    high: float | None
    level: float
    estimand: Estimand
    corrected: bool  # for all of the study's tests and looks; false: the interval is descriptive
    routes: int
    sites: int
    simulator: str  # standin, carla, imported or mixed
    rules: str
    stall_s: float | None  # the stall limit, if there is one


def metric_rows(summary: Summary) -> list[MetricRow]:
    return [
        MetricRow(
            row.name,
            row.is_difference,
            metric,
            **dict(found),
            routes=row.routes,
            sites=row.sites,
            simulator=summary.simulator,
            rules=summary.rules,
            stall_s=summary.stall_s,
        )
        for row in (*summary.arm_metrics, *summary.difference_metrics)
        for metric, found in _figures(row)
    ]


def _figures(row: Metrics) -> Iterator[tuple[str, Measured]]:
    yield from ((name, found) for name, found in row if isinstance(found, Measured))
    yield from ((f"{kind}_per_km", found) for kind, found in row.per_km_by_kind.items())
