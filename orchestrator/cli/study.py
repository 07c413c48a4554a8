"""The commands that take a study: `report`, `rescore`, `status` and `clean`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

import orchestrator
from orchestrator import InputError, Unavailable
from orchestrator.cli import options
from orchestrator.cli.calibration_output import (
    is_calibration,
    report_calibration,
    running_night,
    show_last_night,
)
from orchestrator.cli.console import say

if TYPE_CHECKING:
    from orchestrator.results.summary import Summary


def present(workflow: Callable[[], "orchestrator.Results"], as_json: bool) -> NoReturn:
    """Print the table that the workflow gives, even if it stopped early or could not write its report."""
    try:
        results = workflow()
    except (InputError, Unavailable) as error:
        if partial := getattr(error, "results", None):
            show(partial.summary, as_json)
        raise
    show(results.summary, as_json)
    say(f"Report: {results.folder}/report.html")
    raise typer.Exit(results.exit_status)


def show(summary: "Summary", as_json: bool) -> None:
    import json

    from rich.console import Console

    from orchestrator.report.terminal import print_summary

    if as_json:
        print(json.dumps(summary.as_json(), indent=2))
    else:
        print_summary(summary, Console())


def report(folder: options.Study, as_json: options.AsJson = False) -> None:
    """Rebuild a study's table and report from its episodes, or a calibration's from its history."""
    if is_calibration(folder := folder.expanduser()):
        report_calibration(folder, as_json)
    present(lambda: orchestrator.write_report(folder), as_json)


def rescore(
    folder: options.Study,
    rules: Annotated[
        str | None,
        typer.Option(
            help="leaderboard-1.0, leaderboard-2.0, leaderboard-2.1 or bench2drive.", metavar="NAME"
        ),
    ] = None,
    stall_s: options.StallLimit = None,
    as_json: options.AsJson = False,
) -> None:
    """Score a finished study under other rules or with a stall limit, with no simulator.

    The study's own results stay; the new ones go to a folder in STUDY/rescored.
    """
    present(lambda: orchestrator.rescore(folder, rules, stall_s), as_json)


def status(folder: options.Study, as_json: options.AsJson = False) -> None:
    """Show how far a study is, also while it runs; or a calibration's running or last night."""
    import json
    from dataclasses import asdict

    from orchestrator.study.status import describe, read_status

    if is_calibration(folder := folder.expanduser()):
        if (night := running_night(folder)) is None:
            show_last_night(folder, as_json)
            return
        folder = night
    found = read_status(folder)
    print(json.dumps(asdict(found), indent=2) if as_json else describe(found))


def clean(folder: options.Study) -> None:
    """Remove the containers, processes and scratch files that a killed run of this study left. Results stay."""
    from orchestrator.runtimes import make_runtime
    from orchestrator.study.folder import StudyFolder
    from orchestrator.study.locks import LOCK

    study = StudyFolder(folder)
    never_started = not study.exists and (study.folder / LOCK).exists()  # killed before its first episode
    runtime = "process" if never_started else study.manifest().settings.runtime
    with study.locked():
        study.attempts.recover()  # first, since it refuses while a cluster job is at work
        removed = make_runtime(runtime, study.label).clean()
    print("\n".join(f"Removed {thing}" for thing in removed) or "Nothing was left.")
