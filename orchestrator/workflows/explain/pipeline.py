"""From a finished study to its explain.json."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from orchestrator.analysis.attribution import attribute
from orchestrator.results.contrasts import Contrast
from orchestrator.results.explanation import FILE_NAME, Figures
from orchestrator.routes.configured import read_engine_routes
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from orchestrator.workflows.explain.drives import harness_control, world_control
from orchestrator.workflows.explain.physics import physics_control
from orchestrator.workflows.explain.rebuild import control_arms, refuse_changed_engines, stored_config
from orchestrator.workflows.explain.rendering import rendering_control
from orchestrator.workflows.explain.tasks import plan_controls, why_missing
from orchestrator.workflows.publish import load, write_report
from orchestrator.workflows.runner import open_runner
from routekit.errors import InputError
from routekit.files import write_json

if TYPE_CHECKING:
    from orchestrator.workflows.explain.features import FeatureModel

FORMAT = 1
DEFAULT_MODEL = "timm/inception_v3.tv_in1k"
NO_EXTRA = "it needs the `kid` extra; run pip install 'carla-orchestrator[kid]', then repeat the command"

log = logging.getLogger(__name__)


def explain_study(
    study: StudyFolder, model_name: str | None, overrides: Mapping[str, Any], retry_missing: bool
) -> Figures:
    """Drive the controls that the study lacks, and add what they show to its folder and its report."""
    manifest, results = study.manifest(), load(study.folder)
    contrast = _contrast_to_explain(study, manifest, results.summary.main)
    config = stored_config(study, manifest, overrides)
    arms = control_arms(config)
    routes = read_engine_routes(arms.values(), config.route_selection)
    model = _feature_model(model_name) if config.rendering else ""
    with open_runner(config.execution, arms, study) as runner:
        ready = runner.get_ready(routes, config.route_selection)
        refuse_changed_engines(study, manifest, runner, ready)
        pairs = [pair for pair in ready.route_plan.routes if not pair.approximate]
        controls = plan_controls(pairs, arms)
        runner.drive(controls.tasks, "Controls", retry_missing)
    attempts, types = study.attempts, {pair.id: pair.type for pair in pairs}
    found = {
        "format": FORMAT,
        "simulator": manifest.simulator,
        "sides": contrast.sides.model_dump(),
        "harness": harness_control(controls, attempts),
        "world": world_control(controls.world, attempts),
        "physics": physics_control(controls.replay, attempts),
        "rendering": rendering_control(controls.captures, types, attempts, model),
        "missing": why_missing(controls.tasks, attempts),
    }
    explanation = attribute(found, contrast)
    write_json(study.folder / FILE_NAME, explanation)
    write_report(study.folder)
    return explanation


def _contrast_to_explain(study: StudyFolder, manifest: Manifest, contrast: Contrast | None) -> Contrast:
    histories = map(study.attempts.history, manifest.episodes)
    if len({arm.engine for arm in manifest.arms}) < 2:
        cause = "has one engine, and so no gap to explain; run a study with --engine both"
    elif contrast is None:
        cause = (
            f"has {len(manifest.arms)} arms, and `explain` takes one agent on two engines; "
            "run a study of the agent and the two engines whose gap you want explained"
        )
    elif not all(history.is_settled(manifest.attempts) for history in histories):
        cause = "is unfinished; let its run end, or repeat that command to resume it"
    elif contrast.difference is None:
        cause = "has no route with a score on both engines; repeat its run with --retry-missing"
    elif all(route.approximate for route in manifest.routes):
        cause = "has no route that is the same on both engines, and controls need one; run a study that has"
    else:
        return contrast
    raise InputError(f"{study.folder}: {cause}")


def _feature_model(name: str | None) -> "FeatureModel | str":
    """The model, or why there is none. Only a model that the user named is worth stopping for."""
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
