"""Waits until a server really works, and reports what it is. The host runs this in the client's container."""

from __future__ import annotations

import argparse
import socket
import threading
import time
from pathlib import Path
from typing import Any

import carla

from routekit.episode.engine import STANDIN_BLUEPRINT
from routekit.files import write_json
from routekit.routes.map_size import is_large
from routekit.world.exiting import exit_afterwards


def _awaiting(what: str) -> None:
    """Log what to report if the next step never ends. The host reads the last such line."""
    print(f"awaiting: {what}", flush=True)


def _wait_for_port(port: int) -> None:
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except OSError:
            time.sleep(0.01)


def _next_frame(world: carla.World, timeout_s: float) -> None:
    """A new server runs freely. One that the user started has been made synchronous."""
    (world.tick if world.get_settings().synchronous_mode else world.wait_for_tick)(timeout_s)


def _wait_for_a_picture(world: carla.World, timeout_s: float) -> None:
    """Wait for one camera frame. A server whose renderer has not started still answers other calls for a minute."""
    blueprint = world.get_blueprint_library().find("sensor.camera.rgb")
    for side in ("x", "y"):
        blueprint.set_attribute(f"image_size_{side}", "64")
    camera = world.spawn_actor(blueprint, carla.Transform(carla.Location(z=20), carla.Rotation(pitch=-30)))
    arrived = threading.Event()
    camera.listen(lambda _: arrived.set())
    while not arrived.is_set():
        _next_frame(world, timeout_s)
        arrived.wait(0.05)
    camera.stop()
    camera.destroy()


def connect(port: int, timeout_s: float) -> carla.Client:
    _awaiting(f"its RPC port {port} never opened")
    _wait_for_port(port)
    _awaiting(f"its RPC port {port} opened but never answered")
    client = carla.Client("127.0.0.1", port)
    client.set_timeout(timeout_s)
    return client


def probe(client: carla.Client, options: argparse.Namespace) -> dict[str, Any]:
    version = client.get_server_version()
    _awaiting(f"it answered, but no frame came from its streaming port {options.port + 1}")
    world = client.get_world()
    _next_frame(world, options.timeout)
    if options.camera:
        _awaiting("it ticked, but its renderer never sent a camera frame")
        _wait_for_a_picture(world, options.timeout)
    available = sorted(name.split("/")[-1] for name in client.get_available_maps())
    blueprints = sorted(blueprint.id for blueprint in world.get_blueprint_library())
    booted_in = world.get_map().name.split("/")[-1]
    maps = {booted_in: world.get_map().to_opendrive()} if booted_in in options.town else {}
    others = [town for town in options.town if town in available and town != booted_in]
    loads, is_held = 0, world.get_settings().synchronous_mode
    for town in others[:1] if options.one_load else others:
        _awaiting(f"it never finished loading {town}")
        maps[town] = client.load_world(town, reset_settings=not is_held).get_map().to_opendrive()
        loads += 1
        if is_large(len(maps[town])):
            break  # the rest is left to another server, so that a crash does not cost all of these slow loads
    return {
        "version": version,
        "standin": STANDIN_BLUEPRINT in blueprints,
        "towns": available,
        "blueprints": blueprints,
        "maps": maps,
        "loads": loads,
    }


def hold(world: carla.World) -> None:
    """Make an unused server wait for a tick, so that it does not render flat out. It keeps its variable time step."""
    settings = world.get_settings()
    settings.synchronous_mode = True
    world.apply_settings(settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answer", type=Path, help="where the report goes; without it, only ping")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--timeout", type=float, required=True)
    parser.add_argument("--camera", action="store_true", help="also wait for a rendered frame")
    parser.add_argument("--town", action="append", default=[], help="also fetch this town's OpenDRIVE")
    parser.add_argument("--one-load", action="store_true", help="leave out towns that need a second load")
    parser.add_argument("--hold", action="store_true", help="only stop it from running freely")
    options = parser.parse_args()
    # The 0.10.0 library can segfault when a Client is dropped, so this one lives until the process ends.
    client = connect(options.port, options.timeout)
    with exit_afterwards():
        if options.answer:
            write_json(options.answer, probe(client, options))
        elif options.hold:
            hold(client.get_world())
        else:
            client.get_world().get_settings()  # served by the game thread, and disturbs no drive


if __name__ == "__main__":
    main()
