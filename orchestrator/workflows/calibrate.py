"""`orchestrator calibrate`: drives the panel, tests its scores for drift, and adds the night to the history."""

import contextlib
import functools
import logging
import shutil
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from orchestrator.analysis.calibration import first_status, second_status, suspect_arms
from orchestrator.analysis.drift import MIN_ROUTES
from orchestrator.config.design import Design
from orchestrator.config.schema import Config
from orchestrator.errors import Unavailable
from orchestrator.results.calibration import (
    BASELINE_NIGHTS,
    FILE_NAME,
    CalibrationHistory,
    Night,
    PanelScores,
)
from orchestrator.study import NIGHTS
from orchestrator.study.calibration import (
    changed_conditions,
    conditions_of,
    first_conditions,
    is_only_the_upgrade,
)
from orchestrator.study.folder import StudyFolder, new_folder
from orchestrator.study.inputs import FoundInputs, StudyInputs
from orchestrator.study.locks import LOCK, take_lock
from orchestrator.study.manifest import Manifest
from orchestrator.study.results import read_comparison
from orchestrator.workflows.run import CalibrationNight, run_study
from orchestrator.workflows.runner import arms_of, with_simulator_found
from routekit.episode.inputs import Inputs
from routekit.errors import InputError

log = logging.getLogger(__name__)


@contextlib.contextmanager
def calibration_folder(folder: Path) -> Iterator[None]:
    """Create the folder, and hold its lock. A new one that got no night is removed again."""
    is_new = not folder.exists()
    try:
        if not (folder / NIGHTS).is_dir() and any(folder.glob("[!.]*")):
            raise InputError(f"{folder} holds other files and no calibration; choose a new or empty folder")
        (folder / NIGHTS).mkdir(parents=True, exist_ok=True)
        lock = take_lock(folder / LOCK)
    except OSError as error:
        raise InputError(
            f"{folder} cannot hold a calibration ({error.strerror}); choose another --out"
        ) from error
    if lock is None:
        raise Unavailable(f"{folder}: an earlier night is still running, so this one is skipped")
    with lock:
        try:
            yield
        finally:
            if is_new and not any((folder / NIGHTS).iterdir()):
                shutil.rmtree(folder)


def add_nights(config: Config, folder: Path, whole_baseline: bool, start_again: bool) -> CalibrationHistory:
    """Drive one night and add it to the history. With `whole_baseline`, drive all that the baseline still lacks."""
    if len(config.agents) > 1:
        raise InputError(
            "a calibration follows one agent; choose it with --agent, and give each its own --out"
        )
    panel = config.model_copy(update={"seeds": 1, "reruns": 0, "design": Design(), "reuse": []})
    panel = with_simulator_found(panel)
    history = _with_another_night(None if start_again else CalibrationHistory.read(folder), panel, folder)
    if start_again and (folder / FILE_NAME).exists():  # only now, so that a night that fails costs nothing
        (folder / FILE_NAME).rename(folder / time.strftime("history-until-%Y%m%d-%H%M%S.json"))
    history.write(folder)
    if len(history.routes) < MIN_ROUTES:
        log.warning(
            f"With fewer than {MIN_ROUTES} routes, this calibration can measure noise but never test for drift."
        )
    while whole_baseline and not history.has_baseline and history.nights[-1].status == "baseline":
        log.info(f"The baseline has {len(history.baseline)} of {BASELINE_NIGHTS} nights.")
        history = _with_another_night(history, panel, folder)
        history.write(folder)
    return history


def _with_another_night(
    earlier: CalibrationHistory | None, config: Config, folder: Path
) -> CalibrationHistory:
    tonight = CalibrationNight(earlier, functools.partial(_refuse_another_panel, folder, earlier))
    study, scores, missing = _drive(config, folder, "night", tonight)
    manifest, inputs = study.manifest(), StudyInputs(study.folder)
    record = inputs.record(next(iter(arms_of(config).values())))
    history = earlier or CalibrationHistory(
        terms=first_conditions(manifest, record, inputs.written),
        routes=[route.id for route in manifest.routes],
    )
    used = {
        arm.name: FoundInputs(record.engines.get(arm.engine, Inputs()), Inputs()) for arm in manifest.arms
    }
    changed = changed_conditions(history, manifest, used, inputs.written)
    _refuse_another_panel(folder, earlier, manifest, changed)  # again, for a change while it drove
    status, second_pass = first_status(history, scores), PanelScores()
    if suspects := suspect_arms(history, scores):
        log.info(
            f"Tonight's scores on {' and '.join(suspects)} are unlike the baseline's; "
            "driving the panel again."
        )
        # On every engine: together they decide the dense routes, the routes' ids and the traffic's models.
        _, again, also_missing = _drive(
            config, folder, "second-pass", CalibrationNight(None, lambda *_: None)
        )
        second_pass = {arm: again[arm] for arm in suspects}
        status, missing = second_status(history, second_pass), missing + also_missing
    night = Night(
        study=str(study.folder.relative_to(folder.resolve())),
        time=datetime.now().astimezone(),
        status=status,
        scores=scores,
        missing=missing,
        changed=changed,
        second_pass=second_pass,
    )
    return history.model_copy(update={"nights": [*history.nights, night]})


def _drive(
    config: Config, folder: Path, kind: str, night: CalibrationNight
) -> tuple[StudyFolder, PanelScores, int]:
    study = StudyFolder(new_folder(kind, folder / NIGHTS))
    try:
        run_study(config, study, night=night)
    except InputError:
        if not study.exists:  # refused before its first episode
            shutil.rmtree(study.folder, ignore_errors=True)
        raise
    arms = read_comparison(study).arms
    scores = {arm.name: {one.route_id: one.score.ds for one in arm.episodes if one.score} for arm in arms}
    return study, scores, sum(one.score is None for arm in arms for one in arm.episodes)


def _refuse_another_panel(
    folder: Path, history: CalibrationHistory | None, manifest: Manifest, changed: list[str]
) -> None:
    """Raise InputError if the routes, engines or rules differ from the history's.

    Another agent or image is refused only while the baseline is unfinished.
    """
    if history is None:
        return
    now, before = conditions_of(manifest), history.terms
    remedy = "Undo that, or give --new-baseline to put this history aside and start again"
    if (now.panel, now.rules, now.simulator) != (before.panel, before.rules, before.simulator):
        raise InputError(
            f"{folder}: its nights had other routes, engines, rules or another simulator. {remedy}."
        )
    if now.stall_s != before.stall_s:
        raise InputError(
            f"{folder}: its nights had another `limits.stall_s` ({before.stall_s or 'none'}). {remedy}."
        )
    if not history.has_baseline and changed and not is_only_the_upgrade(history, changed):
        raise InputError(
            f"{folder}: its baseline is unfinished, and these have changed: {', '.join(changed)}. {remedy}."
        )
