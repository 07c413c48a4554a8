"""`orchestrator run`: from a config to a finished study."""

import logging
import os
import shlex
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.config.schema import Config
from orchestrator.errors import Unavailable
from orchestrator.plural import count
from orchestrator.results.calibration import CalibrationHistory
from orchestrator.results.registration import Registration
from orchestrator.routes.configured import read_engine_routes, selected_sites
from orchestrator.study.calibration import changed_conditions, probe_baseline, with_borrowed_bands
from orchestrator.study.folder import StudyFolder, new_folder
from orchestrator.study.identity import refuse_changes, settings_identity
from orchestrator.study.manifest import ConfigFile, Manifest
from orchestrator.study.reuse import Choice, NewStudy, choose
from orchestrator.study.reused_attempts import file_incoming, holds_reused
from orchestrator.study.source import Source
from orchestrator.workflows import protocol, reuse
from orchestrator.workflows.new_study import (
    found_identity,
    new_manifest,
    profile_notes,
    scenario_note,
    write_routes,
)
from orchestrator.workflows.old_study import require_finished
from orchestrator.workflows.resuming import config_of_run
from orchestrator.workflows.runner import arms_of, open_runner, with_simulator_found
from orchestrator.workflows.stages import drive_stages, stages_of
from routekit.errors import InputError

if TYPE_CHECKING:
    from orchestrator.workflows.publish import Results

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CalibrationNight:
    """What makes a study a night of a calibration."""

    history: CalibrationHistory | None
    vet: Callable[[Manifest, list[str]], None]  # gets the conditions that have changed, and may refuse


def run(
    config: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    retry_missing: bool = False,
    **settings: object,
) -> "Results":
    """Start or resume the study in `out`, write its report, and give its results.

    `config` is a YAML file (default: ./orchestrator.yaml, if present), or a study whose config is to be copied.
    `settings` override its top-level keys, as in `seeds=3` or `engine=["ue4", "ue5"]`; `agent` and `agent_config`
    also take what their options do, as does `server`.

    With `retry_missing`, episodes that were given up get new attempts. `reuse` is a study, or several, whose
    episodes are taken wherever they are the same. With `out` alone, an existing study is resumed with the config
    that it stores.

    Raises InputError for bad input, and Unavailable if the machine cannot go on. Once the study has begun, that is
    an Unfinished with the results so far. Finished episodes are always kept.
    """
    loaded, config_file = config_of_run(Path(config) if config else None, {**settings, "out": out})
    study = StudyFolder(loaded.out or new_folder("run"))
    stopped = None
    try:
        run_study(loaded, study, retry_missing, config_file=config_file)
    except KeyboardInterrupt:
        if study.exists:
            command = shlex.join(["orchestrator", "run", "--out", str(study.folder)])
            log.warning(f"Stopped. Finished episodes are kept; to resume, run `{command}`")
        raise
    except Unavailable as error:
        if not study.exists:
            raise
        stopped = error
    from orchestrator.workflows.publish import Unfinished, write_report  # imported during the drive

    results = write_report(study.folder)
    if stopped:
        raise Unfinished(str(stopped), results) from stopped
    return results


