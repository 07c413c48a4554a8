"""The rendering server's traffic lights: frozen, and switched like those with the same OpenDRIVE id."""

from __future__ import annotations

from typing import Sequence

import carla
import numpy as np

from routekit.criteria.base import place
from routekit.errors import BrokenAttempt
from routekit.routes.route import DensePoint, positions
from routekit.world.poses import Pose, pose_of

_IN_SIGHT_M = 100.0  # of the route


class TrafficLights:
    def __init__(
        self, world: carla.World, simulated: Sequence[tuple[str, Pose]], route: Sequence[DensePoint]
    ) -> None:
        """Match the lights by OpenDRIVE id with those of the `simulated` server, and freeze them.

        Raises BrokenAttempt for a light near the route that only one server has.
        """
        lights = [
            (light.get_opendrive_id(), light) for light in world.get_actors().filter("traffic.traffic_light")
        ]
        drawn = [(name, pose_of(light.get_transform())) for name, light in lights]
        shared = ({name for name, _ in drawn} & {name for name, _ in simulated}) - {""}
        points = positions(route)
        for server, listed in (("simulating", simulated), ("rendering", drawn)):
            for name, pose in listed:
                if name not in shared and np.linalg.norm(points - pose[:3], axis=1).min() < _IN_SIGHT_M:
                    raise BrokenAttempt(
                        f"the traffic light at {place((pose[0], pose[1], pose[2]))} cannot be mirrored: "
                        f"only the {server} server has one with the OpenDRIVE id {name!r}"
                    )
        self.matched = [(name, light) for name, light in lights if name in shared]
        self._states: dict[str, int] = {}
        world.freeze_all_traffic_lights(True)

    def apply(self, changes: Sequence[tuple[str, int]]) -> None:
        changed = dict(changes)
        self._states.update(changed)
        for name, light in self.matched:
            if name in changed:
                light.set_state(carla.TrafficLightState.values[changed[name]])

    def check(self) -> None:
        """Raise BrokenAttempt unless the latest frame shows every light as it was set."""
        for name, light in self.matched:
            if light.state != self._states[name]:
                wanted = carla.TrafficLightState.values[self._states[name]]
                raise BrokenAttempt(
                    f"traffic light {name} cannot be mirrored: the rendering server shows {light.state} for {wanted}"
                )
