"""Lidar and radar: rays against the ground and the boxes of cars, walkers and props."""

import math
import struct

import numpy as np
from numpy.typing import NDArray

from carla_standin.actors import Actor, Body
from carla_standin.errors import Refused
from carla_standin.geometry import Pose
from carla_standin.sensors import Payload, Sensor
from carla_standin.wire import SensorType
from carla_standin.world import World

MOST_CHANNELS = 512
MOST_RAYS_PER_FRAME = 500_000
GROUND = -1

Floats = NDArray[np.float32]


class _Ranging(Sensor):
    def __init__(self, actor: Actor) -> None:
        super().__init__(actor)
        self.random = np.random.default_rng(self.seed)

    def ray_count(self, step_s: float) -> int:
        return int(min(max(round(self.settings["points_per_second"] * step_s), 0), MOST_RAYS_PER_FRAME))

    def cast(self, world: World, rays: Floats) -> tuple[Floats, NDArray[np.int_]]:
        """For unit rays (3, n) in the sensor's frame: the distance, and the index of the body hit, or GROUND."""
        pose = self.actor.viewpoint()
        rays = _rotated(pose, rays)
        height_m = max(pose.z - world.town.ground_m(*pose[:3]), 0.0)
        distances = np.divide(height_m, -rays[2], out=np.full_like(rays[2], np.inf), where=rays[2] < -1e-6)
        targets = np.full(len(distances), GROUND)
        for index, body in enumerate(world.bodies):
            is_in_range = math.dist(body.pose[:3], pose[:3]) < self.settings["range"] + body.radius_m
            if is_in_range and body.is_upright and body is not self.actor.parent:
                aimed, reach = _hits(body.drawn(), pose, rays)
                is_nearer = reach < distances[aimed]
                distances[aimed[is_nearer]], targets[aimed[is_nearer]] = reach[is_nearer], index
        return distances, targets


class Lidar(_Ranging):
    kind = SensorType.LIDAR

    def __init__(self, actor: Actor) -> None:
        super().__init__(actor)
        if not 1 <= self.settings["channels"] <= MOST_CHANNELS:
            raise Refused(f"a lidar needs 1 to {MOST_CHANNELS} channels")
        fan_deg = np.linspace(
            self.settings["upper_fov"], self.settings["lower_fov"], self.settings["channels"]
        )
        self._altitudes = np.radians(fan_deg)[:, np.newaxis]
        self._azimuth = 0.0

    def measure(self, world: World, step_s: float) -> Payload:
        settings, channels = self.settings, len(self._altitudes)
        sweep = math.tau * settings["rotation_frequency"] * step_s
        azimuths = self._azimuth + np.linspace(0, sweep, self.ray_count(step_s) // channels, endpoint=False)
        self._azimuth = (self._azimuth + sweep) % math.tau
        rays = _rays(azimuths, self._altitudes)
        distances, _ = self.cast(world, rays)

        is_fired = self.random.random(len(distances)) >= settings["dropoff_general_rate"]
        kept = np.flatnonzero(is_fired & (distances <= settings["range"]))
        intensities = np.exp(-abs(settings["atmosphere_attenuation_rate"]) * distances[kept])
        faintness = 1 - intensities / max(settings["dropoff_intensity_limit"], 1e-6)
        is_seen = self.random.random(len(kept)) >= settings["dropoff_zero_intensity"] * faintness
        kept, intensities = kept[is_seen], intensities[is_seen]

        measured = distances[kept] + self.random.normal(0, abs(settings["noise_stddev"]), len(kept))
        points = np.column_stack([*(rays[:, kept] * measured), intensities]).astype("<f4")
        counts = np.bincount(kept // max(len(azimuths), 1), minlength=channels).astype("<u4")
        return struct.pack("<fI", self._azimuth, channels), counts.tobytes(), points.tobytes()


class Radar(_Ranging):
    kind = SensorType.RADAR

    def measure(self, world: World, step_s: float) -> Payload:
        fov = np.radians([[self.settings["horizontal_fov"]], [self.settings["vertical_fov"]]])
        azimuths, altitudes = self.random.uniform(-0.5, 0.5, (2, self.ray_count(step_s))) * fov
        rays = _rays(azimuths, altitudes)
        distances, targets = self.cast(world, rays)
        velocities = np.array([*(body.velocity for body in world.bodies), (0, 0, 0)])  # the last is GROUND's
        relative = velocities[targets] - (self.actor.parent or self.actor).velocity
        receding = (relative.T * _rotated(self.actor.pose, rays)).sum(axis=0)
        detections = np.column_stack([receding, azimuths, altitudes, distances]).astype("<f4")
        return (detections[distances <= self.settings["range"]].tobytes(),)


def _rays(azimuths: NDArray[np.float64], altitudes: NDArray[np.float64]) -> Floats:
    level = np.cos(altitudes)
    components = np.broadcast_arrays(level * np.cos(azimuths), level * np.sin(azimuths), np.sin(altitudes))
    return np.array(components, np.float32).reshape(3, -1)


def _rotated(pose: Pose, rays: Floats) -> Floats:
    """From a pose's frame to the world's."""
    rotated: Floats = np.einsum("ij,in->jn", np.array(pose.axes(), np.float32), rays)
    return rotated


def _hits(body: Body, origin: Pose, rays: Floats) -> tuple[NDArray[np.int_], Floats]:
    """The rays that point near a body, and how far each goes before it enters the box: infinite for a miss."""
    offset = np.add(body.pose[:3], body.centre) - origin[:3]
    tangent_squared = offset @ offset - np.dot(body.extent, body.extent)
    along = np.einsum("i,in->n", offset.astype(np.float32), rays)
    aimed = np.flatnonzero(along > (math.sqrt(tangent_squared) if tangent_squared > 0 else -math.inf))
    axes, extent = np.array(body.pose.axes()), np.array(body.extent)[:, np.newaxis]
    centre, local = (axes @ offset)[:, np.newaxis], np.einsum("ij,jn->in", axes, rays[:, aimed])
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = (centre - extent) / local, (centre + extent) / local
    enters, leaves = np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)
    return aimed, np.where((enters > 0) & (enters <= leaves), enters, np.inf).astype(np.float32)
