"""A finished study under other rules or another stall limit, from its traces alone."""

import functools
from dataclasses import asdict, replace

from pydantic import TypeAdapter, ValidationError

from orchestrator.analysis.looks import look_that_stopped
from orchestrator.analysis.processes import map_episodes
from orchestrator.config.sections import STALL_RANGE_S, StallSeconds
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from orchestrator.results.episodes import Episode
from orchestrator.results.records import EpisodeScore
from orchestrator.study.folder import StudyFolder
from orchestrator.study.results import read_comparison, with_broken_drive
from routekit.episode.result import ScenarioOutcome
from routekit.errors import InputError
from routekit.results import route_record
from routekit.rules import RULES, Limits
from routekit.scorer import score_finished
from routekit.trace import Cause

StallLimit = float | str | None  # seconds, or "off"; None keeps a study's own


def stall_limit(given: float | str) -> float | None:
    """The seconds that a user gave, or None for "off"."""
    if str(given).strip().lower() == "off":
        return None
    try:
        return TypeAdapter[float](StallSeconds).validate_python(given)
    except ValidationError:
        low, high = STALL_RANGE_S
        raise InputError(f"--stall-s {given}: should be from {low} to {high} seconds, or off") from None


def rescored(study: StudyFolder, rules: str | None, stall_s: StallLimit = None) -> Comparison:
    """The study's comparison, scored again from its traces.

    A limit that the study set for itself stays, and the others follow the new rules.
    """
    rules = study.manifest().rules if rules is None else rules.strip().lower()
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
    if stall_s is not None:
        limits = replace(limits, stall_s=stall_limit(stall_s))
    _refuse_longer_limit(study, comparison, limits.stall_s)
    episodes = [one for one in comparison.episodes if one.folder]
    scored = map_episodes(functools.partial(_rescore, rules, limits), episodes)
    by_folder = {one.folder: one for one in scored}
    driven = comparison.rules
    if limits.stall_s != comparison.stall_s:
        driven += (
            f" with a stall limit of {comparison.stall_s:g} s"
            if comparison.stall_s
            else " with no stall limit"
        )

    def judged(arm: ArmResults, episode: EpisodeResult) -> EpisodeResult:
        history = study.attempts.history(Episode(arm.name, episode.route_id, episode.seed, episode.repeat))
        failures = [replace(failure, score_so_far=None) for failure in episode.failures]
        episode = replace(by_folder.get(episode.folder, episode), failures=failures)
        return with_broken_drive(episode, history, RULES[rules], limits)

    return replace(
        comparison,
        rules=rules,
        stall_s=limits.stall_s,
        stopped_at_look=look_that_stopped(comparison),
        arms=[
            replace(arm, episodes=[judged(arm, one) for one in arm.episodes], calibration_scores={})
            for arm in comparison.arms
        ],
        settings=settings.model_copy(update={"limits": limits}),
        notes=[*comparison.notes, f"Driven under {driven}, and re-scored from the traces."],
    )


def _refuse_longer_limit(study: StudyFolder, comparison: Comparison, stall_s: float | None) -> None:
    own_s = comparison.stall_s
    if own_s is None or (stall_s is not None and stall_s <= own_s):
        return
    if ended := sum(one.score.status.endswith(Cause.STALLED) for one in comparison.episodes if one.score):
        raise InputError(
            f"{study.folder}: its stall limit of {own_s:g} s ended {ended} of its episodes, and their traces do not "
            "show how they would have gone on. The limit can be shortened, but not lengthened or removed; "
            "for that, drive a new study."
        )


def _rescore(rules: str, limits: Limits, episode: EpisodeResult) -> EpisodeResult:
    assert episode.folder
    found = score_finished(episode.folder, RULES[rules], limits)
    record = route_record(found)
    if episode.score and round(found.duration_s, 3) < round(episode.score.game_s, 3):  # these end it sooner
        episode = replace(episode, scenarios=[_as_of(found.duration_s, one) for one in episode.scenarios])
    return replace(episode, score=EpisodeScore.of(record, found.ending, found.events), record=record)


def _as_of(time_s: float, scenario: ScenarioOutcome) -> ScenarioOutcome:
    """The scenario's outcome as it stood at `time_s`."""
    triggered_s, ended_s = (
        None if at_s is None or at_s > time_s else at_s for at_s in (scenario.triggered_s, scenario.ended_s)
    )
    return replace(scenario, triggered_s=triggered_s, ended_s=ended_s)
