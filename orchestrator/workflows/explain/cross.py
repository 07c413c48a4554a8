"""`explain --cross`: drives each agent in one engine's world with the other's rendering, and splits its gap."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from orchestrator.analysis.looks import DecisionRule, interim_status
from orchestrator.config.arms import Arm
from orchestrator.config.schema import Config
from orchestrator.config.sections import EngineConfig
from orchestrator.results.comparison import ArmResults, Comparison
from orchestrator.results.cross import Cross, NoSplit
from orchestrator.results.episodes import Episode
from orchestrator.results.explanation import Explanation
from orchestrator.routes.configured import read_engine_routes
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import changed_settings
from orchestrator.study.manifest import Identity
from orchestrator.supervision.task import tasks_for
from orchestrator.workflows.explain.changes import changes_since_study
from orchestrator.workflows.explain.cross_findings import split_of
from orchestrator.workflows.explain.cross_plan import AddedArm, CrossPlan, cost, plan_cross
from orchestrator.workflows.explain.rebuild import stored_config
from orchestrator.workflows.explain.subject import Subject
from orchestrator.workflows.runner import Readiness, Runner, arms_of, open_runner
from routekit.episode.inputs import listing
from routekit.episode.sensor_specs import RENDERED_AS_LISTED
from routekit.errors import InputError

NOT_RENDERED = (
    "has no camera, lidar or radar, so rendering cannot reach it: any gap is the simulated world's, "
    "and nothing was driven"
)

log = logging.getLogger(__name__)


def cross_study(
    study: StudyFolder, engine: str | None, overrides: Mapping[str, object], retry_missing: bool
) -> Explanation:
    """Split each agent's gap between `engine` and the baseline into rendering and world, and update the report.

    An agent without a camera, lidar or radar is not driven.
    """
    subject = Subject.of(study, engine)
    counted, rule = _counted_episodes(subject.results.comparison, subject.results.summary.tests)
    engines = subject.sides.baseline, subject.sides.candidate
    by_place = {(arm.agent, arm.engine): arm for arm in counted.arms}
    by_agent = {agent: [by_place[agent, name] for name in engines] for agent, _ in by_place}
    crosses: dict[str, Cross] = dict.fromkeys(by_agent, NoSplit(reason=NOT_RENDERED, missing=[]))
    if with_rendered_sensors := {
        agent: sides for agent, sides in by_agent.items() if _has_rendered_sensor(subject, sides)
    }:
        routes = [route for route in counted.routes if not route.approximate]
        _refuse_what_cannot_be_crossed(subject, bool(routes))
        config = _config(subject, overrides)
        arms = arms_of(config)
        _refuse_changes(subject, changed_settings(subject.manifest.identity, list(arms.values())))
        plans = {
            agent: plan_cross([arms[side.name] for side in sides], sides, routes)
            for agent, sides in with_rendered_sensors.items()
        }
        _drive(subject, config, list(plans.values()), retry_missing)
        crosses |= {
            agent: split_of(plan, study.attempts, subject.manifest, rule) for agent, plan in plans.items()
        }
    return subject.publish(crosses=crosses)


def _counted_episodes(comparison: Comparison, tests: int) -> tuple[Comparison, DecisionRule]:
    """The episodes and the decision rule of the study's own verdict.

    For a sequential study, those of its last look.
    """
    if comparison.registration is None:
        return comparison, DecisionRule().shared_among(tests)
    where = interim_status(comparison, comparison.registration)
    return where.comparison, DecisionRule.at(comparison.registration, where.look)


def _has_rendered_sensor(subject: Subject, sides: Sequence[ArmResults]) -> bool:
    """Whether any scored episode lists a camera, lidar or radar. One in which the agent crashed may list none."""
    names = [side.name for side in sides]
    histories = (
        subject.study.attempts.history(each) for each in subject.manifest.episodes if each.arm in names
    )
    return any(each.scored and RENDERED_AS_LISTED.intersection(each.scored[1].sensors) for each in histories)


def _refuse_what_cannot_be_crossed(subject: Subject, has_shared_routes: bool) -> None:
    folder, sides = subject.study.folder, subject.sides
    if subject.manifest.format == 1:
        raise InputError(
            f"{folder} was driven by carla-orchestrator 0.1.0, which kept no record of the agent's inputs, so new "
            "episodes cannot be compared with its own. Run a new study, and use --cross on that."
        )
    if subject.running_servers:
        raise InputError(
            f"{folder} was driven on a server that you had started, and --cross needs two servers of each engine, of "
            "the study's build. Run a new study that launches its own, and use --cross on that."
        )
    if not has_shared_routes:
        raise InputError(
            f"{folder} has no route that is the same on {sides.baseline} and {sides.candidate}. One engine can render "
            "the other's world only where their lanes agree. Run a study with one map and one route file."
        )


def _config(subject: Subject, overrides: Mapping[str, object]) -> Config:
    """The study's stored config, with each engine's harness fixed to the one that the study used."""
    config = stored_config(subject.study, subject.manifest, overrides)
    subject.refuse_crossed_engines(config)
    pinned = {
        arm.engine: config.engine_config(arm.engine).model_copy(update={"harness": arm.harness})
        for arm in subject.manifest.arms
    }
    return config.model_copy(update={"engines": config.engines | pinned})


def _drive(subject: Subject, config: Config, plans: Sequence[CrossPlan], retry_missing: bool) -> None:
    """Check that the agents and servers are still the study's, then drive the added episodes that have no result."""

    def is_settled(episode: Episode) -> bool:
        history = subject.study.attempts.history(episode)
        return bool(history.scored) if retry_missing else history.is_settled(config.attempts)

    # The study's own arms are included even if they drive nothing, so that they are checked for changes too.
    plain = {AddedArm(side.agent, str(side.engine)): side.name for plan in plans for side in plan.sides}
    added = {episode: arm for plan in plans for episode, arm in plan.added.items()}
    arms = _resolve_arms(config, list(dict.fromkeys([*plain, *added.values()])))
    routes = read_engine_routes(arms.values(), config.route_selection)
    with open_runner(config.execution, arms, subject.study) as runner:
        ready = runner.get_ready(routes, config.route_selection, allow_changed_agent=True)
        _refuse_changes(subject, listing(runner.changed_inputs(ready.inputs)))
        _refuse_changes(subject, _changed_facts(subject, plain, runner, ready))
        log.info(cost(plans, is_settled))
        runner.drive(tasks_for(ready.route_plan, arms, list(added)), "Crossed arms", retry_missing)


