"""Tries out on a live server what the engine profiles only assume. The host runs this in the client's box."""

from __future__ import annotations

import argparse
import os
import queue
from pathlib import Path
from typing import Any, Iterator

import carla

from routekit.files import text_hash, write_json
from routekit.routes.gps import geo_reference, to_gps
from routekit.routes.route import Point
from routekit.world.client import HOST, make_synchronous, reported_weather, weather_is_enabled

GNSS_PLACE = Point(100.0, 100.0, 5.0)  # far enough from the origin for a wrong sign to show
RAIN = 80.0


def findings(client: carla.Client, town: str, timeout_s: float) -> Iterator[tuple[str, Any]]:
    """The riskiest comes last, so that a crash costs no other finding."""
    make_synchronous(client.get_world())
    world = client.load_world(town, reset_settings=False)
    world.tick()
    opendrive = world.get_map().to_opendrive()
    yield "map", text_hash(opendrive)
    yield "lights", _lights(world)
    yield "gnss", _gnss(world, opendrive, timeout_s)
    yield "weather", _weather(world)
    yield "reload", _reloads(client, town)


def _lights(world: carla.World) -> dict[str, Any]:
    actors = world.get_actors()
    lights = list(actors.filter("*traffic_light*"))
    timings = {(light.get_green_time(), light.get_yellow_time(), light.get_red_time()) for light in lights}
    signs = list(actors.filter("traffic.stop"))
    return {
        "count": len(lights),
        "timings_s": sorted(timings),
        "stop_signs": len(signs),
        "triggers": sorted(map(_trigger, lights + signs)),
    }


def _trigger(actor: carla.Actor) -> list[float]:
    """Centre and half size from above: where the scorer looks for a violation."""
    box = actor.trigger_volume
    centre = actor.get_transform().transform(box.location)
    return [round(metres, 1) for metres in (centre.x, centre.y, box.extent.x, box.extent.y)]


def _gnss(world: carla.World, opendrive: str, timeout_s: float) -> dict[str, Any]:
    blueprint = world.get_blueprint_library().find("sensor.other.gnss")
    sensor = world.spawn_actor(blueprint, carla.Transform(carla.Location(*GNSS_PLACE)))
    readings: queue.Queue[tuple[float, float]] = queue.Queue()
    sensor.listen(lambda fix: readings.put((fix.latitude, fix.longitude)))
    for _ in range(20):  # the first frames can pass before the stream is up
        world.tick()
    reading = readings.get(timeout=timeout_s)
    sensor.stop()
    sensor.destroy()
    return {"reading": reading, "plan": to_gps(geo_reference(opendrive), GNSS_PLACE)}


def _weather(world: carla.World) -> bool:
    world.set_weather(carla.WeatherParameters(precipitation=RAIN))
    world.tick()
    return weather_is_enabled(world) and reported_weather(world)["precipitation"] == RAIN


def _reloads(client: carla.Client, town: str) -> bool:
    """Whether a second load gives a world that ticks and has none of the first one's cars."""
    world = client.get_world()
    car = world.get_blueprint_library().filter("vehicle.*")[0]
    world.spawn_actor(car, world.get_map().get_spawn_points()[0])
    world.tick()
    world = client.load_world(town, reset_settings=False)
    world.tick()
    return not len(world.get_actors().filter("vehicle.*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answer", type=Path, required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--timeout", type=float, required=True)
    parser.add_argument("--town", required=True)
    options = parser.parse_args()
    client = carla.Client(HOST, options.port)
    client.set_timeout(options.timeout)
    found = {}
    for name, finding in findings(client, options.town, options.timeout):
        found[name] = finding
        write_json(options.answer, found)
    os._exit(0)  # the client can abort while the interpreter shuts down


if __name__ == "__main__":
    main()
