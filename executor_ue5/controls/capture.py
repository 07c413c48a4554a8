"""The frame capture: one picture from each point of the episode's route, in an empty town."""

from __future__ import annotations

from typing import Any

import carla

from executor_ue5.controls.driverless import Driverless, tick
from executor_ue5.sensors import SensorRig
from executor_ue5.sky import Sky
from executor_ue5.stage import Stage
from routekit.client import transform_of
from routekit.episode import EpisodeFile
from routekit.files import write_atomically
from routekit.harness import Attempt, BrokenAttempt, main
from routekit.hosting.first_frames import fault_of, png
from routekit.hosting.sensor_specs import CAMERA

# Above the front bumper, so that the car, which differs between engines, is out of sight.
_MOUNT = {"x": 2.5, "y": 0.0, "z": 1.6, "roll": 0.0, "pitch": 0.0, "yaw": 0.0}
_CAMERA = {"type": CAMERA, "id": "front", "width": 640, "height": 360, "fov": 90, **_MOUNT}
# At each pose, for exposure, texture streaming and motion blur. The first pose waits four times as long.
_SETTLE_TICKS = 10


class Capture(Driverless):
    def measure(self, stage: Stage, episode: EpisodeFile, attempt: Attempt) -> dict[str, Any]:
        poses = [transform_of(point) for point in episode.dense_route]
        stage.ego.set_simulate_physics(False)
        _hold_lights(stage.world)
        sky = Sky(stage.world, stage.ego, episode.route.weathers, poses)
        rig = SensorRig(stage.world, stage.ego, [_CAMERA])
        frames = []
        for number, pose in enumerate(poses):
            stage.ego.set_transform(pose)
            for _ in range(_SETTLE_TICKS * (1 if number else 4)):
                image = rig.read(tick(stage, attempt), 0.0)["front"]
                sky.step()
                stage.watch_ego_from(70)
            rgb, file = image[..., 2::-1], f"frames/{number:03}.png"
            write_atomically(attempt.folder / file, png(rgb))
            frames.append({"file": file, "fault": fault_of(rgb[::2, ::2])})
        blank = sum(frame["fault"] is not None for frame in frames)
        if 2 * blank > len(frames):
            raise BrokenAttempt(f"{blank} of {len(frames)} frames are blank: the server renders nothing")
        rig.close()
        sky.close()
        stage.world.freeze_all_traffic_lights(False)
        return {"frames": frames}


def _hold_lights(world: carla.World) -> None:
    """Their phases need not agree between engines, and they are content, not rendering."""
    world.freeze_all_traffic_lights(True)
    for light in world.get_actors().filter("traffic.traffic_light"):
        light.set_state(carla.TrafficLightState.Red)


if __name__ == "__main__":
    main(Capture)
