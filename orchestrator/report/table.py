"""The table as people read it: rounded text, for the terminal, Markdown and LaTeX alike."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from orchestrator.report import headline
from orchestrator.report.wording import (
    ABSENT,
    brackets,
    percent,
    points,
    round_name,
    signed,
    signed_brackets,
)
from orchestrator.results.contrasts import Difference, Range, RouteRow
from orchestrator.results.registration import ESTIMANDS
from orchestrator.results.summary import ArmSummary, Summary

NOISE_BAND = "Noise band"
NAMED_KINDS = 2  # in a route's row; more are only counted
SECOND_READING = (
    'The figure after "or" counts the attempts that had stalled or been penalised when they broke. '
    "The interval covers both."
)


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    footer: str = ""
    numeric: bool = True


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    legend: str


def rows_by_route(summary: Summary) -> dict[str, list[RouteRow]]:
    """The routes of the table, each with its row in every contrast that has one."""
    rows = defaultdict(list)
    for row in (row for contrast in summary.sections for row in contrast.routes):
        rows[row.id].append(row)
    return {
        route: rows[route]
        for route in next((arm.routes for arm in summary.arms if arm.routes), {})
        if route in rows
    }


def retries_by_route(summary: Summary, arms: Sequence[str] = ()) -> dict[str, str]:
    """The retried episodes of each route, in words; those of `arms`, or of all."""
    names = defaultdict(list)
    for retry in summary.retried:
        if not arms or retry.side in arms:
            state = f" ({retry.broken_drive.state})" if retry.broken_drive else ""
            names[retry.route].append(f"{retry.side} " * (len(summary.arms) > 1) + round_name(retry) + state)
    return {route: "; ".join(episodes) for route, episodes in names.items()}


def route_table(summary: Summary, route_ids: Sequence[str] | None = None) -> Table:
    """Of these routes, or of all. Columns that would be empty are left out."""
    by_route = rows_by_route(summary)
    ids = list(by_route) if route_ids is None else route_ids
    rows = [by_route[route][0] for route in ids]
    columns = [Column("Route", ids, "Mean", numeric=False)]
    columns += route_labels(rows)[:1]  # a terminal has room for one
    for arm in summary.arms:
        columns.append(
            Column(
                arm.name, [points(arm.routes.get(route)) for route in ids], _mean(arm, len(summary.arms) == 1)
            )
        )
    if len(summary.arms) == 1:
        more = _single_arm(summary, rows)
    else:
        more = _two_arms(summary.difference, rows) if summary.main else _flags_by_contrast(summary, ids)
    columns, legend = [*columns, *more.columns], [more.legend]
    marks = [_marks(by_route[route], with_flag=summary.main is not None) for route in ids]
    if any(marks):
        columns.append(Column("", marks, numeric=False))
    if any(row.approximate for row in rows):
        legend.append("~ marks routes that are alike on the arms, but not the same.")
    if any("?" in mark for mark in marks):
        legend.append("? marks routes that were completed without one of their scenarios triggering.")
    if reusing := dict.fromkeys(arm for route in ids for row in by_route[route] for arm in row.reused):
        legend.append(
            f"^ marks routes with episodes that an earlier study drove, for {' or '.join(reusing)}."
        )
    retries = retries_by_route(summary)
    if any(route in retries for route in ids):
        columns.append(Column("Retried", [retries.get(route, "") for route in ids], numeric=False))
    return Table(columns, " ".join(legend).strip())


def route_labels(rows: Sequence[RouteRow]) -> list[Column]:
    """The columns that describe the routes, the most telling first; only those that say something."""
    kinds = [list(dict.fromkeys(row.scenarios)) for row in rows]
    sites = [row.site for row in rows if row.site]
    cells: dict[str, Sequence[str | None]] = {
        "Scenario": [f"{len(own)} kinds" if len(own) > NAMED_KINDS else ", ".join(own) for own in kinds],
        "Type": [None if row.type in row.scenarios else row.type for row in rows],  # imported files repeat it
        "Site": [row.site for row in rows] if len(set(sites)) < len(sites) else [],
    }
    return [
        Column(name, [cell or ABSENT for cell in own], numeric=False)
        for name, own in cells.items()
        if any(own)
    ]


def _mean(arm: ArmSummary, alone: bool) -> str:
    """With several arms, the difference carries the second reading."""
    second = arm.mean_with_broken_drives if alone else None
    return points(arm.mean) + ("" if second is None else f" or {points(second)}")


def _single_arm(summary: Summary, rows: Sequence[RouteRow]) -> Table:
    arm = summary.arms[0]
    bands = [row.baseline.mean_band for row in rows]
    interval = None if arm.low is None or arm.high is None else (arm.low, arm.high)
    legend = [
        "A route's noise band is where its score would lie 95% of the time if the study were repeated."
    ] * any(bands)
    legend += [f"The mean has its 95% interval for {ESTIMANDS['like']}."] * bool(interval)
    legend += [SECOND_READING] * (arm.mean_with_broken_drives is not None)
    column = _bands_and_interval(bands, brackets, brackets(interval))
    return Table([column] if legend else [], " ".join(legend))


def _two_arms(found: Difference | None, rows: Sequence[RouteRow]) -> Table:
    if found is None:
        return Table([], "")
    bands = [row.noise_band for row in rows]
    legend = []
    if any(bands):
        legend.append(
            "A route's noise band is where its difference would lie 95% of the time if the arms were the same."
        )
    if found.low is not None:
        legend.append(f"The mean has its {percent(found.level)} interval for {ESTIMANDS[found.estimand]}.")
    legend += [SECOND_READING] * (found.mean_with_broken_drives is not None)
    difference = Column("Difference", [signed(row.delta) for row in rows], both_readings(found))
    column = _bands_and_interval(bands, signed_brackets, _interval(found))
    return Table([difference, column] if legend else [difference], " ".join(legend))


def _bands_and_interval(
    bands: Sequence[Range | None], as_text: Callable[[Range | None], str], interval: str
) -> Column:
    """Each route's noise band above the mean's interval, or the interval alone if no route has a band."""
    if any(bands):
        return Column(NOISE_BAND, list(map(as_text, bands)), interval)
    return Column("Interval", [""] * len(bands), interval)


def _flags_by_contrast(summary: Summary, ids: Sequence[str]) -> Table:
    flagged = [{row.id for row in contrast.routes if row.flagged} for contrast in summary.contrasts]
    cells = [" ".join(f"*{n}" for n, routes in enumerate(flagged, 1) if route in routes) for route in ids]
    if not any(cells):
        return Table([], "")
    legend = "*N marks a route whose difference in contrast N lies outside its noise band."
    return Table([Column("Flagged", cells, numeric=False)], legend)


def _marks(rows: Sequence[RouteRow], with_flag: bool) -> str:
    marks = {
        "*": with_flag and rows[0].flagged,
        "!": any(row.disputed for row in rows),
        "?": any(row.untriggered for row in rows),
        "~": rows[0].approximate,
        "^": any(row.reused for row in rows),
    }
    return "".join(mark for mark, holds in marks.items() if holds)


def _interval(found: Difference | None) -> str:
    known = found.interval(found.estimand) if found else None
    return signed_brackets((known.low, known.high) if known else None)


def labelled_effects(summary: Summary) -> list[tuple[str, Difference | None]]:
    """Every contrast and interaction, in the order in which they are numbered."""
    return [
        *((contrast.name, contrast.difference) for contrast in summary.contrasts),
        *((interaction.name, interaction) for interaction in summary.interactions),
    ]


def both_readings(found: Difference | None) -> str:
    second = found.mean_with_broken_drives if found else None
    return signed(found.mean if found else None) + ("" if second is None else f" or {signed(second)}")


def effects_table(summary: Summary) -> Table:
    """The lower part of the table of three or more arms."""
    labels, found = zip(*labelled_effects(summary), strict=True)
    second = [one.mean_with_broken_drives if one else None for one in found]
    columns = [
        Column("", [str(number) for number in range(1, len(labels) + 1)]),
        Column("Contrast", labels, numeric=False),
        Column("Routes", [str(one.routes if one else 0) for one in found]),
        Column("Difference", list(map(both_readings, found))),
        Column("Interval", list(map(_interval, found))),
        Column("Verdict", [headline.verdict(one).lower() for one in found], numeric=False),
    ]
    legend = ""
    if known := [one for one in found if one]:
        claims = " or ".join(dict.fromkeys(ESTIMANDS[one.estimand] for one in known))
        legend = (
            f"Each interval is for {claims} at {percent(known[0].level)}, "
            f"so that the {summary.tests} tests together keep the false-positive rate at 5%."
        )
    if summary.interactions:
        legend += " A row with x is an interaction: one agent's change between the engines minus the other's."
    if any(mean is not None for mean in second):
        legend += f" {SECOND_READING}"
    return Table(columns, legend.strip())


def tables(summary: Summary, route_ids: Sequence[str] | None = None) -> list[Table]:
    return [route_table(summary, route_ids)] + ([] if summary.main else [effects_table(summary)])
