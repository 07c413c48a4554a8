"""The main job: from a config to a finished study."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from orchestrator import __version__, survey
from orchestrator.calibration.borrowing import with_borrowed_bands
from orchestrator.comparison import RouteInfo
from orchestrator.config import Config
from orchestrator.episodes import Episode, Task
from orchestrator.progress import say
from orchestrator.registration import Registration
from orchestrator.routes.exam import EngineRoutes, Exam, admit
from orchestrator.runner import Readiness, Runner, open_runner
from orchestrator.secrets import MASK, is_secret
from orchestrator.sides import Side, resolve_sides
from orchestrator.study import protocol
from orchestrator.study.folder import Manifest, SideRecord, Study
from orchestrator.study.identity import refuse_changes, settings_identity, text_hash
from routekit.errors import InputError
from routekit.files import write_atomically, write_json
from routekit.route_xml import read_routes, routes_xml

DEFAULT_ROUTES = Path(__file__).parent / "data" / "routes.xml"
STUDIES = Path("studies")


def new_folder(kind: str, parent: Path = STUDIES) -> Path:
    """A folder name that is free: the time, with a number if that second is taken."""
    name = time.strftime(f"{kind}-%Y%m%d-%H%M%S")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for folder in (parent / f"{name}{f'-{number}' if number else ''}" for number in range(1000)):
            if not folder.exists():
                return folder
    except OSError as error:
        raise InputError(f"{parent}: cannot hold a study ({error.strerror}); give --out") from error
    raise InputError(f"{parent}: has no free name for a study; give --out")


def route_file(config: Config, engine: str) -> Path:
    return config.engines[engine].routes or config.routes or DEFAULT_ROUTES


def read_engine_routes(config: Config, sides: Mapping[str, Side]) -> list[EngineRoutes]:
    """Each engine's routes, refused now if they have scenarios or towns that it cannot drive."""
    engines: list[EngineRoutes] = []
    for engine, side in {side.engine: side for side in sides.values()}.items():
        file = route_file(config, engine)
        if config.map and file == DEFAULT_ROUTES and config.map.stem != survey.STANDIN_TOWN:
            raise InputError(f"{config.map}: the built-in routes are not on this map; give --routes too")
        routes = read_routes(file)
        if config.route_ids and (not engines or engines[0].source == str(file)):
            if unknown := sorted(set(config.route_ids) - {route.id for route in routes}):
                known = ", ".join(route.id for route in routes[:20]) + (", ..." if len(routes) > 20 else "")
                raise InputError(f"{file}: has no route {', '.join(unknown)}; its ids are {known}")
            routes = [route for route in routes if route.id in config.route_ids]
        engines.append(
            EngineRoutes(engine, routes, str(file), survey.town_names(config, side), side.profile.weather)
        )
    admit(engines, drop_scenarios=config.drop_scenarios, drop_weather=config.drop_weather)
    return engines


def tasks_for(exam: Exam, sides: Mapping[str, Side], episodes: Sequence[Episode]) -> list[Task]:
    plans = {(name, pair.id): pair.driven(side.engine) for name, side in sides.items() for pair in exam.pairs}
    return [Task(episode, plans[episode[:2]].route, plans[episode[:2]].dense) for episode in episodes]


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
    with open_runner(config, sides, study) as runner:
        earlier = _earlier_manifest(study)
        if earlier:
            refuse_changes(study.folder, earlier.identity, identity, whole=False)
        ready = runner.get_ready(routes)
        identity |= _found_identity(runner, ready)
        if earlier:
            refuse_changes(study.folder, earlier.identity, identity, whole=True)
        hashes = {pair.id: pair.hash for pair in ready.exam.pairs}
        registration = protocol.commit(config, study, hashes, resumed=earlier is not None)
        stages = protocol.stages(config, study, registration, earlier.drives if earlier else [])
        manifest = _manifest(runner, ready, identity, next(stages))
        if earlier:
            _refuse_fewer_episodes(study, earlier, manifest)
        if config.design.calibration:
            manifest = with_borrowed_bands(manifest, config.design.calibration)
        introduce(manifest, registration)
        _write_exam(study, ready, manifest)
        _announce(study, manifest, resumed=earlier is not None)
        for drives in itertools.chain([manifest.drives], stages):
            manifest.drives = drives
            study.save(manifest)
            runner.drive(tasks_for(ready.exam, sides, manifest.episodes), retry_missing=retry_missing)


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


