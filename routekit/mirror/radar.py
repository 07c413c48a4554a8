"""Restores the velocities of a radar's detections on the rendering server.

CARLA's radar asks the actor that it hits for its velocity, and a puppet's is zero. So this repeats the sensor's
calculation with the originals' velocities: the target's minus the radar's, along the ray.
"""

from __future__ import annotations

from typing import Iterable

import carla
import numpy as np
from numpy.typing import NDArray

from routekit.float32 import vector_of
from routekit.mirror.puppets import Puppet

_MARGIN_M = 0.1  # mirrors and arms reach beyond a bounding box
_GROUND_M = 0.01  # the road under a puppet is no part of it


def with_velocities(
    detections: NDArray[np.float32],
    pose: carla.Transform,
    own_mps: NDArray[np.float64],
    puppets: Iterable[Puppet],
) -> NDArray[np.float32]:
    """`detections` has a row of depth, altitude, azimuth and velocity for each. `pose` is the radar's."""
    depth, altitude, azimuth, _ = detections.T.astype(float)
    level, matrix = np.cos(altitude), np.array(pose.get_matrix())
    rays = (
        np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(altitude)])
        @ matrix[:3, :3].T
    )
    points = matrix[:3, 3] + rays * depth[:, np.newaxis]
    targets_mps = np.zeros_like(points)
    for puppet in puppets:
        if any(puppet.velocity):
            targets_mps[_is_on(puppet, points)] = puppet.velocity
    return np.column_stack([detections[:, :3], ((targets_mps - own_mps) * rays).sum(axis=1)]).astype(
        np.float32
    )


def _is_on(puppet: Puppet, points: NDArray[np.float64]) -> NDArray[np.bool_]:
    box, matrix = puppet.actor.bounding_box, np.array(puppet.transform.get_matrix())
    local = (points - matrix[:3, 3]) @ matrix[:3, :3] - vector_of(box.location)
    is_inside: NDArray[np.bool_] = (np.abs(local) <= np.add(vector_of(box.extent), _MARGIN_M)).all(axis=1)
    is_inside &= local[:, 2] > _GROUND_M - box.extent.z
    return is_inside