def run_study(
    config: Config,
    study: StudyFolder,
    retry_missing: bool = False,
    night: CalibrationNight | None = None,
    config_file: ConfigFile | None = None,
) -> None:
    """Start or resume the study, and drive all that it lacks."""
    config = with_simulator_found(config)
    arms = arms_of(config)
    routes = read_engine_routes(arms.values(), config.route_selection)
    identity = settings_identity(list(arms.values()))
    if study.exists and study.manifest().format == 1:
        require_finished(config, study, identity, retry_missing)
        return
    borrowed = CalibrationHistory.read(config.design.calibration) if config.design.calibration else None
    history = night.history if night else borrowed
    if not study.exists:  # refuse a hopeless design before any server starts
        sites = selected_sites(routes[0], config.route_selection)
        protocol.draft(config, {route.id: "" for route in routes[0].routes}, sites)
    with open_runner(config.execution, arms, study) as runner, ThreadPoolExecutor(1) as meanwhile:
        file_incoming(study.folder)
        earlier = _earlier_manifest(study)
        if earlier:
            refuse_changes(study.folder, earlier.identity, identity, whole=False)
        sources = reuse.open_sources(config, study, earlier)
        reuse.probe_sources(sources, arms, runner.inputs)
        probe_baseline(history, arms, runner.inputs)
        ready = runner.get_ready(routes, config.route_selection, allow_changed_agent=not earlier)
        runner.inputs.end_probing_for_reuse()
        identity |= found_identity(runner, ready)
        if earlier:
            refuse_changes(study.folder, earlier.identity, identity, whole=True)
        manifest = new_manifest(config, runner, ready, identity, [])
        new = NewStudy(manifest, arms, ready.inputs, ready.route_plan)
        registration, choice = _register(config, study, earlier, new, sources)
        stages = stages_of(config, registration, earlier.route_seeds if earlier else [])
        manifest.route_seeds, manifest.config_file = stages[0], config_file
        if earlier:
            _refuse_fewer_episodes(study, earlier, manifest)
        changed = (
            changed_conditions(history, manifest, ready.inputs, runner.inputs.written) if history else []
        )
        if config.design.calibration:
            manifest = with_borrowed_bands(manifest, borrowed, changed)
        if night:
            night.vet(manifest, changed)
        else:
            protocol.say_what_it_can_detect(manifest, registration)
        tried = study.manifest() if study.exists and not earlier else None
        if tried and (tried.identity != identity or runner.changed_inputs(ready.inputs)):
            log.info(
                f"The earlier try had another agent or other settings, and no score; it is now in {study.set_aside()}."
            )
        write_routes(study, ready)
        _announce(study, manifest, resumed=earlier is not None)
        reuse.take(choice, replace(new, manifest=manifest), study)
        for note in filter(
            None, [*profile_notes(arms.values()), scenario_note(list(arms.values()), ready.route_plan)]
        ):
            log.info(note)
        meanwhile.submit(_prepare_report, [study.folder / path for path in manifest.maps.values()])
        drive_stages(runner, study, manifest, registration, stages, ready.route_plan, retry_missing)


def _register(
    config: Config, study: StudyFolder, earlier: Manifest | None, new: NewStudy, sources: list[Source]
) -> tuple[Registration, Choice]:
    """The study's registration, stored or new, and what it takes from the sources for all of its looks."""
    begun = set(earlier.route_seeds if earlier else ())

    def chosen(registration: Registration) -> Choice:
        wanted = dict.fromkeys(each for stage in stages_of(config, registration, []) for each in stage)
        return choose(new, sources, [each for each in wanted if each not in begun])

    if stored := protocol.stored_registration(config, study, resumed=earlier is not None):
        return stored, chosen(stored)
    hashes, sites = {pair.id: pair.hash for pair in new.route_plan.routes}, new.route_plan.sites
    registration = protocol.draft(config, hashes, sites)
    choice = chosen(registration)
    if (seen := choice.earlier_results).alpha_divisor > 1:  # a stricter test can take more episodes
        registration = protocol.draft(config, hashes, sites, seen)
        choice = chosen(registration) if registration.stopping == "sequential" else choice
    if config.reuse and config.design.budget_gpu_hours:
        protocol.draft(config, hashes, sites, seen, choice.scored)  # refuses a study that exceeds its budget
    registration = replace(registration, earlier_data=choice.earlier_data(hashes))
    registration.write(study.folder)
    return registration, choice


def _prepare_report(map_files: list[Path]) -> None:
    from orchestrator.report.html import prepare  # the imports are half of its cost

    prepare(map_files)


def _earlier_manifest(study: StudyFolder) -> Manifest | None:
    """The stored manifest, or None if no episode is scored or reused yet and the settings may still change."""
    manifest = study.manifest() if study.exists else None
    if manifest and any(study.attempts.history(episode).scored for episode in manifest.episodes):
        return manifest
    return manifest if holds_reused(study.folder) else None


def _refuse_fewer_episodes(study: StudyFolder, earlier: Manifest, now: Manifest) -> None:
    if not set(earlier.route_seeds) <= set(now.route_seeds):
        seeds, reruns = earlier.config["seeds"], earlier.config["reruns"]
        raise InputError(
            f"{study.folder} has --seeds {seeds} and --reruns {reruns}, and a study can only grow; "
            "ask for at least those, or give another --out"
        )


def _announce(study: StudyFolder, manifest: Manifest, resumed: bool) -> None:
    server = "the stand-in" if manifest.simulator == "standin" else "CARLA"
    arms = ", ".join(f"{arm.name} ({arm.harness})" for arm in manifest.arms)
    episodes = count(len(manifest.episodes), "episode")
    log.info(
        f"{'Resuming' if resumed else 'Starting'} {study.folder}: {episodes} on {server}, "
        f"{arms}, {manifest.settings.slots} at a time."
    )
