"""Reads a study's attempts into the `Comparison` that the analysis takes."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from orchestrator.analysis.broken_drives import first_broken_drive
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, FailedAttempt
from orchestrator.results.episodes import Episode
from orchestrator.results.importing import episode_of, route_id_of
from orchestrator.results.records import EpisodeScore, parse_record
from orchestrator.results.registration import Registration
from orchestrator.results.result_file import read_result_file
from orchestrator.study.attempts import AttemptHistory
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from orchestrator.study.reused_attempts import is_reused
from routekit.rules import RULES, Limits, Rules

RESULTS = "results"


def read_comparison(study: StudyFolder, manifest: Manifest | None = None) -> Comparison:
    """The study's episodes, by arm. An episode whose folder was removed keeps the score that `results/` holds."""
    manifest = manifest or study.manifest()
    episodes: dict[Episode, EpisodeResult] = {}
    facts: dict[str, dict[str, JsonValue]] = {}
    approximate = {route.id for route in manifest.routes if route.approximate}
    for route_seed in manifest.route_seeds:
        found, signals = {}, {}
        for episode in (Episode(arm.name, *route_seed) for arm in manifest.arms):
            history = study.attempts.history(episode)
            episodes[episode] = episode_result(episode, history, manifest)
            if history.scored:
                found[episode.arm] = {**history.scored[1].facts, "sensors": history.scored[1].sensors}
                signals[episode] = history.scored[1].signals
        # All arms' facts come from one route and seed, or other traffic would look like a difference between them.
        # An agent that crashed in its set-up lists no sensors, so such episodes are a last resort.
        facts = max(
            facts,
            found,
            key=lambda by_arm: (len(by_arm), sum(bool(own["sensors"]) for own in by_arm.values())),
        )
        if route_seed.route_id not in approximate:
            for episode, flag in _signal_flags(signals):
                episodes[episode] = replace(episodes[episode], flags=[*episodes[episode].flags, flag])
    restored = _stored_scores(study, [key for key, result in episodes.items() if not result.score])
    episodes |= restored
    for key in [key for key in episodes if restored and _was_given_up(study, key, episodes[key])]:
        episodes[key] = replace(episodes[key], pending=False)
    note = (
        f"The folders of {len(restored)} scored episodes are gone; their scores are those kept in {RESULTS}/."
    )
    return Comparison(
        rules=manifest.rules,
        stall_s=manifest.settings.limits.stall_s,
        routes=manifest.routes,
        arms=[
            ArmResults(
                arm.name,
                arm.agent,
                arm.engine,
                manifest.simulator,
                [result for key, result in episodes.items() if key.arm == arm.name],
                arm.harness,
                {**facts.get(arm.name, {}), **arm.facts},
                arm.calibration_scores,
            )
            for arm in manifest.arms
        ],
        settings=manifest.settings,
        maps={town: study.folder / path for town, path in manifest.maps.items()},
        notes=[*manifest.notes, note] if restored else manifest.notes,
        registration=Registration.read(study.folder),
    )


def _signal_flags(signals: Mapping[Episode, Mapping[str, int]]) -> Iterator[tuple[Episode, str]]:
    """A warning for each episode whose server lists fewer lights or signs near the route than another arm's.

    The scorer sees only those that a server lists, so a missing one would hide infractions.
    """
    for episode, counts in signals.items():
        for kind, count in counts.items():
            most, arm = max((other.get(kind, 0), key.arm) for key, other in signals.items())
            if count < most:
                yield (
                    episode,
                    f"its server lists {count} {kind} near the route, and that of {arm} lists {most}",
                )


def episode_result(episode: Episode, history: AttemptHistory, manifest: Manifest) -> EpisodeResult:
    failures = [
        FailedAttempt(result.reason, result.score_so_far)
        for _, result in history.attempts
        if result and result.outcome == "missing"
    ]
    pending = not history.is_settled(manifest.attempts)
    reused = not pending and is_reused((history.scored or history.attempts[-1])[0])
    found = EpisodeResult(
        episode.route_id, episode.seed, episode.repeat, None, failures, pending=pending, reused=reused
    )
    if history.scored:
        folder, result = history.scored
        assert result.record
        record = result.record
        found = replace(
            found,
            score=EpisodeScore.of(record, result.ending, result.events)
            if result.ending
            else parse_record(record),
            record=record,
            folder=folder,
            disagreements=result.disagreements,
            flags=[*result.flags, *([f"the agent crashed: {result.reason}"] if result.reason else [])],
            slot_s=result.slot_s,
            scenarios=result.scenarios,
        )
    return with_broken_drive(found, history, RULES[manifest.rules], manifest.settings.limits)


def with_broken_drive(
    episode: EpisodeResult, history: AttemptHistory, rules: Rules, limits: Limits
) -> EpisodeResult:
    """The episode, with the first of its broken attempts that had stalled or been penalised.

    Interrupted attempts count too, since a job's time limit or a user most often ends a drive that is stuck.
    """
    broken = [folder for folder, result in history.attempts if result is None or result.outcome == "missing"]
    return replace(episode, broken_drive=first_broken_drive(broken, episode.ds, rules, limits))


def has_stored_scores(study: StudyFolder) -> bool:
    return any(read_result_file(path).records for path in (study.folder / RESULTS).rglob("seed-*.json"))


def _stored_scores(study: StudyFolder, wanted: list[Episode]) -> dict[Episode, EpisodeResult]:
    by_file: dict[Path, dict[str, Episode]] = defaultdict(dict)
    for episode in wanted:
        by_file[result_file(study.folder, episode)][episode.route_id] = episode
    stored = {}
    for path, episodes in by_file.items():
        if not path.is_file():
            continue
        entries, as_written = (
            read_result_file(path).records,
            json.loads(path.read_bytes())["_checkpoint"]["records"],
        )
        for entry, record in zip(entries, as_written, strict=True):
            if key := episodes.get(route_id_of(record)):
                stored[key] = replace(episode_of(entry, key.route_id, key.seed, key.repeat), record=record)
    return stored


def _was_given_up(study: StudyFolder, episode: Episode, result: EpisodeResult) -> bool:
    """Whether its seed's result file was written without it, and the `episodes` folder has since been removed."""
    return (
        result.pending
        and result_file(study.folder, episode).exists()
        and not (study.folder / "episodes").exists()
    )


def result_file(folder: Path, episode: Episode) -> Path:
    return folder / RESULTS / episode.arm / f"{episode.run_name}.json"
