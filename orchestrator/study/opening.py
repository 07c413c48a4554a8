"""What a study writes down before its first episode: its identity, its manifest and its exam."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from orchestrator import __version__, survey
from orchestrator.comparison import RouteInfo
from orchestrator.routes.pairing import Pair
from orchestrator.runner import Readiness, Runner
from orchestrator.secrets import MASK, is_secret
from orchestrator.study.folder import Manifest, SideRecord, Study
from routekit.files import write_atomically, write_json
from routekit.hashing import text_hash
from routekit.route_xml import routes_xml


def found_identity(runner: Runner, ready: Readiness) -> dict[str, Any]:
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


def new_manifest(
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
        routes=[_route_info(pair, baseline.engine) for pair in ready.exam.pairs],
        drives=drives,
        maps={town: f"maps/{baseline.engine}/{town}.xodr" for town in ready.maps[baseline.engine]},
        notes=notes,
    )


def _route_info(pair: Pair, engine: str) -> RouteInfo:
    town = pair.driven(engine).route.town
    return RouteInfo(pair.id, pair.type, pair.length_m, town, pair.hash, pair.approximate)


def write_exam(study: Study, ready: Readiness) -> None:
    write_json(study.folder / "mapping.json", ready.exam.mapping)
    for engine, maps in ready.maps.items():
        routes = [pair.driven(engine).route for pair in ready.exam.pairs]
        write_atomically(study.folder / "maps" / engine / "routes.xml", routes_xml(routes))
        for town, text in maps.items():
            write_atomically(study.folder / "maps" / engine / f"{town}.xodr", text)
