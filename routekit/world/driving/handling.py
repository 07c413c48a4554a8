"""Measures how a car responds to its controls.

Each measurement is a generator: it yields one control per tick, and returns what it found. So `doctor` runs it in
a loop of its own, and `selftest` inside an episode.
"""

from __future__ import annotations

import math
from typing import Generator, TypeVar

import carla

from routekit.episode.handling import (
    LARGE_STEER,
    LONG_STOP_S,
    PULL_AWAY_THROTTLE,
    ROLLING_MPS,
    SMALL_STEER,
    SteeringCurve,
)
from routekit.trace.model import ticks_in
from routekit.world.client import tick_s_of
from routekit.world.driving.driver import WHEELBASE_M, pedals
from routekit.world.driving.line import heading_of, place_of

T = TypeVar("T")
Measurement = Generator["carla.VehicleControl", None, T]

PULL_AWAY_LIMIT_S = 4.0
_SLOW_MPS = 2.0  # at which the tyres hardly slip
_RUN_UP_S = 2.0
_SETTLE_S = 0.5  # the rate limit needs 0.25 s for the largest change here
_TURN_S = 0.5


def speed_mps(car: carla.Vehicle) -> float:
    return abs(place_of(car.get_velocity()))


def stand(car: carla.Vehicle, seconds: float = LONG_STOP_S) -> Measurement[None]:
    for _ in _ticks(car, seconds):
        yield carla.VehicleControl(brake=1.0)


def pull_away(car: carla.Vehicle) -> Measurement[float | None]:
    """Seconds until the car rolls, or None if it does not."""
    for tick in _ticks(car, PULL_AWAY_LIMIT_S):
        yield carla.VehicleControl(throttle=PULL_AWAY_THROTTLE)
        if speed_mps(car) >= ROLLING_MPS:
            return round((tick + 1) * tick_s_of(car.get_world()), 2)
    return None


def steering_curve(car: carla.Vehicle) -> Measurement[SteeringCurve]:
    """A slow slalom of about 10 m that stays in its lane."""
    yield from _roll(car, 0.0, _RUN_UP_S)
    first_deg = yield from _wheel_angle_deg(car, SMALL_STEER)
    large_deg = yield from _wheel_angle_deg(car, -LARGE_STEER)
    second_deg = yield from _wheel_angle_deg(car, SMALL_STEER)
    return SteeringCurve(round((first_deg + second_deg) / 2, 2), round(-large_deg, 2))


def _wheel_angle_deg(car: carla.Vehicle, steer: float) -> Measurement[float]:
    """Steer steadily, and return the wheel angle of a bicycle model that would take the same path."""
    yield from _roll(car, steer, _SETTLE_S)
    start = car.get_transform()
    yield from _roll(car, steer, _TURN_S)
    end = car.get_transform()
    turned_deg = math.remainder(end.rotation.yaw - start.rotation.yaw, 360)
    moved = place_of(end.location) - place_of(start.location)
    ahead_m = (moved / heading_of(start.rotation.yaw + turned_deg / 2)).real
    return math.degrees(math.atan(WHEELBASE_M * math.radians(turned_deg) / ahead_m)) if ahead_m > 0.1 else 0.0


def _roll(car: carla.Vehicle, steer: float, seconds: float) -> Measurement[None]:
    for _ in _ticks(car, seconds):
        throttle, brake = pedals(_SLOW_MPS, speed_mps(car))
        yield carla.VehicleControl(throttle, steer, brake)


def _ticks(car: carla.Vehicle, seconds: float) -> range:
    return range(ticks_in(seconds, tick_s_of(car.get_world())))
