"""How far a study is. It imports neither pydantic nor NumPy, so that it answers at once."""

import contextlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

from orchestrator.results.episodes import episodes_of
from orchestrator.study import FORMAT, MANIFEST
from orchestrator.study.attempts import Attempts
from orchestrator.study.locks import LOCK, is_locked
from routekit.episode.heartbeat import last_beat

COUNTS = ("scored", "missing", "to_do", "failed_attempts")


def read_status(folder: Path) -> dict[str, Any]:
    folder = folder.expanduser()
    attempts, locked = Attempts(folder), folder.is_dir() and is_locked(folder / LOCK)
    if locked and not (folder / MANIFEST).exists():
        return {"running": True, "simulator": None, "sides": {}, "under_way": []}
    simulator, arms, drives, cap = _read_manifest(folder / MANIFEST)
    counts: dict[str, Counter[str]] = {arm: Counter() for arm in arms}
    for episode in episodes_of(drives, arms):
        history = attempts.history(episode)
        state = "scored" if history.scored else "missing" if history.is_settled(cap) else "to_do"
        counts[episode.arm][state] += 1
        counts[episode.arm]["failed_attempts"] += history.failures
    under_way = [
        {"episode": str(episode), "ticks": beat.ticks, "phase": beat.phase.name.lower()}
        for episode, workplace in attempts.under_way()
        if attempts.is_claimed(episode)
        for beat in [last_beat(workplace)]
    ]
    return {
        "running": locked or bool(under_way),
        "simulator": simulator,
        "sides": {arm: {key: count[key] for key in COUNTS} for arm, count in counts.items()},
        "under_way": under_way,
    }


def _read_manifest(path: Path) -> tuple[str, list[str], list[tuple[str, int, int]], int]:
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


def describe(status: dict[str, Any]) -> str:
    if not status["sides"]:
        return "Starting: checking the agent and launching the first servers."
    state = "Finished"
    if status["running"]:
        state = "Running"
    elif any(arm["to_do"] for arm in status["sides"].values()):
        state = "Stopped; repeat its command to resume"
    lines = [state + (" (stand-in)." if status["simulator"] == "standin" else ".")]
    lines += [
        f"{name}: {arm['scored']} scored, {arm['missing']} missing, {arm['to_do']} to do; "
        f"{arm['failed_attempts']} failed attempts"
        for name, arm in status["sides"].items()
    ]
    lines += [
        f"  {drive['episode']}: tick {drive['ticks']}, {drive['phase']}" for drive in status["under_way"]
    ]
    return "\n".join(lines)
