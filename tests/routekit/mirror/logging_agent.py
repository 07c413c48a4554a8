"""Follows its route at 8 m/s, blind to all else, and saves every sensor's data. It works through the bridge too."""

import math
import os
import pickle
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

POSE = {"x": 0.0, "y": 0.0, "z": 2.0, "roll": 0.0, "pitch": 0.0, "yaw": 0.0}
CAMERA = {**POSE, "type": "sensor.camera.rgb", "width": 160, "height": 90, "fov": 100}
RADAR = {**POSE, "type": "sensor.other.radar", "x": 2.5, "z": 0.8, "horizontal_fov": 60, "vertical_fov": 4}
SPECS = [
    {**CAMERA, "id": "front"},
    {**CAMERA, "id": "rear", "yaw": 180.0},
    {**POSE, "type": "sensor.lidar.ray_cast", "id": "lidar"},
    {**RADAR, "id": "radar"},
    {**POSE, "type": "sensor.other.gnss", "id": "gnss"},
    {**POSE, "type": "sensor.other.imu", "id": "imu"},
    {"type": "sensor.speedometer", "id": "speed"},
]


def get_entry_point():
    return "LoggingAgent"


class LoggingAgent(AutonomousAgent):
    def set_global_plan(self, gps_plan, world_plan):
        self.ahead = [pose.location for pose, _ in world_plan]

    def sensors(self):
        return SPECS

    def run_step(self, data, *_):
        with Path(os.environ["SAVE_PATH"], "readings").open("ab") as file:
            pickle.dump({name: payload for name, (_, payload) in data.items()}, file)
        pose = CarlaDataProvider.get_hero_actor().get_transform()
        while self.ahead[1:] and self.ahead[0].distance(pose.location) < 5:
            del self.ahead[0]
        aim = self.ahead[0] - pose.location
        turn_deg = (math.degrees(math.atan2(aim.y, aim.x)) - pose.rotation.yaw + 180) % 360 - 180
        throttle = 0.9 if data["speed"][1]["speed"] < 8 else 0.0
        return carla.VehicleControl(throttle=throttle, steer=max(-1, min(turn_deg / 50, 1)))
