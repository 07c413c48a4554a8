"""Follows the simulating server, and lists what has changed in it that a camera could see."""

from __future__ import annotations

import functools
import math
from typing import Any, Callable, TypeVar

import carla

from routekit.episode.engine import EngineTraits
from routekit.errors import BrokenAttempt
from routekit.float32 import vector_of
from routekit.mirror.changes import Changes, SpawnedActor
from routekit.world.poses import Pose, pose_of

_VISIBLE = ("vehicle.", "walker.", "static.prop.")
_FULL_LOCK_DEG = 70.0  # CARLA's default; the Unreal 5 server cannot be asked for a wheel's angle
_BONES_RANGE_M = 150.0  # from the ego
_HEAD = "crl_head__c"
_LYING_M = 0.2  # from the ground to the middle of a walker who lies on it

Key = TypeVar("Key")
Value = TypeVar("Value")


class DoorLog:
    """Records each door that this process opens or closes, by patching `carla.Vehicle`. CARLA cannot be asked."""

    def __init__(self) -> None:
        self.moves: list[tuple[int, int, bool]] = []
        for name, opens in (("open_door", True), ("close_door", False)):
            noted = functools.partialmethod(self._noting(getattr(carla.Vehicle, name)), opens)
            setattr(carla.Vehicle, name, noted)

    def _noting(self, move: Callable[[Any, Any], None]) -> Callable[[Any, bool, Any], None]:
        def noted(car: carla.Vehicle, opens: bool, door_idx: carla.VehicleDoor) -> None:
            move(car, door_idx)
            self.moves.append((car.id, int(door_idx), opens))

        return noted


class WorldWatcher:
    """Call `before_tick` and `changes` around each tick."""

    def __init__(
        self, world: carla.World, ego: carla.Vehicle, traits: EngineTraits, doors: DoorLog, velocities: bool
    ) -> None:
        self._world, self._ego, self._traits, self._doors = world, ego, traits, doors
        self._wants_velocities = velocities
        self._spectator = world.get_spectator()
        self._lights = [
            (light.get_opendrive_id(), light) for light in world.get_actors().filter("traffic.traffic_light")
        ]
        self._ids: set[int] = set()
        self._actors: dict[int, carla.Actor] = {}  # the visible ones
        self._cars: dict[int, carla.Vehicle] = {}
        self._walkers: dict[int, carla.Walker] = {}
        self._fallen: set[int] = set()
        self._last_sent: dict[str, dict[Any, Any]] = {}
        self.before_tick()

    def light_places(self) -> list[tuple[str, Pose]]:
        return [(name, pose_of(light.get_transform())) for name, light in self._lights]

    def before_tick(self) -> None:
        """Read the vehicles' lights, which a snapshot lacks. After `tick` they would already be the next frame's."""
        self._vehicle_lights = self._world.get_vehicles_light_states()

    def changes(self) -> Changes:
        states = {state.id: state for state in self._world.get_snapshot()}
        removed, arrived = self._update_actors(set(states))
        poses = {key: pose_of(states[key].get_transform()) for key in self._actors}
        poses.update({key: self._lying(key, poses[key]) for key in self._fallen_walkers(poses)})
        moving = self._actors.keys() if self._wants_velocities else self._actors.keys() & {self._ego.id}
        doors, self._doors.moves = self._doors.moves, []
        return Changes(
            spawned=[_spawned(actor, poses[actor.id]) for actor in arrived],
            removed=removed,
            poses=self._changed("poses", poses),
            velocities=self._changed(
                "velocities", {key: vector_of(states[key].get_velocity()) for key in moving}
            ),
            wheel_angles=self._changed(
                "wheels", {key: self._wheel_angle(car) for key, car in self._cars.items()}
            ),
            walking_speeds=self._changed(
                "walking", {key: walker.get_control().speed for key, walker in self._walkers.items()}
            ),
            vehicle_lights=self._changed(
                "lamps", {key: int(self._vehicle_lights.get(key, 0)) for key in self._cars}
            ),
            doors=[move for move in doors if move[0] in self._cars],
            traffic_lights=self._changed("lights", {name: int(light.state) for name, light in self._lights}),
            spectator=pose_of(self._spectator.get_transform()),
        )

    def _changed(self, topic: str, now: dict[Key, Value]) -> list[tuple[Key, Value]]:
        before, self._last_sent[topic] = self._last_sent.get(topic, {}), now
        return [(key, value) for key, value in now.items() if before.get(key) != value]

    def _update_actors(self, ids: set[int]) -> tuple[list[int], list[carla.Actor]]:
        """The ids of the visible actors that were removed, and the new visible actors. Both are sorted by id."""
        new, removed = sorted(ids - self._ids), sorted(self._actors.keys() - ids)
        self._ids = ids
        for key in removed:
            for table in (self._actors, self._cars, self._walkers):
                table.pop(key, None)
        described = sorted(self._world.get_actors(new), key=lambda actor: actor.id) if new else []
        if len(described) < len(new):
            raise BrokenAttempt("an actor cannot be mirrored: it was removed before it could be described")
        arrived = list(filter(_needs_puppet, described))
        self._actors.update({actor.id: actor for actor in arrived})
        self._cars.update({actor.id: actor for actor in arrived if isinstance(actor, carla.Vehicle)})
        self._walkers.update({actor.id: actor for actor in arrived if isinstance(actor, carla.Walker)})
        return removed, arrived

    def _wheel_angle(self, car: carla.Vehicle) -> int:
        steer = car.get_control().steer
        return round(
            math.copysign(min(abs(steer), 1) ** self._traits.steering_exponent, steer) * _FULL_LOCK_DEG
        )

    def _fallen_walkers(self, poses: dict[int, Pose]) -> set[int]:
        """The ids of the walkers who have been run over.

        Their transform stays upright, so their head's height is used.
        """
        ego = poses.get(self._ego.id)
        self._fallen &= self._walkers.keys()
        for key in self._walkers.keys() - self._fallen:
            is_near = ego and math.dist(poses[key][:3], ego[:3]) < _BONES_RANGE_M
            if is_near and _head_height_m(self._walkers[key]) < poses[key][2]:
                self._fallen.add(key)
        return self._fallen

    def _lying(self, key: int, pose: Pose) -> Pose:
        x, y, z, _, yaw, _ = pose
        return x, y, z - self._walkers[key].bounding_box.extent.z + _LYING_M, 0.0, yaw, 90.0


def _needs_puppet(actor: carla.Actor) -> bool:
    """Whether it is a spawned vehicle, walker or prop. The town's own movable meshes are props without a role."""
    return bool(actor.type_id.startswith(_VISIBLE)) and "role_name" in actor.attributes


def _spawned(actor: carla.Actor, pose: Pose) -> SpawnedActor:
    extent = vector_of(actor.bounding_box.extent)
    return SpawnedActor(
        id=actor.id, model=actor.type_id, attributes=actor.attributes, extent=extent, pose=pose
    )


def _head_height_m(walker: carla.Walker) -> float:
    """The world z of the walker's head, or infinity if the server does not report bones."""
    try:
        bones = walker.get_bones().bone_transforms
    except RuntimeError:
        return math.inf
    return next((bone.world.location.z for bone in bones if bone.name.lower() == _HEAD), math.inf)
