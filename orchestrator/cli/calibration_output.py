"""What `calibrate`, `report` and `status` print for a calibration's folder."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from orchestrator.cli.console import say
from orchestrator.study import MANIFEST, NIGHTS
from orchestrator.study.locks import LOCK, is_locked
from routekit.errors import InputError

if TYPE_CHECKING:
    from orchestrator.results.calibration import CalibrationSummary


def is_calibration(folder: Path) -> bool:
    return (folder / NIGHTS).is_dir() and not (folder / MANIFEST).exists()


def running_night(folder: Path) -> Path | None:
    return next((lock.parent for lock in (folder / NIGHTS).glob(f"*/{LOCK}") if is_locked(lock)), None)


def report_calibration(folder: Path, as_json: bool) -> NoReturn:
    from orchestrator.report.calibration import write_calibration

    summary = _summary(folder)
    write_calibration(summary, folder)
    _show(summary, as_json)
    say(f"Report: {folder / 'report.html'}")
    raise typer.Exit(summary.exit_status)


def show_last_night(folder: Path, as_json: bool) -> None:
    _show(_summary(folder), as_json)


def _summary(folder: Path) -> "CalibrationSummary":
    from orchestrator.analysis.calibration import summarise_history
    from orchestrator.results.calibration import CalibrationHistory

    if (history := CalibrationHistory.read(folder)) is None:
        raise InputError(
            f"{folder} has no finished night yet; `orchestrator calibrate --out {folder}` drives one"
        )
    return summarise_history(history)


def _show(summary: "CalibrationSummary", as_json: bool) -> None:
    from rich.console import Console

    from orchestrator.report.calibration import print_calibration

    if as_json:
        print(json.dumps(summary.model_dump(mode="json"), indent=2))
    else:
        print_calibration(summary, Console())
