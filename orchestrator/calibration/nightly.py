"""Driving a night, judging it, and adding it to the history."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from orchestrator.analysis.pairing import driving_score
from orchestrator.calibration.history import (
    BASELINE_NIGHTS,
    FILE_NAME,
    History,
    Night,
    PanelScores,
    Terms,
)
from orchestrator.calibration.judging import first_status, second_status, suspect_sides
from orchestrator.config import Config
from orchestrator.design import Design
from orchestrator.errors import Unavailable
from orchestrator.progress import say
from orchestrator.run import run_study
from orchestrator.study.folder import Manifest, Study, new_folder
from orchestrator.study.locks import LOCK, take_lock
from orchestrator.study.results import read_comparison
from routekit.errors import InputError

NIGHTS = "nights"


@contextlib.contextmanager
def calibration_folder(folder: Path) -> Iterator[None]:
    """Be the history's only writer."""
    try:
        if not (folder / NIGHTS).is_dir() and any(folder.glob("[!.]*")):
            raise InputError(f"{folder}: holds other files and no calibration; choose a new or empty folder")
        (folder / NIGHTS).mkdir(parents=True, exist_ok=True)
        lock = take_lock(folder / LOCK)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot hold a calibration ({error.strerror}); choose another --out"
        ) from error
    if lock is None:
        raise Unavailable(f"{folder}: an earlier night is still running, so this one is skipped")
    with lock:
        yield


def add_nights(config: Config, folder: Path, whole_baseline: bool, start_again: bool) -> History:
    """One night or, with `whole_baseline`, as many as the baseline still lacks."""
    panel = config.model_copy(update={"seeds": 1, "reruns": 0, "design": Design()})
    history = _with_another_night(None if start_again else History.read(folder), panel, folder)
    if start_again and (folder / FILE_NAME).exists():  # only now, so that a night that fails costs nothing
        (folder / FILE_NAME).rename(folder / time.strftime("history-until-%Y%m%d-%H%M%S.json"))
    history.write(folder)
    while whole_baseline and not history.has_baseline and history.nights[-1].status == "baseline":
        say(f"The baseline has {len(history.baseline)} of {BASELINE_NIGHTS} nights.")
        history = _with_another_night(history, panel, folder)
        history.write(folder)
    return history


def _with_another_night(earlier: History | None, config: Config, folder: Path) -> History:
    study, scores, missing = _drive(
        config, folder, "night", lambda now: _refuse_another_panel(folder, earlier, now)
    )
    manifest = study.manifest()
    history = earlier or History(terms=Terms.of(manifest), routes=[route.id for route in manifest.routes])
    status, second_pass = first_status(history, scores), PanelScores()
    if suspects := suspect_sides(history, scores):
        say(
            f"Tonight's scores on {' and '.join(suspects)} are unlike the baseline's; "
            "driving the panel again."
        )
        again = config.model_copy(update={"engine": suspects[0] if len(suspects) == 1 else "both"})
        _, second_pass, also_missing = _drive(again, folder, "second-pass", lambda _: None)
        status, missing = second_status(history, second_pass), missing + also_missing
    night = Night(
        study=str(study.folder.relative_to(folder.resolve())),
        time=datetime.now().astimezone(),
        status=status,
        scores=scores,
        missing=missing,
        changed=Terms.of(manifest).changed_since(history.terms),
        second_pass=second_pass,
    )
    return history.model_copy(update={"nights": [*history.nights, night]})


def _drive(
    config: Config, folder: Path, kind: str, vet: Callable[[Manifest], None]
) -> tuple[Study, PanelScores, int]:
    study = Study(new_folder(kind, folder / NIGHTS))
    run_study(config, study, introduce=lambda manifest, _: vet(manifest))
    sides = read_comparison(study).sides
    scores = {
        side.name: {run.route_id: driving_score(run.record) for run in side.runs if run.record}
        for side in sides
    }
    return study, scores, sum(run.record is None for side in sides for run in side.runs)


def _refuse_another_panel(folder: Path, history: History | None, manifest: Manifest) -> None:
    """A changed agent or image is what the alarm is for, so only an unfinished baseline refuses one."""
    if history is None:
        return
    now, before = Terms.of(manifest), history.terms
    remedy = "Undo that, or give --new-baseline to put this history aside and start again"
    if (now.panel, now.rules, now.simulator) != (before.panel, before.rules, before.simulator):
        raise InputError(
            f"{folder}: its nights had other routes, engines, rules or another simulator. {remedy}."
        )
    if not history.has_baseline and (changed := now.changed_since(before)):
        raise InputError(
            f"{folder}: its baseline is unfinished, and these have changed: {', '.join(changed)}. {remedy}."
        )
