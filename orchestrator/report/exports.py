"""The table as CSV, Markdown and LaTeX. Users' text stays text in each, and each says what ran."""

import csv
import io
import re
from collections.abc import Callable, Iterator

from orchestrator.analysis.summary import Summary
from orchestrator.report import wording
from orchestrator.report.table import Column, columns, legend
from orchestrator.report.wording import printable

SIDE_FIELDS = ("name", "harness", "mean", "runs", "reruns", "band_low", "band_high", "band_from")
ROUTE_FIELDS = ("delta", "flagged", "disputed", "approximate", "unpaired", "simulator", "rules")
FORMULA_STARTS = ("=", "+", "-", "@")
LATEX_SYMBOLS = str.maketrans(
    {
        **{char: "\\" + char for char in "&%$#_{}"},
        **{char: f"{{{char}}}" for char in "[]*"},  # after \\ these would be read as its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def as_csv(summary: Summary) -> str:
    """One row per route, with the unpaired ones last and without scores."""
    sides = [f"{role}_{name}" for role in wording.roles(summary) for name in SIDE_FIELDS]
    output = io.StringIO()
    writer = csv.DictWriter(output, ["route", "type", *sides, *ROUTE_FIELDS], lineterminator="\n")
    writer.writeheader()
    common = {"simulator": summary["simulator"].replace("standin", "stand-in"), "rules": summary["rules"]}
    for role in wording.roles(summary):
        common |= {f"{role}_name": summary["sides"][role], f"{role}_harness": summary["harnesses"][role]}
    for row in _csv_rows(summary):
        writer.writerow({key: _csv_cell(value) for key, value in (row | common).items()})
    return output.getvalue()


def _csv_rows(summary: Summary) -> Iterator[Summary]:
    for row in summary["routes"]:
        fields = {
            "route": row["id"],
            "type": row["type"],
            **{key: row[key] for key in ROUTE_FIELDS if key in row},
        }
        for role in wording.roles(summary):
            low, high = row[role]["band"] or (None, None)
            side = {**row[role], "band_low": low, "band_high": high}
            fields |= {f"{role}_{name}": side[name] for name in SIDE_FIELDS if name in side}
        yield fields
    for row in summary["unpaired"]:
        yield {"route": row["id"], "unpaired": row["reason"]}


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


def as_markdown(summary: Summary) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable(text))

    table = columns(summary, summary["routes"])
    heading, *body = (f"| {' | '.join(cells)} |" for cells in _lines(table, escape))
    rule = f"|{'|'.join('--:' if column.numeric else ':--' for column in table)}|"
    paragraphs = [escape(text) for text in _caption(summary)]
    return "\n\n".join([f"**{paragraphs[0]}**", "\n".join([heading, rule, *body]), *paragraphs[1:]]) + "\n"


def as_latex(summary: Summary) -> str:
    """A longtable, since a study may have hundreds of routes."""

    def escape(text: str) -> str:
        text = printable(text)
        return f"${text}$" if re.fullmatch(r"[+-]\d+\.\d", text) else text.translate(LATEX_SYMBOLS)

    table = columns(summary, summary["routes"])
    heading, *body, footer = (" & ".join(cells) + r" \\" for cells in _lines(table, escape))
    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        rf"\begin{{longtable}}{{{''.join('r' if column.numeric else 'l' for column in table)}}}",
        rf"\caption{{{' '.join(map(escape, _caption(summary)))}}} \\",
        *(r"\toprule", heading, r"\midrule", r"\endfirsthead"),
        *(r"\toprule", heading, r"\midrule", r"\endhead"),
        *body,
        *(r"\midrule", footer, r"\bottomrule", r"\end{longtable}"),
    ]
    return "\n".join(lines) + "\n"


def _lines(table: list[Column], escape: Callable[[str], str]) -> Iterator[tuple[str, ...]]:
    return zip(*(map(escape, [c.heading, *c.cells, c.footer]) for c in table), strict=True)


def _caption(summary: Summary) -> list[str]:
    sentences = [
        f"{wording.title(summary)}.",
        wording.origin(summary),
        f"{wording.verdict_heading(summary)}: {wording.verdict_text(summary)}",
        legend(summary, summary["routes"]),
        *wording.remarks(summary),
    ]
    return [sentence for sentence in sentences if sentence]
