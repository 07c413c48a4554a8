"""An ordinary leaderboard agent, which forwards each call to the agent behind the bridge."""

from __future__ import annotations

from typing import Any, ClassVar

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track

from routekit.agents.bridge import hero
from routekit.agents.bridge.link import Link
from routekit.world.client import HOST
from routekit.world.poses import pose_of
from routekit.world.upstream import data_provider, game_time


class ProxyAgent(AutonomousAgent):  # type: ignore[misc]
    """Its methods ignore the harness's arguments: the agent's process derives its own from the episode file."""

    link: ClassVar[Link]

    def __init__(self, *_: Any) -> None:
        super().__init__(HOST, 0, False)
        self._hero = data_provider().get_hero_actor()

    def set_global_plan(self, gps_plan: list[Any], world_plan: list[Any]) -> None:
        rows = [(fix, pose_of(pose), option.value) for (fix, option), (pose, _) in zip(gps_plan, world_plan)]
        self.link.construct(hero.describe(self._hero), rows)

    def setup(self, *_: Any) -> None:
        track, self._specs = self.link.setup()
        self.track = Track.__members__.get(track, track)

    def sensors(self) -> list[Any]:
        return self._specs

    def run_step(self, readings: dict[str, Any], *_: Any) -> carla.VehicleControl:
        now = data_provider().get_world().get_snapshot().timestamp
        timestamp = {name: getattr(now, name) for name in ("frame", "elapsed_seconds", "delta_seconds")}
        payloads = {name: payload for name, (_, payload) in readings.items()}
        return carla.VehicleControl(**self.link.step(timestamp, hero.motion(self._hero), payloads))

    def __call__(self, *_: Any) -> carla.VehicleControl:
        """Only read the sensors and forward them. The base class's other work is done in the agent's process."""
        return self.run_step(self.sensor_interface.get_data(game_time().get_frame()))

    def destroy(self, *_: Any) -> None:
        self.link.destroy()
