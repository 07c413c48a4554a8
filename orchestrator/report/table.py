"""The paired table as people read it: rounded text, for the terminal, Markdown and LaTeX alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.analysis.summary import Summary
from orchestrator.report.wording import ABSENT, points, roles, signed

ROW_MARKS = {"flagged": "*", "disputed": "!", "approximate": "~"}
BAND_MARKS = {"reruns": "", "calibration": "c", "seeds": "s", "borrowed": "b"}
BAND_SOURCES = {
    "reruns": "reruns of the first seed",
    "calibration": "reruns, going by the calibration nights",
    "seeds": "runs with new seeds",
    "borrowed": "further runs, going by the other routes",
}


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    footer: str = ""
    numeric: bool = True


def columns(summary: Summary, rows: Sequence[Summary]) -> list[Column]:
    """Columns that would be empty are left out."""
    table = [Column("Route", [row["id"] for row in rows], "Mean", numeric=False)]
    if any(row["type"] for row in rows):
        table.append(Column("Type", [row["type"] or ABSENT for row in rows], numeric=False))
    marked = len(_band_sources(summary, rows)) > 1
    for role in roles(summary):
        mean = points(summary["totals"][role]["paired_mean"])
        table.append(Column(summary["sides"][role], [points(row[role]["mean"]) for row in rows], mean))
        if any(row[role]["band"] for row in rows):
            table.append(Column("Band", [_band(row[role], marked) for row in rows]))
    if summary["difference"]:
        deltas = [signed(row["delta"]) for row in rows]
        table.append(Column("Difference", deltas, signed(summary["difference"]["mean"])))
    if any(marks := [_marks(row) for row in rows]):
        table.append(Column("", marks, numeric=False))
    return table


def legend(summary: Summary, rows: Sequence[Summary]) -> str:
    sources = _band_sources(summary, rows)
    kinds = [
        BAND_SOURCES[s] + f" ({BAND_MARKS[s]})" * bool(BAND_MARKS[s] and len(sources) > 1) for s in sources
    ]
    text = f"A band should hold 95% of {', or of '.join(kinds)}." if kinds else ""
    if any(row["approximate"] for row in rows):
        text += " ~ marks routes that are alike on the two sides, but not the same."
    return text.strip()


def _band_sources(summary: Summary, rows: Sequence[Summary]) -> list[str]:
    used = {row[role]["band_from"] for row in rows for role in roles(summary)}
    return [source for source in BAND_MARKS if source in used]


def band_text(band: Sequence[float] | None) -> str:
    return f"[{band[0]:.0f}, {band[1]:.0f}]" if band else ABSENT


def _band(side: Summary, marked: bool) -> str:
    return f"{BAND_MARKS.get(side['band_from'], '') * marked} {band_text(side['band'])}".strip()


def _marks(row: Summary) -> str:
    return "".join(mark for key, mark in ROW_MARKS.items() if row[key])
