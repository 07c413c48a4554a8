"""Reaching a server with either client library, and the few things in which the two differ."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import Any

import carla

from routekit.episode.file import ServerInfo
from routekit.errors import InputError
from routekit.routes.route import DensePoint
from routekit.trace.model import TICK_S
from routekit.world.port_guard import without_listening

HOST = "127.0.0.1"
TIMEOUT_S = 300.0  # the evaluator's default; the host's watchdog notices a dead server long before
WEATHER_FIELDS = (
    *("cloudiness", "precipitation", "precipitation_deposits", "wind_intensity", "wetness"),
    *("sun_azimuth_angle", "sun_altitude_angle", "fog_density", "fog_distance", "fog_falloff"),
    *("scattering_intensity", "mie_scattering_scale", "rayleigh_scattering_scale"),
)


def client_version() -> str:
    """The release that the installed library belongs to. Builds from source report only a git hash."""
    return "0.10.0" if hasattr(carla.World, "is_weather_enabled") else "0.9.15"


def connect(server: ServerInfo) -> carla.Client:
    client = carla.Client(HOST, server.port)
    client.set_timeout(TIMEOUT_S)
    return client


def make_synchronous(world: carla.World) -> None:
    """Give the world the evaluator's settings."""
    world.apply_settings(
        carla.WorldSettings(
            synchronous_mode=True,
            fixed_delta_seconds=TICK_S,
            deterministic_ragdolls=True,
            spectator_as_ego=False,
        )
    )


def open_traffic_manager(client: carla.Client, server: ServerInfo) -> carla.TrafficManager:
    """Start this process's Traffic Manager. Later `get_trafficmanager` calls for its port return it."""
    if server.private_network:
        return client.get_trafficmanager(server.traffic_manager_port)
    return without_listening(lambda: client.get_trafficmanager(server.traffic_manager_port))


def find_blueprint(library: carla.BlueprintLibrary, name: str, **attributes: object) -> carla.ActorBlueprint:
    """That very blueprint, never a substitute, with those of the attributes set that it has."""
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
    return carla.Transform(
        carla.Location(point.x, point.y, point.z), carla.Rotation(point.pitch, point.yaw, point.roll)
    )


def weather_is_enabled(world: carla.World) -> bool:
    """False where `set_weather` succeeds and does nothing. Only 0.10.0, client and server, can be asked."""
    try:
        return bool(world.is_weather_enabled())
    except (AttributeError, RuntimeError):
        return True


def reported_weather(world: carla.World) -> dict[str, float]:
    """What the server says that it shows, which need not be what was asked for."""
    weather = world.get_weather()
    return {name: round(getattr(weather, name), 4) for name in WEATHER_FIELDS}


class _NoStreetLights:
    """The light manager of a town without street lights."""

    def get_all_lights(self, *_: Any) -> list[Any]:
        return []

    def _ignore(self, *_: Any) -> None:
        pass

    set_day_night_cycle = turn_on = turn_off = _ignore


def supply_missing_names() -> None:
    """Give the 0.10.0 client the names that the evaluator and agents written for 0.9.15 use."""
    if not hasattr(carla, "libcarla"):
        carla.libcarla = sys.modules["carla.libcarla"] = carla
    if not hasattr(carla.World, "get_lightmanager"):
        carla.World.get_lightmanager = lambda _: _NoStreetLights()


def unify_topology_order() -> None:
    """Make `get_topology` list as 0.9.15 does, so that agents that plan for themselves plan alike on both."""
    if client_version() == "0.9.15":
        return
    native = carla.Map.get_topology

    def get_topology(town: carla.Map) -> list[tuple[Any, Any]]:
        from routekit.routes.topology import ordered_topology  # slow to import, and few agents ask

        return ordered_topology(
            SimpleNamespace(name=town.name, to_opendrive=town.to_opendrive, get_topology=lambda: native(town))
        )

    carla.Map.get_topology = get_topology


def hide_layered_map_suffix() -> None:
    """Report `Town10HD_Opt` as `Town10HD` from now on: same roads, and agents look files up by that name."""
    name = carla.Map.name
    carla.Map.name = property(lambda town: name.fget(town).replace("_Opt", ""))
