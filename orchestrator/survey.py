"""What each engine's server is and which maps it has. A real server is asked once per build."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from orchestrator import cache
from orchestrator.config import Config
from orchestrator.runtimes.keeper import package_folder
from orchestrator.scheduling.server import Survey
from orchestrator.sides import Side
from routekit.errors import InputError
from routekit.files import write_json
from routekit.opendrive import read_opendrive

STANDIN_TOWN = "Gridley"
RELEASE_NUMBER = re.compile(r"\d+\.\d+\.\d+")  # builds from source report a git hash instead


def standin_files(config: Config, side: Side) -> dict[str, Path]:
    """The stand-in's maps, by the name that the side asks for."""
    own = package_folder("carla_standin") / "data" / f"{STANDIN_TOWN}.xodr"
    return {side.map_name(file.stem): file for file in filter(None, (own, config.map))}


def standin_maps(config: Config, side: Side, towns: Sequence[str]) -> dict[str, str]:
    files = standin_files(config, side)
    return {town: read_opendrive(files[side.map_name(town)]) for town in towns}


def town_names(config: Config, side: Side) -> set[str]:
    """Every name by which a route may ask the side's engine for a town."""
    maps = set(side.profile.towns if config.real else standin_files(config, side))
    return maps | {town for town, name in side.profile.town_names.items() if name in maps}


def maps_of(side: Side, survey: Survey, towns: Sequence[str]) -> dict[str, str]:
    for town in towns:
        if side.map_name(town) not in survey.maps:
            raise InputError(
                f"the {side.engine} server has no map {side.map_name(town)}, only {', '.join(survey.towns)}; "
                "install the map, or leave its routes out"
            )
    return {town: survey.maps[side.map_name(town)] for town in towns}


def check_server(side: Side, survey: Survey, client: str) -> None:
    """A mismatch only earns a warning from CARLA, and crashes or wrong numbers later."""
    where, wanted = f"engines.{side.engine}", side.profile.version
    if (release := RELEASE_NUMBER.match(survey.version)) and release[0] != wanted:
        raise InputError(
            f"{where}: the server is CARLA {survey.version}, not {wanted}; name the right image or release"
        )
    if not survey.standin and (release := RELEASE_NUMBER.match(client)) and release[0] != wanted:
        raise InputError(
            f"{where}: the client library is {client}, but the server is {wanted}; "
            f"set `{where}.python` or `{where}.client_image` to an environment with the {wanted} client"
        )
    if lacking := sorted({side.profile.ego, *side.profile.traffic} - set(survey.blueprints)):
        raise InputError(
            f"{where}: the server has no {', '.join(lacking)}; name others in a copy of the engine's profile"
        )


def build_identity(config: Config, side: Side, digests: Mapping[str, str]) -> str | None:
    """What tells one real server's build from another; version numbers do not."""
    if not config.real:
        return None
    release = config.engines[side.engine].release
    if config.runtime != "process" or not release or not (release / side.profile.binary).exists():
        return digests.get("server_image")
    binary = (release / side.profile.binary).stat()
    return f"{side.profile.binary}, {binary.st_size} bytes, written at {binary.st_mtime:.0f}"


def recall(config: Config, side: Side, digests: Mapping[str, str], towns: Sequence[str]) -> Survey | None:
    path = _cache_file(config, side, digests)
    survey = Survey(**json.loads(path.read_bytes())) if path and path.exists() else None
    return survey if survey and all(side.map_name(town) in survey.maps for town in towns) else None


def remember(config: Config, side: Side, digests: Mapping[str, str], survey: Survey) -> None:
    if path := _cache_file(config, side, digests):
        earlier = recall(config, side, digests, ())
        write_json(path, asdict(replace(survey, maps={**(earlier.maps if earlier else {}), **survey.maps})))


def _cache_file(config: Config, side: Side, digests: Mapping[str, str]) -> Path | None:
    engine = config.engines[side.engine]
    build = build_identity(config, side, digests)
    key = [
        build,
        side.profile.launcher,
        engine.server_args,
        [str(path) for path in (engine.release, *engine.server_mounts)],
    ]
    return cache.path("surveys", key) if build else None
