"""Applies a control in time for the next tick, and wakes cars whose physics has gone to sleep."""

from __future__ import annotations

import functools
from collections import Counter
from typing import Iterable

import carla

from routekit.episode.file import Setup
from routekit.trace.model import ticks_in

# Below the 0.1 m/s at which the criteria count a car as moving, so a nudge cannot reset the blocked timer.
NUDGE_MPS = 0.09
_LOOK_EVERY_S = 0.25
_LOOKS_BEFORE_NUDGE = 2
_STANDING_M = 0.002  # between two looks


def apply_acknowledged(client: carla.Client, car: carla.Vehicle, control: carla.VehicleControl) -> None:
    """Apply the control and wait for the server's reply. After `apply_control`, the next tick may come first."""
    client.apply_batch_sync([carla.command.ApplyVehicleControl(car.id, control)])


def acknowledge_controls(client: carla.Client, car: carla.Vehicle) -> None:
    """Make that object's `apply_control` wait, for upstream's code that calls it."""
    car.apply_control = functools.partial(apply_acknowledged, client, car)


def nudge(client: carla.Client, car: carla.Vehicle) -> None:
    """Give the car a tiny velocity, which wakes its sleeping physics body."""
    speed_mps = -NUDGE_MPS if car.get_control().reverse else NUDGE_MPS
    velocity = car.get_transform().get_forward_vector() * speed_mps
    client.apply_batch_sync([carla.command.ApplyTargetVelocity(car.id, velocity)])


class SleepingCars:
    """Nudges each car that has throttle and does not move, once per press, on engines where cars sleep.

    It watches the ego and every other car, whoever drives them.
    """

    def __init__(self, client: carla.Client, world: carla.World, ego: carla.Vehicle, setup: Setup) -> None:
        self._client, self._world, self._ego_id = client, world, ego.id
        self._enabled, self._ticks_per_look = setup.engine.cars_sleep, ticks_in(_LOOK_EVERY_S, setup.tick_s)
        self._pushing: dict[int, tuple[carla.Location, int]] = {}  # by id: where, and for how many looks
        self._nudges: Counter[str] = Counter()
        self._ticks = 0

    def step(self) -> None:
        """Call once per tick."""
        self._ticks += 1
        if self._enabled and self._ticks % self._ticks_per_look == 0:
            self._look(self._world.get_actors().filter("vehicle.*"))

    def facts(self) -> dict[str, dict[str, int]]:
        return {"nudges": {who: self._nudges[who] for who in ("ego", "traffic")}} if self._enabled else {}

    def _look(self, cars: Iterable[carla.Vehicle]) -> None:
        before, self._pushing = self._pushing, {}
        for car in cars:
            control = car.get_control()
            if control.throttle > 0 and not control.brake and not control.hand_brake:
                place = car.get_location()
                last_place, looks = before.get(car.id, (place, 0))
                # The count stays past the limit after a nudge, which itself moves the car a little.
                if looks >= _LOOKS_BEFORE_NUDGE or place.distance(last_place) < _STANDING_M:
                    looks += 1
                else:
                    looks = 0
                if looks == _LOOKS_BEFORE_NUDGE:
                    nudge(self._client, car)
                    self._nudges["ego" if car.id == self._ego_id else "traffic"] += 1
                self._pushing[car.id] = place, looks
