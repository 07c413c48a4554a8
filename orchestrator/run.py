"""The main job: from a config to a finished study."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from orchestrator.calibration.borrowing import with_borrowed_bands
from orchestrator.config import Config
from orchestrator.episodes import tasks_for
from orchestrator.progress import say
from orchestrator.registration import Registration
from orchestrator.routes.configured import read_engine_routes
from orchestrator.runner import open_runner
from orchestrator.sides import resolve_sides
from orchestrator.study import protocol
from orchestrator.study.folder import Manifest, Study
from orchestrator.study.identity import refuse_changes, settings_identity
from orchestrator.study.opening import found_identity, new_manifest, write_exam
from routekit.errors import InputError


def run_study(
    config: Config,
    study: Study,
    retry_missing: bool = False,
    introduce: Callable[[Manifest, Registration], None] = protocol.say_what_it_can_detect,
) -> None:
    """Start or resume the study, and drive all that it lacks. `introduce` may still refuse it."""
    sides = resolve_sides(config)
    routes = read_engine_routes(config, sides)
    identity = settings_identity(config, sides)
    if not study.exists:  # refuse a hopeless design before any server starts
        protocol.draft(config, {route.id: "" for route in routes[0].routes})
    with open_runner(config, sides, study) as runner, ThreadPoolExecutor(1) as meanwhile:
        earlier = _earlier_manifest(study)
        if earlier:
            refuse_changes(study.folder, earlier.identity, identity, whole=False)
        ready = runner.get_ready(routes)
        identity |= found_identity(runner, ready)
        if earlier:
            refuse_changes(study.folder, earlier.identity, identity, whole=True)
        hashes = {pair.id: pair.hash for pair in ready.exam.pairs}
        registration = protocol.commit(config, study, hashes, resumed=earlier is not None)
        stages = protocol.stages(config, study, registration, earlier.drives if earlier else [])
        manifest = new_manifest(runner, ready, identity, next(stages))
        if earlier:
            _refuse_fewer_episodes(study, earlier, manifest)
        if config.design.calibration:
            manifest = with_borrowed_bands(manifest, config.design.calibration)
        introduce(manifest, registration)
        if not earlier and study.exists and study.manifest().identity != identity:
            say(f"The earlier try had other settings and no score; it is now in {study.set_aside()}.")
        write_exam(study, ready)
        _announce(study, manifest, resumed=earlier is not None)
        meanwhile.submit(_prepare_report, [study.folder / path for path in manifest.maps.values()])
        for drives in itertools.chain([manifest.drives], stages):
            manifest.drives = drives
            study.save(manifest)
            runner.drive(tasks_for(ready.exam, sides, manifest.episodes), retry_missing=retry_missing)


def _prepare_report(map_files: list[Path]) -> None:
    from orchestrator.report.html import prepare  # the imports are half of its cost

    prepare(map_files)


def _earlier_manifest(study: Study) -> Manifest | None:
    """A study with no score yet has nothing that a change could be mixed with."""
    manifest = study.manifest() if study.exists else None
    if manifest and any(study.attempts.history(episode).scored for episode in manifest.episodes):
        return manifest
    return None


def _refuse_fewer_episodes(study: Study, earlier: Manifest, now: Manifest) -> None:
    if not set(earlier.drives) <= set(now.drives):
        seeds, reruns = earlier.config["seeds"], earlier.config["reruns"]
        raise InputError(
            f"{study.folder}: has --seeds {seeds} and --reruns {reruns}, and a study can only grow; "
            "ask for at least those, or give another --out"
        )


def _announce(study: Study, manifest: Manifest, resumed: bool) -> None:
    server = "the stand-in" if manifest.simulator == "standin" else "CARLA"
    sides = " and ".join(f"{side.name} ({side.harness})" for side in manifest.sides)
    say(
        f"{'Resuming' if resumed else 'Starting'} {study.folder}: {len(manifest.episodes)} episodes on {server}, "
        f"{sides}, {manifest.settings['slots']} at a time."
    )
