"""The control sequences of the physics replay. Each starts at rest. This module needs no `carla`."""

from __future__ import annotations

from typing import NamedTuple

ROOM_M = 40.0  # of straight road, which the longest of them needs


class Step(NamedTuple):
    seconds: float
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0


class Sample(NamedTuple):
    """The ego after one tick, relative to where the manoeuvre began."""

    ahead_m: float
    right_m: float
    turned_deg: float
    speed_mps: float


MANOEUVRES = {
    "pull_away": (Step(4.0, throttle=0.4),),
    "braking": (Step(3.0, throttle=0.7), Step(2.0, brake=0.5)),
    # To the left, where the oncoming lanes give more room than the kerb does.
    "steady_turn": (Step(3.5, throttle=0.4, steer=-0.2),),
}
