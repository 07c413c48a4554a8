"""Measures on a live server what the engine profiles assume. The host runs this in the client's container."""

from __future__ import annotations

import argparse
import os
import queue
from dataclasses import asdict
from pathlib import Path
from typing import Any, Iterator, TypeVar

import carla

from routekit.episode.findings import GnssFix, Signals
from routekit.episode.handling import ControlLatency, PullAway, Waking
from routekit.files import text_hash, write_json
from routekit.routes.gps import geo_reference, to_gps
from routekit.routes.route import Point
from routekit.routes.signal_types import LIGHT, STOP_SIGN
from routekit.trace.model import TICK_S
from routekit.world.client import HOST, make_synchronous, reported_weather, weather_is_enabled
from routekit.world.driving import handling
from routekit.world.driving.controls import apply_acknowledged, nudge
from routekit.world.driving.gnss import GnssConverter
from routekit.world.lanes import open_road

GNSS_PLACE = Point(100.0, 100.0, 5.0)  # far enough from the origin for a wrong sign to show
RAIN = 80.0
_ROOM_M = 30
_LANDING_S = 2.0
_CONTROLS_TIMED = 20

T = TypeVar("T")


def findings(client: carla.Client, town: str, timeout_s: float) -> Iterator[tuple[str, Any]]:
    """Each measurement's name and JSON value. The one most likely to crash the server comes last."""
    world = client.get_world()
    make_synchronous(world, TICK_S)
    if world.get_map().name.rpartition("/")[2] != town:
        world = client.load_world(town, reset_settings=False)
    world.tick()
    yield "map", text_hash(world.get_map().to_opendrive())
    yield "lights", asdict(_signals(world))
    yield "gnss", asdict(_gnss(world, timeout_s))
    yield "weather", _weather(world)
    car = _TestCar(client, world)
    yield "latency", asdict(car.latency())
    yield "pull_away", asdict(PullAway(car.run(handling.pull_away(car.actor))))
    yield "steering", asdict(car.run(handling.steering_curve(car.actor)))
    yield "waking", asdict(car.waking())
    yield "reload", _reloads(client, town)


class _TestCar:
    """The leaderboard's Lincoln if the server has it, at rest on an open road."""

    def __init__(self, client: carla.Client, world: carla.World) -> None:
        self._client, self._world = client, world
        library, town = world.get_blueprint_library(), world.get_map()
        models = list(library.filter("vehicle.lincoln.mkz*")) or list(library.filter("vehicle.*"))
        blueprint = max(models, key=lambda model: model.id)
        blueprint.set_attribute("role_name", "hero")
        starts = town.get_spawn_points()
        self.actor = world.spawn_actor(blueprint, next((s for s in starts if _has_room(town, s)), starts[0]))
        self.run(handling.stand(self.actor, _LANDING_S))

    def run(self, measurement: handling.Measurement[T]) -> T:
        while True:
            try:
                control = next(measurement)
            except StopIteration as end:
                found: T = end.value
                return found
            apply_acknowledged(self._client, self.actor, control)
            self._world.tick()

    def latency(self) -> ControlLatency:
        return ControlLatency(_CONTROLS_TIMED, self._late(acknowledged=True), self._late(acknowledged=False))

    def waking(self) -> Waking:
        self.run(handling.stand(self.actor))
        unaided_s = self.run(handling.pull_away(self.actor))
        if unaided_s is not None:
            return Waking(unaided_s, None)
        nudge(self._client, self.actor)
        return Waking(None, self.run(handling.pull_away(self.actor)))

    def _late(self, acknowledged: bool) -> int:
        """How many controls missed the next tick. Each has its own brake value, which that frame should show."""
        late = 0
        for number in range(_CONTROLS_TIMED):
            control = carla.VehicleControl(brake=0.5 + number / 100)
            if acknowledged:
                apply_acknowledged(self._client, self.actor, control)
            else:
                self.actor.apply_control(control)
            self._world.tick()
            late += abs(self.actor.get_control().brake - control.brake) > 0.001
        return late


def _has_room(town: carla.Map, start: carla.Transform) -> bool:
    """Whether a straight piece of road lies ahead."""
    lane = open_road(town.get_waypoint(start.location), _ROOM_M)
    ahead = start.get_forward_vector()
    return len(lane) > _ROOM_M and all(
        each.transform.get_forward_vector().dot(ahead) > 0.999 for each in lane
    )


def _signals(world: carla.World) -> Signals:
    actors, town = world.get_actors(), world.get_map()
    lights, signs = list(actors.filter("*traffic_light*")), list(actors.filter("traffic.stop"))
    timings = {(light.get_green_time(), light.get_yellow_time(), light.get_red_time()) for light in lights}
    return Signals(
        count=len(lights),
        timings_s=sorted(timings),
        stop_signs=len(signs),
        triggers=sorted(map(_trigger, lights + signs)),
        map_has_lights=bool(town.get_all_landmarks_of_type(LIGHT)),
        map_has_stop_signs=bool(town.get_all_landmarks_of_type(STOP_SIGN)),
    )


def _trigger(actor: carla.Actor) -> list[float]:
    """Centre and half size from above: where the scorer looks for a violation."""
    box = actor.trigger_volume
    centre = actor.get_transform().transform(box.location)
    return [round(metres, 1) for metres in (centre.x, centre.y, box.extent.x, box.extent.y)]


def _gnss(world: carla.World, timeout_s: float) -> GnssFix:
    blueprint = world.get_blueprint_library().find("sensor.other.gnss")
    sensor = world.spawn_actor(blueprint, carla.Transform(carla.Location(*GNSS_PLACE)))
    readings: queue.Queue[tuple[float, float]] = queue.Queue()
    sensor.listen(lambda fix: readings.put((fix.latitude, fix.longitude)))
    for _ in range(20):  # the first frames can pass before the stream is up
        world.tick()
    reading = readings.get(timeout=timeout_s)
    sensor.stop()
    sensor.destroy()
    town = world.get_map()
    plan = to_gps(geo_reference(town.to_opendrive()), GNSS_PLACE)
    return GnssFix(reading, GnssConverter(town).convert(*reading), (plan["lat"], plan["lon"]))


def _weather(world: carla.World) -> bool:
    world.set_weather(carla.WeatherParameters(precipitation=RAIN))
    world.tick()
    return weather_is_enabled(world) and reported_weather(world)["precipitation"] == RAIN


def _reloads(client: carla.Client, town: str) -> bool:
    """Whether loading the town again gives a world that ticks and no longer has the test car."""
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
