"""How far a study is. It reads little and imports little, so that it answers at once."""

from collections import Counter
from pathlib import Path
from typing import Any

from orchestrator.study.folder import Study
from routekit.heartbeat import last_beat


def read_status(folder: Path) -> dict[str, Any]:
    study = Study(folder)
    manifest = study.manifest()
    counts: dict[str, Counter[str]] = {side.name: Counter() for side in manifest.sides}
    for episode in manifest.episodes:
        history = study.attempts.history(episode)
        settled = history.is_settled(manifest.config["attempts"])
        counts[episode.side]["scored" if history.scored else "missing" if settled else "to_do"] += 1
        counts[episode.side]["failed_attempts"] += history.failures
    under_way = [
        {"episode": str(episode), "ticks": beat.ticks, "phase": beat.phase.name.lower()}
        for episode, workplace in study.attempts.under_way()
        if study.attempts.is_claimed(episode)
        for beat in [last_beat(workplace)]
    ]
    return {
        "running": study.is_running or bool(under_way),
        "simulator": manifest.simulator,
        "sides": {
            name: {key: count[key] for key in ("scored", "missing", "to_do", "failed_attempts")}
            for name, count in counts.items()
        },
        "under_way": under_way,
    }


def describe(status: dict[str, Any]) -> str:
    unfinished = any(side["to_do"] for side in status["sides"].values())
    state = (
        "Running"
        if status["running"]
        else "Stopped; repeat its command to resume"
        if unfinished
        else "Finished"
    )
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
