"""What `doctor` and `selftest` measure of a car's response to its controls. This module needs no `carla`."""

from __future__ import annotations

import math
from dataclasses import dataclass

from routekit.episode.engine import EngineTraits

SMALL_STEER, LARGE_STEER = 0.25, 0.5
PULL_AWAY_THROTTLE = 0.5
ROLLING_MPS = 1.0
LONG_STOP_S = 60.0
# Linkage and tyres bend a measured curve a little. The laws to tell apart differ by 1.
EXPONENT_TOLERANCE = 0.3


@dataclass(frozen=True)
class SteeringCurve:
    """The wheel angles that a slow car's path shows at two commands; positive the way that it steered."""

    small_deg: float
    large_deg: float

    @property
    def exponent(self) -> float | None:
        """Of the power law through both points. None if the car did not follow its steering."""
        if not 0 < self.small_deg < self.large_deg:
            return None
        return math.log(self.large_deg / self.small_deg, LARGE_STEER / SMALL_STEER)

    def fits(self, traits: EngineTraits) -> bool:
        exponent = self.exponent
        return exponent is not None and abs(exponent - traits.steering_exponent) <= EXPONENT_TOLERANCE

    def describe(self, traits: EngineTraits) -> str:
        law = "no power law" if self.exponent is None else f"exponent {self.exponent:.2f}"
        return (
            f"steer {SMALL_STEER:g} and {LARGE_STEER:g} turn the wheels {self.small_deg:.1f} and "
            f"{self.large_deg:.1f} degrees: {law}, where the profile says {traits.steering_exponent:g}"
        )


@dataclass(frozen=True)
class PullAway:
    """Seconds from rest to `ROLLING_MPS`; None if the car did not get there."""

    seconds: float | None


@dataclass(frozen=True)
class Waking:
    """Seconds to pull away after standing for LONG_STOP_S; None where the car did not."""

    unaided_s: float | None
    nudged_s: float | None  # tried only if throttle alone failed


@dataclass(frozen=True)
class ControlLatency:
    """How many of `sent` controls of each kind missed the tick that followed them."""

    sent: int
    late_acknowledged: int
    late_unacknowledged: int
