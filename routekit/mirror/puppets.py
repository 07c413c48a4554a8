"""The rendering server's copies of vehicles, walkers and props: actors without physics, placed on every tick."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Iterable

import carla

from routekit.episode.file import ServerInfo
from routekit.errors import BrokenAttempt
from routekit.float32 import vector_of
from routekit.mirror.changes import Changes, SpawnedActor, Vector
from routekit.mirror.heights import RoadHeights
from routekit.mirror.models import counterparts
from routekit.world.client import find_blueprint
from routekit.world.poses import transform_from

# Without its mass, a mesh cannot move.
_COPIED_ATTRIBUTES = ("role_name", "color", "driver_id", "mesh_path", "scale", "mass")
_SPAWN_HEIGHT_M = 100.0
_TOLERANCE_M = 0.1
_OTHER_SIZE_M = 0.5
_FRONT_WHEELS = (carla.VehicleWheelLocation.FL_Wheel, carla.VehicleWheelLocation.FR_Wheel)
_LOSSES = {
    "vehicle": "wheels do not roll, and suspensions do not move",
    "walker": "walkers' legs keep their own time, and a fallen walker lies flat",
}


@dataclass
class Puppet:
    actor: carla.Actor
    transform: carla.Transform
    velocity: Vector = (0.0, 0.0, 0.0)  # of its original; a puppet's own is zero


class Puppets:
    def __init__(
        self,
        client: carla.Client,
        world: carla.World,
        servers: tuple[ServerInfo, ServerInfo],
        heights: RoadHeights,
    ) -> None:
        """`servers` are the simulating and the rendering one."""
        self._client, self._world, self._heights = client, world, heights
        self._library, self._spectator = world.get_blueprint_library(), world.get_spectator()
        self._counterparts = counterparts(*servers)
        self.by_id: dict[int, Puppet] = {}  # the original's id
        self.count = 0
        self.models: dict[str, str] = {}  # those that have another name here
        self.losses: set[str] = set()

    def apply(self, changes: Changes) -> None:
        """Bring the puppets up to date.

        Calls without a reply are sent first, so the batch's reply confirms them too.
        """
        self._remove(changes["removed"])
        for original in changes["spawned"]:
            self._spawn(original)
        for key, velocity in changes["velocities"]:
            self.by_id[key].velocity = velocity
        for key, door, opens in changes["doors"]:
            car = self.by_id[key].actor
            (car.open_door if opens else car.close_door)(carla.VehicleDoor.values[door])
        for key, angle_deg in changes["wheel_angles"]:
            for wheel in _FRONT_WHEELS:
                self.by_id[key].actor.set_wheel_steer_direction(wheel, angle_deg)
        commands = [carla.command.ApplyTransform(self._spectator.id, transform_from(changes["spectator"]))]
        for key, pose in changes["poses"]:
            puppet = self.by_id[key]
            puppet.transform = transform_from(pose, self._heights.lift_m(pose))
            commands.append(carla.command.ApplyTransform(puppet.actor.id, puppet.transform))
        for key, speed_mps in changes["walking_speeds"]:  # moves the legs alone, as in CARLA's own replayer
            control = carla.WalkerControl(speed=speed_mps)
            commands.append(carla.command.ApplyWalkerControl(self.by_id[key].actor.id, control))
        for key, mask in changes["vehicle_lights"]:
            state = carla.VehicleLightState(mask)
            commands.append(carla.command.SetVehicleLightState(self.by_id[key].actor.id, state))
        self._run(commands)

    def check(self, snapshot: carla.WorldSnapshot) -> None:
        """Raise BrokenAttempt unless the snapshot has every puppet where it was put."""
        for puppet in self.by_id.values():
            state = snapshot.find(puppet.actor.id)
            if state is None:
                raise _unmirrored(puppet.actor.type_id, "the rendering server removed its puppet")
            gap_m = state.get_transform().location.distance(puppet.transform.location)
            if not gap_m <= _TOLERANCE_M:  # also if it is NaN
                raise _unmirrored(puppet.actor.type_id, f"its puppet is {gap_m:.1f} m from where it was put")

    def close(self) -> None:
        self._remove(list(self.by_id))

    def _remove(self, keys: Iterable[int]) -> None:
        self._run([carla.command.DestroyActor(self.by_id.pop(key).actor.id) for key in keys])

    def _spawn(self, original: SpawnedActor) -> None:
        """Spawn a puppet at its original's pose, or high above it if that place is blocked.

        The exact pose is tried first because a static mesh cannot be moved later.
        """
        blueprint, pose = self._blueprint(original), original["pose"]
        transform = transform_from(pose, self._heights.lift_m(pose))
        above = transform_from((*pose[:2], max(pose[2], 0.0), *pose[3:]), _SPAWN_HEIGHT_M)
        actor = self._world.try_spawn_actor(blueprint, transform) or self._world.try_spawn_actor(
            blueprint, above
        )
        if actor is None:
            raise _unmirrored(original["model"], f"the rendering server would not spawn {blueprint.id}")
        self.by_id[original["id"]] = Puppet(actor, transform)
        self.count += 1
        self._run(
            [
                carla.command.SetSimulatePhysics(actor.id, False),
                carla.command.ApplyTransform(actor.id, transform),
            ]
        )
        self._note_differences(original, actor)

    def _blueprint(self, original: SpawnedActor) -> carla.ActorBlueprint:
        model = original["model"]
        name = self._counterparts.get(model, model)
        if name not in self._counterparts.values() and not self._library.filter(name):
            raise _unmirrored(
                model, "the rendering engine has no such model, and its profile names none for it"
            )
        copied = {
            key: value for key, value in original["attributes"].items() if key in _COPIED_ATTRIBUTES and value
        }
        return find_blueprint(self._library, name, is_invincible="true", **copied)

    def _note_differences(self, original: SpawnedActor, actor: carla.Actor) -> None:
        model, extent = original["model"], vector_of(actor.bounding_box.extent)
        if any(original["extent"]) and not any(extent):  # a server spawns a mesh that it lacks as nothing
            mesh = original["attributes"].get("mesh_path", model)
            raise _unmirrored(model, f"the rendering server has no mesh for {mesh}")
        if actor.type_id != model:
            self.models[model] = actor.type_id
        if loss := _LOSSES.get(model.partition(".")[0]):
            self.losses.add(loss)
        if 2 * math.dist(extent, original["extent"]) > _OTHER_SIZE_M:
            self.losses.add(f"{model} measures {_size(original['extent'])}, and is drawn at {_size(extent)}")

    def _run(self, commands: list[Any]) -> None:
        for response in self._client.apply_batch_sync(commands) if commands else ():
            if response.has_error():
                raise _unmirrored("an actor", f"the rendering server said {response.error!r}")


def _unmirrored(what: str, cause: str) -> BrokenAttempt:
    return BrokenAttempt(f"{what} cannot be mirrored: {cause}")


def _size(extent: Vector) -> str:
    return " x ".join(f"{2 * half:.1f}" for half in extent) + " m"
