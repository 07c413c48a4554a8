"""A defined control for a car that was spawned since the last tick.

The client library returns uninitialised memory for it. Upstream's flows limit their first steering to within 0.1
of that, so an oncoming car could swerve by what happened to lie on the stack.
"""

from __future__ import annotations

import carla

from routekit.world.scenarios.replacing import Replacement
from routekit.world.upstream import data_provider

_GET_CONTROL = carla.Vehicle.get_control


def _get_control(car: carla.Vehicle) -> carla.VehicleControl:
    has_ticked = data_provider().get_world().get_snapshot().has_actor(car.id)
    return _GET_CONTROL(car) if has_ticked else carla.VehicleControl()


DEFINED_CONTROL: Replacement = (carla.Vehicle, "get_control", _get_control)
