"""The outcome of a redrive, and its folder: a study of one route and seed whose arms are the two drives."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from orchestrator.analysis.divergence import TraceComparison, compare_traces
from orchestrator.config.arms import Arm
from orchestrator.results.episodes import Episode
from orchestrator.results.registration import RouteSeed
from orchestrator.scheduling.foreground import ForegroundDrive
from orchestrator.study import FORMAT
from orchestrator.study.attempts import AttemptHistory
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import VERSION_KEY, changes
from orchestrator.study.manifest import REDRIVE_KEY, ArmRecord, Manifest
from orchestrator.version import __version__
from orchestrator.workflows.redrive.stored_episode import REDRIVE_ARM, StoredEpisode
from routekit.agents.hosting.recording import FILE_NAME as CAMERA_FILE
from routekit.episode import inputs
from routekit.episode.file import FILE_NAME as EPISODE_FILE
from routekit.episode.result import FILE_NAME as RESULT_FILE
from routekit.errors import InputError
from routekit.trace import FILE_NAME as TRACE_FILE
from routekit.trace import Cause, Trace, read_trace

STORED_ARM = "stored"


@dataclass(frozen=True)
class DriveOutcome:
    """How one of the two drives ended."""

    ds: float | None  # None unless it was driven to an end that the rules know
    ending: str  # the leaderboard's status with any crash of the agent, or why there is no score
    time_s: float | None  # simulated; None without a trace
    folder: Path | None  # of the attempt, with its trace and logs


@dataclass(frozen=True)
class Redrive:
    episode: Episode  # of the study
    simulator: Literal["standin", "carla"]  # of the new drive
    stored: DriveOutcome
    new: DriveOutcome
    interrupted: bool  # the user ended it early
    comparison: TraceComparison | None  # None unless both have ticks, of one length
    identical: bool  # on every tick, and in the score and the ending
    changes: list[str]  # what is known to differ from the stored drive: settings, versions, the agent's files
    folder: Path | None  # `orchestrator clip` takes it; None if the new drive left nothing to draw


def save_and_compare(stored: StoredEpisode, folder: StudyFolder, arm: Arm, drive: ForegroundDrive) -> Redrive:
    """Make the folder a study of both drives, and compare them. InputError if the harness refused the agent."""
    history = folder.attempts.history(stored.episode._replace(arm=REDRIVE_ARM))
    attempt, result = history.attempts[-1] if history.attempts else (None, None)
    if result and result.outcome == "refused" and not drive.interrupted:
        raise InputError(f"{stored.episode}: {result.reason}")
    old_trace, new_trace = _trace(stored.attempt), _trace(attempt)
    old, new = _outcome(stored.history, stored.attempt, old_trace), _outcome(history, attempt, new_trace)
    if interrupted := drive.interrupted and new.ds is None:
        new = DriveOutcome(None, "stopped by you", new.time_s, attempt)
    comparison = None
    if old_trace and new_trace and old_trace.header.tick_s == new_trace.header.tick_s:
        comparison = compare_traces(old_trace, new_trace)
    same_end = new.ds is not None and (old.ds, old.time_s, _status(old)) == (new.ds, new.time_s, _status(new))
    if attempt:
        _copy_stored_attempt(stored, folder)
        folder.save(_manifest(stored, folder, arm, drive))
    return Redrive(
        stored.episode,
        "standin" if drive.standin or not arm.engine.real else "carla",
        old,
        new,
        interrupted,
        comparison,
        identical=bool(comparison and not comparison.divergence and same_end),
        changes=list(_changes(stored, arm, drive, attempt)),
        folder=folder.folder if history.scored and new_trace else None,
    )


def _trace(attempt: Path | None) -> Trace | None:
    with contextlib.suppress(InputError):
        return read_trace(attempt, partial=True) if attempt else None
    return None


def _outcome(history: AttemptHistory, attempt: Path | None, trace: Trace | None) -> DriveOutcome:
    time_s = max(tick.time_s for tick in trace.ticks()) if trace else None
    stopped = trace is not None and trace.ending is not None and trace.ending.cause is Cause.STOPPED
    if not history.scored or stopped:
        return DriveOutcome(None, history.reasons or "it was not driven to its end", time_s, attempt)
    result = history.scored[1]
    assert result.record
    ending = result.record["status"] + (f" ({result.reason})" if result.reason else "")
    return DriveOutcome(result.record["scores"]["score_composed"], ending, time_s, attempt)


def _status(outcome: DriveOutcome) -> str:
    """The ending without a crash's reason, whose line number changes when a print is added."""
    return outcome.ending.partition(" (")[0]


