"""The renderer's side of a crossed episode: it keeps the puppets, and answers each tick with the sensors' data."""

from __future__ import annotations

import contextlib
import platform
from pathlib import Path
from typing import Callable

import carla

from routekit.agents.bridge.channel import Channel, Disconnected, Message, connect
from routekit.agents.bridge.shared_memory import SharedMemoryPool
from routekit.episode.file import EpisodeFile
from routekit.episode.sensor_specs import Spec
from routekit.errors import BrokenAttempt, InputError
from routekit.mirror import RENDERER
from routekit.mirror.changes import Changes
from routekit.mirror.heights import RoadHeights, digest_of, surface_offset_m
from routekit.mirror.lights import TrafficLights
from routekit.mirror.puppets import Puppets
from routekit.mirror.rendered_world import RenderedWorld
from routekit.mirror.weather import WeatherState, parameters_of
from routekit.world import client as clients
from routekit.world.poses import Pose
from routekit.world.towns import load_town


class Service:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pool = SharedMemoryPool()
        self._rendered: RenderedWorld | None = None

    def serve(self) -> None:
        """Answer the harness until it disconnects, then clear the server. A failure is sent to it, and raised."""
        clients.supply_missing_names()
        channel = connect(self._folder, RENDERER)
        with contextlib.suppress(Disconnected):
            channel.send({"facts": {"client": clients.client_version(), "python": platform.python_version()}})
            channel.send_descriptor(self._pool.descriptor)
            while True:
                self._answer(channel, channel.receive())
        if self._rendered:
            self._rendered.close()

    def _answer(self, channel: Channel, request: Message) -> None:
        calls: dict[str, Callable[..., Message]] = {
            "load": self._load,
            "attach": self._attach,
            "tick": self._tick,
        }
        try:
            reply = calls[request.pop("call")](**request)
        except Exception as error:
            is_ours = isinstance(error, (BrokenAttempt, InputError))
            reason = str(error) if is_ours else f"the renderer failed with {type(error).__name__}: {error}"
            with contextlib.suppress(Disconnected):
                channel.send({"refused" if isinstance(error, InputError) else "missing": reason})
            raise
        channel.send(reply)

    def _load(self) -> Message:
        self._episode = episode = EpisodeFile.read(self._folder)
        assert episode.renderer and episode.setup.mirror
        self._client = clients.connect(episode.renderer)
        world = load_town(
            self._client, episode.renderer.map_name, episode.setup.mirror.engine, episode.setup.tick_s
        )
        world.tick()
        self._world, self._town = world, world.get_map()
        weather = WeatherState(
            parameters=parameters_of(world.get_weather()),
            has_weather=clients.weather_is_enabled(world),
            day_night_cycle=True,
        )
        return {"weather": weather, "opendrive": digest_of(self._town.to_opendrive())}

    def _attach(
        self,
        opendrive: str | None,
        surface_m: float | None,
        lights: list[tuple[str, Pose]],
        changes: Changes,
        ego_id: int,
        specs: list[Spec],
    ) -> Message:
        episode, world, route = self._episode, self._world, self._episode.dense_route
        assert episode.renderer
        simulated = carla.Map("simulated", opendrive) if opendrive else None
        surfaces_m = surface_offset_m(world, self._town, route), surface_m
        self._heights = RoadHeights(self._town, simulated, surfaces_m)
        self._heights.check_route(route)
        puppets = Puppets(self._client, world, (episode.server, episode.renderer), self._heights)
        self._rendered = RenderedWorld(
            world, puppets, TrafficLights(world, lights, route), changes, ego_id, specs
        )
        return {"facts": self._facts()}

    def _tick(
        self, changes: Changes, weather: WeatherState, ticks: int, read: bool, released: list[int]
    ) -> Message:
        assert self._rendered
        self._pool.take_back(released)
        lift_m = self._heights.largest_m
        self._rendered.show(changes, weather, ticks)
        has_news = changes["spawned"] or self._heights.largest_m != lift_m
        readings = self._rendered.read() if read else {}
        return {
            "blocks": {name: self._pool.lend(data) for name, data in readings.items()},
            "facts": self._facts() if has_news else {},
        }

    def _facts(self) -> Message:
        assert self._rendered
        facts = self._rendered.facts()
        return {
            "client": clients.client_version(),
            "largest_lift_m": round(self._heights.largest_m, 3),
            **facts,
        }
