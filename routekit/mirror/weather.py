"""In a crossed episode the weather is the rendering server's, whether or not the simulating one has any."""

from __future__ import annotations

from typing import Any, Callable, Dict, TypedDict

import carla

from routekit.routes.route_xml import DEFAULT_WEATHER
from routekit.world.client import NoStreetLights

Parameters = Dict[str, float]


class WeatherState(TypedDict):
    parameters: Parameters
    has_weather: bool  # false: the server shows one weather, whatever it is told
    day_night_cycle: bool  # false: the harness, and not the server, switches the street lights


def parameters_of(weather: carla.WeatherParameters) -> Parameters:
    return {name: getattr(weather, name) for name in DEFAULT_WEATHER}


class WeatherRedirect(NoStreetLights):
    """Patches `carla.World` in this process to report the rendering server's weather, and to record what is set.

    The harness then sets the weather and the head lights as in that engine's plain episodes. `at_start` gives that
    server's initial weather, and waits until it has loaded its town.
    """

    def __init__(self, at_start: Callable[[], WeatherState]) -> None:
        self._at_start = at_start
        self._asked: Parameters | None = None
        self._day_night_cycle = True
        set_weather = carla.World.set_weather

        def ask(world: carla.World, weather: carla.WeatherParameters) -> None:
            set_weather(world, weather)  # the Traffic Manager reads it there
            self._asked = parameters_of(weather)

        carla.World.set_weather = ask
        carla.World.get_weather = lambda _: carla.WeatherParameters(**self.state()["parameters"])
        carla.World.is_weather_enabled = lambda _: at_start()["has_weather"]
        carla.World.get_lightmanager = lambda _: self

    def set_day_night_cycle(self, *active: Any) -> None:
        self._day_night_cycle = all(active)

    def state(self) -> WeatherState:
        """What the rendering server is to show on the next tick."""
        first = self._at_start()
        shown = self._asked if self._asked and first["has_weather"] else first["parameters"]
        return WeatherState(
            parameters=shown, has_weather=first["has_weather"], day_night_cycle=self._day_night_cycle
        )
