"""A study's attempts as the analysis takes them, and as the leaderboard would have written them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, FailedAttempt
from orchestrator.results.episodes import Episode
from orchestrator.results.registration import Registration
from orchestrator.study.attempts import AttemptHistory
from orchestrator.study.folder import StudyFolder
from routekit.files import write_atomically, write_json
from routekit.results import results_json

STAND_IN_NOTE = "STAND-IN.txt"  # the leaderboard's layout has no place to say so


def read_comparison(study: StudyFolder) -> Comparison:
    manifest = study.manifest()
    runs: dict[str, list[EpisodeResult]] = defaultdict(list)
    facts: dict[str, dict[str, Any]] = {}
    for drive in manifest.route_seeds:
        found = {}
        for episode in (Episode(side.name, *drive) for side in manifest.arms):
            history = study.attempts.history(episode)
            runs[episode.arm].append(_run(episode, history))
            if history.scored:
                found[episode.arm] = {**history.scored[1].facts, "sensors": history.scored[1].sensors}
        facts = max(facts, found, key=len)  # all from one drive, or its traffic would look like a difference
    baseline, *others = (
        ArmResults(
            side.name,
            runs[side.name],
            side.harness,
            {**facts.get(side.name, {}), **side.facts},
            side.calibration_scores,
        )
        for side in manifest.arms
    )
    return Comparison(
        simulator=manifest.simulator,
        rules=manifest.rules,
        routes=manifest.routes,
        baseline=baseline,
        candidate=others[0] if others else None,
        settings=manifest.settings.model_dump(),
        maps={town: study.folder / path for town, path in manifest.maps.items()},
        notes=manifest.notes,
        registration=Registration.read(study.folder),
    )


def _run(episode: Episode, history: AttemptHistory) -> EpisodeResult:
    failures = [
        FailedAttempt(result.reason, folder, result.score_so_far)
        for folder, result in history.attempts
        if result and result.outcome == "missing"
    ]
    key = (episode.route_id, episode.seed, episode.repeat)
    if not history.scored:
        return EpisodeResult(*key, None, failures)
    folder, result = history.scored
    flags = [*result.flags, *([f"the agent crashed: {result.reason}"] if result.reason else [])]
    return EpisodeResult(*key, result.record, failures, folder, result.disagreements, flags, result.slot_s)


def write_leaderboard_files(comparison: Comparison, folder: Path) -> None:
    """A results file for each side and round: `results/ue4/seed-0.json`. A missing episode has no record."""
    for side in comparison.sides:
        rounds: dict[str, list[EpisodeResult]] = defaultdict(list)
        for run in side.runs:
            rounds[Episode(side.name, run.route_id, run.seed, run.repeat).run_name].append(run)
        for name, runs in rounds.items():
            records = [run.record for run in runs if run.record]
            content = results_json(records, side.facts.get("sensors", []), len(runs))
            write_json(folder / "results" / side.name / f"{name}.json", content, indent=4)
        if comparison.simulator == "standin":
            note = "These results are from the stand-in, not from CARLA.\n"
            write_atomically(folder / "results" / side.name / STAND_IN_NOTE, note)
