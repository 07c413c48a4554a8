"""An earlier study whose episodes another reuses. It is only read."""

import gzip
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.results.episodes import Episode
from orchestrator.results.registration import EarlierResults, Registration, RouteSeed
from orchestrator.study import MANIFEST
from orchestrator.study.attempts import attempt_folders
from orchestrator.study.folder import StudyFolder
from orchestrator.study.inputs import stored_inputs
from orchestrator.study.locks import LOCK, is_locked
from orchestrator.study.manifest import ArmRecord
from orchestrator.study.reused_attempts import INCOMING, StoredAttempt, is_reused
from orchestrator.study.stored_agents import StoredAgent
from routekit.episode.file import FILE_NAME as EPISODE_FILE
from routekit.episode.file import EpisodeFile
from routekit.episode.inputs import PARTIAL_FLAG, Inputs
from routekit.episode.result import FILE_NAME as RESULT_FILE
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from routekit.files import file_hash
from routekit.routes.route import Route
from routekit.routes.route_xml import read_routes
from routekit.trace import FILE_NAME as TRACE_FILE

DRIVEN_AHEAD = "they were driven ahead of that study's last look, where only the short drives had time to end"


class NotReusable(Exception):
    """An episode cannot be reused. The message is a clause that says why."""


class SourceAttempt(NamedTuple):
    stored: StoredAttempt
    fingerprint: str  # a hash of its result or trace, which identifies the drive in every copy
    scored: bool


class Source:
    def __init__(self, folder: Path) -> None:
        """Open the study. Raises InputError if it is running, is no study, or cannot supply any episode."""
        self._study = StudyFolder(folder)
        self.folder = self._study.folder
        self.require_idle()
        if not self._study.exists:
            raise InputError(
                f"{self.folder} is not a study, as it has no {MANIFEST}; give an earlier run's --out folder, "
                "or leave it out of `reuse`"
            )
        self.manifest = self._study.manifest()
        if self.manifest.format == 1:
            raise InputError(
                f"{self.folder} was driven by carla-orchestrator 0.1.0, which did not record the agent's inputs, "
                "so none of its episodes can be reused; leave it out of `reuse`"
            )
        if (self.folder / INCOMING).exists():
            raise InputError(
                f"{self.folder} was killed as it started; repeat its command before you reuse it"
            )
        self.registration = Registration.read(self.folder)
        self.earlier_results = self.registration.earlier_results if self.registration else EarlierResults()
        self._listed = set(self.manifest.episodes)  # those of the looks that it reached
        self._unfiled = dict(self._study.attempts.under_way())
        sections: Any = self.manifest.config["agents"]
        self.agents = {
            arm.name: StoredAgent(used, written, sections[arm.agent])
            for arm in self.manifest.arms
            for record, written in [stored_inputs(self.folder, arm.agent)]
            for used in [record.engines.get(arm.engine, Inputs())]
        }

    def require_idle(self) -> None:
        attempts = self._study.attempts
        if self.folder.is_dir() and (
            is_locked(self.folder / LOCK) or any(attempts.is_claimed(one) for one, _ in attempts.under_way())
        ):
            raise InputError(
                f"{self.folder} is still running. Stuck drives finish last, so its finished episodes score too high "
                "on average. Let it finish, or stop it, before you reuse it."
            )

    def has_driven(self, arm: ArmRecord, route_id: str) -> bool:
        first = Episode(arm.name, route_id, 0)
        return first in self._listed and self._study.attempts.folder(first).parent.exists()

    def routes_of(self, arm: ArmRecord) -> list[Route]:
        """The routes as that arm drove them."""
        return read_routes(self.folder / "maps" / arm.engine / "routes.xml")

    def scored_route_seeds(self, arm: ArmRecord) -> list[RouteSeed]:
        history = self._study.attempts.history
        return [each for each in self.manifest.route_seeds if history(Episode(arm.name, *each)).scored]

    def history(self, episode: Episode) -> list[SourceAttempt]:
        """The episode's attempts that left a result or a trace, oldest first. Raises NotReusable.

        A sequential study starts episodes of its next look early. When it stops, the short drives among them have
        finished and the stuck ones are cut off. Reusing only the finished ones would bias the score, so neither are
        reused. Episodes that the source itself had reused are exempt, since it had them from its start.
        """
        attempts = [
            StoredAttempt(self.folder, folder, filed=True)
            for folder in attempt_folders(self._study.attempts.folder(episode))
        ]
        if episode in self._unfiled:
            attempts.append(StoredAttempt(self.folder, self._unfiled[episode], filed=False))
        if attempts and episode not in self._listed:
            attempts = [attempt for attempt in attempts if is_reused(attempt.folder)]
            if not attempts:
                raise NotReusable(DRIVEN_AHEAD)
        try:
            return [found for found in map(_examined, attempts) if found]
        except (OSError, EOFError, zlib.error, ValueError, TypeError, KeyError, InputError) as error:
            raise NotReusable("the stored files are damaged or incomplete") from error


def episode_file(history: list[SourceAttempt]) -> EpisodeFile | None:
    """The episode file of the last attempt that has one. Raises NotReusable if it is damaged."""
    folders = [each.stored.folder for each in history if (each.stored.folder / EPISODE_FILE).exists()]
    try:
        return EpisodeFile.read(folders[-1]) if folders else None
    except (OSError, ValueError, TypeError, KeyError, InputError) as error:
        raise NotReusable("the stored files are damaged or incomplete") from error


def _examined(attempt: StoredAttempt) -> SourceAttempt | None:
    """The attempt with its fingerprint, or None if nothing was driven. Raises an error if its files are damaged."""
    folder = attempt.folder
    result = AttemptResult.read(folder) if attempt.filed else None
    if result is None:
        trace = folder / TRACE_FILE
        return SourceAttempt(attempt, file_hash(trace), scored=False) if trace.exists() else None
    if result.outcome == "refused":  # the agent had changed or its set-up was bad, so this is no drive of it
        return None
    if result.outcome == "scored":
        if PARTIAL_FLAG in result.flags:
            raise NotReusable("the files that the agent's native code read were not recorded")
        if not result.record or not (folder / EPISODE_FILE).exists():
            raise ValueError(folder)
        with gzip.open(folder / TRACE_FILE) as whole:
            while whole.read(1 << 20):  # reading to the end makes gzip verify the checksum
                pass
    return SourceAttempt(attempt, file_hash(folder / RESULT_FILE), result.outcome == "scored")
