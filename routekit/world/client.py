"""Connects to a server with any release's client library, and hides the few differences between those."""

from __future__ import annotations

import functools
import re
import sys
from pathlib import Path
from typing import Any

import carla

from routekit.episode.file import ServerInfo
from routekit.errors import InputError
from routekit.routes.route import DensePoint
from routekit.routes.route_xml import DEFAULT_WEATHER
from routekit.world.port_guard import without_listening
from routekit.world.poses import transform_from
from routekit.world.wake_ups import repeat_lost_wake_ups

HOST = "127.0.0.1"
TIMEOUT_S = 600.0  # Bench2Drive's, for large maps; the host's watchdog notices a dead server long before
# The fields that the evaluator interpolates along a route.
WEATHER_FIELDS = tuple(name for name in DEFAULT_WEATHER if name != "dust_storm")
_CHECKOUT_PACKAGES = ("leaderboard", "srunner")


@functools.lru_cache(maxsize=None)
def client_version() -> str:
    """The release of the imported library, such as `0.9.16` or `1.0`, from the wheel or egg that installed it.

    A `carla.Client` would tell too, but making one opens a connection. Without a release number, it is a guess.
    """
    from importlib.metadata import PathDistribution  # slow to import

    module = Path(carla.__file__)
    site = module.parents[1] if module.stem == "__init__" else module.parent
    versions = re.findall(r"^carla-(.+?)-py.*\.egg$", site.name)
    for info in sorted(site.glob("carla*.dist-info")):
        package = PathDistribution(info)
        if module.relative_to(site).as_posix() in map(str, package.files or ()):
            versions.append(package.version)
    for version in versions:
        if release := re.match(r"0\.\d+\.\d+|\d+\.\d+(\.[1-9]\d*)?", version):  # 1.0.0 calls itself 1.0
            return release[0]
    return "0.10.0" if hasattr(carla.World, "is_weather_enabled") else "0.9.15"


def connect(server: ServerInfo) -> carla.Client:
    client = carla.Client(HOST, server.port)
    client.set_timeout(TIMEOUT_S)
    return client


def make_synchronous(world: carla.World, tick_s: float) -> None:
    """Give the world the evaluator's settings."""
    world.apply_settings(
        carla.WorldSettings(
            synchronous_mode=True,
            fixed_delta_seconds=tick_s,
            deterministic_ragdolls=True,
            spectator_as_ego=False,
        )
    )


def tick_s_of(world: carla.World) -> float:
    """The simulated seconds of one tick, as `make_synchronous` set them."""
    return float(world.get_settings().fixed_delta_seconds)


def open_traffic_manager(client: carla.Client, server: ServerInfo) -> carla.TrafficManager:
    """Start this process's Traffic Manager, with the evaluator's settings. `get_trafficmanager` then returns it."""
    repeat_lost_wake_ups()
    start = functools.partial(client.get_trafficmanager, server.traffic_manager_port)
    traffic_manager = start() if server.private_network else without_listening(start)
    traffic_manager.set_synchronous_mode(True)
    traffic_manager.set_hybrid_physics_mode(True)
    return traffic_manager


def find_blueprint(library: carla.BlueprintLibrary, name: str, **attributes: object) -> carla.ActorBlueprint:
    """The blueprint of that name, with those of the attributes set that it has.

    Raises InputError if there is none.
    """
    if not library.filter(name):
        raise InputError(
            f"the server has no blueprint {name!r}; name one that it has in the engine's profile"
        )
    blueprint = library.find(name)
    for key, value in attributes.items():
        if blueprint.has_attribute(key):
            blueprint.set_attribute(key, str(value))
    return blueprint


def transform_of(point: DensePoint) -> carla.Transform:
    return transform_from(point[:6])


def weather_is_enabled(world: carla.World) -> bool:
    """False where `set_weather` succeeds and does nothing. Releases before 0.10.0 cannot be asked."""
    try:
        return bool(world.is_weather_enabled())
    except (AttributeError, RuntimeError):
        return True


def reported_weather(world: carla.World) -> dict[str, float]:
    """What the server says that it shows, which need not be what was asked for."""
    weather = world.get_weather()
    return {name: round(getattr(weather, name), 4) for name in WEATHER_FIELDS}


class NoStreetLights:
    """The light manager of a town without street lights."""

    def get_all_lights(self, *_: Any) -> list[Any]:
        return []

    def _ignore(self, *_: Any) -> None:
        pass

    set_day_night_cycle = turn_on = turn_off = _ignore


def supply_missing_names() -> None:
    """Give the Unreal 5 clients the names that the evaluator and agents written for 0.9.15 use."""
    if not hasattr(carla, "libcarla"):
        carla.libcarla = sys.modules["carla.libcarla"] = carla
    if not hasattr(carla.World, "get_lightmanager"):
        carla.World.get_lightmanager = lambda _: NoStreetLights()


@functools.lru_cache(maxsize=None)
def hide_layered_map_suffix() -> None:
    """Report `Town10HD_Opt` to the agent as `Town10HD`: same roads, and agents look files up by that name.

    The evaluator and its scenarios still get the true name, which they compare with the one that they loaded.
    """
    true_name = carla.Map.name.fget
    packages = [sys.modules[name] for name in _CHECKOUT_PACKAGES if name in sys.modules]
    upstream = tuple(f"{folder}/" for package in packages for folder in package.__path__)

    def name(town: carla.Map) -> str:
        asked_by_upstream = sys._getframe(1).f_code.co_filename.startswith(upstream)
        return str(true_name(town) if asked_by_upstream else true_name(town).replace("_Opt", ""))

    carla.Map.name = property(name)
