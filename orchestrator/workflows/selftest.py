"""Tests the scorer and the profiles on live engines, with clean drives, measurements and arranged violations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.config.schema import Config
from orchestrator.results.episodes import Episode
from orchestrator.routes.configured import read_engine_routes
from orchestrator.study.attempts import Attempts
from orchestrator.study.folder import StudyFolder, new_folder
from orchestrator.supervision.task import tasks_for
from orchestrator.workflows.runner import Readiness, arms_of, open_runner
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from routekit.rules import RULES
from routekit.world.injection import CHECKS, Outcome, outcome
from routekit.world.injection.places import NEEDS, pick_routes

BOTH_HARNESSES = "both_harnesses"
NAMES = (*CHECKS, BOTH_HARNESSES)
PASSING = ("clean", "detected")
HARNESSES = ("leaderboard", "executor")
_RULES = RULES["leaderboard-2.0"]  # bench2drive's tick cap would come before the timeout


@dataclass(frozen=True)
class Finding:
    engine: str
    name: str
    outcome: Outcome
    detail: str
    route: str | None = None


@dataclass(frozen=True)
class Trial:
    """One check on one engine, with the episodes that it takes: none if no route suits it."""

    engine: str
    name: str
    episodes: tuple[Episode, ...]


def self_test(config: Config, only: Sequence[str], parent: Path) -> dict[str, Any]:
    if unknown := [name for name in only if name not in NAMES]:
        raise InputError(f"--check: there is no check {unknown[0]!r}; choose from {', '.join(NAMES)}")
    config = _with_reference_agent(config)
    arms = _arms(config, only)
    routes = read_engine_routes(arms.values(), config.route_selection)
    study = StudyFolder(new_folder("selftest", parent))
    with open_runner(config.execution, arms, study) as runner:
        ready = runner.get_ready(routes, config.route_selection)
        trials = [
            trial
            for engine in config.engine
            for trial in _trials(engine, ready, arms)
            if not only or trial.name in only
        ]
        episodes = [episode for trial in trials for episode in trial.episodes]
        runner.drive(tasks_for(ready.route_plan, arms, episodes), "Checks")
    findings = [_finding(trial, study.attempts) for trial in trials]
    return {
        "simulator": "standin" if ready.standin else "carla",
        "passed": all(finding.outcome in PASSING for finding in findings),
        "checks": [asdict(finding) for finding in findings],
        "folder": str(study.folder),
    }


def _with_reference_agent(config: Config) -> Config:
    """The user's engines and checkouts, with nothing of their agent or traffic that could spoil a check."""
    agent = next(iter(config.agents.values())).model_copy(
        update={"file": "reference", "config": "", "track": None}
    )
    changes = {"traffic": "seeded", "drop_scenarios": True, "drop_weather": True, "harness": "executor"}
    return config.model_copy(update={"agents": {"reference": agent}, **changes})


def _arms(config: Config, only: Sequence[str]) -> dict[str, Arm]:
    """Each engine under the executor in an empty town; with checkouts, under both harnesses in traffic too."""
    arms = {}
    for engine, arm in arms_of(config).items():
        setup = replace(arm.setup, traffic="none", rules=_RULES.name, limits=_RULES.limits, checkouts=None)
        arms[engine] = replace(arm, setup=setup)
        if (
            arm.engine.profile.official_evaluator
            and arm.setup.checkouts
            and (not only or BOTH_HARNESSES in only)
        ):
            for harness in HARNESSES:
                arms[f"{engine}-{harness}"] = replace(arm, name=f"{engine}-{harness}", harness=harness)
    if BOTH_HARNESSES in only and len(arms) == len(config.engine):
        raise InputError(
            f"--check {BOTH_HARNESSES}: needs an engine with the evaluator, and checkouts; set LEADERBOARD_ROOT"
        )
    return arms


def _trials(engine: str, ready: Readiness, arms: dict[str, Arm]) -> list[Trial]:
    plans = {pair.id: pair.driven(engine) for pair in ready.route_plan.routes}
    picks: dict[str, str] = {}
    for town, opendrive in ready.maps[engine].items():
        in_town = {route_id: plan.dense for route_id, plan in plans.items() if plan.route.town == town}
        picks = pick_routes(opendrive, in_town) | picks
    trials = [
        Trial(engine, name, (Episode(engine, picks[name], 0, injection=name),) if name in picks else ())
        for name in CHECKS
    ]
    if f"{engine}-leaderboard" in arms:
        route_id = picks.get("red_light", next(iter(plans)))  # light phases show a slip of a single frame
        pair = tuple(Episode(f"{engine}-{harness}", route_id, 0) for harness in HARNESSES)
        trials.append(Trial(engine, BOTH_HARNESSES, pair))
    return trials


def _finding(trial: Trial, attempts: Attempts) -> Finding:
    if not trial.episodes:
        detail = f"it needs a route that {NEEDS[trial.name].words}; add one to the routes"
        return Finding(trial.engine, trial.name, "did not happen", detail)
    route_id, results = trial.episodes[0].route_id, []
    for history in map(attempts.history, trial.episodes):
        if not history.scored:
            return Finding(trial.engine, trial.name, "did not happen", history.reasons, route_id)
        results.append(history.scored[1])
    if trial.name == BOTH_HARNESSES:
        return Finding(trial.engine, trial.name, *harness_agreement(*results), route_id)
    detail = f"{results[0].facts['injection']['detail']}; {_summary(results[0])}"
    return Finding(trial.engine, trial.name, outcome(trial.name, results[0]), detail, route_id)


def harness_agreement(official: AttemptResult, executor: AttemptResult) -> tuple[Outcome, str]:
    """Our scorer must also equal the evaluator's own record of its drive."""
    if official.disagreements:
        return "missed", f"our scorer and the official record differ: {'; '.join(official.disagreements)}"
    if _summary(official) != _summary(executor):
        return "missed", f"the evaluator gave {_summary(official)}, the executor {_summary(executor)}"
    return "clean", f"each gave {_summary(official)}"


def _summary(result: AttemptResult) -> str:
    assert result.record
    counts = [f"{len(found)} {kind}" for kind, found in result.record["infractions"].items() if found]
    return f"DS {result.record['scores']['score_composed']} ({', '.join(counts) or result.record['status']})"
