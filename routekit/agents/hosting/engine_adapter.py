"""Adapts an agent to its engine's conventions: converts GNSS readings, and can undo the steering curve."""

from __future__ import annotations

from typing import Any, Sequence

import carla
import numpy as np

from routekit.agents.hosting.loading import LoadedAgent
from routekit.episode.file import Setup
from routekit.episode.sensor_specs import GNSS, Spec
from routekit.world.driving.gnss import GnssConverter
from routekit.world.upstream import data_provider

_KEPT_FIELDS = ("throttle", "brake", "hand_brake", "reverse", "manual_gear_shift", "gear")


class EngineAdapter:
    """The built-in drivers always steer linearly; a user's agent does with `linear_steering`.

    A bridged agent is hosted twice. In its own process this does nothing, since the harness has done it.
    """

    def __init__(self, loaded: LoadedAgent, setup: Setup) -> None:
        in_harness = loaded.settings.bridged == setup.agent.bridged
        self._traits = setup.engine
        self._undoes_curve = in_harness and (loaded.built_in or setup.linear_steering)
        self._converts_gnss = in_harness and not setup.engine.gnss_matches_plan
        self._gnss: GnssConverter | None = None

    def readings(self, readings: dict[str, Any], specs: Sequence[Spec]) -> dict[str, Any]:
        """`run_step`'s first argument, with each GNSS fix in the projection of the GPS plan."""
        if not self._converts_gnss:
            return readings
        names = [spec["id"] for spec in specs if spec["type"] == GNSS and spec["id"] in readings]
        return {**readings, **{name: self._converted(*readings[name]) for name in names}}

    def control(self, control: carla.VehicleControl) -> carla.VehicleControl:
        """What to send to the server. Agents keep and reuse their own object, so it is left as it is."""
        if not self._undoes_curve or self._traits.steering_exponent == 1:
            return control
        kept = {name: getattr(control, name) for name in _KEPT_FIELDS}
        return carla.VehicleControl(steer=self._traits.steering_command(control.steer), **kept)

    def _converted(self, frame: int, fix: Any) -> tuple[int, Any]:
        self._gnss = self._gnss or GnssConverter(data_provider().get_world().get_map())
        return frame, np.array([*self._gnss.convert(fix[0], fix[1]), fix[2]])