def _changes(stored: StoredEpisode, arm: Arm, drive: ForegroundDrive, attempt: Path | None) -> Iterator[str]:
    """What the stored drive did not record is left out."""
    settings = stored.manifest.settings
    before = {**stored.arm.facts, "harness": stored.arm.harness, VERSION_KEY: settings.carla_orchestrator}
    now = {**drive.facts, "harness": arm.harness, VERSION_KEY: __version__}
    used: list[inputs.Change] = []
    if stored.attempt and attempt:
        old, new = _as_written(stored.attempt), _as_written(attempt)
        for key, was, value in _leaves_of_both(old, new):
            before[key], now[key] = was, value
        written = inputs.read_written(stored.study.folder / inputs.STUDY_FOLDER)
        used = inputs.changes(inputs.Inputs.read(stored.attempt), inputs.Inputs.read(attempt), written)
    known = {key: value for key, value in now.items() if key in before}
    for listing in (changes(before, known, whole=False), inputs.listing(used)):
        yield from map(str.strip, listing.splitlines())


def _as_written(attempt: Path) -> dict[str, Any]:
    """The episode file's settings as plain JSON, since `EpisodeFile` fills in what an earlier release left out."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        episode = json.loads((attempt / EPISODE_FILE).read_bytes())
        origin = "started by you" if episode["server"].get("attached") else "launched"
        return {**episode["setup"], "the server": origin}
    return {}


def _leaves_of_both(
    old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key with both its values. A section that is null on one side has null for all its keys."""
    for key in filter(new.__contains__, old):
        was, now = old[key], new[key]
        if isinstance(was, dict) or isinstance(now, dict):
            was, now = was or dict.fromkeys(now or ()), now or dict.fromkeys(was or ())
            yield from _leaves_of_both(was, now, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", was, now


def _copy_stored_attempt(stored: StoredEpisode, folder: StudyFolder) -> None:
    if source := stored.attempt:
        target = folder.attempts.folder(stored.episode._replace(arm=STORED_ARM)) / "attempt-1"
        target.mkdir(parents=True)
        for name in (EPISODE_FILE, RESULT_FILE, TRACE_FILE, CAMERA_FILE):
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(source / name, target / name)


def _manifest(stored: StoredEpisode, folder: StudyFolder, arm: Arm, drive: ForegroundDrive) -> Manifest:
    """Its identity matches no run's, so that nothing resumes it or reuses a drive that a debugger could alter."""
    manifest, record, study = stored.manifest, stored.arm, stored.study.folder
    agents: Any = manifest.config["agents"]
    names = (STORED_ARM, REDRIVE_ARM)
    arms = [
        record.model_copy(update={"name": STORED_ARM, "agent": STORED_ARM, "calibration_scores": {}}),
        ArmRecord(
            name=REDRIVE_ARM,
            agent=REDRIVE_ARM,
            engine=arm.engine.name,
            harness=arm.harness,
            facts={**drive.facts, "agent": Path(arm.agent.file).name},
        ),
    ]
    changed = {
        "format": FORMAT,
        "simulator": "standin" if drive.standin else manifest.simulator,
        "identity": {REDRIVE_KEY: str(study)},
        "config": {**manifest.config, "agents": dict.fromkeys(names, agents[record.agent])},
        "attempts": 1,
        "arms": arms,
        "routes": [route for route in manifest.routes if route.id == stored.episode.route_id],
        "route_seeds": [RouteSeed(*stored.episode[1:4])],
        "maps": {town: os.path.relpath(study / path, folder.folder) for town, path in manifest.maps.items()},
        "notes": [f"A redrive of {stored.episode}, for debugging. It is no part of any study's scores."],
    }
    return manifest.model_copy(update=changed)
