"""How a CARLA release behaves, as far as a harness must allow for it. An engine's profile gives the values."""

from __future__ import annotations

import math
from dataclasses import dataclass

STANDIN_BLUEPRINT = "static.prop.standin"  # by which the stand-in is told from CARLA


@dataclass(frozen=True)
class EngineTraits:
    steering_exponent: float = 1.0  # the wheels turn by the command to this power
    steering_rate_per_s: float | None = None  # how fast the command may grow; None: at once
    cars_sleep: bool = False  # a car at rest may ignore its throttle until it is pushed
    gnss_matches_plan: bool = True  # false: the sensor does not use the projection of the leaderboard's plan
    keeps_boot_town: bool = False  # a new server that is already in the episode's town does not load it again

    def __post_init__(self) -> None:
        if not 0 < self.steering_exponent < math.inf:
            raise ValueError("steering_exponent must be a number above 0")

    def steering_command(self, share_of_lock: float) -> float:
        """The command that turns the wheels by this share of full lock."""
        return math.copysign(abs(share_of_lock) ** (1 / self.steering_exponent), share_of_lock)
