"""The frame capture: one picture from each point of the episode's route, in an empty town."""

from __future__ import annotations

from typing import Any

import carla

from executor_ue5.controls.driverless import DriverlessHarness, tick
from executor_ue5.weather import WeatherController
from executor_ue5.world_setup import WorldSetup
from routekit.agents.hosting.first_frames import fault_of, png
from routekit.episode.entry_point import AttemptFolder, main
from routekit.episode.file import EpisodeFile
from routekit.episode.frame_facts import SavedFrame
from routekit.episode.sensor_specs import CAMERA
from routekit.errors import BrokenAttempt
from routekit.files import write_atomically
from routekit.trace.model import ticks_in
from routekit.world.client import transform_of
from routekit.world.sensors import SensorRig

# Above the front bumper, so that the car, which differs between engines, is out of sight.
_MOUNT = {"x": 2.5, "y": 0.0, "z": 1.6, "roll": 0.0, "pitch": 0.0, "yaw": 0.0}
_CAMERA = {"type": CAMERA, "id": "front", "width": 640, "height": 360, "fov": 90, **_MOUNT}
# At each pose, for exposure, texture streaming and motion blur. The first pose waits four times as long.
_SETTLE_TICKS, _SETTLE_S = 10, 0.5  # at least both


class FrameCapture(DriverlessHarness):
    def measure(
        self, world_setup: WorldSetup, episode: EpisodeFile, attempt: AttemptFolder
    ) -> dict[str, Any]:
        poses = [transform_of(point) for point in episode.dense_route]
        world_setup.ego.set_simulate_physics(False)
        _hold_lights(world_setup.world)
        weather = WeatherController(world_setup.world, world_setup.ego, episode.route.weathers, poses)
        rig = SensorRig(world_setup.world, world_setup.ego, [_CAMERA])
        rig.warm_up(lambda: tick(world_setup, attempt))
        frames, settle_ticks = [], max(_SETTLE_TICKS, ticks_in(_SETTLE_S, episode.setup.tick_s))
        for number, pose in enumerate(poses):
            world_setup.ego.set_transform(pose)
            for _ in range(settle_ticks * (1 if number else 4)):
                image = rig.read(tick(world_setup, attempt), 0.0)["front"]
                weather.step()
                world_setup.watch_ego_from(70)
            rgb, file = image[..., 2::-1], f"frames/{number:03}.png"
            write_atomically(attempt.folder / file, png(rgb))
            frames.append(SavedFrame(file=file, fault=fault_of(rgb[::2, ::2])))
        blank = sum(frame["fault"] is not None for frame in frames)
        if 2 * blank > len(frames):
            raise BrokenAttempt(f"{blank} of {len(frames)} frames are blank: the server renders nothing")
        rig.close()
        weather.close()
        world_setup.world.freeze_all_traffic_lights(False)
        return {"frames": frames}


def _hold_lights(world: carla.World) -> None:
    """Hold every light at red, so that a difference in phase is not measured as one in rendering."""
    world.freeze_all_traffic_lights(True)
    for light in world.get_actors().filter("traffic.traffic_light"):
        light.set_state(carla.TrafficLightState.Red)


if __name__ == "__main__":
    main(FrameCapture)
