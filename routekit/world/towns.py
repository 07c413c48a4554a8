"""Loading a town as the official evaluator does."""

from __future__ import annotations

import carla

from routekit.episode.engine import EngineTraits
from routekit.errors import BrokenAttempt
from routekit.world.client import make_synchronous

_LARGE_MAP_RANGE_M = 650


def load_town(client: carla.Client, name: str, traits: EngineTraits, tick_s: float) -> carla.World:
    world = client.get_world()
    is_unused = not world.get_settings().fixed_delta_seconds  # every episode leaves its time step behind
    make_synchronous(world, tick_s)
    if not (traits.keeps_boot_town and is_unused and town_of(world) == name):
        world = client.load_world(name, reset_settings=False)
    settings = world.get_settings()
    settings.tile_stream_distance = settings.actor_active_distance = _LARGE_MAP_RANGE_M
    world.apply_settings(settings)
    world.reset_all_traffic_lights()
    loaded = town_of(world)
    if loaded != name:
        raise BrokenAttempt(f"the server loaded {loaded} when asked for {name}")
    return world


def town_of(world: carla.World) -> str:
    return str(world.get_map().name.rpartition("/")[2])
