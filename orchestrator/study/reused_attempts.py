"""Copies other studies' attempts into a study: all of them or, if the run is killed first, none.

They are copied into a folder under `running/`, which is then renamed to `incoming/`. From there this run, or the
next one after a kill, moves them to their episodes.
"""

import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from orchestrator.results.episodes import Episode
from orchestrator.study.attempts import Attempts, add_attempt, attempt_folders
from routekit.episode import inputs
from routekit.episode.result import FILE_NAME as RESULT_FILE
from routekit.files import flush_to_disk, write_json

MARK = "reused.json"  # in an attempt that another study made
INCOMING = "incoming"
_UNCHECKED = (RESULT_FILE, inputs.PENDING_FILE, inputs.PROBE_FILE)


class StoredAttempt(NamedTuple):
    study: Path
    folder: Path
    filed: bool  # false if a killed run left it in `running/`; it then counts as interrupted


def is_reused(attempt: Path) -> bool:
    return (attempt / MARK).exists()


def holds_reused(study: Path) -> bool:
    """Whether the study has any reused attempt. An arm's name may hold a slash, so both depths are searched."""
    return any(any(study.glob(f"episodes/{arm}/route-*/*/attempt-*/{MARK}")) for arm in ("*", "*/*"))


def gather(attempts: Attempts, histories: Mapping[Episode, Sequence[StoredAttempt]]) -> Path:
    """Copy the attempts into a new running folder that is laid out like `episodes`, and return that folder.

    Hard links would not do, as a later change to the source would change this study too.
    """
    gathered = attempts.new_running_folder()

    def copy(episode: Episode) -> None:
        for number, stored in enumerate(histories[episode], 1):
            target = gathered / episode.path / f"attempt-{number}"
            _copy_folder(stored.folder, target, () if stored.filed else _UNCHECKED)
            origin = {"study": str(stored.study), "attempt": str(stored.folder.relative_to(stored.study))}
            write_json(target / MARK, {"format": 1, **origin})

    with ThreadPoolExecutor(8) as pool:  # they mostly wait for the disk
        list(pool.map(copy, histories))
    return gathered


def accept(attempts: Attempts, gathered: Path) -> None:
    """Make the gathered attempts part of the study, in one rename."""
    gathered.rename(attempts.study / INCOMING)
    flush_to_disk(attempts.study)
    file_incoming(attempts.study)


def file_incoming(study: Path) -> None:
    """Move the attempts in `incoming/` to their episodes. It is safe to repeat after a kill.

    The oldest go first, so that an episode never has its score without the broken attempts before it.
    """
    incoming = study / INCOMING
    for episode in [path for arm in ("*", "*/*") for path in incoming.glob(f"{arm}/route-*/seed-*")]:
        for attempt in attempt_folders(episode):
            add_attempt(attempt, study / "episodes" / episode.relative_to(incoming))
    if incoming.exists():
        shutil.rmtree(incoming)


def _copy_folder(source: Path, target: Path, without: Sequence[str] = ()) -> None:
    """Unlike `copytree` it flushes, skips pipes, and makes a writable copy of a read-only archive."""
    target.mkdir(parents=True)
    for entry in source.iterdir():
        if entry.is_symlink() and not (entry.is_file() and source.name.startswith("attempt-")):
            (target / entry.name).symlink_to(entry.readlink())
        elif entry.is_dir():
            _copy_folder(entry, target / entry.name)
        elif entry.is_file() and entry.name not in without:
            flush_to_disk(shutil.copyfile(entry, target / entry.name))
