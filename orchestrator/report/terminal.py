"""A summary in the terminal: the table, the verdict and a few sentences."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from orchestrator.analysis.bench2drive import BENCHMARK_ROUTES
from orchestrator.report import headline, scenarios
from orchestrator.report.paper_tables import (
    METRICS,
    PaperTable,
    abilities_table,
    benchmark_table,
    metrics_table,
)
from orchestrator.report.remarks import remarks
from orchestrator.report.table import NOISE_BAND, Column, retries_by_route, rows_by_route, tables
from orchestrator.report.wording import ABSENT, printable
from orchestrator.results.summary import Summary

MAX_WIDTH = 100
WIDEST_HEADING, NARROWEST_TEXT = 14, 6
MAX_ROWS = 70
ROWS_OF_A_LONG_TABLE = 20


def print_summary(summary: Summary, console: Console) -> None:
    say(console, headline.title(summary), "bold")
    unofficial = summary.simulator in ("standin", "mixed") or summary.stall_s
    say(console, headline.origin(summary), "yellow" if unofficial else "")
    routes, shown = len(rows_by_route(summary)), _most_telling(summary)
    for number, table in enumerate(tables(summary, shown)):
        if table.columns[0].cells:
            print_table(console, table.columns)
            say(console, table.legend, "dim")
        if number == 0 and len(shown) < routes:
            chosen = "largest differences" if summary.contrasts else "lowest scores"
            retried = " or were retried" * bool(summary.retried)
            say(
                console, f"Of {routes} routes, these have the {chosen}{retried}; the mean is over all.", "dim"
            )
    _print_paper_tables(summary, console)
    console.print()
    verdict = Text.assemble((f"{headline.heading(summary)}: ", "bold"), printable(headline.text(summary)))
    console.print(verdict, width=min(console.width, MAX_WIDTH))
    say(console, scenarios.warning(summary), "yellow")
    for remark in remarks(summary):
        say(console, remark)


def _print_paper_tables(summary: Summary, console: Console) -> None:
    """In short, with a column for each arm. Of several contrasts, the table above has the Driving Scores."""
    if table := metrics_table(summary):
        rows = [row for row in table.rows if summary.main or not row.is_difference]
        columns = [
            Column(
                "Difference" if row.is_difference else row.label,
                [" ".join(filter(None, one)) for one in row.cells],
            )
            for row in rows
        ]
        _print_in_blocks(console, list(METRICS.values()), columns)
        tested = "The difference in Driving Score has the verdict's interval. The other"
        if any(one.interval for row in rows for one in row.cells):
            say(console, f"{tested if summary.difference else 'The'} 95% intervals are descriptive.", "dim")
    if benchmark := benchmark_table(summary):
        _print_bench2drive(summary, benchmark, console)


def _print_bench2drive(summary: Summary, benchmark: PaperTable, console: Console) -> None:
    """Its figures over 220 routes and its abilities, as one table."""
    labels = [METRICS[heading.text] for heading in benchmark.headings[:2]]
    cells = {row.label: [one.value for one in row.cells[:2]] for row in benchmark.rows}
    if abilities := abilities_table(summary):
        labels += [heading.text for heading in abilities.headings]
        found = {row.label: [one.value for one in row.cells] for row in abilities.rows}
        cells = {arm: own + found.get(arm, [ABSENT] * len(abilities.headings)) for arm, own in cells.items()}
    _print_in_blocks(console, labels, [Column(arm, own) for arm, own in cells.items()])
    over = f"over {BENCHMARK_ROUTES} routes"
    scope = f"the first two {over}, then its abilities" if abilities else f"both {over}"
    legend = f"As Bench2Drive's tools give them: {scope}."
    if any(one.value is None for own in summary.bench2drive_results for one in own.abilities.values()):
        legend += " A range is what the records allow, since they do not say where a junction lies."
    say(console, legend, "dim")


def _print_in_blocks(console: Console, labels: Sequence[str], columns: Sequence[Column]) -> None:
    """Columns that the terminal has no room for follow in a further table. The labels fold before that."""
    room = min(console.width, MAX_WIDTH) - max(len(word) for label in labels for word in label.split())
    blocks: list[list[Column]] = [[]]
    for column in columns:
        if blocks[-1] and sum(_width(own) + 3 for own in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    for block in blocks:
        print_table(console, [Column("", labels, numeric=False), *block])


def _width(column: Column) -> int:
    """Of a column of figures. A long heading folds."""
    return max(min(len(column.heading), WIDEST_HEADING), *map(len, [*column.cells, column.footer]))


def say(console: Console, sentence: str, style: str = "") -> None:
    """Print text as it is, wrapped; nothing in it is markup."""
    if sentence:
        console.print(Text(printable(sentence), style), width=min(console.width, MAX_WIDTH))


def _most_telling(summary: Summary) -> list[str]:
    """The ids of the routes to show."""
    rows, retried = rows_by_route(summary), retries_by_route(summary)
    if len(rows) <= MAX_ROWS:
        return list(rows)
    ranked = sorted(
        rows,
        key=lambda route: min(-abs(r.delta or 0) if r.candidate else r.baseline.mean for r in rows[route]),
    )
    also = [route for route in ranked[ROWS_OF_A_LONG_TABLE:] if route in retried]
    return ranked[:ROWS_OF_A_LONG_TABLE] + also[:ROWS_OF_A_LONG_TABLE]


def print_table(console: Console, content: Sequence[Column]) -> None:
    table = Table(box=box.SIMPLE, show_edge=False, pad_edge=False, show_footer=bool(content[0].footer))
    # Long names fold and long types are cut short, but figures stay whole, however narrow the terminal.
    widths = [_width(column) if column.numeric else None for column in content]
    if (least := sum((width or NARROWEST_TEXT) + 3 for width in widths) - 3) > min(console.width, MAX_WIDTH):
        table.width = least
    for column, width in zip(content, widths, strict=True):
        heading = printable(column.heading)
        table.add_column(
            Text("/\n".join(heading.rsplit("/", 1)) if width and len(heading) > width else heading),
            Text(column.footer),
            justify="right" if column.numeric else "left",
            style="dim" if column.heading == NOISE_BAND else "",
            overflow="ellipsis" if column.heading in ("Type", "Scenario") else "fold",
            width=width,
        )
    for cells in zip(*(column.cells for column in content), strict=True):
        table.add_row(*(Text(printable(cell)) for cell in cells))
    console.print()
    console.print(table, width=min(console.width, MAX_WIDTH), crop=False)
