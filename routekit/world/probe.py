"""Waits until a server really works, and reports what it is. The host runs this in the client's box."""

from __future__ import annotations

import argparse
import os
import socket
import threading
import time
from pathlib import Path
from typing import Any

import carla

from routekit.files import write_json

STANDIN_BLUEPRINT = "static.prop.standin"


def _awaiting(what: str) -> None:
    """The last such line in the log tells the host how far the server got."""
    print(f"awaiting: {what}", flush=True)


def _wait_for_port(port: int) -> None:
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except OSError:
            time.sleep(0.01)


def _wait_for_a_picture(world: carla.World) -> None:
    """A server whose renderer never starts answers everything else, for a minute."""
    blueprint = world.get_blueprint_library().find("sensor.camera.rgb")
    for side in ("x", "y"):
        blueprint.set_attribute(f"image_size_{side}", "64")
    camera = world.spawn_actor(blueprint, carla.Transform(carla.Location(z=20), carla.Rotation(pitch=-30)))
    arrived = threading.Event()
    camera.listen(lambda _: arrived.set())
    arrived.wait()
    camera.stop()
    camera.destroy()


def probe(port: int, timeout_s: float, camera: bool, towns: list[str]) -> dict[str, Any]:
    _awaiting(f"its RPC port {port} never opened")
    _wait_for_port(port)
    _awaiting(f"its RPC port {port} opened but never answered")
    client = carla.Client("127.0.0.1", port)
    client.set_timeout(timeout_s)
    version = client.get_server_version()
    _awaiting(f"it answered, but no frame came from its streaming port {port + 1}")
    world = client.get_world()
    world.wait_for_tick(timeout_s)
    if camera:
        _awaiting("it ticked, but its renderer never sent a camera frame")
        _wait_for_a_picture(world)
    available = sorted(name.split("/")[-1] for name in client.get_available_maps())
    blueprints = sorted(blueprint.id for blueprint in world.get_blueprint_library())
    maps = {}
    for town in filter(available.__contains__, towns):
        _awaiting(f"it never finished loading {town}")
        if world.get_map().name.split("/")[-1] != town:
            world = client.load_world(town)
        maps[town] = world.get_map().to_opendrive()
    return {
        "version": version,
        "standin": STANDIN_BLUEPRINT in blueprints,
        "towns": available,
        "blueprints": blueprints,
        "maps": maps,
    }


def ping(port: int, timeout_s: float) -> None:
    """Return once the game thread has served a call. It disturbs no drive."""
    client = carla.Client("127.0.0.1", port)
    client.set_timeout(timeout_s)
    client.get_world().get_settings()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answer", type=Path, help="where the report goes; without it, only ping")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--timeout", type=float, required=True)
    parser.add_argument("--camera", action="store_true", help="also wait for a rendered frame")
    parser.add_argument("--town", action="append", default=[], help="also fetch this town's OpenDRIVE")
    options = parser.parse_args()
    if options.answer:
        write_json(options.answer, probe(options.port, options.timeout, options.camera, options.town))
    else:
        ping(options.port, options.timeout)
    os._exit(0)  # the client can abort while the interpreter shuts down
