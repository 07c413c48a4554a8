"""The other cars: none, ours from a seed, or the checkout's own."""

from __future__ import annotations

from typing import Any, Callable, Mapping, Protocol

import carla

from routekit.episode.file import EpisodeFile
from routekit.world.traffic.seeded import SeededTraffic
from routekit.world.upstream import import_from_checkout, world_plan

OFFICIAL_MODULE = "srunner.scenarios.background_activity"


class Traffic(Protocol):
    def step(self) -> None:
        """Call once per tick, after the ego's control. The first call spawns; none ticks the world."""

    def facts(self) -> dict[str, Any]:
        """What must be the same on both sides."""

    def close(self) -> None:
        """Remove the cars. Safe to call twice."""


class NoTraffic:
    def step(self) -> None:
        pass

    def facts(self) -> dict[str, Any]:
        return {"mode": "none"}

    def close(self) -> None:
        pass


class OfficialTraffic:
    """The checkout's background behaviour, outside its tree. It needs a filled `CarlaDataProvider`."""

    def __init__(self, ego: carla.Vehicle, episode: EpisodeFile) -> None:
        behaviour = import_from_checkout(OFFICIAL_MODULE).BackgroundBehavior
        self._behaviour = behaviour(ego, world_plan(episode.dense_route), name="BackgroundActivity")

    def step(self) -> None:
        self._behaviour.tick_once()

    def facts(self) -> dict[str, Any]:
        return {"mode": "official"}

    def close(self) -> None:
        self._behaviour.stop()


def make_traffic(
    client: carla.Client,
    world: carla.World,
    traffic_manager: carla.TrafficManager,
    ego: carla.Vehicle,
    episode: EpisodeFile,
    on_spawn: Callable[[carla.Vehicle], None] = lambda _: None,
) -> Traffic:
    """`on_spawn` hears of each seeded car; official cars register themselves with the provider."""
    if episode.setup.traffic == "seeded":
        return SeededTraffic(client, world, traffic_manager, ego, episode, on_spawn)
    return OfficialTraffic(ego, episode) if episode.setup.traffic == "official" else NoTraffic()


def traffic_flags(facts: Mapping[str, Any]) -> list[str]:
    """From a result's facts. Scenery differs between engines, and may stand where a car was planned."""
    traffic = facts.get("traffic", {})
    lost = traffic.get("planned", 0) - traffic.get("spawned", 0)
    return [f"{lost} of {traffic['planned']} seeded cars did not spawn"] if lost else []
