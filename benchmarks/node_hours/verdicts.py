"""The product's decision on a draw's episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.node_hours.workloads import ATTEMPTS, Draw
from orchestrator.analysis.effects import estimate_both_readings, family
from orchestrator.analysis.looks import DecisionRule, interim_status
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, RouteInfo
from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.results.registration import Registration


@dataclass(frozen=True)
class Verdict:
    look: int
    different: bool


def decide(draw: Draw, arms: Sequence[str], registration: Registration) -> Verdict:
    def result(episode: Episode) -> EpisodeResult:
        missing = all(draw.crash_at(episode, attempt) is not None for attempt in range(ATTEMPTS))
        return EpisodeResult(*episode[1:4], None if missing else draw.score(episode))

    planned = registration.route_seeds(registration.looks[-1])
    results = [
        ArmResults(arm, arm, None, "imported", list(map(result, episodes_of(planned, [arm])))) for arm in arms
    ]
    routes = [RouteInfo(route) for route in registration.route_pool]
    where = interim_status(Comparison("bench2drive", routes, results), registration)
    rule, (contrast,) = DecisionRule.at(registration, where.look), family(where.comparison.arms)
    verdict = rule.verdict(rule.estimate(estimate_both_readings(contrast, where.comparison.routes)))
    return Verdict(where.number, (verdict or "").startswith("different"))
