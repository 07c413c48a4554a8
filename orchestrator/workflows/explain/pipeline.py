"""`explain` without `--cross`: plans and drives the controls of a finished study, and writes explain.json."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING

from orchestrator.results.explanation import Controls, Explanation
from orchestrator.results.tick_rates import tick_hz_of
from orchestrator.routes.configured import read_engine_routes
from orchestrator.study.folder import StudyFolder
from orchestrator.workflows.explain.drives import harness_control, physics_control, world_control
from orchestrator.workflows.explain.rebuild import control_arms, control_config, refuse_changed_engines
from orchestrator.workflows.explain.rendering import rendering_control
from orchestrator.workflows.explain.subject import Subject
from orchestrator.workflows.explain.tasks import plan_controls, why_missing
from orchestrator.workflows.runner import open_runner
from routekit.errors import InputError

if TYPE_CHECKING:
    from orchestrator.workflows.explain.features import FeatureModel

DEFAULT_MODEL = "timm/inception_v3.tv_in1k"
NO_EXTRA = "it needs the `kid` extra; run pip install 'carla-orchestrator[kid]', then repeat the command"

log = logging.getLogger(__name__)


def explain_study(
    study: StudyFolder,
    engine: str | None,
    model_name: str | None,
    overrides: Mapping[str, object],
    retry_missing: bool,
) -> Explanation:
    """Drive the controls of `engine` against the baseline, and add what they show to the study and its report."""
    subject = Subject.of(study, engine)
    manifest, baseline, candidate = subject.manifest, subject.sides.baseline, subject.sides.candidate
    config = control_config(study, manifest, overrides)
    subject.refuse_crossed_engines(config)
    subject.require_running_servers(config)
    arms = control_arms(config, [baseline, candidate], manifest)
    engine_routes = read_engine_routes(arms.values(), config.route_selection)
    model = _feature_model(model_name) if config.rendering else ""
    with open_runner(config.execution, arms, study) as runner:
        ready = runner.get_ready(engine_routes, config.route_selection)
        refuse_changed_engines(study, manifest, runner, ready)
        routes = [route for route in ready.route_plan.routes if not route.approximate]
        if not routes:
            raise InputError(
                f"{study.folder} has no route that is the same on {baseline} and {candidate}, and the controls "
                "need one. Run a study with one map and one route file."
            )
        plan = plan_controls(routes, arms)
        if ready.route_plan.has_scenarios:
            log.info(
                "The world and harness controls play the routes' scenarios. "
                "Physics and rendering are measured in an empty town, without them."
            )
        if len({tick_hz_of(arm) for arm in subject.results.comparison.arms}) > 1:
            hz = 1 / arms[plan.replay.baseline.episode.arm].setup.tick_s
            log.info(f"The agents differ in their tick rate. The controls run at the first one's, {hz:g} Hz.")
        runner.drive(plan.tasks, "Controls", retry_missing)
    attempts, types = study.attempts, {route.id: route.type for route in routes}
    controls = Controls(
        simulator=manifest.simulator,
        sides=subject.sides,
        harness=harness_control(plan, attempts),
        world=world_control(plan.world, attempts),
        physics=physics_control(plan.replay, attempts),
        rendering=rendering_control(plan.captures, types, ready.route_plan.sites, attempts, model),
        missing=why_missing([task.episode for task in plan.tasks], attempts),
    )
    return subject.publish(controls=controls)


def _feature_model(name: str | None) -> "FeatureModel | str":
    """The model, or why there is none. Raises InputError only for a model that the user named."""
    try:
        from orchestrator.workflows.explain.features import FeatureModel

        return FeatureModel(name or DEFAULT_MODEL)
    except ImportError:
        reason = NO_EXTRA
    except InputError as error:
        if name:
            raise
        reason = str(error)
    log.info(f"There will be no KID: {reason}.")
    return reason
