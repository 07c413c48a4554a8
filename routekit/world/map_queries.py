"""Makes every client library answer map queries as 0.9.15 does, for all code in this process.

Agents, the checkout's traffic and our recorder then take the same forks and snap to the same roads on every
engine. A library that already answers that way, such as 0.9.15 itself or 0.9.16, is left untouched.
"""

from __future__ import annotations

import functools
import math
from typing import Any, Callable

import carla

from routekit.routes.snapping import Snapper
from routekit.routes.topology import (
    NATIVE_NEXT,
    NATIVE_PREVIOUS,
    RoadNetwork,
    client_orders_like_0_9_15,
    lane_of,
)


class _Towns:
    """Caches each map's road network. A waypoint does not know its map, so the last one used is assumed."""

    def __init__(self) -> None:
        self.last_used: Any = None
        self._by_opendrive: dict[str, tuple[RoadNetwork, Snapper]] = {}

    def of(self, town: Any) -> tuple[RoadNetwork, Snapper]:
        self.last_used = town
        known: dict[str, tuple[RoadNetwork, Snapper]] = vars(town)
        if "_as_0_9_15" not in known:  # each `get_map` gives a new object for the same roads
            opendrive = town.to_opendrive()
            if opendrive not in self._by_opendrive:
                network = RoadNetwork(town)
                self._by_opendrive[opendrive] = network, Snapper(network)
            known["_as_0_9_15"] = self._by_opendrive[opendrive]
        return known["_as_0_9_15"]

    def reordered(
        self, listed: list[Any], reorder: Callable[[RoadNetwork], list[Any]], key: Any
    ) -> list[Any]:
        """`listed` in the 0.9.15 order; unchanged if it does not come from the last map used."""
        if len(listed) < 2 or self.last_used is None:
            return listed
        try:
            ordered = reorder(self.of(self.last_used)[0])
        except KeyError:
            return listed
        return ordered if sorted(map(key, ordered)) == sorted(map(key, listed)) else listed


@functools.lru_cache(maxsize=None)
def answer_like_0_9_15() -> None:
    """Replace the library's methods whose order or choice depends on its build. Later calls do nothing."""
    if client_orders_like_0_9_15():
        return
    towns = _Towns()
    get_map, get_waypoint_xodr = carla.World.get_map, carla.Map.get_waypoint_xodr
    junction_paths = carla.Junction.get_waypoints

    def noted(town: Any) -> Any:
        towns.last_used = town
        return town

    def get_waypoint(
        town: Any, location: Any, project_to_road: bool = True, lane_type: int = carla.LaneType.Driving
    ) -> Any:
        waypoint = towns.of(town)[1].snap(location, lane_type)
        if project_to_road or waypoint is None:
            return waypoint
        centre = waypoint.transform.location
        is_on_it = math.hypot(centre.x - location.x, centre.y - location.y) < waypoint.lane_width / 2
        return waypoint if is_on_it else None

    def stepping(native: Any, forwards: bool) -> Any:
        def step(waypoint: Any, distance: float) -> list[Any]:
            found: list[Any] = native(waypoint, distance)
            if len(found) < 2:
                return found
            return towns.reordered(found, lambda roads: roads.step(waypoint, distance, forwards), lane_of)

        return step

    def get_waypoints(junction: Any, lane_type: int) -> list[Any]:
        paths = junction_paths(junction, lane_type)
        return towns.reordered(
            paths, lambda roads: roads.junction_paths(junction.id, paths), lambda path: lane_of(path[0])
        )

    def by_road(native: Any) -> Any:
        def listing(town: Any, *arguments: Any, **options: Any) -> list[Any]:
            rank = towns.of(town)[0].road_rank
            return sorted(native(town, *arguments, **options), key=lambda item: rank[item.road_id])

        return listing

    carla.World.get_map = lambda world: noted(get_map(world))
    carla.Map.get_waypoint = get_waypoint
    carla.Map.get_waypoint_xodr = lambda town, *where, **named: get_waypoint_xodr(
        noted(town), *where, **named
    )
    carla.Map.get_topology = lambda town: towns.of(town)[0].topology()
    for name in (
        "generate_waypoints",
        "get_all_landmarks",
        "get_all_landmarks_of_type",
        "get_all_landmarks_from_id",
    ):
        setattr(carla.Map, name, by_road(getattr(carla.Map, name)))
    carla.Waypoint.next = stepping(NATIVE_NEXT, forwards=True)
    carla.Waypoint.previous = stepping(NATIVE_PREVIOUS, forwards=False)
    carla.Junction.get_waypoints = get_waypoints
