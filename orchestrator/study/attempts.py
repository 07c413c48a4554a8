"""The attempts at each episode, and who may make the next one.

A harness works in `running/<name>/`, since it starts before it has an episode. A claim is a locked file that
names that folder, so whoever next gets the lock can file what a dead owner left. Claims work between
threads, processes and nodes alike.
"""

import contextlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from orchestrator.results.episodes import Episode
from orchestrator.study.locks import is_locked, take_lock
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from routekit.files import flush_to_disk, write_json

ATTEMPT_NAME = re.compile(r"attempt-([1-9][0-9]*)")


@dataclass(frozen=True)
class AttemptHistory:
    """An episode's attempts, oldest first. One that was interrupted has no result."""

    attempts: list[tuple[Path, AttemptResult | None]]

    @property
    def scored(self) -> tuple[Path, AttemptResult] | None:
        scored = ((path, result) for path, result in self.attempts if result and result.outcome == "scored")
        return next(scored, None)

    @property
    def failures(self) -> int:
        return sum(1 for _, result in self.attempts if result and result.outcome == "missing")

    @property
    def reasons(self) -> str:
        """Why the attempts ended, each cause once."""
        return "; ".join(dict.fromkeys(result.reason for _, result in self.attempts if result))

    def is_settled(self, cap: int) -> bool:
        return self.scored is not None or self.failures >= cap


class Attempts:
    def __init__(self, study: Path) -> None:
        self.study = study
        self._episodes = study / "episodes"
        self._running = study / "running"
        self._claims = study / "claims"

    def folder(self, episode: Episode) -> Path:
        return self._episodes / episode.path

    def history(self, episode: Episode) -> AttemptHistory:
        attempts = attempt_folders(self.folder(episode))
        return AttemptHistory([(attempt, _read_result(attempt)) for attempt in attempts])

    def new_running_folder(self) -> Path:
        folder = self._running / uuid.uuid4().hex[:12]
        folder.mkdir(parents=True)
        return folder

    def claim(self, episode: Episode) -> "Claim | None":
        """The sole right to attempt the episode, or None while someone else has it."""
        self._claims.mkdir(exist_ok=True)
        lock = take_lock(self._claim_file(episode, "lock"))
        if lock is None:
            return None
        claim = Claim(self, episode, lock, self._claim_file(episode, "json"))
        claim.file()
        return claim

    def is_claimed(self, episode: Episode) -> bool:
        return is_locked(self._claim_file(episode, "lock"))

    def _claim_file(self, episode: Episode, suffix: str) -> Path:
        return self._claims / f"{'+'.join(episode.path.parts)}.{suffix}"

    def under_way(self) -> Iterator[tuple[Episode, Path]]:
        """Each episode that has a harness at work, or had one when its owner died, and that harness's folder."""
        for note in sorted(self._claims.glob("*.json")):
            with contextlib.suppress(FileNotFoundError):
                episode, name = json.loads(note.read_bytes())
                yield Episode(*episode), self._running / name

    def recover(self) -> None:
        """Keep the attempts of killed runs, and remove their claims and unused folders. No worker may be running."""
        for episode, _ in list(self.under_way()):
            if not (claim := self.claim(episode)):
                raise InputError(
                    f"{self.study}: a cluster job is still driving {episode}; let it finish, or cancel it"
                )
            claim.release()
        for folder in (self._running, self._claims):
            shutil.rmtree(folder, ignore_errors=True)


class Claim:
    """The lock on an episode, with a note of the folder in which its harness works."""

    def __init__(self, attempts: Attempts, episode: Episode, lock: BinaryIO, note: Path) -> None:
        self._attempts, self._episode, self._lock, self._note = attempts, episode, lock, note

    def work_in(self, running_folder: Path) -> None:
        write_json(self._note, [self._episode, running_folder.name], indent=None)

    def file(self) -> None:
        """Move the harness's folder, if there is one, from `running/` to the episode's next `attempt-N`."""
        with contextlib.suppress(FileNotFoundError):
            running_folder = self._attempts.study / "running" / json.loads(self._note.read_bytes())[1]
            if running_folder.exists():
                from orchestrator.study.inputs import record_inputs  # too slow an import for `status`

                record_inputs(running_folder)
                add_attempt(running_folder, self._attempts.folder(self._episode))
            self._note.unlink()

    def release(self) -> None:
        self.file()
        self._lock.close()


def attempt_folders(episode_folder: Path) -> list[Path]:
    """Oldest first."""
    return [episode_folder / f"attempt-{number}" for number in _numbers(episode_folder)]


def add_attempt(attempt: Path, episode_folder: Path) -> None:
    episode_folder.mkdir(parents=True, exist_ok=True)
    attempt.rename(episode_folder / f"attempt-{max(_numbers(episode_folder), default=0) + 1}")
    flush_to_disk(episode_folder)


def _numbers(folder: Path) -> list[int]:
    """The numbers of an episode's attempts, in order. There may be gaps, where a user has deleted one."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (twice as fast, and a study has thousands)
    except FileNotFoundError:
        return []
    return sorted(int(match[1]) for name in names if (match := ATTEMPT_NAME.fullmatch(name)))


def _read_result(attempt: Path) -> AttemptResult | None:
    try:
        return AttemptResult.read(attempt)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{attempt / 'result.json'} is damaged ({error}); delete this file to drive the episode again"
        ) from error
