"""An agent that drives straight on. In each episode it does what the next line of $STAGE/script says."""

import fcntl
import os
import subprocess
import time
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

STAGE = Path(os.environ["STAGE"])
ACTING_TICK = 5


def get_entry_point():
    return "Puppet"


def next_line():
    with (STAGE / "script").open("r+") as script:
        fcntl.flock(script, fcntl.LOCK_EX)
        line, _, rest = script.read().partition("\n")
        (STAGE / "script").write_text(rest)
    return line


def hold():
    """Tell the test that an episode is under way, and wait for its word."""
    (STAGE / "holding").touch()
    while (STAGE / "holding").exists():
        time.sleep(0.02)


def fail(error):
    raise error


def detach_a_child():
    subprocess.Popen(["sleep", "600"], start_new_session=True, cwd=STAGE)


def call_the_server():
    CarlaDataProvider.get_world().get_settings()


class Puppet(AutonomousAgent):
    def setup(self, config):
        self.in_a_step, _, self.at_the_end = next_line().partition("finally:")
        self.ticks = 0
        with (STAGE / "drives").open("a") as drives:
            print(os.getpid(), os.environ.get("CUDA_VISIBLE_DEVICES", "-"), file=drives)

    def sensors(self):
        place = dict.fromkeys(("x", "y", "z", "roll", "pitch", "yaw"), 0.0)
        camera = {"type": "sensor.camera.rgb", "id": "front", "width": 32, "height": 32, "fov": 90, **place}
        return [camera] if "camera" in os.environ.get("SENSORS", "") else []

    def run_step(self, readings, timestamp):
        self.ticks += 1
        if self.ticks == ACTING_TICK:
            exec(self.in_a_step)
        return carla.VehicleControl(throttle=0.8)

    def destroy(self):
        exec(self.at_the_end)
