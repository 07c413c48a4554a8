"""Where a study's conditions were not those of its rules, so that its scores are not the official ones."""

from pydantic import ValidationError

from orchestrator.report.wording import listed
from orchestrator.results.settings import StudySettings
from orchestrator.results.summary import Summary
from routekit.rules import RULES


def settings_of(summary: Summary) -> StudySettings | None:
    """A study's own. Of compared studies the first one's, since their limits and traffic have to agree.

    None if an arm comes from another evaluator's files.
    """
    if summary.settings or any(arm.harness is None for arm in summary.arms):
        return summary.settings
    try:
        return StudySettings.model_validate(summary.arms[0].facts)
    except ValidationError:
        return None


def own_limits(summary: Summary) -> str:
    """A clause on the limits that differ from the rules', or an empty one. The stall limit has a note of its own."""
    if (settings := settings_of(summary)) is None or summary.rules not in RULES:
        return ""
    own, usual = settings.limits, RULES[summary.rules].limits
    cap = f"at most {own.max_ticks} ticks" if own.max_ticks else "no cap on their ticks"
    changes = {
        f"a standstill of {own.blocked_s:g} s ended an episode": own.blocked_s != usual.blocked_s,
        f"episodes had {cap}": own.max_ticks != usual.max_ticks,
        f"stop signs' triggers were widened to {own.min_stop_extent_m:g} m": (
            own.min_stop_extent_m != usual.min_stop_extent_m
        ),
    }
    return listed([change for change, holds in changes.items() if holds])


def dropped_scenarios(summary: Summary) -> str:
    """A clause on the scenarios that were not played, or an empty one."""
    if (settings := settings_of(summary)) is None:
        return ""
    if settings.dropped_scenarios:
        return "the routes were driven without their scenarios"
    return "some kinds of scenario were left out" * bool(settings.dropped_kinds)
