"""What each engine's server is and which maps it has. A real server is asked once per build."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from orchestrator import cache
from orchestrator.config.engines import Engine, load_profile, shipped_versions
from orchestrator.runtimes.roles import CLIENT, RENDER_CLIENT
from orchestrator.supervision.server import ServerFacts
from routekit.errors import InputError
from routekit.files import write_atomically, write_json
from routekit.routes.opendrive import read_opendrive

FACTS_FILE = "facts.json"
RELEASE_NUMBER = re.compile(r"(\d+)\.(\d+)(?:\.(\d+))?")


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


def checked_imports(engine: Engine, reported: dict[str, Any]) -> dict[str, Any]:
    """What a harness says that it imported, with its renderer's under `render_KEY`. Each client is checked."""
    facts = {key: value for key, value in reported.items() if key != "renderer"}
    facts |= {f"render_{key}": value for key, value in reported.get("renderer", {}).items()}
    for part, role in zip(engine.parts, (CLIENT, RENDER_CLIENT), strict=False):
        check_client(part, facts[role])
    return facts


def check_client(engine: Engine, client: str) -> None:
    """Raise InputError for a client of another release. CARLA only warns, and then crashes or gives wrong numbers."""
    profile, where = engine.profile, f"engines.{engine.name}"
    accepted = profile.client_versions or [profile.version]
    if not engine.real:  # the stand-in serves any client that has its wire format
        accepted = [
            *accepted,
            *(v for v in shipped_versions() if load_profile(v).wire_format == profile.wire_format),
        ]
    if is_other_release(client, accepted):
        raise InputError(
            f"{where}: the client library is {client}, but the engine is CARLA {profile.version}; "
            f"set `{where}.python` or `{where}.client_image` to an environment with the {profile.version} client"
        )


def is_other_release(reported: str, accepted: Sequence[str]) -> bool:
    """Builds from source report a git hash, and pass. `1.0` and `1.0.0` are one release."""

    def release(text: str) -> tuple[str, ...] | None:
        return match.groups("0") if (match := RELEASE_NUMBER.match(text)) else None

    return release(reported) not in (None, *map(release, accepted))


def check_server(engine: Engine, facts: ServerFacts, substitutions: bool = False) -> None:
    """Raise InputError if the server is another release, or lacks the profile's vehicles.

    With `substitutions`, it must also have every model that scenarios would use.
    """
    where, wanted = f"engines.{engine.name}", engine.profile.version
    if is_other_release(facts.version, [wanted]):
        raise InputError(
            f"{where}: the server is CARLA {facts.version}, not {wanted}; name the right image or release"
        )
    if lacking := sorted({engine.profile.ego, *engine.profile.traffic} - set(facts.blueprints)):
        raise InputError(
            f"{where}: the server has no {', '.join(lacking)}; name others in a copy of the engine's profile"
        )
    models = {model for row in engine.profile.substitutions.values() for model in row}
    if substitutions and (lacking := sorted(models - set(facts.blueprints))):
        raise InputError(
            f"{where}: the server has no {', '.join(lacking)}, which scenarios would get; "
            "name others under `substitutions` in a copy of the engine's profile"
        )


def build_identity(engine: Engine, runtime: str, image_digest: str | None) -> str | None:
    """A real server's image digest, or its binary's size and time. Version numbers do not tell builds apart."""
    if engine.server_address:
        return "unknown, as the user started the server"
    if not engine.real:
        return None
    release = engine.settings.release
    if runtime != "process" or not release or not (release / engine.profile.binary).exists():
        return image_digest
    binary = (release / engine.profile.binary).stat()
    return f"{engine.profile.binary}, {binary.st_size} bytes, written at {binary.st_mtime:.0f}"


def recall(
    engine: Engine, runtime: str, image_digest: str | None, towns: Sequence[str]
) -> ServerFacts | None:
    """The cached facts of this build, with these towns' maps. None unless all of them are cached."""
    if not (folder := _cache_folder(engine, runtime, image_digest)):
        return None
    try:
        maps = {name: _map_text(_map_file(folder, name)) for name in map(engine.profile.map_name, towns)}
        return ServerFacts(**{**json.loads((folder / FACTS_FILE).read_bytes()), "maps": maps})
    except (OSError, ValueError):
        return None


def remember(engine: Engine, runtime: str, image_digest: str | None, facts: ServerFacts) -> None:
    """Cache the facts of a real server. Each map has a file of its own, since the large ones have over 100 MB."""
    if folder := _cache_folder(engine, runtime, image_digest):
        for name, text in facts.maps.items():
            write_atomically(_map_file(folder, name), text)
        write_json(folder / FACTS_FILE, asdict(replace(facts, maps={})))


def _map_file(folder: Path, name: str) -> Path:
    return folder / f"{quote(name, safe='')}.xodr"


def _map_text(file: Path) -> str:
    return sys.intern(file.read_bytes().decode())  # so that a map that is recalled twice is held once


def _cache_folder(engine: Engine, runtime: str, image_digest: str | None) -> Path | None:
    settings = engine.settings
    build = build_identity(engine, runtime, image_digest)
    key = [
        build,
        engine.profile.launcher,
        settings.server_args,
        [str(path) for path in (settings.release, *settings.server_mounts)],
    ]
    return cache.path("servers", key) if build and not engine.server_address else None
