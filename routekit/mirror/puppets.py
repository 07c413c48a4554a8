"""The rendering server's copies of vehicles, walkers and props: actors without physics, placed on every tick."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Iterable

import carla

from routekit.episode.file import ServerInfo
from routekit.errors import BrokenAttempt
from routekit.float32 import vector_of
from routekit.mirror.changes import Changes, Newcomer, Vector, transform_from
from routekit.mirror.heights import RoadHeights
from routekit.mirror.models import counterparts
from routekit.world.client import find_blueprint

_LOOKS = ("role_name", "color", "driver_id", "mesh_path", "scale", "mass")  # a mesh without mass cannot move
_ALOFT_M = 100.0
_ASTRAY_M = 0.1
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
        """The calls that wait for no answer go first, so that the batch's answer covers them too."""
        self._remove(changes["removed"])
        for newcomer in changes["spawned"]:
            self._spawn(newcomer)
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
        """The frame must have every puppet where it was put."""
        for puppet in self.by_id.values():
            state = snapshot.find(puppet.actor.id)
            if state is None:
                raise _unmirrored(puppet.actor.type_id, "the rendering server removed its puppet")
            if not (gap_m := state.get_transform().location.distance(puppet.transform.location)) <= _ASTRAY_M:
                raise _unmirrored(puppet.actor.type_id, f"its puppet is {gap_m:.1f} m from where it was put")

    def close(self) -> None:
        self._remove(list(self.by_id))

    def _remove(self, keys: Iterable[int]) -> None:
        self._run([carla.command.DestroyActor(self.by_id.pop(key).actor.id) for key in keys])

    def _spawn(self, newcomer: Newcomer) -> None:
        """In its place if it fits there, since a mesh cannot be moved later; else in the air above."""
        blueprint, pose = self._blueprint(newcomer), newcomer["pose"]
        transform = transform_from(pose, self._heights.lift_m(pose))
        aloft = transform_from((*pose[:2], max(pose[2], 0.0), *pose[3:]), _ALOFT_M)
        actor = self._world.try_spawn_actor(blueprint, transform) or self._world.try_spawn_actor(
            blueprint, aloft
        )
        if actor is None:
            raise _unmirrored(newcomer["model"], f"the rendering server would not spawn {blueprint.id}")
        self.by_id[newcomer["id"]] = Puppet(actor, transform)
        self.count += 1
        self._run(
            [
                carla.command.SetSimulatePhysics(actor.id, False),
                carla.command.ApplyTransform(actor.id, transform),
            ]
        )
        self._note_differences(newcomer, actor)

    def _blueprint(self, newcomer: Newcomer) -> carla.ActorBlueprint:
        model = newcomer["model"]
        name = self._counterparts.get(model, model)
        if name not in self._counterparts.values() and not self._library.filter(name):
            raise _unmirrored(
                model, "the rendering engine has no such model, and its profile names none for it"
            )
        looks = {key: value for key, value in newcomer["attributes"].items() if key in _LOOKS and value}
        return find_blueprint(self._library, name, is_invincible="true", **looks)

    def _note_differences(self, newcomer: Newcomer, actor: carla.Actor) -> None:
        model, extent = newcomer["model"], vector_of(actor.bounding_box.extent)
        if any(newcomer["extent"]) and not any(extent):  # a server spawns a mesh that it lacks as nothing
            mesh = newcomer["attributes"].get("mesh_path", model)
            raise _unmirrored(model, f"the rendering server has no mesh for {mesh}")
        if actor.type_id != model:
            self.models[model] = actor.type_id
        if loss := _LOSSES.get(model.partition(".")[0]):
            self.losses.add(loss)
        if 2 * math.dist(extent, newcomer["extent"]) > _OTHER_SIZE_M:
            self.losses.add(f"{model} measures {_size(newcomer['extent'])}, and is drawn at {_size(extent)}")

    def _run(self, commands: list[Any]) -> None:
        for response in self._client.apply_batch_sync(commands) if commands else ():
            if response.has_error():
                raise _unmirrored("an actor", f"the rendering server said {response.error!r}")


def _unmirrored(what: str, cause: str) -> BrokenAttempt:
    return BrokenAttempt(f"{what} cannot be mirrored: {cause}")


def _size(extent: Vector) -> str:
    return " x ".join(f"{2 * half:.1f}" for half in extent) + " m"
