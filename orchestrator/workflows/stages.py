"""Drives a study's episodes, look by look."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.analysis.looks import interim_status
from orchestrator.analysis.planning import Size
from orchestrator.config.schema import Config
from orchestrator.results.registration import Look, Registration, RouteSeed
from orchestrator.routes.route_plan import RoutePlan
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from orchestrator.study.results import read_comparison
from orchestrator.supervision.task import tasks_for
from orchestrator.workflows.runner import Runner

log = logging.getLogger(__name__)


def stages_of(
    config: Config, registration: Registration, begun: Sequence[RouteSeed]
) -> list[list[RouteSeed]]:
    """All that the study is to hold at each look.

    A fixed design takes the config's seeds and reruns, even beyond those it registered.
    """
    if registration.stopping == "fixed":
        asked = Look(len(registration.route_pool), config.seeds, registration.looks[0].alpha)
        return [replace(registration, reruns=config.reruns).route_seeds(asked)]
    return [list(dict.fromkeys([*begun, *registration.route_seeds(look)])) for look in registration.looks]


def drive_stages(
    runner: Runner,
    study: StudyFolder,
    manifest: Manifest,
    registration: Registration,
    stages: Sequence[list[RouteSeed]],
    route_plan: RoutePlan,
    retry_missing: bool,
) -> None:
    """Save the manifest, and drive until a look stops the study."""
    for number, route_seeds in enumerate(stages, 1):
        manifest.route_seeds = route_seeds
        study.save(manifest)
        runner.drive(
            tasks_for(route_plan, runner.context.arms, manifest.episodes), retry_missing=retry_missing
        )
        if registration.stopping == "fixed":
            return
        where = interim_status(read_comparison(study), registration)
        if where.stop:
            return
        if where.number == number + 1:
            log.info(
                f"Look {number} of {len(registration.looks)} does not stop the study; "
                f"next is {Size(where.look.routes, where.look.seeds)}."
            )
