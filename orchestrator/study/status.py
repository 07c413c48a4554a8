"""A study's progress, by arm. It imports neither pydantic nor NumPy, so that it answers at once."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.study import FORMAT, MANIFEST
from orchestrator.study.attempts import Attempts
from orchestrator.study.locks import LOCK, is_locked
from routekit.episode.heartbeat import Beat, last_beat

TIME_LEFT = "running/time-left.txt"


@dataclass
class EpisodeCounts:
    scored: int = 0
    missing: int = 0  # given up
    to_do: int = 0
    failed_attempts: int = 0


@dataclass(frozen=True)
class RunningEpisode:
    episode: str
    ticks: int
    phase: str  # as of its last heartbeat
    completion: float  # of its route, in percent
    speed: float | None  # simulated time over wall time; None before its first tick

    @classmethod
    def of(cls, episode: Episode, beat: Beat) -> "RunningEpisode":
        completion = round(100 * beat.completion, 1)
        return cls(str(episode), beat.ticks, beat.phase.name.lower(), completion, beat.speed or None)

    def __str__(self) -> str:
        if not self.speed:
            return f"{self.episode}: {self.phase.replace('_', ' ')}"
        return f"{self.episode}: {self.completion:.0f}% of its route, tick {self.ticks}, {self.speed:.3g}x real time"


@dataclass(frozen=True)
class StudyStatus:
    running: bool
    simulator: str | None  # None until the study has a manifest
    sides: dict[str, EpisodeCounts]  # by arm
    under_way: list[RunningEpisode]
    time_left: str = ""  # as the running command last estimated it


def drives_under_way(attempts: Attempts) -> Iterator[tuple[Episode, Beat]]:
    for episode, running_folder in attempts.under_way():
        if attempts.is_claimed(episode):
            yield episode, last_beat(running_folder)


def publish_time_left(attempts: Attempts, time_left: str) -> None:
    (attempts.study / TIME_LEFT).write_text(time_left)


def read_status(folder: Path) -> StudyStatus:
    folder = folder.expanduser()
    attempts, locked = Attempts(folder), folder.is_dir() and is_locked(folder / LOCK)
    if locked and not (folder / MANIFEST).exists():
        return StudyStatus(True, None, {}, [])
    simulator, arms, route_seeds, most_attempts = _read_manifest(folder / MANIFEST)
    by_arm = {arm: EpisodeCounts() for arm in arms}
    for episode in episodes_of(route_seeds, arms):
        history, counts = attempts.history(episode), by_arm[episode.arm]
        counts.failed_attempts += history.failures
        if history.scored:
            counts.scored += 1
        elif history.is_settled(most_attempts):
            counts.missing += 1
        else:
            counts.to_do += 1
    under_way = [RunningEpisode.of(*drive) for drive in drives_under_way(attempts)]
    time_left = ""
    with contextlib.suppress(FileNotFoundError):
        time_left = (folder / TIME_LEFT).read_text() if locked else ""
    return StudyStatus(locked or bool(under_way), simulator, by_arm, under_way, time_left)


def _read_manifest(path: Path) -> tuple[str, list[str], list[tuple[str, int, int]], int]:
    """The simulator, arms, route seeds and attempt limit. Only an old or damaged file needs pydantic."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        data = json.loads(path.read_bytes())
        if data["format"] == FORMAT:
            return (
                data["simulator"],
                [arm["name"] for arm in data["arms"]],
                data["route_seeds"],
                data["attempts"],
            )
    from orchestrator.study.folder import StudyFolder

    manifest = StudyFolder(path.parent).manifest()  # it migrates an old file, or names the fault of a bad one
    return (
        manifest.simulator,
        [arm.name for arm in manifest.arms],
        list(manifest.route_seeds),
        manifest.attempts,
    )


def describe(status: StudyStatus) -> str:
    if not status.sides:
        return "Starting: checking the agent and launching the first servers."
    state = "Finished"
    if status.running:
        state = "Running"
    elif any(arm.to_do for arm in status.sides.values()):
        state = "Stopped; repeat its command to resume"
    lines = [state + (" (stand-in)." if status.simulator == "standin" else ".")]
    lines += [
        f"{name}: {arm.scored} scored, {arm.missing} missing, {arm.to_do} to do; "
        f"{arm.failed_attempts} failed attempts"
        for name, arm in status.sides.items()
    ]
    lines += [f"  {drive}" for drive in status.under_way]
    lines += [f"{status.time_left.capitalize()}."] if status.time_left else []
    return "\n".join(lines)
