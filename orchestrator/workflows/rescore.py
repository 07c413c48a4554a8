"""A finished study under other rules, from its traces alone."""

import functools
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace

from orchestrator.analysis.looks import look_that_stopped
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from orchestrator.results.episodes import Episode
from orchestrator.results.records import EpisodeScore
from orchestrator.study.folder import StudyFolder
from orchestrator.study.results import read_comparison, with_broken_drive
from routekit.errors import InputError
from routekit.results import route_record
from routekit.rules import RULES, Limits
from routekit.scorer import score_finished


def rescored(study: StudyFolder, rules: str) -> Comparison:
    """A limit that the study set for itself stays; the others follow the new rules."""
    rules = rules.strip().lower()
    if rules not in RULES:
        raise InputError(f"--rules {rules}: should be one of {', '.join(RULES)}")
    comparison, settings = read_comparison(study), study.manifest().settings
    if gone := sum(bool(one.score and not one.folder) for one in comparison.episodes):
        raise InputError(
            f"{study.folder}: the folders of {gone} scored episodes are gone, and re-scoring takes their traces. "
            "Restore `episodes` from a copy."
        )
    defaults = asdict(RULES[comparison.rules].limits)
    own = {name: value for name, value in asdict(settings.limits).items() if value != defaults[name]}
    limits = replace(RULES[rules].limits, **own)
    episodes = [one for one in comparison.episodes if one.folder]
    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), 1 + len(episodes) // 20)) as pool:
        scored = pool.map(functools.partial(_rescore, rules, limits), episodes, chunksize=8)
        by_folder = {one.folder: one for one in scored}

    def judged(arm: ArmResults, episode: EpisodeResult) -> EpisodeResult:
        history = study.attempts.history(Episode(arm.name, episode.route_id, episode.seed, episode.repeat))
        failures = [replace(failure, score_so_far=None) for failure in episode.failures]
        episode = replace(by_folder.get(episode.folder, episode), failures=failures)
        return with_broken_drive(episode, history, RULES[rules], limits)

    return replace(
        comparison,
        rules=rules,
        stopped_at_look=look_that_stopped(comparison),
        arms=[
            replace(arm, episodes=[judged(arm, one) for one in arm.episodes], calibration_scores={})
            for arm in comparison.arms
        ],
        settings=settings.model_copy(update={"limits": limits}),
        notes=[*comparison.notes, f"Driven under {comparison.rules}, and re-scored from the traces."],
    )


def _rescore(rules: str, limits: Limits, episode: EpisodeResult) -> EpisodeResult:
    assert episode.folder
    found = score_finished(episode.folder, RULES[rules], limits)
    record = route_record(found)
    return replace(episode, score=EpisodeScore.of(record, found.ending, found.events), record=record)
