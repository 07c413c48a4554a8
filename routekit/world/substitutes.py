"""Our own small versions of what agents import from `leaderboard` and `srunner`, for users with no checkout.

The names, the private ones included, are those that agents rely on.
"""

from __future__ import annotations

import datetime
import math
from enum import Enum
from typing import Any, ClassVar

import carla

from routekit.episode.sensor_specs import TRACKS
from routekit.routes.gps import downsample
from routekit.routes.route import DensePoint, RoadOption

Track = Enum("Track", {name: name for name in TRACKS})  # type: ignore[misc]
PLAN_SPACING_M = 200


class GameTime:
    """Simulated seconds since the sensors were ready."""

    _time_s = 0.0
    _timestamp: Any = None

    @classmethod
    def restart(cls) -> None:
        cls._time_s, cls._timestamp = 0.0, None

    @classmethod
    def on_carla_tick(cls, timestamp: carla.Timestamp) -> None:
        frames = timestamp.frame - cls._timestamp.frame if cls._timestamp else 1
        cls._time_s += timestamp.delta_seconds * frames
        cls._timestamp = timestamp

    @classmethod
    def get_time(cls) -> float:
        return cls._time_s

    @classmethod
    def get_carla_time(cls) -> float:
        return float(cls._timestamp.elapsed_seconds) if cls._timestamp else 0.0

    @classmethod
    def get_frame(cls) -> int:
        return int(cls._timestamp.frame) if cls._timestamp else 0

    @staticmethod
    def get_wallclocktime() -> datetime.datetime:
        return datetime.datetime.now()


class CarlaDataProvider:
    """The live world. An actor's state comes from the client's last snapshot, so nothing is cached here."""

    active_scenarios: ClassVar[list[Any]] = []
    _carla_actor_pool: ClassVar[dict[int, carla.Actor]] = {}
    _client: Any = None
    _world: Any = None
    _map: Any = None
    _traffic_manager_port = 0

    @classmethod
    def set_client(cls, client: carla.Client) -> None:
        cls._client = client

    @classmethod
    def set_world(cls, world: carla.World) -> None:
        cls._world, cls._map = world, world.get_map()

    @classmethod
    def set_traffic_manager_port(cls, port: int) -> None:
        cls._traffic_manager_port = port

    @classmethod
    def get_client(cls) -> carla.Client:
        return cls._client

    @classmethod
    def get_world(cls) -> carla.World:
        return cls._world

    @classmethod
    def get_map(cls, world: carla.World = None) -> carla.Map:
        return cls._map

    @classmethod
    def get_traffic_manager_port(cls) -> int:
        return cls._traffic_manager_port

    @classmethod
    def get_all_actors(cls) -> carla.ActorList:
        return cls._world.get_actors()

    @classmethod
    def get_hero_actor(cls) -> carla.Actor:
        actors = cls._carla_actor_pool.values()
        return next((actor for actor in actors if actor.attributes["role_name"] == "hero"), None)

    @staticmethod
    def get_location(actor: carla.Actor) -> carla.Location:
        return actor.get_location()

    @staticmethod
    def get_transform(actor: carla.Actor) -> carla.Transform:
        return actor.get_transform()

    @staticmethod
    def get_velocity(actor: carla.Actor) -> float:
        velocity = actor.get_velocity()
        return math.sqrt(velocity.x**2 + velocity.y**2)  # `hypot` differs from the checkouts in the last bit

    @staticmethod
    def _nothing_to_keep(*_: Any) -> None:
        pass

    register_actor = on_carla_tick = set_runtime_init_mode = _nothing_to_keep


class SensorInterface:
    """One frame's data. The executor has matched it by frame already."""

    def __init__(self) -> None:
        self._sensors_objects: dict[str, Any] = {}
        self._readings: dict[str, tuple[int, Any]] = {}

    def register_sensor(self, tag: str, sensor_type: str, sensor: Any) -> None:
        self._sensors_objects[tag] = sensor

    def update_sensor(self, tag: str, data: Any, frame: int) -> None:
        self._readings[tag] = (frame, data)

    def get_data(self, frame: int) -> dict[str, tuple[int, Any]]:
        readings, self._readings = self._readings, {}
        return readings


def downsample_route(route: list[Any], sample_factor: float) -> list[int]:
    """The indices that an agent's plan keeps of (transform, road option) pairs."""
    points = [
        DensePoint(pose.location.x, pose.location.y, pose.location.z, 0, 0, 0, RoadOption(option.value))
        for pose, option in route
    ]
    return downsample(points, sample_factor)


class AutonomousAgent:
    """The leaderboard's base class. It also keeps the dense plans, under the names that its forks use."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self.track = Track["SENSORS"]
        self.sensor_interface = SensorInterface()
        self.wallclock_t0 = None
        self._global_plan: Any = None
        self._global_plan_world_coord: Any = None

    @staticmethod
    def get_ros_version() -> int:
        return -1

    def set_global_plan(self, global_plan_gps: list[Any], global_plan_world_coord: list[Any]) -> None:
        self.org_dense_route_gps = global_plan_gps
        self.org_dense_route_world_coord = global_plan_world_coord
        kept = downsample_route(global_plan_world_coord, PLAN_SPACING_M)
        self._global_plan = [global_plan_gps[index] for index in kept]
        self._global_plan_world_coord = [global_plan_world_coord[index] for index in kept]

    def setup(self, *_: Any) -> None:
        pass

    def sensors(self) -> list[dict[str, Any]]:
        return []

    def run_step(self, *_: Any) -> carla.VehicleControl:
        return carla.VehicleControl()

    def destroy(self, *_: Any) -> None:
        pass

    def __call__(self, *sensors: Any) -> carla.VehicleControl:
        readings = self.sensor_interface.get_data(GameTime.get_frame())
        control = self.run_step(readings, GameTime.get_time(), *sensors)
        control.manual_gear_shift = False
        return control
