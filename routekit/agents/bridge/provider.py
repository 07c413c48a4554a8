"""Patches the agent's `CarlaDataProvider` to answer questions about the ego, and to refuse all others."""

from __future__ import annotations

from typing import Any

import carla

from routekit.agents.bridge.hero import Hero
from routekit.agents.bridge.no_world import LiveObjectStub, LiveWorldWanted
from routekit.world import substitutes
from routekit.world.upstream import BASE_MODULES, data_provider, import_from_checkout


class _Client(LiveObjectStub):
    def get_trafficmanager(self, *_: Any) -> LiveObjectStub:
        """carla_garage passes a Traffic Manager to every agent, so only its use is refused."""
        return LiveObjectStub("traffic_manager")


def forbid_connections() -> None:
    """Make `carla.Client()` raise.

    A client of the wrong version aborts Python, and any client could tick the world.
    """

    def refuse(*_: Any, **__: Any) -> None:
        raise LiveWorldWanted("carla.Client")

    carla.Client.__init__ = refuse


def serve_hero(hero: Hero) -> None:
    provider, ours = data_provider(), substitutes.CarlaDataProvider
    served: dict[str, Any] = {
        "get_hero_actor": lambda: hero,
        "get_location": ours.get_location,
        "get_transform": ours.get_transform,
        "get_velocity": ours.get_velocity,
        "get_traffic_manager_port": lambda: 0,
        "get_client": lambda: _Client("client"),
        "get_world": lambda: LiveObjectStub("world"),
        "get_map": lambda *_: LiveObjectStub("map"),
    }
    for name in [name for name in vars(provider) if not name.startswith("_")]:
        if callable(getattr(provider, name)):
            setattr(
                provider, name, staticmethod(served.get(name) or LiveObjectStub(f"CarlaDataProvider.{name}"))
            )
    provider._client, provider._world, provider._map = (
        _Client("client"),
        LiveObjectStub("world"),
        LiveObjectStub("map"),
    )

    base = import_from_checkout(BASE_MODULES[0]).AutonomousAgent
    if hasattr(base, "get_hero"):  # Bench2Drive's searches the world's actors
        base.get_hero = lambda agent: setattr(agent, "hero_actor", hero)
