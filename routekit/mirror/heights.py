"""How much higher the rendering server's road is than the simulating one's, at any place."""

from __future__ import annotations

import hashlib
import math
import statistics
from typing import Sequence

import carla

from routekit.criteria.base import place
from routekit.errors import InputError
from routekit.float32 import vector_of
from routekit.routes.route import DensePoint
from routekit.world.poses import Pose

_SAME_LANE_M = 0.5
_SAMPLES, _SAMPLE_STEP = 10, 5  # route points, near the start: a large map has loaded no other ground
_PROBE_M = 2.0  # above and below the lane
_ROAD = (carla.CityObjectLabel.Roads, carla.CityObjectLabel.RoadLines)


def digest_of(opendrive: str) -> str:
    return hashlib.sha256(opendrive.encode()).hexdigest()


def surface_offset_m(world: carla.World, town: carla.Map, route: Sequence[DensePoint]) -> float | None:
    """How far the road's mesh lies above its OpenDRIVE lane. None if no ray finds the road."""
    offsets = []
    for point in route[::_SAMPLE_STEP][:_SAMPLES]:
        lane = town.get_waypoint(carla.Location(*point[:3])).transform.location
        hit = world.ground_projection(lane + carla.Location(z=_PROBE_M), 2 * _PROBE_M)
        if hit and hit.label in _ROAD:
            offsets.append(hit.location.z - lane.z)
    return statistics.median(offsets) if offsets else None


class RoadHeights:
    """The height to add to a puppet: the difference between the OpenDRIVE files, plus that between the road meshes."""

    def __init__(
        self, drawn: carla.Map, simulated: carla.Map | None, surfaces_m: tuple[float | None, float | None]
    ) -> None:
        """`simulated` is None if both servers have the same file. `surfaces_m` is in the order of the maps."""
        self._drawn, self._simulated = drawn, simulated
        drawn_m, simulated_m = surfaces_m
        self._surface_m = 0.0 if drawn_m is None or simulated_m is None else round(drawn_m - simulated_m, 2)
        self.largest_m = 0.0

    def check_route(self, route: Sequence[DensePoint]) -> None:
        for point in route if self._simulated else ():
            drawn, simulated = self._lanes(point[:3])
            if (gap_m := math.dist(drawn[:2], simulated[:2])) > _SAME_LANE_M:
                raise InputError(
                    f"the two servers' maps differ: the lane at {place(simulated)} is {gap_m:.1f} m from the "
                    "nearest on the rendering server; cross only engines that have the same lanes"
                )

    def lift_m(self, pose: Pose) -> float:
        lift_m = self._surface_m
        if self._simulated:
            drawn, simulated = self._lanes(pose[:3])
            lift_m += drawn[2] - simulated[2]
        self.largest_m = max(self.largest_m, lift_m, key=abs)
        return lift_m

    def _lanes(self, location: Sequence[float]) -> tuple[tuple[float, float, float], ...]:
        """The nearest lane's centre on each map."""
        assert self._simulated
        simulated = self._simulated.get_waypoint(carla.Location(*location)).transform.location
        return vector_of(self._drawn.get_waypoint(simulated).transform.location), vector_of(simulated)
