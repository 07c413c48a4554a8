"""What ends an episode early, apart from how it is scored."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    blocked_s: float = 180.0  # simulated seconds at a standstill
    max_ticks: int | None = None
    min_stop_extent_m: float = 0.0  # smaller stop-sign trigger boxes are widened to this half size
