"""Whether a verdict hangs on the episodes that broke."""

from collections.abc import Callable
from dataclasses import dataclass

from orchestrator.analysis.inference import Verdict
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.pairing import pair_with_scores
from orchestrator.results.comparison import Comparison, EpisodeResult


@dataclass(frozen=True)
class WhatIf:
    scenario: str
    mean: float | None
    verdict: Verdict | None


def what_ifs(comparison: Comparison, criteria: DecisionRule) -> list[WhatIf]:
    """The verdict under other treatments of broken episodes; none where nothing broke.

    Stuck runs last longer and so crash more often, and a retry then replaces a bad score with a fresh one.
    """
    runs = [run for side in comparison.sides for run in side.runs if run.repeat == 0]
    treatments: dict[str, Callable[[EpisodeResult], float | None]] = {}
    if any(_score_at_first_failure(run) is not None for run in runs):
        treatments["episodes that broke keep the score they had then"] = _score_at_first_failure
    if any(run.record is None for run in runs):
        treatments["missing episodes score 0"] = lambda run: 0.0 if run.record is None else None
        treatments["missing episodes score 100"] = lambda run: 100.0 if run.record is None else None
    return [_what_if(comparison, criteria, scenario, score_of) for scenario, score_of in treatments.items()]


def _score_at_first_failure(run: EpisodeResult) -> float | None:
    return next((failure.score_so_far for failure in run.failures if failure.score_so_far is not None), None)


def _what_if(
    comparison: Comparison,
    criteria: DecisionRule,
    scenario: str,
    score_of: Callable[[EpisodeResult], float | None],
) -> WhatIf:
    estimate = criteria.estimate(pair_with_scores(comparison, score_of))
    return WhatIf(scenario, estimate.mean if estimate else None, criteria.verdict(estimate))
