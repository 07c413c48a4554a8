"""Reads, takes over and restores a server that the user started. The host runs this in the client's container."""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path
from typing import Any

import carla

from routekit.files import write_json
from routekit.trace.model import TICK_S
from routekit.world.client import make_synchronous, weather_is_enabled
from routekit.world.exiting import exit_afterwards
from routekit.world.probe import connect
from routekit.world.towns import town_of

WATCH_S = 0.5  # for ticks of another client; a slower one is found during the drive
_CLIENTS_ACTORS = ("vehicle.", "walker.", "sensor.", "controller.")  # a town has none of these


def read(world: carla.World) -> dict[str, Any]:
    """The `state` to restore, and whether someone else is using the server."""
    settings, ticked = world.get_settings(), False
    if settings.synchronous_mode:
        time.sleep(WATCH_S / 5)  # the stream connects in the background
        frame = world.get_snapshot().frame
        time.sleep(WATCH_S)
        ticked = world.get_snapshot().frame != frame
        if not (ticked or frame):
            world.tick()  # a real server tells a new client of its actors only with a frame
    spectator = world.get_spectator().get_transform()
    return {
        "ticked": ticked,
        "actors": _clients_actors(world),
        "as_a_drive_leaves_it": bool(settings.synchronous_mode and settings.fixed_delta_seconds),
        "state": {
            "frame": world.get_snapshot().frame,
            "world_id": world.id,
            "town": town_of(world),
            "settings": _fields(settings),
            "weather": _fields(world.get_weather()) if weather_is_enabled(world) else None,
            "spectator": [_fields(spectator.location), _fields(spectator.rotation)],
        },
    }


def take(world: carla.World) -> None:
    """With a fixed step the world counts as used, so every episode loads its town anew."""
    make_synchronous(world, TICK_S)


def restore(client: carla.Client, state: dict[str, Any]) -> None:
    """Loading the town again removes all that a drive has left: actors, the lights' timings, street lights."""
    world = client.get_world()
    take(world)
    world.tick()
    if world.id != state["world_id"] or _clients_actors(world):
        world = client.load_world(state["town"], reset_settings=False)
    if state["weather"]:
        world.set_weather(_with(world.get_weather(), state["weather"]))
    location, rotation = state["spectator"]
    pose = carla.Transform(_with(carla.Location(), location), _with(carla.Rotation(), rotation))
    world.get_spectator().set_transform(pose)
    world.get_settings()  # those two calls do not wait, and must not be overtaken by the tick
    world.tick()
    world.apply_settings(_with(world.get_settings(), state["settings"]))


def _clients_actors(world: carla.World) -> list[str]:
    return sorted(actor.type_id for actor in world.get_actors() if actor.type_id.startswith(_CLIENTS_ACTORS))


def _fields(value: Any) -> dict[str, Any]:
    """Every field that this release's class has."""
    names = (name for name, member in _members(type(value)) if isinstance(member, property) and member.fset)
    return {name: getattr(value, name) for name in names}


def _members(kind: type) -> list[tuple[str, Any]]:
    return [item for base in kind.__mro__ for item in vars(base).items()]


def _with(value: Any, fields: dict[str, Any]) -> Any:
    for name in fields.keys() & _fields(value).keys():
        setattr(value, name, fields[name])
    return value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("read", "take", "restore"))
    parser.add_argument("file", type=Path, help="gets what `read` finds, or holds the state to restore")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--timeout", type=float, required=True)
    options = parser.parse_args()
    client = connect(options.port, options.timeout)  # kept until the process ends, as in the probe
    with exit_afterwards():
        if options.action == "read":
            write_json(options.file, read(client.get_world()))
        elif options.action == "take":
            take(client.get_world())
        else:
            restore(client, json.loads(options.file.read_bytes()))


if __name__ == "__main__":
    main()
