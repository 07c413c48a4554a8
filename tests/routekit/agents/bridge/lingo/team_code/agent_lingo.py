"""An agent that behaves like SimLingo. It uses no noisy sensor to steer, so equal inputs give equal drives."""

import json
import math
import os
import sys
import zlib
from pathlib import Path

import carla
import numpy as np
from leaderboard.autoagents import autonomous_agent
from lingo_planner import Planner
from lingo_training import FRAME_RATE_HZ
from srunner.scenariomanager.timer import GameTime

SAVE_PATH, ROUTES = os.environ["SAVE_PATH"], os.environ["ROUTES"]
CREEP_AFTER_TICKS = 800
MOUNT = {"x": -1.5, "y": 0.0, "z": 2.0, "roll": 0.0, "pitch": 0.0, "yaw": 0.0}


def get_entry_point():
    return "LingoAgent"


class LingoAgent(autonomous_agent.AutonomousAgent):
    def setup(self, path_to_conf_file, route_index=None):
        checkpoint, save_name = path_to_conf_file.split("+")
        self.track = autonomous_agent.Track.SENSORS
        self.folder = Path(SAVE_PATH + save_name)
        self.folder.mkdir()
        self.reach_m, self.gain = np.load(checkpoint)
        self.speed_mps = float((Path(checkpoint).parents[2] / ".hydra/config.yaml").read_text().split(":")[1])
        self.planner = Planner(self._plan_gps_HACK)
        self.stuck_ticks, self.first_image, self.first_checksum = 0, None, None
        self.steps = []
        assert "<route " in Path(ROUTES).read_text()

    def sensors(self):
        return [
            {**MOUNT, "type": "sensor.camera.rgb", "id": "rgb_0", "width": 256, "height": 128, "fov": 110},
            {**MOUNT, "type": "sensor.other.imu", "id": "imu", "sensor_tick": 1 / FRAME_RATE_HZ},
            {**MOUNT, "type": "sensor.other.gnss", "id": "gps", "sensor_tick": 0.01},
            {"type": "sensor.speedometer", "id": "speed", "reading_frequency": FRAME_RATE_HZ},
        ]

    def to_world(self, fix):
        """The GPS origin is solved from the first items of the two plans."""
        origin, start = self._global_plan[0][0], self._global_plan_world_coord[0][0].location
        metres_per_degree = math.radians(6378137.0)
        east = (fix[1] - origin["lon"]) * metres_per_degree * math.cos(math.radians(origin["lat"]))
        return np.array([start.x + east, start.y - (fix[0] - origin["lat"]) * metres_per_degree])

    def run_step(self, input_data, timestamp, sensors=None):
        image, speed = input_data["rgb_0"][1], input_data["speed"][1]["speed"]
        assert input_data["gps"][1].shape == (3,) and input_data["imu"][1].shape == (7,)
        assert timestamp == GameTime.get_time() and input_data["rgb_0"][0] == GameTime.get_frame()
        if self.first_image is None:
            self.first_image, self.first_checksum = image[:, :, :3], zlib.crc32(image[:, :, :3].tobytes())
        assert zlib.crc32(self.first_image.tobytes()) == self.first_checksum

        info = self.get_metric_info()
        position = np.array(info["location"][:2])
        dx, dy = self.planner.target(position, self.to_world, self.reach_m) - position
        error = (math.atan2(dy, dx) - math.radians(info["rotation"][2]) + math.pi) % math.tau - math.pi
        self.stuck_ticks = self.stuck_ticks + 1 if speed < 0.1 else 0
        go = speed < self.speed_mps or self.stuck_ticks > CREEP_AFTER_TICKS
        self.steps.append([timestamp, speed, info, self.hero_actor.get_velocity().length()])
        return carla.VehicleControl(steer=float(np.clip(self.gain * error, -1, 1)), throttle=0.6 * bool(go))

    def destroy(self, results=None):
        seen = {
            "python": list(sys.version_info[:2]),
            "real_client": hasattr(carla, "WeatherParameters"),
            "plan": [
                [pose.location.x, pose.rotation.yaw, way.name] for pose, way in self._global_plan_world_coord
            ],
            "steps": self.steps,
        }
        (self.folder / "metric_info.json").write_text(json.dumps(seen))
