"""`noisy`: `reference` with unseeded lapses, so that reruns differ as a neural agent's do.

Its config is optional: `lapses=4` makes every lapse four times as likely, `seed=7` makes them repeatable,
and `lapses=4,seed=7` does both.
"""

from __future__ import annotations

import random
import re
from typing import Any

from routekit.agents.reference import ReferenceAgent
from routekit.world.driving.driver import Driver

MISS_EACH_LIGHT = 0.08
MISS_EACH_SIGN = 0.12
SWERVE = 0.10  # this and the next two, per episode
OVERLOOK_OTHERS = 0.04
STALL = 0.01
_SETTING = re.compile(r"lapses=(?P<lapses>\d+(\.\d+)?)|seed=(?P<seed>\d+)", re.IGNORECASE)


def get_entry_point() -> str:
    return "NoisyAgent"


class NoisyAgent(ReferenceAgent):
    def setup(self, config: str, *_: Any) -> None:
        self._scale, self._seed = 1.0, None
        for item in filter(None, config.partition("+")[0].replace(" ", "").split(",")):
            setting = _SETTING.fullmatch(item)
            if setting is None:
                raise ValueError(f"cannot read {item!r}; the config looks like 'lapses=4,seed=7'")
            self._scale = float(setting["lapses"] or self._scale)
            self._seed = setting["seed"] or self._seed

    def new_driver(self) -> Driver:
        driver = super().new_driver()
        route = f"{driver.line.at(0):.0f} {driver.line.length_m:.0f}"
        rng = random.Random(self._seed and f"{self._seed} {route}")

        def happens(chance: float) -> bool:
            return rng.random() < chance * self._scale

        driver.lights = [light for light in driver.lights if not happens(MISS_EACH_LIGHT)]
        driver.signs = [sign for sign in driver.signs if not happens(MISS_EACH_SIGN)]
        driver.lapses.blind_to_others = happens(OVERLOOK_OTHERS)
        if happens(SWERVE):
            start_m = rng.uniform(0.1, 0.8) * driver.line.length_m
            driver.lapses.swerve = (start_m, start_m + rng.uniform(8.0, 20.0), rng.choice((-3.0, 3.0)))
        if happens(STALL):
            driver.lapses.stall_at_m = rng.uniform(0.2, 0.9) * driver.line.length_m
        return driver
