"""Results of the controls in which a car drives: those of the harness, the world and the physics."""

from collections.abc import Sequence
from statistics import fmean

from orchestrator.analysis.physics_gap import physics_gap
from orchestrator.analysis.world_gap import world_gap
from orchestrator.results.explanation import (
    HarnessControl,
    HarnessRoute,
    NotRun,
    PhysicsControl,
    ReferenceDrive,
    WorldControl,
    WorldRoute,
)
from orchestrator.results.records import driving_score
from orchestrator.study.attempts import Attempts
from orchestrator.workflows.explain.tasks import ControlPlan, ControlTasks, finished, why_missing
from orchestrator.workflows.selftest import NO_EVALUATOR, harness_agreement
from routekit.episode.result import AttemptResult
from routekit.trace.model import TICK_S


def harness_control(plan: ControlPlan, attempts: Attempts) -> HarnessControl | NotRun:
    if not plan.harness:
        return NotRun(reason=f"it {NO_EVALUATOR}")
    routes = [
        harness_route(tasks.route_id, *(each.result for each in scored))
        for tasks in plan.harness
        if (scored := finished(tasks.episodes, attempts))
    ]
    if not routes:
        return NotRun(reason=why_missing(plan.harness[0].episodes, attempts)[0])
    return HarnessControl(
        differs=any(route.outcome == "differs" for route in routes),
        engine=plan.harness_engine,
        ds_gap=fmean(route.executor - route.leaderboard for route in routes),
        routes=routes,
    )


def harness_route(
    route_id: str, executor: AttemptResult, official: AttemptResult, again: AttemptResult
) -> HarnessRoute:
    """Compare the evaluator's drive of a route with two of the executor's.

    If it matches neither and those two differ from each other, the outcome is `noisy`, which blames no harness.
    """
    checks = [harness_agreement(official, ours) for ours in (executor, again)]
    agreed = next((detail for outcome, detail in checks if outcome == "clean"), None)
    repeats = harness_agreement(executor, again)[0] == "clean"
    return HarnessRoute(
        id=route_id,
        leaderboard=_drive(official).ds,
        executor=_drive(executor).ds,
        outcome="same" if agreed else "differs" if repeats or official.disagreements else "noisy",
        detail=agreed or checks[0][1],
    )


def world_control(by_route: Sequence[ControlTasks], attempts: Attempts) -> WorldControl | NotRun:
    routes = []
    for tasks in by_route:
        if scored := finished(tasks.episodes, attempts):
            baseline, candidate, again = (_drive(each.result) for each in scored)
            routes.append(WorldRoute(id=tasks.route_id, baseline=baseline, candidate=candidate, again=again))
    return world_gap(routes) if routes else NotRun(reason=why_missing(by_route[0].episodes, attempts)[0])


def physics_control(tasks: ControlTasks, attempts: Attempts) -> PhysicsControl | NotRun:
    if scored := finished(tasks.episodes, attempts):
        baseline, candidate, again = (each.result.facts["manoeuvres"] for each in scored)
        return physics_gap(baseline, candidate, again, scored[0].result.facts.get("tick_s", TICK_S))
    return NotRun(reason=why_missing(tasks.episodes, attempts)[0])


def _drive(result: AttemptResult) -> ReferenceDrive:
    assert result.record
    return ReferenceDrive(ds=driving_score(result.record), duration_s=result.record["meta"]["duration_game"])
