"""From a comparison to its summary."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TypedDict

from orchestrator.analysis.abilities import bench2drive_results
from orchestrator.analysis.contrast import contrast
from orchestrator.analysis.differences import difference
from orchestrator.analysis.effects import Effect, contrasts, family, interactions
from orchestrator.analysis.looks import DecisionRule, InterimStatus, interim_status
from orchestrator.analysis.metrics import arm_metrics, difference_metrics
from orchestrator.analysis.power import power_reached
from orchestrator.analysis.totals import arm_summaries
from orchestrator.results.comparison import Comparison, EpisodeResult
from orchestrator.results.contrasts import Interaction
from orchestrator.results.leaderboard_1_0 import published_test_note
from orchestrator.results.registration import Registration
from orchestrator.results.summary import (
    FailedAttemptNote,
    Incident,
    RegistrationStatus,
    Retry,
    Summary,
    Untriggered,
)
from orchestrator.results.tick_rates import tick_rate_notes


class _Label(TypedDict):
    side: str
    route: str
    seed: int
    repeat: int


def summarise(comparison: Comparison, rule: DecisionRule | None = None) -> Summary:
    """The whole analysis. A registration overrides `rule`, and sets aside the episodes that it did not plan."""
    tests = max(len(family(comparison.arms)), 1)
    counted, status, rule = comparison, None, (rule or DecisionRule()).shared_among(tests)
    if registration := comparison.registration:
        where = interim_status(comparison, registration)
        counted, rule = where.comparison, DecisionRule.at(registration, where.look)
        status = _registration_status(registration, where)
    groups = [effect.arms for effect in contrasts(counted.arms)] or [counted.arms]
    found = [contrast(arms, counted, comparison, rule) for arms in groups]
    interacting = list(_interactions(counted, rule))
    tested = [
        (own.name, effect, own.difference)
        for effect, own in zip(contrasts(counted.arms), found, strict=False)
        if own.difference
    ]
    tested += [(own.name, effect, own) for effect, own in interacting]
    arms = arm_summaries(counted)
    episodes = list(_labelled(counted))
    return Summary(
        simulator=comparison.simulator,
        rules=comparison.rules,
        stall_s=comparison.stall_s,
        arms=arms,
        contrasts=found if len(counted.arms) > 1 else [],
        main=found[0] if len(counted.arms) <= 2 else None,
        interactions=[own for _, own in interacting],
        arm_metrics=arm_metrics(counted, arms),
        difference_metrics=[difference_metrics(name, effect, counted, own) for name, effect, own in tested],
        bench2drive_results=bench2drive_results(counted),
        tests=tests,
        scored_episodes=sum(one.score is not None for one in comparison.episodes),
        reused={
            arm.name: number
            for arm in comparison.arms
            if (number := sum(one.reused for one in arm.episodes if one.score))
        },
        missing=[Incident(**label, reason=one.why_missing) for label, one in episodes if not one.score],
        retried=[_retry(label, one) for label, one in episodes if one.attempts > 1 or one.broken_drive],
        failed_attempts=[
            FailedAttemptNote(**label, reason=failure.reason, score_so_far=failure.score_so_far)
            for label, one in episodes
            for failure in one.failures
        ],
        disagreements=[
            Incident(**label, reason=text) for label, one in episodes for text in one.disagreements
        ],
        episode_flags=[Incident(**label, reason=text) for label, one in episodes for text in one.flags],
        untriggered=[case for label, one in episodes for case in _untriggered(label, one)],
        registration=status,
        settings=comparison.settings,
        notes=[
            *comparison.notes,
            *tick_rate_notes(comparison),
            *filter(None, [published_test_note(comparison)]),
        ],
    )


def _interactions(comparison: Comparison, rule: DecisionRule) -> Iterator[tuple[Effect, Interaction]]:
    for effect in interactions(comparison.arms):
        if found := difference(effect, comparison.routes, rule):
            first, last = effect.arms[0], effect.arms[-1]
            engines = (str(first.engine), str(last.engine))
            yield effect, Interaction(**dict(found), agents=(first.agent, last.agent), engines=engines)


def _labelled(comparison: Comparison) -> Iterator[tuple[_Label, EpisodeResult]]:
    for arm in comparison.arms:
        for one in arm.episodes:
            yield _Label(side=arm.name, route=one.route_id, seed=one.seed, repeat=one.repeat), one


def _retry(label: _Label, episode: EpisodeResult) -> Retry:
    reason = episode.failures[0].reason if episode.failures else "it was interrupted"
    return Retry(
        **label, reason=reason, attempts=episode.attempts, ds=episode.ds, broken_drive=episode.broken_drive
    )


def _untriggered(label: _Label, episode: EpisodeResult) -> Iterator[Untriggered]:
    if score := episode.score:
        drive = "was completed" if episode.completed else f"ended at {score.completion:.0f}% ({score.ending})"
        for scenario in episode.untriggered:
            yield Untriggered(
                **label,
                reason=f"{scenario.name} never triggered, and the route {drive}",
                name=scenario.name,
                kind=scenario.kind,
                route_completed=episode.completed,
            )


def _registration_status(registration: Registration, where: InterimStatus) -> RegistrationStatus:
    return RegistrationStatus(
        **{
            key: value
            for key, value in asdict(registration).items()
            if key in RegistrationStatus.model_fields
        },
        sha256=registration.sha256,
        look=where.number,
        stop=where.stop,
        power=power_reached(registration, where),
    )
