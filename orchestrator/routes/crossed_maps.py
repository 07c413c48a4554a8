"""A crossed engine's two maps must have the same lanes, or the agent would see a road that it is not on."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from orchestrator.config.engines import Engine
from orchestrator.routes.matching import MatchedRoute, lane_difference
from routekit.errors import InputError
from routekit.planner import Planner
from routekit.routes.lane_graph import dense_point
from routekit.routes.route import DensePoint

IN_SIGHT_M = 85.0  # from a route; the range of the leaderboard's lidar
STEP_M = 5.0
FOUND_M = 0.1


def refuse_other_lanes(
    engine: Engine, routes: Sequence[MatchedRoute], simulated: Mapping[str, str], rendered: Mapping[str, str]
) -> None:
    """Raise InputError if the lanes on or near the routes differ between the engine's two servers.

    `simulated` and `rendered` are OpenDRIVE texts by town. Heights may differ, since the mirror corrects for them.
    """
    driven = [route.driven(engine.name) for route in routes]
    for town in dict.fromkeys(plan.route.town for plan in driven):
        if simulated[town] == rendered[town]:
            continue
        points = [point for plan in driven if plan.route.town == town for point in plan.dense]
        world = Planner(simulated[town], f"the map {town} of {engine.world.name}")
        sensors = Planner(rendered[town], f"the map {town} of {engine.sensors.name}")
        if why := next(filter(None, _differences(points, world, sensors)), None):
            raise InputError(
                f"{engine.sensors.name} cannot render the world of {engine.world.name}, because they have different "
                f"lanes in {town}: {why}. The agent would see a road that it is not driving on. "
                "Run a study without the routes that pass there, or with two engines that have the same map."
            )


def _differences(points: Sequence[DensePoint], world: Planner, sensors: Planner) -> Iterator[str | None]:
    """The first difference, or None, on the routes themselves and then on each map's lanes in sight of them."""
    yield lane_difference(_found_again(points, world), sensors, heights=False)
    for one, other in ((world, sensors), (sensors, world)):
        yield lane_difference(_found_again(_lanes_in_sight(one, points), one), other, heights=False)


def _found_again(points: Sequence[DensePoint], own_map: Planner) -> Iterator[DensePoint]:
    """The points that snap back to themselves on their own map.

    CARLA's search for the nearest lane is approximate: in Town04 it misses some lane centres by 0.6 m. Such a point
    would differ even between equal maps.
    """
    return (
        point for point in points if math.dist(point[:2], dense_point(own_map.snap(point))[:2]) <= FOUND_M
    )


def _lanes_in_sight(planner: Planner, points: Sequence[DensePoint]) -> list[DensePoint]:
    from scipy.spatial import KDTree

    lanes = [dense_point(waypoint) for waypoint in planner.map.generate_waypoints(STEP_M)]
    distances_m, _ = KDTree([point[:2] for point in points]).query([lane[:2] for lane in lanes])
    return [lanes[index] for index in np.flatnonzero(distances_m <= IN_SIGHT_M)]
