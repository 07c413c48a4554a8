"""The rendering server during a drive: its puppets, lights and weather, and the agent's sensors on the ego's puppet."""

from __future__ import annotations

import math
from typing import Any

import carla
import numpy as np
from numpy.typing import NDArray

from routekit.episode.sensor_specs import RADAR, Spec
from routekit.float32 import vector_of
from routekit.mirror.changes import Changes
from routekit.mirror.lights import TrafficLights
from routekit.mirror.puppets import Puppets
from routekit.mirror.radar import with_velocities
from routekit.mirror.weather import WeatherState
from routekit.world.client import tick_s_of
from routekit.world.night import is_night, lit_radius_m, switch_street_lights
from routekit.world.sensors import SensorRig


class RenderedWorld:
    def __init__(
        self,
        world: carla.World,
        puppets: Puppets,
        lights: TrafficLights,
        first: Changes,
        ego_id: int,
        specs: list[Spec],
    ) -> None:
        self._world, self._puppets, self._lights = world, puppets, lights
        self._tick_s = tick_s_of(world)
        self._apply(first)
        self._ego = puppets.by_id[ego_id]
        self._rig = SensorRig(world, self._ego.actor, specs)
        self._rig.ignore_warm_up()
        self._radars = {spec["id"]: self._rig.actors[spec["id"]] for spec in specs if spec["type"] == RADAR}
        self._radar_places: dict[str, NDArray[np.float64]] = {}
        self._radar_mps: dict[str, NDArray[np.float64]] = {}
        self._lamps = world.get_lightmanager()
        self._weather: WeatherState | None = None
        self._night = self._lit = False

    def show(self, changes: Changes, weather: WeatherState, ticks: int) -> None:
        """Apply the changes, tick as often as the simulating server has since the last call, and check the result."""
        self._show_weather(weather)
        self._apply(changes)
        for _ in range(ticks):
            self._frame = self._world.tick()
        self._puppets.check(self._world.get_snapshot())
        self._lights.check()
        for name, radar in self._radars.items():
            here = np.array(vector_of(radar.get_location()))
            self._radar_mps[name] = (here - self._radar_places.get(name, here)) / (ticks * self._tick_s)
            self._radar_places[name] = here

    def read(self) -> dict[str, NDArray[Any]]:
        """The payloads of the latest frame, by sensor id."""
        readings = self._rig.read(self._frame, 0.0)
        targets = [puppet for puppet in self._puppets.by_id.values() if puppet is not self._ego]
        for name, radar in self._radars.items():
            readings[name] = with_velocities(
                readings[name], radar.get_transform(), self._radar_mps[name], targets
            )
        return readings

    def facts(self) -> dict[str, Any]:
        puppets = self._puppets
        return {
            "ego": self._ego.actor.type_id,
            "puppets": puppets.count,
            "models": puppets.models,
            "lights": len(self._lights.matched),
            "lost": sorted(puppets.losses),
            "missing_sensor_attributes": sorted(set(self._rig.missing_attributes)),
        }

    def close(self) -> None:
        self._rig.close()
        self._puppets.close()
        self._lamps.set_day_night_cycle(True)
        self._world.freeze_all_traffic_lights(False)
        self._world.tick()

    def _apply(self, changes: Changes) -> None:
        self._lights.apply(changes["traffic_lights"])
        self._puppets.apply(changes)

    def _show_weather(self, state: WeatherState) -> None:
        """Set the weather, and switch the street lights around the ego's last position, as in a plain episode."""
        if state != self._weather:
            weather = carla.WeatherParameters(**state["parameters"])
            self._world.set_weather(weather)
            self._lamps.set_day_night_cycle(state["day_night_cycle"])
            self._weather = state
            self._night = state["has_weather"] and not state["day_night_cycle"] and is_night(weather)
        if self._night or self._lit:
            radius_m = lit_radius_m(math.hypot(*self._ego.velocity[:2]))
            switch_street_lights(self._lamps, self._night, self._ego.transform.location, radius_m)
            self._lit = self._night