def _found_identity(runner: Runner, ready: Readiness) -> dict[str, Any]:
    """The part of a study's identity that its imports, images and servers decide."""
    context = runner.context
    identity: dict[str, Any] = {"routes": [pair.id for pair in ready.exam.pairs]}
    for name, side in context.sides.items():
        identity |= {f"{name} {key}": value for key, value in ready.facts[name].items()}
        identity |= {f"the agent's {file}": digest for file, digest in context.agent_code[name].items()}
        identity[f"{name} server build"] = survey.build_identity(
            context.config, side, runner.digests[side.engine]
        )
        identity |= {f"{name} map {town}": text_hash(text) for town, text in ready.maps[side.engine].items()}
        for pair in ready.exam.pairs:
            identity[f"{name} route {pair.id}"] = text_hash(routes_xml([pair.driven(side.engine).route]))
    return identity


def _manifest(
    runner: Runner, ready: Readiness, identity: dict[str, Any], drives: list[tuple[str, int, int]]
) -> Manifest:
    config, sides = runner.context.config, runner.context.sides
    baseline = next(iter(sides.values()))
    setup, resolved = baseline.setup, config.model_dump(mode="json")
    resolved["agent"]["env"] = {
        name: MASK if value and is_secret(name, value) else value for name, value in config.agent.env.items()
    }
    notes = list(ready.exam.notes)
    if config.traffic == "none" and config.seeds > 1:
        notes.append("With no traffic the seeds change nothing, so each is one more rerun.")
    return Manifest(
        simulator="standin" if ready.standin else "carla",
        rules=setup.rules,
        identity=identity,
        config=resolved,
        settings={
            "agent": Path(config.agent.file).name,
            "agent_config": config.agent.config,
            "agent_profile": config.agent.profile,
            "traffic": setup.traffic,
            "limits": asdict(setup.limits),
            "runtime": config.runtime,
            **runner.scheduler.hardware,
            "carla_orchestrator": __version__,
        },
        sides=[
            SideRecord(name=name, harness=side.harness, facts=ready.facts[name])
            for name, side in sides.items()
        ],
        routes=[
            RouteInfo(
                pair.id,
                pair.type,
                pair.length_m,
                pair.driven(baseline.engine).route.town,
                pair.hash,
                pair.approximate,
            )
            for pair in ready.exam.pairs
        ],
        drives=drives,
        maps={town: f"maps/{baseline.engine}/{town}.xodr" for town in ready.maps[baseline.engine]},
        notes=notes,
    )


def _write_exam(study: Study, ready: Readiness, manifest: Manifest) -> None:
    write_json(study.folder / "mapping.json", ready.exam.mapping)
    for engine, maps in ready.maps.items():
        routes = [pair.driven(engine).route for pair in ready.exam.pairs]
        write_atomically(study.folder / "maps" / engine / "routes.xml", routes_xml(routes))
        for town, text in maps.items():
            write_atomically(study.folder / "maps" / engine / f"{town}.xodr", text)


def _announce(study: Study, manifest: Manifest, resumed: bool) -> None:
    server = "the stand-in" if manifest.simulator == "standin" else "CARLA"
    sides = " and ".join(f"{side.name} ({side.harness})" for side in manifest.sides)
    say(
        f"{'Resuming' if resumed else 'Starting'} {study.folder}: {len(manifest.episodes)} episodes on {server}, "
        f"{sides}, {manifest.settings['slots']} at a time."
    )
