"""Drives a study's episodes, look by look."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.analysis.planning import Size
from orchestrator.config.schema import Config
from orchestrator.results.episodes import episodes_of
from orchestrator.results.registration import Look, Registration, RouteSeed
from orchestrator.routes.route_plan import RoutePlan
from orchestrator.scheduling.looks import Looks
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from orchestrator.study.reused_attempts import is_reused
from orchestrator.supervision.task import tasks_for
from orchestrator.workflows.runner import Runner

log = logging.getLogger(__name__)


def stages_of(
    config: Config, registration: Registration, begun: Sequence[RouteSeed]
) -> list[list[RouteSeed]]:
    """For each look, all the routes and seeds that the study must have driven by then.

    A fixed design takes the config's seeds and reruns, even beyond those that it registered.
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
    """Save the manifest, and drive until a look stops the study. Slots run ahead of the looks."""
    study.save(manifest)
    names = [arm.name for arm in manifest.arms]
    first_look = {seed: look for look, stage in reversed(list(enumerate(stages))) for seed in stage}
    episodes = episodes_of(dict.fromkeys(itertools.chain(*stages)), names)
    tasks = [
        replace(task, look=first_look[RouteSeed(*task.episode[1:4])])
        for task in tasks_for(route_plan, runner.context.arms, episodes)
    ]
    if len(stages) == 1:
        runner.drive(tasks, retry_missing=retry_missing)
        return
    looks = Looks(study, manifest, registration, stages)

    def list_the_current_look() -> None:
        if len(stages[looks.current]) > len(manifest.route_seeds):
            manifest.route_seeds = stages[looks.current]
            study.save(manifest)
            look = registration.looks[looks.current]
            log.info(
                f"Look {looks.current} of {len(stages)} does not stop the study; "
                f"next is {Size(look.routes, look.seeds)}."
            )

    runner.drive(tasks, retry_missing=retry_missing, looks=looks, on_change=list_the_current_look)
    ahead = (study.attempts.history(task.episode).scored for task in tasks if task.look > looks.current)
    if scored := sum(not is_reused(attempt) for attempt, _ in filter(None, ahead)):
        log.info(
            f"Look {looks.current + 1} stops the study. Episodes driven ahead, kept but not counted: {scored}."
        )
