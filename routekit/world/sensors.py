"""The agent's sensors: spawned with the official attributes, matched by frame, and read without a copy."""

from __future__ import annotations

import math
import queue
from typing import Any, Callable

import carla
import numpy as np
from numpy.typing import NDArray

from routekit.episode import sensor_specs as kinds
from routekit.episode.sensor_specs import Spec
from routekit.errors import BrokenAttempt
from routekit.world.client import find_blueprint

FRAME_TIMEOUT_S = 20.0
WARM_UP_TICKS = 10  # as in the evaluator


class _Borrowed:
    """Exposes a measurement's memory to NumPy and keeps the measurement alive, which `raw_data` does not.

    Nothing else reads that memory, so the array is writable, like the official copy.
    """

    def __init__(self, measurement: Any) -> None:
        self._measurement = measurement
        view = np.frombuffer(measurement.raw_data, np.uint8).__array_interface__
        self.__array_interface__ = {**view, "data": (view["data"][0], False)}


def _image(image: carla.Image) -> NDArray[np.uint8]:
    return np.asarray(_Borrowed(image)).reshape(image.height, image.width, 4)


def _points(measurement: Any) -> NDArray[np.float32]:
    if len(measurement) == 0:
        return np.empty((0, 4), np.float32)
    return np.asarray(_Borrowed(measurement)).view(np.float32).reshape(-1, 4)


def _imu(imu: carla.IMUMeasurement) -> NDArray[np.float64]:
    linear, angular = imu.accelerometer, imu.gyroscope
    return np.array([linear.x, linear.y, linear.z, angular.x, angular.y, angular.z, imu.compass])


_PAYLOADS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(kinds.CAMERAS, _image),
    kinds.LIDAR: _points,
    kinds.RADAR: lambda radar: _points(radar)[:, ::-1],
    kinds.GNSS: lambda fix: np.array([fix.latitude, fix.longitude, fix.altitude]),
    kinds.IMU: _imu,
}


def mount_of(spec: Spec) -> carla.Transform:
    angles = () if spec["type"] == kinds.GNSS else ("pitch", "yaw", "roll")
    return carla.Transform(
        carla.Location(*(float(spec[axis]) for axis in "xyz")),
        carla.Rotation(*(float(spec[angle]) for angle in angles)),
    )


class SensorRig:
    def __init__(self, world: carla.World, ego: carla.Vehicle, specs: list[Spec]) -> None:
        self._world, self._ego = world, ego
        self._types = {spec["id"]: spec["type"] for spec in specs}
        self._map_spec = next((spec for spec in specs if spec["type"] == kinds.OPENDRIVE), None)
        self._map_read_s = -math.inf
        self._arrivals: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._wanted_from_frame = 0
        self.actors: dict[str, carla.Sensor] = {}
        self.missing_attributes: list[str] = []  # that the official wrapper sets and this engine lacks
        library = world.get_blueprint_library()
        for spec in specs:
            if spec["type"] in _PAYLOADS:
                self._spawn(library, spec)

    def warm_up(self, tick: Callable[[], object]) -> None:
        """Call before the first `read`: a sensor sends nothing until its stream has connected."""
        self.ignore_warm_up()
        for _ in range(WARM_UP_TICKS):
            tick()

    def ignore_warm_up(self) -> None:
        """In place of `warm_up`, for a caller that makes those ticks itself."""
        self._wanted_from_frame = self._world.get_snapshot().frame + WARM_UP_TICKS + 1

    def read(self, frame: int, game_time_s: float) -> dict[str, Any]:
        """Every payload of this very frame, by sensor id. The map comes first, when it is due."""
        readings = self._map_if_due(game_time_s)
        awaited = set(self.actors)
        while awaited:
            try:
                name, measurement = self._arrivals.get(timeout=FRAME_TIMEOUT_S)
            except queue.Empty:
                silent = ", ".join(map(repr, sorted(awaited)))
                raise BrokenAttempt(f"sensor {silent} sent no data for frame {frame}") from None
            if measurement.frame == frame:
                readings[name] = _PAYLOADS[self._types[name]](measurement)
                awaited.discard(name)
        for name, kind in self._types.items():
            if kind == kinds.SPEEDOMETER:
                readings[name] = {"speed": self._forward_speed_mps()}
        return readings

    def close(self) -> None:
        for actor in self.actors.values():
            actor.stop()
            actor.destroy()

    def _spawn(self, library: carla.BlueprintLibrary, spec: Spec) -> None:
        attributes = kinds.blueprint_attributes(spec)
        blueprint = find_blueprint(library, spec["type"], **attributes)
        self.missing_attributes += [
            f"{spec['type']}.{name}" for name in attributes if not blueprint.has_attribute(name)
        ]
        actor = self.actors[spec["id"]] = self._world.spawn_actor(blueprint, mount_of(spec), self._ego)
        actor.listen(lambda measurement: self._arrive(spec["id"], measurement))

    def _arrive(self, name: str, measurement: Any) -> None:
        if measurement.frame >= self._wanted_from_frame:
            self._arrivals.put((name, measurement))

    def _map_if_due(self, game_time_s: float) -> dict[str, Any]:
        spec = self._map_spec
        if spec is None or game_time_s - self._map_read_s <= 1 / spec["reading_frequency"]:
            return {}
        self._map_read_s = game_time_s
        return {spec["id"]: {"opendrive": self._world.get_map().to_opendrive()}}

    def _forward_speed_mps(self) -> Any:
        """The speedometer's reading. NumPy computes it in double precision, to equal the official one exactly."""
        velocity, rotation = self._ego.get_velocity(), self._ego.get_transform().rotation
        pitch, yaw = np.deg2rad(rotation.pitch), np.deg2rad(rotation.yaw)
        level = np.cos(pitch)
        return np.dot(
            (velocity.x, velocity.y, velocity.z), (level * np.cos(yaw), level * np.sin(yaw), np.sin(pitch))
        )
