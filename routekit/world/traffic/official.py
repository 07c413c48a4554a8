"""The checkout's own background traffic, as both harnesses build it."""

from __future__ import annotations

import random
from typing import Any

import carla
import numpy as np

from routekit.episode.file import EpisodeFile
from routekit.world.client import find_blueprint
from routekit.world.traffic.plan import COLOURS
from routekit.world.upstream import data_provider, import_from_checkout, world_plan

OFFICIAL_MODULE = "srunner.scenarios.background_activity"


class OfficialTraffic:
    """The background behaviour, outside a behaviour tree. It needs a filled `CarlaDataProvider`."""

    def __init__(self, ego: carla.Vehicle, episode: EpisodeFile) -> None:
        behaviour = import_from_checkout(OFFICIAL_MODULE).BackgroundBehavior
        self._behaviour = behaviour(ego, world_plan(episode.dense_route), name="BackgroundActivity")
        match_models(self._behaviour, episode)

    def step(self) -> None:
        self._behaviour.tick_once()

    def facts(self) -> dict[str, Any]:
        return {"mode": "official"}

    def close(self) -> None:
        self._behaviour.stop()


def match_models(behaviour: Any, episode: EpisodeFile) -> None:
    """If the study's engines have different vehicles, make a new `BackgroundBehavior` draw alike on all.

    Upstream has one generator for models, colours, the town's spawn points and which junction lanes get cars,
    so one list of another length shifts every later draw. Here the cars and the lanes each get their own.
    """
    if not episode.setup.match_models:
        return
    provider, rng = data_provider(), random.Random(episode.traffic_seed)
    library, models = provider.get_world().get_blueprint_library(), episode.server.traffic_blueprints
    upstream = provider.create_blueprint

    def create_blueprint(model: str, rolename: str = "scenario", *rest: Any, **options: Any) -> Any:
        if rolename != "background":
            return upstream(model, rolename, *rest, **options)
        return find_blueprint(library, rng.choice(models), role_name=rolename, color=rng.choice(COLOURS))

    provider.create_blueprint = staticmethod(create_blueprint)
    behaviour._rng = np.random.RandomState(rng.getrandbits(32))
