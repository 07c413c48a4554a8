"""The world as the official evaluator prepares it. Light phases count frames, so every tick here matters."""

from __future__ import annotations

from dataclasses import dataclass

import carla

from routekit.episode.file import EpisodeFile
from routekit.errors import BrokenAttempt
from routekit.world.client import connect, find_blueprint, open_traffic_manager
from routekit.world.towns import load_town
from routekit.world.upstream import data_provider, postpone_route_planner, register_actor

_SPAWN_DROP_M = 0.2


@dataclass(frozen=True)
class WorldSetup:
    client: carla.Client
    world: carla.World
    traffic_manager: carla.TrafficManager | None
    ego: carla.Vehicle
    spectator: carla.Actor

    def watch_ego_from(self, height_m: float) -> None:
        """A real server streams detail in around the spectator, so cameras may depend on where it is."""
        above = self.ego.get_location() + carla.Location(z=height_m)
        self.spectator.set_transform(carla.Transform(above, carla.Rotation(pitch=-90)))

    def close(self) -> None:
        """The server stays synchronous, so that it renders nothing while it waits for the next episode."""
        if self.traffic_manager is not None:
            self.world.tick()  # shutting down runs one last cycle, which aborts on a car that it thinks alive
            self.traffic_manager.shut_down()
        self.ego.destroy()


def set_up_world(episode: EpisodeFile, start: carla.Transform, with_traffic_manager: bool) -> WorldSetup:
    """Load the town, restart its lights and spawn the ego: three frames from that restart."""
    client = connect(episode.server)
    world = load_town(client, episode.server.map_name, episode.setup.engine, episode.setup.tick_s)
    traffic_manager = _start_traffic_manager(client, episode) if with_traffic_manager else None
    _fill_provider(client, world, episode)
    world.tick()
    world_setup = WorldSetup(
        client, world, traffic_manager, _spawn_ego(world, episode, start), world.get_spectator()
    )
    world.tick()
    world_setup.watch_ego_from(50)
    world.tick()
    return world_setup


def _start_traffic_manager(client: carla.Client, episode: EpisodeFile) -> carla.TrafficManager:
    """Call after the town is loaded, or it builds its road graph twice."""
    traffic_manager = open_traffic_manager(client, episode.server)
    traffic_manager.set_random_device_seed(episode.traffic_seed)  # also restarts the lights
    return traffic_manager


def _fill_provider(client: carla.Client, world: carla.World, episode: EpisodeFile) -> None:
    provider = data_provider()
    provider.set_client(client)
    provider.set_traffic_manager_port(episode.server.traffic_manager_port)
    postpone_route_planner(episode.route)
    provider.set_world(world)
    if episode.setup.agent.interface.seed_generators and hasattr(provider, "set_random_seed"):
        provider.set_random_seed(episode.traffic_seed)


def _spawn_ego(world: carla.World, episode: EpisodeFile, start: carla.Transform) -> carla.Vehicle:
    blueprint = find_blueprint(world.get_blueprint_library(), episode.server.ego_blueprint, role_name="hero")
    place = carla.Location(start.location.x, start.location.y, start.location.z + _SPAWN_DROP_M)
    ego = world.try_spawn_actor(blueprint, carla.Transform(place, start.rotation))
    if ego is None:
        raise BrokenAttempt(
            f"the ego cannot spawn at x={place.x:.1f}, y={place.y:.1f}: something is in the way"
        )
    register_actor(ego, start)
    return ego
