"""`orchestrator compare`: the paired analysis for results that already exist."""

import json
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli import options


class EstimandChoice(str, Enum):
    like = "like"
    these = "these"


ESTIMAND_HELP = "What the verdict is about: routes like these, or exactly these routes."
SOURCE_HELP = "A study, a result file, a folder of result files, or a quoted pattern such as 'rep*/a.json'."


def compare(
    baseline: Annotated[Path, typer.Argument(help=SOURCE_HELP, show_default=False)],
    candidate: Annotated[
        Path | None, typer.Argument(help="The same; without it, the baseline's totals.")
    ] = None,
    engine: Annotated[
        str | None, typer.Option(help="Which engine to take from a study that has two.")
    ] = None,
    rules: Annotated[str | None, typer.Option(help="Re-score studies under these rules first.")] = None,
    estimand: Annotated[
        EstimandChoice, typer.Option(help=ESTIMAND_HELP, case_sensitive=False)
    ] = EstimandChoice.like,
    margin: Annotated[
        float | None,
        typer.Option(min=0, max=100, help="Differences within this many DS count as equivalent (default 5)."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the report, tables and summary to this folder.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Is the candidate better than the baseline, or is that noise? Needs no simulator.

    Example: orchestrator compare results/checkpoint-a results/checkpoint-b --out a-vs-b
    """
    from rich.console import Console

    from orchestrator.analysis.looks import DecisionRule
    from orchestrator.analysis.summary import summarise
    from orchestrator.config.design import DEFAULT_MARGIN_DS
    from orchestrator.report.terminal import print_summary, say
    from orchestrator.workflows.compare import compare_sources, write_comparison
    from routekit.errors import InputError

    margin = DEFAULT_MARGIN_DS if margin is None else margin
    comparison = compare_sources(
        [baseline] if candidate is None else [baseline, candidate],
        engine and engine.lower(),
        rules and rules.lower(),
    )
    if comparison.registration and (estimand, margin) != (EstimandChoice.like, DEFAULT_MARGIN_DS):
        raise InputError(
            f"{baseline} registered its own margin and estimand. To ask another question of its runs, "
            "compare its two results/ENGINE folders."
        )
    summary = summarise(
        comparison, DecisionRule("these" if estimand is EstimandChoice.these else "like", margin)
    )
    if out:
        write_comparison(comparison, summary, out.expanduser())
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        console = Console()
        print_summary(summary, console)
        say(console, f"Report: {out / 'report.html'}" if out else "--out DIR writes the full report.", "dim")
    if any(total and total["missing"] for total in summary["totals"].values()):
        raise typer.Exit(1)
