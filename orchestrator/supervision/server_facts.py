"""What each engine's server is and which maps it has. A real server is asked once per build."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from orchestrator import cache
from orchestrator.config.engines import Engine
from orchestrator.supervision.server import ServerFacts
from routekit.errors import InputError
from routekit.files import write_json
from routekit.routes.opendrive import read_opendrive

RELEASE_NUMBER = re.compile(r"\d+\.\d+\.\d+")  # builds from source report a git hash instead


def standin_maps(engine: Engine, towns: Sequence[str]) -> dict[str, str]:
    return {town: read_opendrive(engine.standin_maps[engine.profile.map_name(town)]) for town in towns}


def maps_of(engine: Engine, facts: ServerFacts, towns: Sequence[str]) -> dict[str, str]:
    for town in towns:
        if engine.profile.map_name(town) not in facts.maps:
            raise InputError(
                f"the {engine.name} server has no map {engine.profile.map_name(town)}, only {', '.join(facts.towns)}; "
                "install the map, or leave its routes out"
            )
    return {town: facts.maps[engine.profile.map_name(town)] for town in towns}


def check_server(engine: Engine, facts: ServerFacts, client: str) -> None:
    """A mismatch only earns a warning from CARLA, and crashes or wrong numbers later."""
    where, wanted = f"engines.{engine.name}", engine.profile.version
    if (release := RELEASE_NUMBER.match(facts.version)) and release[0] != wanted:
        raise InputError(
            f"{where}: the server is CARLA {facts.version}, not {wanted}; name the right image or release"
        )
    if not facts.standin and (release := RELEASE_NUMBER.match(client)) and release[0] != wanted:
        raise InputError(
            f"{where}: the client library is {client}, but the server is {wanted}; "
            f"set `{where}.python` or `{where}.client_image` to an environment with the {wanted} client"
        )
    if lacking := sorted({engine.profile.ego, *engine.profile.traffic} - set(facts.blueprints)):
        raise InputError(
            f"{where}: the server has no {', '.join(lacking)}; name others in a copy of the engine's profile"
        )


def build_identity(engine: Engine, runtime: str, digests: Mapping[str, str]) -> str | None:
    """What tells one real server's build from another; version numbers do not."""
    if not engine.real:
        return None
    release = engine.settings.release
    if runtime != "process" or not release or not (release / engine.profile.binary).exists():
        return digests.get("server_image")
    binary = (release / engine.profile.binary).stat()
    return f"{engine.profile.binary}, {binary.st_size} bytes, written at {binary.st_mtime:.0f}"


def recall(
    engine: Engine, runtime: str, digests: Mapping[str, str], towns: Sequence[str]
) -> ServerFacts | None:
    path = _cache_file(engine, runtime, digests)
    facts = ServerFacts(**json.loads(path.read_bytes())) if path and path.exists() else None
    return facts if facts and all(engine.profile.map_name(town) in facts.maps for town in towns) else None


def remember(engine: Engine, runtime: str, digests: Mapping[str, str], facts: ServerFacts) -> None:
    if path := _cache_file(engine, runtime, digests):
        earlier = recall(engine, runtime, digests, ())
        write_json(path, asdict(replace(facts, maps={**(earlier.maps if earlier else {}), **facts.maps})))


def _cache_file(engine: Engine, runtime: str, digests: Mapping[str, str]) -> Path | None:
    settings = engine.settings
    build = build_identity(engine, runtime, digests)
    key = [
        build,
        engine.profile.launcher,
        settings.server_args,
        [str(path) for path in (settings.release, *settings.server_mounts)],
    ]
    return cache.path("surveys", key) if build else None