def _resolve_arms(config: Config, added: Sequence[AddedArm]) -> dict[str, Arm]:
    """These arms, by name.

    All the study's engines are resolved, because together they decide the traffic's models.
    """
    crossed = {arm.engine: EngineConfig(world=arm.world, sensors=arm.sensors) for arm in added if arm.sensors}
    names = list(dict.fromkeys([*config.engine, *crossed]))
    resolved = arms_of(config.model_copy(update={"engine": names, "engines": config.engines | crossed}))
    by_place, arms = {(arm.agent_name, arm.engine.name): arm for arm in resolved.values()}, {}
    for each in added:
        arm = by_place[each.agent, each.engine]
        setup = replace(arm.setup, linear_steering=True) if each.linear_steering else arm.setup
        arms[each.name] = replace(arm, name=each.name, setup=setup)
    return arms


def _changed_facts(subject: Subject, plain: Mapping[AddedArm, str], runner: Runner, ready: Readiness) -> str:
    """A line for each server, map, image, import or route that differs from the study's record.

    `plain` maps the uncrossed arms to their names in the study.
    """
    now: Identity = {}
    for arm, name in plain.items():
        now |= {f"{name} {key}": value for key, value in ready.facts[arm.name].items()}
        now |= runner.server_identity(runner.context.arms[arm.name], ready)
    return changes_since_study(subject.manifest, ready, now)


def _refuse_changes(subject: Subject, lines: str) -> None:
    if lines:
        raise InputError(
            f"Crossed episodes would not be comparable with those of {subject.study.folder}, because these have "
            f"changed since it was driven:\n{lines}\nRestore them, or run a new study and use --cross on that."
        )
