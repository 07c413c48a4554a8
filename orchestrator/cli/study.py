"""The commands that take a study: `report`, `rescore`, `status` and `clean`."""

import errno
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli import options

if TYPE_CHECKING:
    from pathlib import Path

    from orchestrator.results.comparison import Comparison
    from orchestrator.study.folder import StudyFolder


def publish(study: "StudyFolder", as_json: bool) -> int:
    """Write the study's outputs and print its summary. Gives the exit status."""
    from orchestrator.study.results import read_comparison

    return _publish(read_comparison(study), study.folder, as_json)


def _publish(comparison: "Comparison", folder: "Path", as_json: bool) -> int:
    import json

    from rich.console import Console

    from orchestrator.analysis.summary import summarise
    from orchestrator.cli.console import say
    from orchestrator.report.outputs import write_outputs
    from orchestrator.report.terminal import print_summary
    from orchestrator.study.results import write_leaderboard_files
    from routekit.errors import InputError

    summary = summarise(comparison)
    try:
        write_leaderboard_files(comparison, folder)
        write_outputs(comparison, summary, folder)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(
            f"{folder}: cannot hold the report ({error.strerror}); "
            f"`orchestrator compare STUDY --rules {comparison.rules} --out DIR` writes it elsewhere"
        ) from error
    finally:  # the table is worth having even so
        if as_json:
            print(json.dumps(summary, indent=2))
        else:
            print_summary(summary, Console())
    say(f"Report: {folder / 'report.html'}")
    runs = [run for side in comparison.sides for run in side.runs]
    return int(any(run.record is None or run.disagreements for run in runs))


def report(folder: options.Study, as_json: options.AsJson = False) -> None:
    """Rebuild a study's table and report from its episodes."""
    from orchestrator.study.folder import StudyFolder

    raise typer.Exit(publish(StudyFolder(folder), as_json))


def rescore(
    folder: options.Study,
    rules: Annotated[
        str, typer.Option(help="leaderboard-2.0, leaderboard-2.1 or bench2drive.", metavar="NAME")
    ],
    as_json: options.AsJson = False,
) -> None:
    """Judge a finished study under other rules, with no simulator.

    The study's own results stay; the new ones go to STUDY/rescored/NAME.
    """
    from orchestrator.study.folder import StudyFolder
    from orchestrator.workflows.rescore import rescored

    study = StudyFolder(folder)
    comparison = rescored(study, rules)
    raise typer.Exit(_publish(comparison, study.folder / "rescored" / comparison.rules, as_json))


def status(folder: options.Study, as_json: options.AsJson = False) -> None:
    """Show how far a study is, also while it runs."""
    import json

    from orchestrator.study.status import describe, read_status

    found = read_status(folder)
    print(json.dumps(found, indent=2) if as_json else describe(found))


def clean(folder: options.Study) -> None:
    """Remove the containers, processes and scratch files that a killed run of this study left. Results stay."""
    from orchestrator.runtimes import make_runtime
    from orchestrator.study.folder import StudyFolder
    from orchestrator.study.locks import LOCK

    study = StudyFolder(folder)
    unborn = not study.exists and (study.folder / LOCK).exists()  # killed before its first episode
    runtime = "process" if unborn else study.manifest().settings.runtime
    with study.locked():
        study.attempts.recover()  # first, since it refuses while a cluster job is at work
        removed = make_runtime(runtime, study.label).clean()
    print("\n".join(f"Removed {thing}" for thing in removed) or "Nothing was left.")
