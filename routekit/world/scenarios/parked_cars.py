"""The parked cars that the leaderboard adds to Town12 and Town13, from the checkout's own table."""

from __future__ import annotations

import re
import runpy
from pathlib import Path
from typing import Any, Sequence

import carla
import numpy as np

from routekit.episode.file import EpisodeFile
from routekit.routes.route import DensePoint, positions
from routekit.world.client import find_blueprint
from routekit.world.upstream import data_provider

_TABLE = Path("leaderboard", "utils", "parked_vehicles.py")
_BESIDE_ROUTE_M = 100.0
_ROUTE_STEP = 10  # points
_SPAWN_RANGE_M = 450.0  # less than the range at which scenarios are built, since they claim spaces
_CLAIM_RADIUS_M = 10.0


class ParkedCars:
    """Spawns the parked cars as the ego comes near them. They exist only with `official` traffic."""

    def __init__(self, episode: EpisodeFile) -> None:
        self._waiting: list[dict[str, Any]] = []
        if episode.setup.traffic == "official" and episode.setup.checkouts:
            spaces = _read_table(Path(episode.setup.checkouts.leaderboard) / _TABLE, episode.server.map_name)
            self._waiting = spaces_along(spaces, episode.dense_route)

    def spawn_near(self, ego: carla.Location, claimed: Sequence[carla.Location]) -> None:
        """Fill the spaces in range, except those beside a place that a scenario has claimed."""
        commands, waiting = [], []
        for space in self._waiting:
            place = carla.Location(*space["location"])
            if place.distance(ego) >= _SPAWN_RANGE_M:
                waiting.append(space)
            elif all(place.distance(other) >= _CLAIM_RADIUS_M for other in claimed):
                library = data_provider().get_world().get_blueprint_library()
                mesh = find_blueprint(library, "static.prop.mesh", mesh_path=space["mesh"], scale=0.9)
                pose = carla.Transform(place, carla.Rotation(*space["rotation"]))
                commands.append(carla.command.SpawnActor(mesh, pose))
        self._waiting = waiting
        if commands:
            data_provider().get_client().apply_batch_sync(commands)


def _read_table(file: Path, town: str) -> list[dict[str, Any]]:
    """The town's parking spaces. Running the file takes a second and 200 MB, so it is first searched for the town."""
    is_listed = file.is_file() and re.search(b"\n%b *=" % re.escape(town.encode()), b"\n" + file.read_bytes())
    return list(runpy.run_path(str(file))[town]) if is_listed else []


def spaces_along(spaces: Sequence[dict[str, Any]], route: Sequence[DensePoint]) -> list[dict[str, Any]]:
    """The spaces that the evaluator keeps: those near the route, and the next one after each that it drops."""
    points, kept, after_a_drop = positions(route[::_ROUTE_STEP]), [], False
    for space in spaces:
        if after_a_drop or np.square(points - space["location"]).sum(axis=1).min() < _BESIDE_ROUTE_M**2:
            kept.append(space)
            after_a_drop = False
        else:
            after_a_drop = True
    return kept
