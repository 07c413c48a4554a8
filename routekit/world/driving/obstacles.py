"""Where other road users are on the line, or are about to be."""

from __future__ import annotations

from typing import NamedTuple

import carla
import numpy as np

from routekit.trace.model import ticks_in
from routekit.world.client import tick_s_of
from routekit.world.driving.line import Line, heading_of, place_of

SIGHT_M = 30
_CLEARANCE_M = 1.25  # half the ego's width, and a margin
_FORESIGHT_S = (0.6, 1.2, 1.8)
_MOVING_MPS = 0.5
BURIED_M = 15.0  # below the ego: scenarios keep actors in waiting under the road
_CENSUS_EVERY_S = 1.0


class Obstacle(NamedTuple):
    along_m: float  # the first point of the line that it covers
    speed_mps: float  # along the line; never below 0


class ObstacleDetector:
    def __init__(self, world: carla.World, ego: carla.Vehicle, line: Line) -> None:
        self._world, self._ego_id, self._line = world, ego.id, line
        town = world.get_map()
        self._in_junction = np.array(
            [town.get_waypoint(carla.Location(point.real, point.imag)).is_junction for point in line.points]
        )
        self._half_sizes: dict[int, tuple[float, float]] = {}
        self._census = (-1, -1)
        self._ticks_per_census = ticks_in(_CENSUS_EVERY_S, tick_s_of(world))

    def nearest(self, snapshot: carla.WorldSnapshot, along_m: float, tick: int) -> Obstacle | None:
        self._list_actors(snapshot, tick)
        here, heading = self._line.at(along_m), self._line.heading_at(along_m)
        lowest_z = snapshot.find(self._ego_id).get_transform().location.z - BURIED_M
        found = []
        for actor_id, half_size in self._half_sizes.items():
            state = snapshot.find(actor_id)
            if state is not None:
                location = state.get_transform().location
                offset = (place_of(location) - here) / heading
                if offset.real > 0 and abs(offset) < SIGHT_M and location.z > lowest_z:
                    found.append(self._on_the_line(state, half_size, int(along_m) + 2))
        return min(filter(None, found), default=None)

    def _list_actors(self, snapshot: carla.WorldSnapshot, tick: int) -> None:
        """Listing actors is slow, so do it only when their number changes, and once a second."""
        census = (len(snapshot), tick // self._ticks_per_census)
        if census != self._census:
            self._census = census
            actors = self._world.get_actors()
            self._half_sizes = {
                actor.id: (actor.bounding_box.extent.x, actor.bounding_box.extent.y)
                for actor in (*actors.filter("vehicle.*"), *actors.filter("walker.*"))
                if actor.id != self._ego_id
            }

    def _on_the_line(
        self, state: carla.ActorSnapshot, half_size: tuple[float, float], first: int
    ) -> Obstacle | None:
        """Where the actor first covers the line ahead, if it does.

        Its shape is taken as three discs. Inside a junction, the places that it will soon reach count too.
        """
        pose, velocity = state.get_transform(), place_of(state.get_velocity())
        centre, (half_length_m, radius_m) = place_of(pose.location), half_size
        reach = max(half_length_m - radius_m, 0.0) * heading_of(pose.rotation.yaw)
        discs = [centre - reach, centre, centre + reach]
        if abs(velocity) > _MOVING_MPS:
            discs += [centre + reach + velocity * seconds for seconds in _FORESIGHT_S]
        window = slice(max(first, 0), first + SIGHT_M)
        covers = np.abs(self._line.points[window] - np.array(discs)[:, None]) < radius_m + _CLEARANCE_M
        if not covers.any():
            return None
        covered = covers[:3].any(axis=0) | (covers[3:].any(axis=0) & self._in_junction[window])
        if not covered.any():
            return None
        index = window.start + int(covered.argmax())
        return Obstacle(index, max((velocity / self._line.heading_at(index)).real, 0.0))
