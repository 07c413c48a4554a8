"""`orchestrator redrive`: one episode of a study again, in the foreground, compared with the stored drive."""

import logging
import os
from pathlib import Path

from orchestrator.config.yaml_file import expand_home
from orchestrator.scheduling.foreground import drive_in_foreground
from orchestrator.study.folder import StudyFolder, new_folder
from orchestrator.supervision.attaching import attached
from orchestrator.supervision.context import RunContext
from orchestrator.workflows.redrive.outcome import Redrive, save_and_compare
from orchestrator.workflows.redrive.stored_episode import arm_and_task, choose_episode

FOLDER = "redrives"  # in the study

log = logging.getLogger(__name__)


def redrive(
    study: str | os.PathLike[str],
    arm: str | None = None,
    route: str | int | None = None,
    seed: int | None = None,
    *,
    rerun: int = 0,
    out: str | os.PathLike[str] | None = None,
    **settings: object,
) -> Redrive:
    """Drive one episode of `study` again, and say where that drive parts from the stored one.

    The agent gets this process's standard input and output, so its prints show and `breakpoint()` works, and nothing
    times out. `arm`, `route` and `seed` may be left out where the study has only one. `settings` change the stored
    config as they do for `run`, as in `agent_config="20.pth"`. The study is only read, and may be running. The new
    drive gets a folder under `out` (default: STUDY/redrives).

    Raises InputError for bad input, and Unavailable if no server can be had.
    """
    source = StudyFolder(Path(study))
    stored = choose_episode(source, arm, None if route is None else str(route), seed, rerun)
    config, driven, task = arm_and_task(stored, settings)
    folder = StudyFolder(new_folder("redrive", expand_home(Path(out)) if out else source.folder / FOLDER))
    context = RunContext.of(config.execution, {driven.name: driven}, folder)
    log.info(f"Driving {stored.episode} again. Ctrl-C ends the drive; the study's scores stay as they are.")
    with folder.locked(), attached(context) as context:
        try:
            drive = drive_in_foreground(context, task)
        finally:
            folder.attempts.recover()
        return save_and_compare(stored, folder, driven, drive)
