"""The harness's side of a crossed episode: after each tick of the world, the renderer draws that tick."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, Protocol

import carla

from routekit.agents.bridge.channel import Message, accept
from routekit.agents.bridge.link import checked_reply
from routekit.agents.bridge.shared_memory import SharedMemoryReader
from routekit.agents.hosting.recording import front_camera
from routekit.episode.file import EpisodeFile, Setup
from routekit.episode.sensor_specs import IMU, RADAR, RENDERED, Spec
from routekit.errors import BrokenAttempt, InputError
from routekit.mirror import RENDERER
from routekit.mirror.frame_pairs import FramePairs
from routekit.mirror.heights import digest_of, surface_offset_m
from routekit.mirror.watcher import DoorLog, WorldWatcher
from routekit.mirror.weather import WeatherRedirect
from routekit.world.client import client_version
from routekit.world.sensors import WARM_UP_TICKS


class Mirror(Protocol):
    """Decides which server has an agent's cameras, lidars and radars. A harness calls these methods in this order."""

    def imported(self) -> dict[str, Any]:
        """What the renderer's process imported, to add to the harness's facts."""

    def start(self, episode: EpisodeFile) -> None:
        """Call before anything touches the world."""

    def attach(self, world: carla.World, ego: carla.Vehicle, specs: list[Spec]) -> list[Spec]:
        """The sensors to spawn in the world, and then to warm up, in place of the agent's `specs`."""

    def swapped(self, readings: dict[str, Any]) -> dict[str, Any]:
        """The agent's payloads for the latest tick, by sensor id, given those of the world's sensors."""

    def finish(self) -> dict[str, Any]:
        """Stop rendering, and return the facts for the attempt's result."""


def open_mirror(setup: Setup, folder: Path) -> Mirror:
    """The mirror that the set-up needs.

    For a crossed episode, this waits until the renderer's process has started.
    """
    return SecondServer(folder, setup.mirror.compares_frames, setup.tick_s) if setup.mirror else OneServer()


class OneServer:
    """A plain episode: all sensors are on the server that simulates."""

    def imported(self) -> dict[str, Any]:
        return {}

    def start(self, episode: EpisodeFile) -> None:
        pass

    def attach(self, world: carla.World, ego: carla.Vehicle, specs: list[Spec]) -> list[Spec]:
        return specs

    def swapped(self, readings: dict[str, Any]) -> dict[str, Any]:
        return readings

    def finish(self) -> dict[str, Any]:
        return {}


class SecondServer:
    """Mirrors the world into a second server, by patching `carla.World.tick`. That raises the renderer's failures."""

    def __init__(self, folder: Path, compares_frames: bool, tick_s: float) -> None:
        client_version()  # before WeatherRedirect adds a method by which it may be guessed
        self._channel = accept(folder, RENDERER)
        self._imported = checked_reply(self._channel, facts=dict)["facts"]
        self._memory = SharedMemoryReader(self._channel.receive_descriptor())
        self._pairs = FramePairs(folder, tick_s) if compares_frames else None
        self._compared: str | None = None  # the camera that is on both servers
        self._frames: dict[str, Any] | None = None
        self._facts: Message = {}

    def imported(self) -> dict[str, Any]:
        return {"renderer": self._imported}

    def start(self, episode: EpisodeFile) -> None:
        self._episode = episode
        self._channel.send({"call": "load"})
        self._doors, self._weather = DoorLog(), WeatherRedirect(lambda: self._loaded["weather"])
        self._native_tick = carla.World.tick

    def attach(self, world: carla.World, ego: carla.Vehicle, specs: list[Spec]) -> list[Spec]:
        """Spawn the rendered sensors on the second server, and return the sensors for the first.

        There an IMU replaces each rendered sensor, so that later actors get the same ids as in a plain episode. The
        Traffic Manager handles vehicles in an order that depends on their ids.
        """
        rendered = [spec for spec in specs if spec["type"] in RENDERED]
        if not rendered:
            raise InputError(
                "the agent has no camera, lidar or radar, so the rendering engine cannot reach it; "
                "drive it on the crossed engine's world alone"
            )
        has_radar = any(spec["type"] == RADAR for spec in rendered)
        self._watcher = WorldWatcher(world, ego, self._episode.setup.engine, self._doors, has_radar)
        town = world.get_map()
        opendrive = town.to_opendrive()
        self._call(
            "attach",
            opendrive=None if digest_of(opendrive) == self._loaded["opendrive"] else opendrive,
            surface_m=surface_offset_m(world, town, self._episode.dense_route),
            lights=self._watcher.light_places(),
            changes=self._watcher.changes(),
            ego_id=ego.id,
            specs=rendered,
        )
        self._frame = world.get_snapshot().frame
        self._first_drawn_frame = self._frame + WARM_UP_TICKS + 1
        carla.World.tick = lambda world, *timeout, **options: self._tick(world, *timeout, **options)
        self._compared = front_camera(specs) if self._pairs else None
        return [
            {**spec, "type": IMU} if spec["type"] in RENDERED and spec["id"] != self._compared else spec
            for spec in specs
        ]

    def swapped(self, readings: dict[str, Any]) -> dict[str, Any]:
        frames, self._frames = self._frames, None
        if frames is None:
            raise BrokenAttempt("the agent was to step on a tick that the renderer has not drawn")
        if self._pairs and self._compared is not None:
            self._pairs.compare(readings[self._compared], frames[self._compared])
        return {**readings, **frames}

    def finish(self) -> dict[str, Any]:
        carla.World.tick = self._native_tick
        self._channel.close()
        return {"mirror": {**self._facts, "pairs": self._pairs.pairs if self._pairs else []}}

    @functools.cached_property
    def _loaded(self) -> Message:
        """The renderer's reply to `load`. It is read on first use, so that both servers load their towns at once."""
        return checked_reply(self._channel, weather=dict, opendrive=str)

    def _tick(self, world: carla.World, *timeout: float, **options: float) -> int:
        self._frames = None
        self._watcher.before_tick()
        frame: int = self._native_tick(world, *timeout, **options)
        is_drawn = frame >= self._first_drawn_frame
        reply = self._call(
            "tick",
            changes=self._watcher.changes(),
            weather=self._weather.state(),
            ticks=frame - self._frame,
            read=is_drawn,
            released=self._memory.released(),
        )
        self._frame = frame
        if is_drawn:
            self._frames = {name: self._memory.borrow(block) for name, block in reply["blocks"].items()}
        return frame

    def _call(self, call: str, **arguments: Any) -> Message:
        self._channel.send({"call": call, **arguments})
        reply = checked_reply(self._channel, facts=dict)
        self._facts.update(reply["facts"])  # empty while they stay as they are
        return reply
