"""The physics replay: fixed controls, open loop, from the first point of the episode's route."""

from __future__ import annotations

import math
from typing import Any, Iterator, Sequence

import carla

from executor_ue5.controls.driverless import DriverlessHarness, tick
from executor_ue5.world_setup import WorldSetup
from routekit.episode.entry_point import AttemptFolder, main
from routekit.episode.file import EpisodeFile
from routekit.episode.manoeuvres import MANOEUVRES, Sample, Step
from routekit.errors import BrokenAttempt
from routekit.trace.model import ticks_in
from routekit.world.client import tick_s_of
from routekit.world.driving.controls import apply_acknowledged
from routekit.world.driving.line import heading_of, place_of
from routekit.world.upstream import world_plan

_HALT = (Step(2.0, brake=1.0),)
_FALLEN_M = 3.0


class PhysicsReplay(DriverlessHarness):
    def measure(
        self, world_setup: WorldSetup, episode: EpisodeFile, attempt: AttemptFolder
    ) -> dict[str, Any]:
        """Each manoeuvre's samples, up to its first contact: what follows one is scenery, not handling."""
        start = world_plan(episode.dense_route)[0][0]
        contacts: list[int] = []
        blueprint = world_setup.world.get_blueprint_library().find("sensor.other.collision")
        sensor = world_setup.world.spawn_actor(blueprint, carla.Transform(), world_setup.ego)
        sensor.listen(lambda event: contacts.append(event.frame))
        found = {}
        for name, steps in MANOEUVRES.items():
            world_setup.ego.set_transform(start)
            _halt(world_setup, attempt)  # it lands and settles
            origin = world_setup.ego.get_transform()
            if origin.location.z < start.location.z - _FALLEN_M:
                raise BrokenAttempt("the ego fell through the map")
            samples = {
                frame: _sample(world_setup.ego, origin) for frame in _play(steps, world_setup, attempt)
            }
            _halt(world_setup, attempt)  # late collision events arrive meanwhile
            touched = min((frame for frame in list(contacts) if frame in samples), default=math.inf)
            found[name] = [sample for frame, sample in samples.items() if frame < touched]
        sensor.stop()
        sensor.destroy()
        return {"manoeuvres": found, "tick_s": episode.setup.tick_s}


def _play(steps: Sequence[Step], world_setup: WorldSetup, attempt: AttemptFolder) -> Iterator[int]:
    for step in steps:
        control = carla.VehicleControl(step.throttle, step.steer, step.brake)
        apply_acknowledged(world_setup.client, world_setup.ego, control)
        for _ in range(ticks_in(step.seconds, tick_s_of(world_setup.world))):
            yield tick(world_setup, attempt)


def _halt(world_setup: WorldSetup, attempt: AttemptFolder) -> None:
    for _ in _play(_HALT, world_setup, attempt):
        pass


def _sample(ego: carla.Vehicle, origin: carla.Transform) -> Sample:
    pose = ego.get_transform()
    offset = (place_of(pose.location) - place_of(origin.location)) / heading_of(origin.rotation.yaw)
    turned_deg = math.remainder(pose.rotation.yaw - origin.rotation.yaw, 360)
    return Sample(offset.real, offset.imag, turned_deg, abs(place_of(ego.get_velocity())))


if __name__ == "__main__":
    main(PhysicsReplay)
