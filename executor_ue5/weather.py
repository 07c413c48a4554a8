"""The route's weather, and the street and head lights that go with it, as the evaluator sets them."""

from __future__ import annotations

import contextlib
import itertools
import math
from typing import Any, Sequence

import carla

from routekit.routes.route import Weather
from routekit.world.client import WEATHER_FIELDS, reported_weather, weather_is_enabled
from routekit.world.night import is_night, lit_radius_m, switch_street_lights

_BASE = {"sun_altitude_angle": 70.0, "cloudiness": 50.0}
_LOOK_AHEAD_POINTS = 3
_HEAD_LIGHTS = carla.VehicleLightState.Position | carla.VehicleLightState.LowBeam


def weather_along(weathers: Sequence[Weather], poses: Sequence[carla.Transform]) -> list[Any]:
    """The weather at each point of the route, blended between two or more entries from 0 to 100 %."""
    steps_m = (pose.location.distance(before.location) for before, pose in zip(poses, poses[1:]))
    along_m = list(itertools.accumulate(steps_m, initial=0.0))
    entries = [(weather.route_percentage, _parameters(weather.parameters)) for weather in weathers]
    blends = []
    for percentage in (distance_m / along_m[-1] * 100 for distance_m in along_m):
        if percentage > entries[1][0]:  # by one entry at most, however many the point has passed
            del entries[0]
        (start, first), (end, second) = entries[:2]
        blend = carla.WeatherParameters()
        for name in WEATHER_FIELDS:
            low, high = getattr(first, name), getattr(second, name)
            setattr(blend, name, low + (high - low) * (percentage - start) / (end - start))
        blends.append(blend)
    return blends


def _parameters(chosen: dict[str, float]) -> carla.WeatherParameters:
    weather = carla.WeatherParameters(**_BASE)
    for name, value in chosen.items():
        setattr(weather, name, value)
    return weather


class WeatherController:
    """Building one sets the first weather."""

    def __init__(
        self,
        world: carla.World,
        ego: carla.Vehicle,
        weathers: Sequence[Weather],
        poses: list[carla.Transform],
    ) -> None:
        self._world, self._ego, self._poses = world, ego, poses
        self._blends = weather_along(weathers, poses) if len(weathers) > 1 else []
        self._index = 0
        self._can_darken = weather_is_enabled(world)
        self._lamps = world.get_lightmanager()
        self._lamps.set_day_night_cycle(False)
        self._lit = False
        self._set(_parameters(weathers[0].parameters if weathers else {}))
        # Without weather, a server reports the defaults of the struct and not the sky that it shows.
        self.reported_at_start = reported_weather(world) if self._can_darken else "fixed"

    def step(self) -> None:
        """Update the lights, then the weather. As in the evaluator, the lights follow the weather one tick late."""
        if self._night or self._lit:
            self._switch_lights(self._night)
        if self._blends:
            place = self._ego.get_location()
            window = enumerate(self._poses[self._index : self._index + _LOOK_AHEAD_POINTS + 1], self._index)
            passed = [i for i, pose in window if (place - pose.location).dot(pose.get_forward_vector()) > 0]
            if passed and passed[-1] > self._index:
                self._index = passed[-1]
                self._set(self._blends[self._index])

    def close(self) -> None:
        self._lamps.set_day_night_cycle(True)

    def _set(self, weather: carla.WeatherParameters) -> None:
        self._world.set_weather(weather)
        self._night = self._can_darken and is_night(self._world.get_weather())

    def _switch_lights(self, on: bool) -> None:
        place, velocity = self._ego.get_location(), self._ego.get_velocity()
        radius_m = lit_radius_m(math.hypot(velocity.x, velocity.y))
        switch_street_lights(self._lamps, on, place, radius_m)
        _switch_head_lights(self._ego, on)
        for car in self._world.get_actors().filter("vehicle.*"):
            if car.attributes["role_name"] == "scenario":
                with contextlib.suppress(RuntimeError):  # its scenario has just removed it
                    _switch_head_lights(car, on and car.get_location().distance(place) <= radius_m)
        self._lit = on


def _switch_head_lights(car: carla.Vehicle, on: bool) -> None:
    others = car.get_light_state() & ~_HEAD_LIGHTS
    car.set_light_state(carla.VehicleLightState(others | _HEAD_LIGHTS if on else others))
