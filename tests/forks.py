"""A repository with a small edited evaluator, laid out as published agents' are. Only its base class can run."""

import textwrap

EVALUATOR = """
import argparse, subprocess
subprocess.run("touch was-run", shell=True)

class LeaderboardEvaluator:
    # frame_rate = 20.0
    frame_rate = {rate}

    def _setup_simulation(self, args):
        settings = carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=1.0 / self.frame_rate)

    def _reset(self):
        settings.fixed_delta_seconds = None

    def _load_and_run_scenario(self, args, config):
        save_name = f"{{config.name}}_{{now()}}"
        try:
            self.agent_instance.setup({config})
            if not self.sensors:
                self.sensors = self.agent_instance.sensors()
                {check}validate_sensor_configuration(self.sensors)
        except Exception:
            return True

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--gpu-rank", type=int, default=0)
    parser.add_argument("--hz", default=25)
"""
WRAPPER = """
import os
COLLECTING = int(os.environ.get("COLLECTING", 0))
MAX_ALLOWED_RADIUS_SENSOR = 3.0
MAX_ALLOWED_RADIUS_SENSOR = {radius}
SENSORS_LIMITS = {{"sensor.camera.rgb": 10, "sensor.camera.depth": 2, "sensor.other.gnss": 1}}

class AgentWrapper:
    def setup_sensors(self, vehicle):
        for sensor_spec in self._agent.sensors():
            if sensor_spec["type"].startswith("sensor.camera"):
                bp.set_attribute("image_size_x", str(sensor_spec["width"]))
                bp.set_attribute("image_size_y", str(sensor_spec["height"]))
                bp.set_attribute("lens_circle_multiplier", str({lens}))
            elif sensor_spec["type"] == "sensor.other.gnss":
                if COLLECTING == 0:
                    bp.set_attribute("noise_lat_stddev", str(0.25))
                bp.set_attribute("noise_lat_bias", str(0.0))
"""
BASE_CLASS = """
from enum import Enum
from leaderboard.envs.sensor_interface import SensorInterface
from leaderboard.utils.route_manipulation import downsample_route
from srunner.scenariomanager.timer import GameTime

Track = Enum("Track", dict(SENSORS="SENSORS", MAP="MAP"))

class AutonomousAgent:
    def __init__(self, {parameters}):
        self.track, self.sensor_interface = Track.SENSORS, SensorInterface()
        {sets_up}

    def set_global_plan(self, gps, world):
        near = downsample_route(world, {spacing})
        self._global_plan_world_coord = [world[index] for index in near]
        self.far_plan = [world[index] for index in downsample_route(world, 50)]

    def __call__(self):
        return self.run_step(self.sensor_interface.get_data({frame}), GameTime.get_time())

    def setup(self, config):
        pass

    def sensors(self):
        return []

    def destroy(self):
        pass
"""


def fork(repository, version_1=False, checks_sensors=True, **edits):
    """Writes `repository/leaderboard`, and gives that folder."""
    values = {
        **{"rate": 20.0, "config": "args.agent_config", "radius": 3.0, "lens": 3.0, "spacing": 200},
        "check": "" if checks_sensors else "# ",
        "parameters": "path_to_conf_file" if version_1 else "host, port, debug",
        "sets_up": "self.setup(path_to_conf_file)" if version_1 else "",
        "frame": "" if version_1 else "GameTime.get_frame()",
        **edits,
    }
    package = repository / "leaderboard/leaderboard"
    (package / "autoagents").mkdir(parents=True, exist_ok=True)
    for name, text in (
        ("leaderboard_evaluator", EVALUATOR),
        ("autoagents/agent_wrapper", WRAPPER),
        ("autoagents/autonomous_agent", BASE_CLASS),
    ):
        (package / f"{name}.py").write_text(textwrap.dedent(text).format(**values))
    return package.parent
