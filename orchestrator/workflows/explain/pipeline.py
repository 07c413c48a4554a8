"""From a finished study to its explain.json."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING

from orchestrator.analysis.attribution import engine_contrasts, explanation_of
from orchestrator.results.explanation import Controls, Engines, Explanation, file_names
from orchestrator.results.summary import Summary
from orchestrator.routes.configured import read_engine_routes
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from orchestrator.workflows.explain.drives import harness_control, physics_control, world_control
from orchestrator.workflows.explain.rebuild import control_arms, refuse_changed_engines, stored_config
from orchestrator.workflows.explain.rendering import rendering_control
from orchestrator.workflows.explain.tasks import plan_controls, why_missing
from orchestrator.workflows.publish import load, write_report
from orchestrator.workflows.runner import open_runner
from routekit.errors import InputError
from routekit.files import write_json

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
    manifest, summary = study.manifest(), load(study.folder).summary
    engines = list(dict.fromkeys(arm.engine for arm in manifest.arms))
    baseline, candidate = engines[0], _candidate(study, engines, engine)
    _refuse_without_a_result(study, manifest, summary, candidate)
    config = stored_config(study, manifest, overrides)
    arms = control_arms(config, [baseline, candidate], manifest)
    engine_routes = read_engine_routes(arms.values(), config.route_selection)
    model = _feature_model(model_name) if config.rendering else ""
    with open_runner(config.execution, arms, study) as runner:
        ready = runner.get_ready(engine_routes, config.route_selection)
        refuse_changed_engines(study, manifest, runner, ready)
        routes = [route for route in ready.route_plan.routes if not route.approximate]
        if not routes:
            raise InputError(
                f"{study.folder}: has no route that is the same on {baseline} and {candidate}, "
                "and controls need one; run a study that has"
            )
        plan = plan_controls(routes, arms)
        if ready.route_plan.has_scenarios:
            log.info(
                "The world and harness controls play the routes' scenarios. "
                "Physics and rendering are measured in an empty town, without them."
            )
        runner.drive(plan.tasks, "Controls", retry_missing)
    attempts, types = study.attempts, {route.id: route.type for route in routes}
    controls = Controls(
        simulator=manifest.simulator,
        sides=Engines(baseline=baseline, candidate=candidate),
        harness=harness_control(plan, attempts),
        world=world_control(plan.world, attempts),
        physics=physics_control(plan.replay, attempts),
        rendering=rendering_control(plan.captures, types, ready.route_plan.sites, attempts, model),
        missing=why_missing(plan.tasks, attempts),
    )
    explanation = explanation_of(controls, summary)
    write_json(study.folder / file_names(engines)[candidate], explanation.as_json())
    write_report(study.folder)
    return explanation


def _candidate(study: StudyFolder, engines: list[str], chosen: str | None) -> str:
    baseline, *others = engines
    if not others:
        raise InputError(
            f"{study.folder}: has one engine, and so no gap to explain; run a study with --engine both"
        )
    if chosen is None and len(others) > 1:
        log.info(f"Explaining {others[0]} against {baseline}; --engine picks {' or '.join(others[1:])}.")
    candidate = others[0] if chosen is None else chosen.strip().lower()
    if candidate not in others:
        raise InputError(
            f"--engine: {study.folder} does not compare {chosen!r:.60} with its baseline, {baseline}; "
            f"choose from {', '.join(others)}"
        )
    return candidate


def _refuse_without_a_result(
    study: StudyFolder, manifest: Manifest, summary: Summary, candidate: str
) -> None:
    if not all(
        study.attempts.history(episode).is_settled(manifest.attempts) for episode in manifest.episodes
    ):
        raise InputError(
            f"{study.folder}: is unfinished; let its run end, or repeat that command to resume it"
        )
    if not any(contrast.difference for contrast in engine_contrasts(summary, candidate).values()):
        raise InputError(
            f"{study.folder}: has no route with a score on both engines; repeat its run with --retry-missing"
        )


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
