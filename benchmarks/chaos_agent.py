"""`reference`, but on request it stands still in mid-route until the chaos benchmark has injected its fault."""

import json
import os
import time
import zlib
from pathlib import Path

from leaderboard.autoagents.autonomous_agent import AutonomousAgent

from routekit.agents.reference import ReferenceAgent

MAILBOX = Path(os.environ["CHAOS_MAILBOX"])
TICK = 25


def get_entry_point():
    return "SeeingTarget" if os.environ.get("CHAOS_CAMERA") else "Target"


class Target(ReferenceAgent):
    ticks = 0

    def run_step(self, *arguments):
        self.ticks += 1
        if self.ticks == TICK:
            pause_if_wanted()
        return super().run_step(*arguments)


class SeeingTarget(Target):
    """Its steering depends on every pixel, so that a wrong or late picture changes its controls."""

    def sensors(self):
        place = {"x": 1.0, "y": 0.0, "z": 2.0, "roll": 0.0, "pitch": 0.0, "yaw": 0.0}
        return [{"type": "sensor.camera.rgb", "id": "front", "width": 48, "height": 32, "fov": 90, **place}]

    def run_step(self, readings, *arguments):
        control, checksum = super().run_step(readings, *arguments), zlib.crc32(readings["front"][1].tobytes())
        control.steer += 0.05 * (checksum / 2**32 - 0.5)
        return control

    __call__ = AutonomousAgent.__call__


def pause_if_wanted():
    try:
        (MAILBOX / "wanted").rename(MAILBOX / "draft")
    except FileNotFoundError:
        return
    slot = Path(os.environ["PYTHONPATH"].split(os.pathsep)[0]).parents[1]  # from SLOT/client/code
    place = {"slot": str(slot), "attempt": str(Path(os.environ["SAVE_PATH"]).parent)}
    (MAILBOX / "draft").write_text(json.dumps(place))
    (MAILBOX / "draft").rename(MAILBOX / "target")
    while (MAILBOX / "target").exists():
        time.sleep(0.01)
