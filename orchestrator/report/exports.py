"""The table as CSV, Markdown and LaTeX. Users' text stays text in each, and each says what ran."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import TypeVar

from orchestrator.report import headline, latex, scenarios
from orchestrator.report.remarks import remarks
from orchestrator.report.table import Column, retries_by_route, tables
from orchestrator.report.wording import printable
from orchestrator.results.contrasts import Contrast, RouteScores
from orchestrator.results.episode_rows import EpisodeRow
from orchestrator.results.metric_rows import MetricRow
from orchestrator.results.summary import Summary

FlatRow = TypeVar("FlatRow", EpisodeRow, MetricRow)

ROLES = ("baseline", "candidate")
ARM_FIELDS = ("name", "harness", "mean", "runs", "reruns", "band_low", "band_high", "band_from")
ROUTE_FIELDS = (
    *("delta", "flagged", "disputed", "approximate", "unpaired", "simulator", "rules"),
    *("noise_band_low", "noise_band_high", "retried", "notes", "scenarios", "site", "untriggered"),
    *("reused", "stall_s"),
)
FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(summary: Summary) -> str:
    """A row for each route of each contrast, with the unpaired routes last and without scores."""
    roles = ROLES[: len(summary.arms)]
    columns = ["route", "type", *(f"{role}_{name}" for role in roles for name in ARM_FIELDS), *ROUTE_FIELDS]
    return _csv(columns, (row for contrast in summary.sections for row in _csv_rows(summary, contrast)))


def rows_csv(kind: type[FlatRow], rows: Iterable[FlatRow]) -> str:
    return _csv([field.name for field in fields(kind)], map(vars, rows))


def _csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _csv_cell(value) for key, value in row.items()} for row in rows)
    return output.getvalue()


def _csv_rows(summary: Summary, contrast: Contrast) -> Iterator[dict[str, object]]:
    arms = [arm for name in contrast.names for arm in summary.arms if arm.name == name]
    simulators = dict.fromkeys(arm.simulator.replace("standin", "stand-in") for arm in arms)
    common: dict[str, object] = {
        "simulator": " against ".join(simulators),
        "rules": summary.rules,
        "stall_s": summary.stall_s,
        "notes": " ".join(summary.notes),
    }
    for role, arm in zip(ROLES, arms, strict=False):
        common |= {f"{role}_name": arm.name, f"{role}_harness": arm.harness}
    retries = retries_by_route(summary, contrast.names)
    for row in contrast.routes:
        low, high = row.noise_band or (None, None)
        yield {
            **common,
            **row.model_dump(
                include={"type", "delta", "flagged", "disputed", "approximate", "site", "untriggered"}
            ),
            "scenarios": " ".join(row.scenarios),
            "reused": " ".join(row.reused),
            **{key: value for both in zip(ROLES, row.arms, strict=False) for key, value in _arm_cells(*both)},
            "route": row.id,
            "noise_band_low": low,
            "noise_band_high": high,
            "retried": retries.get(row.id),
        }
    for route in contrast.unpaired:
        yield {**common, "route": route.id, "unpaired": route.reason, "retried": retries.get(route.id)}


def _arm_cells(role: str, scores: RouteScores) -> Iterator[tuple[str, object]]:
    low, high = scores.band or (None, None)
    cells = {**dict(scores), "band_low": low, "band_high": high}
    return ((f"{role}_{name}", cells[name]) for name in ARM_FIELDS if name in cells)


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return round(value, 6)
    if isinstance(value, list):
        return " ".join(str(round(score, 6)) for score in value)
    if isinstance(value, str):  # a spreadsheet would run text that starts like a formula
        return "'" * value.lstrip().startswith(FORMULA_STARTS) + printable(value)
    return value


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable(text))


def as_markdown(summary: Summary) -> str:
    title, *paragraphs = map(markdown_text, _caption(summary))
    blocks = []
    for table in tables(summary):
        heading, *body = (f"| {' | '.join(cells)} |" for cells in _lines(table.columns, markdown_text))
        rule = f"|{'|'.join('--:' if column.numeric else ':--' for column in table.columns)}|"
        blocks.append("\n".join([heading, rule, *body]))
    return "\n\n".join([f"**{title}**", *blocks, *paragraphs]) + "\n"


def as_latex(summary: Summary) -> str:
    """Longtables, since a study may have hundreds of routes."""

    def escape(text: str) -> str:
        text = printable(text)
        is_signed = re.fullmatch(r"[+-]\d+\.\d|\[[-+0-9.]+, [-+0-9.]+\]", text)
        return f"${text}$" if is_signed else latex.escape(text, longest_word=len(text))

    lines = [r"% Needs \usepackage{booktabs,longtable}"]
    for number, table in enumerate(tables(summary)):
        heading, *body = (" & ".join(cells) + r" \\" for cells in _lines(table.columns, escape))
        if table.columns[0].footer:
            body.insert(-1, r"\midrule")
        lines += [
            rf"\begin{{longtable}}{{{''.join('r' if column.numeric else 'l' for column in table.columns)}}}",
            *[rf"\caption{{{' '.join(map(escape, _caption(summary)))}}} \\"] * (number == 0),
            *(r"\toprule", heading, r"\midrule", r"\endfirsthead"),
            *(r"\toprule", heading, r"\midrule", r"\endhead"),
            *body,
            *(r"\bottomrule", r"\end{longtable}"),
        ]
    return "\n".join(lines) + "\n"


def _lines(columns: Sequence[Column], escape: Callable[[str], str]) -> Iterator[tuple[str, ...]]:
    """The headings, the rows, and the footers if there are any."""
    footed = bool(columns[0].footer)
    return zip(*(map(escape, [c.heading, *c.cells, *[c.footer] * footed]) for c in columns), strict=True)


def _caption(summary: Summary) -> list[str]:
    sentences = [
        f"{headline.title(summary)}.",
        headline.origin(summary),
        f"{headline.heading(summary)}: {headline.text(summary)}",
        scenarios.warning(summary),
        *(table.legend for table in tables(summary)),
        *remarks(summary),
    ]
    return [sentence for sentence in sentences if sentence]
