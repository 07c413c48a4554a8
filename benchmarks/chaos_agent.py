"""`reference`, but on request it stands still in mid-route until the chaos benchmark has struck."""

import json
import os
import time
from pathlib import Path

from routekit.agents.reference import ReferenceAgent

POST = Path(os.environ["CHAOS_POST"])
TICK = 25


def get_entry_point():
    return "Target"


class Target(ReferenceAgent):
    ticks = 0

    def run_step(self, *arguments):
        self.ticks += 1
        if self.ticks == TICK:
            offer_itself()
        return super().run_step(*arguments)


def offer_itself():
    try:
        (POST / "wanted").rename(POST / "draft")
    except FileNotFoundError:
        return
    slot = Path(os.environ["PYTHONPATH"].split(os.pathsep)[0]).parents[1]  # from SLOT/client/code
    place = {"slot": str(slot), "attempt": str(Path(os.environ["SAVE_PATH"]).parent)}
    (POST / "draft").write_text(json.dumps(place))
    (POST / "draft").rename(POST / "target")
    while (POST / "target").exists():
        time.sleep(0.01)
