"""A few Traffic Manager cars that follow the seed's plan, and drive only while the ego is near.

A car waits at its start until the ego comes, so slow and fast agents meet the same cars.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

import carla

from routekit.episode.file import EpisodeFile
from routekit.files import text_hash
from routekit.trace.model import ticks_in
from routekit.world.client import find_blueprint, transform_of
from routekit.world.traffic.plan import PlannedCar, plan_traffic

WAKE_WITHIN_M = 40.0
PARK_BEYOND_M = 46.0
FOLLOWING_GAP_M = 4.0
FINISH_CLEAR_M = 10.0  # a car that stands this near the route's end would keep the ego from it
FINISH_APPROACH_M = 20.0
_GOAL_REACHED_M = 6.0
_STANDING_MPS = 0.5
_DROP_M = 0.3
_LOOK_EVERY_S = 0.25


@dataclass
class _Car:
    actor: carla.Vehicle
    speed_kmh: float
    goals: list[carla.Location]  # those still to reach
    driving: bool = False


class SeededTraffic:
    def __init__(
        self,
        client: carla.Client,
        world: carla.World,
        traffic_manager: carla.TrafficManager,
        ego: carla.Vehicle,
        episode: EpisodeFile,
        on_spawn: Callable[[carla.Vehicle], None],
    ) -> None:
        self._client, self._world, self._manager, self._ego = client, world, traffic_manager, ego
        self._on_spawn = on_spawn
        self._town = world.get_map()
        self._finish = transform_of(episode.dense_route[-1])
        models = episode.server.traffic_blueprints
        self._plan = plan_traffic(self._town, episode.dense_route, episode.traffic_seed, len(models))
        library = world.get_blueprint_library()
        self._blueprints = [
            find_blueprint(library, models[car.model], role_name="background", color=car.colour)
            for car in self._plan
        ]
        self._cars: list[_Car] = []
        self._spawned = self._ticks = 0
        self._ticks_per_look = ticks_in(_LOOK_EVERY_S, episode.setup.tick_s)

    def step(self) -> None:
        if self._ticks == 0:
            for planned, blueprint in zip(self._plan, self._blueprints):
                self._spawn(planned, blueprint)
        elif self._ticks % self._ticks_per_look == 0:
            snapshot, ego_at = self._world.get_snapshot(), self._ego.get_location()
            # The Traffic Manager destroys a car that has stood for long, after this snapshot was taken.
            self._cars = [
                car for car in self._cars if snapshot.has_actor(car.actor.id) and car.actor.is_alive
            ]
            for car in self._cars:
                self._direct(car, ego_at)
        self._ticks += 1

    def facts(self) -> dict[str, Any]:
        digest = text_hash(repr(self._plan))[:12]
        tried = {"spawned": self._spawned} if self._ticks else {}  # an agent may crash before the first step
        return {"mode": "seeded", "plan": digest, "planned": len(self._plan), **tried}

    def close(self) -> None:
        cars, self._cars = self._cars, []
        self._client.apply_batch_sync([carla.command.DestroyActor(car.actor.id) for car in cars])

    def _spawn(self, planned: PlannedCar, blueprint: carla.ActorBlueprint) -> None:
        place = carla.Location(planned.start.x, planned.start.y, planned.start.z + _DROP_M)
        actor = self._world.try_spawn_actor(
            blueprint, carla.Transform(place, carla.Rotation(planned.pitch, planned.yaw, 0.0))
        )
        if actor is not None:
            actor.apply_control(carla.VehicleControl(brake=1.0))
            goals = [carla.Location(*goal) for goal in planned.goals]
            self._cars.append(_Car(actor, planned.speed_kmh, goals))
            self._spawned += 1
            self._on_spawn(actor)

    def _direct(self, car: _Car, ego_at: carla.Location) -> None:
        place = car.actor.get_location()
        distance_m = place.distance(ego_at)
        if car.goals and place.distance(car.goals[0]) < _GOAL_REACHED_M:
            del car.goals[0]
        if distance_m < FINISH_APPROACH_M and self._bars_the_finish(car.actor):
            car.actor.destroy()
        elif not car.driving and distance_m < WAKE_WITHIN_M:
            self._wake(car)
        elif car.driving and distance_m > PARK_BEYOND_M and not self._town.get_waypoint(place).is_junction:
            self._park(car)

    def _bars_the_finish(self, actor: carla.Vehicle) -> bool:
        pose = actor.get_transform()
        return bool(
            pose.location.distance(self._finish.location) < FINISH_CLEAR_M
            and pose.get_forward_vector().dot(self._finish.get_forward_vector()) > 0
            and actor.get_velocity().length() < _STANDING_MPS
        )

    def _wake(self, car: _Car) -> None:
        car.driving = True
        car.actor.set_autopilot(True, self._manager.get_port())
        self._manager.auto_lane_change(car.actor, False)
        self._manager.update_vehicle_lights(car.actor, True)
        self._manager.distance_to_leading_vehicle(car.actor, FOLLOWING_GAP_M)
        self._manager.set_desired_speed(car.actor, car.speed_kmh)
        if car.goals:
            self._manager.set_path(car.actor, car.goals)

    def _park(self, car: _Car) -> None:
        """Stop the car. This uses a batch, because `apply_control` sends nothing if it repeats the last control."""
        car.driving = False
        car.actor.set_autopilot(False, self._manager.get_port())
        self._client.apply_batch(
            [
                carla.command.SetSimulatePhysics(car.actor.id, True),  # hybrid mode may have switched it off
                carla.command.ApplyVehicleControl(car.actor.id, carla.VehicleControl(brake=1.0)),
            ]
        )
