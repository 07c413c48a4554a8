"""When it is night, and which street lights are on then, by the evaluator's rule."""

from __future__ import annotations

import carla

_LIT_RADIUS_M = 100.0
_LIT_AHEAD_S = 15.0


def is_night(weather: carla.WeatherParameters) -> bool:
    """Whether one of sun, clouds and fog is past its threshold, or two of them are within 10 of theirs."""
    sun_deg = weather.sun_altitude_angle
    margins = (min(sun_deg - 15, 165 - sun_deg), 80 - weather.cloudiness, 40 - weather.fog_density)
    return bool(min(margins) < 0 or sum(margin < 10 for margin in margins) >= 2)


def lit_radius_m(ego_mps: float) -> float:
    return max(_LIT_RADIUS_M, _LIT_AHEAD_S * ego_mps)


def switch_street_lights(manager: carla.LightManager, on: bool, ego: carla.Location, radius_m: float) -> None:
    lamps = manager.get_all_lights()
    wrong = [lamp for lamp in lamps if lamp.is_on != (on and lamp.location.distance(ego) <= radius_m)]
    dark, burning = [lamp for lamp in wrong if not lamp.is_on], [lamp for lamp in wrong if lamp.is_on]
    manager.turn_on(dark)
    manager.turn_off(burning)
