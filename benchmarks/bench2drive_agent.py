"""PDM-Lite, unedited, with its saving off: it would rewrite one ever longer file on every tick."""

import importlib
import os
import sys
from pathlib import Path

import leaderboard

os.environ.pop("SAVE_PATH", None)
sys.path.insert(0, str(Path(leaderboard.__file__).parents[1] / "team_code"))
AutoPilot = importlib.import_module("autopilot").AutoPilot


def get_entry_point():
    return "AutoPilot"
