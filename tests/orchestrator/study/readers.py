"""A rig whose agent runs the given lines in its set-up."""

import textwrap

from tests.orchestrator.rig import Rig

AGENT = """\
import ctypes, glob, os, subprocess, sys, time
from pathlib import Path
import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent

def get_entry_point():
    return "Reader"

def read_natively(path):
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    libc.fclose(ctypes.c_void_p(libc.fopen(path.encode(), b"rb")))

def hold():
    Path("holding").touch()
    while Path("holding").exists():
        time.sleep(0.02)

def drives_so_far():
    return len(Path("drives").read_text().splitlines())

class Reader(AutonomousAgent):
    ticks = 0

    def setup(self, config):
        with open("drives", "a") as drives:
            print(os.getpid(), file=drives)
{setup}

    def run_step(self, readings, timestamp):
        self.ticks += 1
{step}
        return carla.VehicleControl(throttle=0.8)
"""


def reader(folder, setup="", step="", **settings):
    rig = Rig(folder, **{"limits": {"max_ticks": 8}, **settings})
    rig.agent_file = folder / "team_code/agent.py"
    rig.agent_file.parent.mkdir()
    lines = {"setup": setup, "step": step}
    indented = {name: textwrap.indent(textwrap.dedent(text), " " * 8) for name, text in lines.items()}
    rig.agent_file.write_text(AGENT.format(**indented))
    rig.config["agent"] = {"file": "team_code/agent.py"}
    return rig


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
