"""Tests the scorer and the profiles on live engines, with clean drives, measurements and arranged violations."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.config.arms import Arm
from orchestrator.config.resolving import resolve_profiles
from orchestrator.config.schema import Config
from orchestrator.results.episodes import Episode
from orchestrator.routes.configured import read_engine_routes
from orchestrator.study.attempts import Attempts
from orchestrator.study.folder import StudyFolder, new_folder
from orchestrator.supervision.task import tasks_for
from orchestrator.workflows.reference_agent import reference_agent
from orchestrator.workflows.runner import Readiness, arms_of, open_runner, with_simulator_found
from orchestrator.workflows.selftest_kinds import kinds_resting_on
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from routekit.rules import RULES
from routekit.world.injection import CHECKS, SCENARIO_NEEDS, Outcome, outcome
from routekit.world.injection.places import NEEDS, pick_routes

BOTH_HARNESSES = "both_harnesses"
NAMES = (*CHECKS, BOTH_HARNESSES)
PASSING = ("clean", "detected")
HARNESSES = ("leaderboard", "executor")
NO_EVALUATOR = "needs an engine that the leaderboard runs on, and its checkouts (LEADERBOARD_ROOT)"
_RULES = RULES["leaderboard-2.0"]  # bench2drive's tick cap would come before the timeout


@dataclass(frozen=True)
class CheckResult:
    engine: str
    name: str
    outcome: Outcome
    detail: str
    route: str | None = None  # None if no route suits the check
    untrusted_kinds: list[str] = field(default_factory=list)  # of scenarios, if it did not pass


@dataclass(frozen=True)
class SelfTestReport:
    simulator: str  # standin or carla
    passed: bool  # every outcome is one of PASSING
    checks: list[CheckResult]
    folder: str  # of the logs and traces


@dataclass(frozen=True)
class PlannedCheck:
    """One check on one engine, with the episodes that it takes: none if no route suits it."""

    engine: str
    name: str
    episodes: tuple[Episode, ...]


def self_test(config: Config, only: Sequence[str], parent: Path) -> SelfTestReport:
    if unknown := [name for name in only if name not in NAMES]:
        raise InputError(f"--check: there is no check {unknown[0]!r}; choose from {', '.join(NAMES)}")
    config = _with_reference_agent(with_simulator_found(config))
    arms = _arms(config, only)
    routes = read_engine_routes(arms.values(), config.route_selection)
    study = StudyFolder(new_folder("selftest", parent))
    with open_runner(config.execution, arms, study) as runner:
        ready = runner.get_ready(routes, config.route_selection)
        checks = [
            check
            for engine in config.engine
            for check in _planned_checks(engine, ready, arms)
            if not only or check.name in only
        ]
        episodes = [episode for check in checks for episode in check.episodes]
        runner.drive(tasks_for(ready.route_plan, arms, episodes), "Checks")
    results = [_with_untrusted_kinds(_result(check, study.attempts)) for check in checks]
    passed = all(result.outcome in PASSING for result in results)
    return SelfTestReport("standin" if ready.standin else "carla", passed, results, str(study.folder))


def _with_reference_agent(config: Config) -> Config:
    """The user's engines and checkouts, without their agents or any traffic that could spoil a check.

    Of a crossed engine it takes the world, where all infractions are judged.
    """
    name, profile = next(iter(resolve_profiles(config).items()))
    agent = reference_agent(config.agents[name], profile.name, profile["tick_hz"])
    changes = {"traffic": "seeded", "drop_scenarios": True, "drop_weather": True}
    worlds = list(dict.fromkeys(config.engine_config(name).world or name for name in config.engine))
    return config.with_executor().model_copy(
        update={"agents": {"reference": agent}, "engine": worlds, **changes}
    )


def _arms(config: Config, only: Sequence[str]) -> dict[str, Arm]:
    """Each engine under the executor in an empty town; with checkouts, under both harnesses in traffic too."""
    arms, compares = [], not only or BOTH_HARNESSES in only
    for engine, arm in arms_of(config).items():
        setup = replace(arm.setup, traffic="none", rules=_RULES.name, limits=_RULES.limits, checkouts=None)
        arms.append(replace(arm, setup=setup))
        if compares and arm.engine.profile.official_evaluator and arm.setup.checkouts:
            arms += [replace(arm, name=_harness_arm(engine, each), harness=each) for each in HARNESSES]
    if BOTH_HARNESSES in only and len(arms) == len(config.engine):
        raise InputError(f"--check {BOTH_HARNESSES}: {NO_EVALUATOR}")
    return {arm.name: arm for arm in arms}


def _harness_arm(engine: str, harness: str) -> str:
    """With a slash, which no engine's name has."""
    return f"{BOTH_HARNESSES}/{engine}-{harness}"


def _planned_checks(engine: str, ready: Readiness, arms: dict[str, Arm]) -> list[PlannedCheck]:
    plans = {route.id: route.driven(engine) for route in ready.route_plan.routes}
    picks: dict[str, str] = {}
    for town, opendrive in ready.maps[engine].items():
        in_town = {route_id: plan.dense for route_id, plan in plans.items() if plan.route.town == town}
        picks = pick_routes(opendrive, in_town) | picks
    checks = [
        PlannedCheck(
            engine, name, (Episode(engine, picks[name], 0, injection=name),) if name in picks else ()
        )
        for name in CHECKS
    ]
    if _harness_arm(engine, "leaderboard") in arms:
        route_id = picks.get("red_light", next(iter(plans)))  # light phases show a slip of a single frame
        episodes = tuple(Episode(_harness_arm(engine, harness), route_id, 0) for harness in HARNESSES)
        checks.append(PlannedCheck(engine, BOTH_HARNESSES, episodes))
    return checks


def _result(check: PlannedCheck, attempts: Attempts) -> CheckResult:
    if not check.episodes:
        detail = f"it needs a route that {NEEDS[check.name].words}; add one to the routes"
        return CheckResult(check.engine, check.name, "did not happen", detail)
    route_id, results = check.episodes[0].route_id, []
    for history in map(attempts.history, check.episodes):
        if not history.scored:
            return CheckResult(check.engine, check.name, "did not happen", history.reasons, route_id)
        results.append(history.scored[1])
    if check.name == BOTH_HARNESSES:
        return CheckResult(check.engine, check.name, *harness_agreement(*results), route_id)
    detail = results[0].facts["injection"]["detail"]
    if check.name not in SCENARIO_NEEDS:  # whose drives are cut short
        detail += f"; {_summary(results[0])}"
    return CheckResult(check.engine, check.name, outcome(check.name, results[0]), detail, route_id)


def _with_untrusted_kinds(result: CheckResult) -> CheckResult:
    return (
        result
        if result.outcome in PASSING
        else replace(result, untrusted_kinds=kinds_resting_on(result.name))
    )


def harness_agreement(official: AttemptResult, executor: AttemptResult) -> tuple[Outcome, str]:
    """Whether both gave the same score and infractions, and our scorer equals the evaluator's own record."""
    if official.disagreements:
        return "missed", f"our scorer and the official record differ: {'; '.join(official.disagreements)}"
    if _summary(official) != _summary(executor):
        return "missed", f"the evaluator gave {_summary(official)}, the executor {_summary(executor)}"
    return "clean", f"each gave {_summary(official)}"


def _summary(result: AttemptResult) -> str:
    assert result.record
    counts = [f"{len(found)} {kind}" for kind, found in result.record["infractions"].items() if found]
    return f"DS {result.record['scores']['score_composed']} ({', '.join(counts) or result.record['status']})"
