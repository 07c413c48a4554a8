"""How a CARLA release behaves, as far as a harness must allow for it. An engine's profile gives the values."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class EngineTraits:
    steering_exponent: float = 1.0  # the wheels turn by the command to this power
