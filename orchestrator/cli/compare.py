"""`orchestrator compare`: the paired analysis for results that already exist."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

import orchestrator
from orchestrator.cli import options


class EstimandChoice(str, Enum):
    like = "like"
    these = "these"


ESTIMAND_HELP = "What the verdict is about: routes like these (the default), or exactly these routes."
ROUTES_HELP = "The route file that other evaluators' results came from. It tells which routes share a site."
SOURCE_HELP = (
    "Each a study, a result file, a folder of result files, or a quoted pattern such as 'rep*/a.json'. "
    "The first is the baseline; alone, it gives its totals."
)


def compare(
    sources: Annotated[list[Path], typer.Argument(help=SOURCE_HELP, show_default=False)],
    engine: Annotated[
        str | None, typer.Option(help="Which engine to take from a study that has several.")
    ] = None,
    rules: Annotated[str | None, typer.Option(help="Re-score studies under these rules first.")] = None,
    stall_s: options.StallLimit = None,
    estimand: Annotated[EstimandChoice | None, typer.Option(help=ESTIMAND_HELP, case_sensitive=False)] = None,
    margin: Annotated[
        float | None,
        typer.Option(min=0, max=100, help="Differences within this many DS count as equivalent (default 5)."),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name", metavar="NAME", help="What the tables call a source; give one for each, in order."
        ),
    ] = None,
    routes: Annotated[Path | None, typer.Option(help=ROUTES_HELP)] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Write the report, the summary and the paper's tables and figure to this folder."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Are the later sources better than the first, or is that noise? Needs no simulator.

    Example: orchestrator compare results/checkpoint-a results/checkpoint-b --out a-vs-b
    """
    from rich.console import Console

    from orchestrator.cli.study import show
    from orchestrator.report.terminal import say

    results = orchestrator.compare(
        *sources,
        engine=engine,
        rules=rules,
        estimand=estimand.value if estimand else None,
        margin=margin,
        out=out,
        stall_s=stall_s,
        names=names,
        routes=routes,
    )
    show(results.summary, as_json)
    if not as_json:
        say(
            Console(), f"Report: {out / 'report.html'}" if out else "--out DIR writes the full report.", "dim"
        )
    raise typer.Exit(results.exit_status)
