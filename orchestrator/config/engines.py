"""Engine profiles: what differs between CARLA releases, kept as data."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from orchestrator.config import yaml_file
from orchestrator.config.sections import EngineConfig
from orchestrator.config.server_address import ServerAddress
from routekit.episode.engine import EngineTraits
from routekit.errors import InputError
from routekit.routes.route import Route, Weather
from routekit.routes.route_xml import DEFAULT_WEATHER

PROFILE_FOLDER = Path(__file__).parents[1] / "data" / "engines"
DEFAULT_ENGINES = {"ue4": "0.9.15", "ue5": "0.10.0"}  # what these names mean unless the config says otherwise
DEFAULT_ROUTES = Path(__file__).parents[1] / "data" / "routes.xml"
STANDIN_TOWN = "Gridley"


class EngineProfile(yaml_file.Section):
    version: str
    wire_format: str  # the release whose protocol it speaks
    client_versions: list[str] = []  # those that its server works with; default: its own
    image: str
    client_image: str
    client_base: str  # the image that `orchestrator images build` builds it on
    client_requirements: list[str]  # for pip
    client_wheels: Path | None = None  # a folder of the release with wheels that pip may use
    image_root: Path  # where the release lies in that image
    launcher: str
    binary: str
    official_evaluator: bool  # whether the leaderboard is made for it, and so drives it by default
    upstream_models: bool = False  # whether it has the blueprints that scenario_runner asks for
    weather: bool
    reuse_server: bool  # after a clean episode
    launch_s: float
    vram_gb: float
    towns: list[str]
    town_names: dict[str, str]  # a route file's town to this engine's name for it
    ego: str
    traffic: list[str]
    substitutions: dict[str, list[str]] = {}  # for scenarios: the models of each group, or in place of a prop
    traits: EngineTraits = EngineTraits()

    def map_name(self, town: str) -> str:
        return self.town_names.get(town, town)


def plain_town(town: str) -> str:
    """Equal for the names of one town: in any letter case, and with or without `_Opt`."""
    return town.lower().removesuffix("_opt")


def shipped_versions() -> list[str]:
    return sorted(
        (file.stem for file in PROFILE_FOLDER.glob("*.yaml")), key=lambda name: [*map(int, name.split("."))]
    )


def load_profile(name: str) -> EngineProfile:
    """A shipped profile by version or by engine name, or the one in a file, given by its absolute path.

    A file takes the keys that it lacks from the shipped profile of its `version`.
    """
    if Path(name).is_absolute():
        path, data = Path(name), yaml_file.read_mapping(Path(name))
        if data.get("version") in shipped_versions():
            shipped = yaml_file.read_mapping(PROFILE_FOLDER / f"{data['version']}.yaml")
            for key in ("traits", "substitutions"):
                if isinstance(data.get(key), dict):
                    data[key] = shipped.get(key, {}) | data[key]
            data = shipped | {key: value for key, value in data.items() if value is not None}
    elif (version := DEFAULT_ENGINES.get(name, name)) in shipped_versions():
        path = PROFILE_FOLDER / f"{version}.yaml"
        data = yaml_file.read_mapping(path)
    else:
        raise InputError(
            f"there is no engine profile {name}; choose from {', '.join(shipped_versions())}, or give a file"
        )
    return yaml_file.validate(EngineProfile, data, str(path), path.parent)


@dataclass(frozen=True)
class Engine:
    """A named simulator set-up: a release's profile with the user's settings.

    A crossed engine has the profile and the settings of its world, but for the weather.
    """

    name: str
    profile: EngineProfile
    settings: EngineConfig
    real: bool  # false: the stand-in plays this release
    routes: Path  # the route file that it drives
    added_maps: tuple[Path, ...] = ()  # more road networks for the stand-in
    crossing: "Crossing | None" = None

    @property
    def crossed(self) -> bool:
        return self.crossing is not None

    @property
    def world(self) -> "Engine":
        """The plain engine whose server simulates: this one, unless it is crossed."""
        return self.crossing.world if self.crossing else self

    @property
    def sensors(self) -> "Engine":
        """The plain engine whose server has the agent's cameras, lidars and radars."""
        return self.crossing.sensors if self.crossing else self

    @property
    def parts(self) -> "tuple[Engine, ...]":
        """The plain engine of each of its servers."""
        return self.crossing or (self,)

    @property
    def server_address(self) -> ServerAddress | None:
        """Of a server that the user has started, which this engine uses in place of launching one."""
        return ServerAddress.parse(self.settings.server) if self.settings.server else None

    @property
    def standin_maps(self) -> dict[str, Path]:
        """The stand-in's road networks, by the name that this engine asks for."""
        own = package_folder("carla_standin") / "data" / f"{STANDIN_TOWN}.xodr"
        return {self.profile.map_name(file.stem): file for file in (own, *self.added_maps)}

    @property
    def towns(self) -> set[str]:
        """Every name by which a route may ask this engine for a town."""
        maps = set(self.profile.towns if self.real else self.standin_maps)
        return maps | {town for town, name in self.profile.town_names.items() if name in maps}

    def with_own_weather(self, route: Route) -> Route:
        if self.settings.weather is None:
            return route
        parameters = {**DEFAULT_WEATHER, **self.settings.weather}
        return replace(route, weathers=(Weather(0.0, parameters), Weather(100.0, parameters)))


class Crossing(NamedTuple):
    """The two plain engines of a crossed one. In a sham they are the same."""

    world: Engine
    sensors: Engine


def package_folder(package: str) -> Path:
    """Where one of our packages is installed, found without importing it."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent
