"""Background traffic: none, our own from a seed, or the checkout's official traffic."""

from __future__ import annotations

from typing import Any, Callable, Mapping, Protocol

import carla

from routekit.episode.file import EpisodeFile
from routekit.world.traffic.lights import LightPhases
from routekit.world.traffic.official import OFFICIAL_MODULE, OfficialTraffic
from routekit.world.traffic.seeded import SeededTraffic

__all__ = ["OFFICIAL_MODULE", "Traffic", "make_traffic", "traffic_flags"]


class Traffic(Protocol):
    def step(self) -> None:
        """Call once per tick, after the ego's control. The first call spawns; none ticks the world."""

    def facts(self) -> dict[str, Any]:
        """What must be the same in every arm."""

    def close(self) -> None:
        """Remove the cars. Safe to call twice."""


class NoTraffic:
    def step(self) -> None:
        pass

    def facts(self) -> dict[str, Any]:
        return {"mode": "none"}

    def close(self) -> None:
        pass


class SeededCarsAndLights:
    def __init__(self, cars: SeededTraffic, lights: LightPhases) -> None:
        self._cars, self._lights = cars, lights

    def step(self) -> None:
        self._lights.step()
        self._cars.step()

    def facts(self) -> dict[str, Any]:
        return {**self._cars.facts(), "unset_lights": self._lights.unset}

    def close(self) -> None:
        self._cars.close()


def make_traffic(
    client: carla.Client,
    world: carla.World,
    traffic_manager: carla.TrafficManager,
    ego: carla.Vehicle,
    episode: EpisodeFile,
    on_spawn: Callable[[carla.Vehicle], None] = lambda _: None,
) -> Traffic:
    """The study's traffic. Seeded traffic ticks the world a few times, to start the lights at the seed's phase.

    `on_spawn` is called with each seeded car; official cars register themselves with the provider.
    """
    if episode.setup.traffic == "seeded":
        cars = SeededTraffic(client, world, traffic_manager, ego, episode, on_spawn)
        return SeededCarsAndLights(
            cars, LightPhases(world, episode.dense_route, episode.traffic_seed, episode.setup.tick_s)
        )
    return OfficialTraffic(ego, episode) if episode.setup.traffic == "official" else NoTraffic()


def traffic_flags(facts: Mapping[str, Any]) -> list[str]:
    """Warnings from a result's facts. Scenery differs between engines, and may stand where a car was planned."""
    traffic, flags = facts.get("traffic", {}), []
    if "spawned" in traffic and (lost := traffic["planned"] - traffic["spawned"]):
        flags.append(f"{lost} of {traffic['planned']} seeded cars did not spawn")
    if unset := traffic.get("unset_lights"):
        flags.append(f"the lights of {unset} junctions did not take the seed's phase")
    return flags
