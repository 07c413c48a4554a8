"""How far a study is. It imports neither pydantic nor NumPy, so that it answers at once."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from orchestrator.episodes import paired
from orchestrator.study import MANIFEST
from orchestrator.study.attempts import Attempts
from orchestrator.study.locks import LOCK, is_locked
from routekit.errors import InputError
from routekit.heartbeat import last_beat

COUNTS = ("scored", "missing", "to_do", "failed_attempts")


def read_status(folder: Path) -> dict[str, Any]:
    folder = folder.expanduser()
    attempts, locked = Attempts(folder), folder.is_dir() and is_locked(folder / LOCK)
    if locked and not (folder / MANIFEST).exists():
        return {"running": True, "simulator": None, "sides": {}, "under_way": []}
    simulator, sides, drives, cap = _read_manifest(folder / MANIFEST)
    counts: dict[str, Counter[str]] = {side: Counter() for side in sides}
    for episode in paired(drives, sides):
        history = attempts.history(episode)
        state = "scored" if history.scored else "missing" if history.is_settled(cap) else "to_do"
        counts[episode.side][state] += 1
        counts[episode.side]["failed_attempts"] += history.failures
    under_way = [
        {"episode": str(episode), "ticks": beat.ticks, "phase": beat.phase.name.lower()}
        for episode, workplace in attempts.under_way()
        if attempts.is_claimed(episode)
        for beat in [last_beat(workplace)]
    ]
    return {
        "running": locked or bool(under_way),
        "simulator": simulator,
        "sides": {side: {key: count[key] for key in COUNTS} for side, count in counts.items()},
        "under_way": under_way,
    }


def _read_manifest(path: Path) -> tuple[str, list[str], list[tuple[str, int, int]], int]:
    try:
        data = json.loads(path.read_bytes())
        sides = [side["name"] for side in data["sides"]]
        return data["simulator"], sides, data["drives"], data["config"]["attempts"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        from orchestrator.study.folder import Study

        Study(path.parent).manifest()  # the full reader names the cause
        raise InputError(f"{path}: damaged; restore it from a copy") from error


def describe(status: dict[str, Any]) -> str:
    if not status["sides"]:
        return "Starting: checking the agent and launching the first servers."
    state = "Finished"
    if status["running"]:
        state = "Running"
    elif any(side["to_do"] for side in status["sides"].values()):
        state = "Stopped; repeat its command to resume"
    lines = [state + (" (stand-in)." if status["simulator"] == "standin" else ".")]
    lines += [
        f"{name}: {side['scored']} scored, {side['missing']} missing, {side['to_do']} to do; "
        f"{side['failed_attempts']} failed attempts"
        for name, side in status["sides"].items()
    ]
    lines += [
        f"  {drive['episode']}: tick {drive['ticks']}, {drive['phase']}" for drive in status["under_way"]
    ]
    return "\n".join(lines)
