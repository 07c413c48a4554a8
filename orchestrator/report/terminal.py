"""A summary in the terminal: the table, the verdict and a few sentences."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from orchestrator.analysis.summary import Summary
from orchestrator.report import wording
from orchestrator.report.table import Column, columns, legend
from orchestrator.report.wording import printable

MAX_WIDTH = 100
MAX_ROWS = 70
ROWS_OF_A_LONG_TABLE = 20


def print_summary(summary: Summary, console: Console) -> None:
    rows = summary["routes"]
    say(console, wording.title(summary), "bold")
    say(console, wording.origin(summary), "yellow" if summary["simulator"] == "standin" else "")
    if rows:
        shown = _most_telling(rows)
        print_table(console, columns(summary, shown))
        if len(shown) < len(rows):
            chosen = "largest differences" if summary["difference"] else "lowest scores"
            say(console, f"Of {len(rows)} routes, these have the {chosen}; the mean is over all.", "dim")
        say(console, legend(summary, shown), "dim")
    console.print()
    verdict = Text.assemble(
        (f"{wording.verdict_heading(summary)}: ", "bold"), printable(wording.verdict_text(summary))
    )
    console.print(verdict, width=min(console.width, MAX_WIDTH))
    for remark in wording.remarks(summary):
        say(console, remark)


def say(console: Console, sentence: str, style: str = "") -> None:
    """Print text as it is, wrapped; nothing in it is markup."""
    if sentence:
        console.print(Text(printable(sentence), style), width=min(console.width, MAX_WIDTH))


def _most_telling(rows: Sequence[Summary]) -> Sequence[Summary]:
    if len(rows) <= MAX_ROWS:
        return rows
    ranked = sorted(rows, key=lambda row: -abs(row["delta"]) if row["candidate"] else row["baseline"]["mean"])
    return ranked[:ROWS_OF_A_LONG_TABLE]


def print_table(console: Console, content: Sequence[Column]) -> None:
    table = Table(box=box.SIMPLE, show_edge=False, pad_edge=False, show_footer=bool(content[0].footer))
    for column in content:
        # Long names fold and long types are cut short, but figures stay whole.
        widest_figure = max(map(len, column.cells)) if column.numeric else None
        table.add_column(
            Text(printable(column.heading)),
            Text(column.footer),
            justify="right" if column.numeric else "left",
            style="dim" if column.heading == "Band" else "",
            overflow="ellipsis" if column.heading == "Type" else "fold",
            min_width=widest_figure,
        )
    for cells in zip(*(column.cells for column in content), strict=True):
        table.add_row(*(Text(printable(cell)) for cell in cells))
    console.print()
    console.print(table, width=min(console.width, MAX_WIDTH))
