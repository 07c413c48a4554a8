"""An agent whose score depends on the look, on the physics or on both, for `benchmarks.planted_split`.

Its config has the words that say what it minds: `look`, `physics`, `steering`; and `noisy`, for a pace that is
drawn anew in every episode. The routes end at a tick limit, so the score is how far it gets. It needs the stand-in.
"""

import random

import carla
import numpy as np
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

WIDTH, HEIGHT = 96, 54
TICK_S, WHEELBASE_M = 0.05, 2.9
ACCELERATION_MPS2, THROTTLE = 2.0, 0.5
PACE_OFF_ASPHALT, PACE_SD = 0.5, 0.1
WEAVE, ANSWER_PER_M, PACE_UNANSWERED = 0.08, 0.015, 0.7


def get_entry_point():
    return "PlantedAgent"


class PlantedAgent(AutonomousAgent):
    def setup(self, config):
        self.minds, self.ticks, self.answered = config.split(), 0, False
        self.pace = random.SystemRandom().gauss(1, PACE_SD) if "noisy" in self.minds else 1.0

    def sensors(self):
        mount = {"x": 2.5, "y": 0, "z": 1.6, "roll": 0, "pitch": 0, "yaw": 0}
        return [
            {
                "type": "sensor.camera.rgb",
                "id": "camera",
                "width": WIDTH,
                "height": HEIGHT,
                "fov": 90,
                **mount,
            },
            {"type": "sensor.speedometer", "id": "speed"},
        ]

    def set_global_plan(self, gps_plan, world_plan):
        self.route = np.array([complex(pose.location.x, pose.location.y) for pose, _ in world_plan])

    def run_step(self, data, timestamp):
        self.ticks += 1
        pace, steer, speed = self.pace, self.steer(), data["speed"][1]["speed"]
        if "steering" in self.minds and not self.answered:  # it weaves, and is slow until the car follows
            turn_per_s = np.radians(CarlaDataProvider.get_hero_actor().get_angular_velocity().z)
            self.answered = speed > 0.2 and abs(turn_per_s) > ANSWER_PER_M * speed
            pace, steer = pace * PACE_UNANSWERED, steer + WEAVE * np.sin(self.ticks / 5)
        if "look" in self.minds and not sees_asphalt(data["camera"][1]):
            pace *= PACE_OFF_ASPHALT
        if "physics" in self.minds:  # the pedal stays where it is, however the car answers
            throttle = THROTTLE * pace
        else:
            throttle = 3 * (ACCELERATION_MPS2 * pace * self.ticks * TICK_S - speed)
        return carla.VehicleControl(throttle=float(np.clip(throttle, 0, 1)), steer=float(steer))

    def steer(self):
        """Towards the route's point 5 m ahead, from the car's true pose."""
        pose = CarlaDataProvider.get_hero_actor().get_transform()
        place = complex(pose.location.x, pose.location.y)
        ahead = min(int(np.abs(self.route - place).argmin()) + 5, len(self.route) - 1)
        aim = (self.route[ahead] - place) / np.exp(1j * np.radians(pose.rotation.yaw))
        return float(np.clip(np.arctan(WHEELBASE_M * 2 * aim.imag / abs(aim) ** 2), -1, 1))


def sees_asphalt(image):
    """Whether the road just ahead is dark, as it is in the looks `0.9.15` and `dusk`."""
    return np.median(image[-HEIGHT // 6 :, WIDTH // 3 : -WIDTH // 3, :3]) < 105
