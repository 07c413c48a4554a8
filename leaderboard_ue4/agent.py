"""The agent that the evaluator loads: a proxy of the user's, which also updates the heartbeat."""

from __future__ import annotations

import functools
import sys
from types import SimpleNamespace
from typing import Any, Callable

import carla

from leaderboard_ue4.escape import escaping
from routekit.agents.hosting.agent import HostedAgent
from routekit.episode.heartbeat import Heartbeat, Phase
from routekit.episode.sensor_specs import Spec
from routekit.errors import BrokenAttempt
from routekit.mirror.crossing import Mirror
from routekit.world.upstream import data_provider

MODULE_NAME = "leaderboard_ue4_agent"


class EvaluatedAgent:
    """`before_step` runs when the world has ticked, and may raise to end the drive."""

    def __init__(
        self, hosted: HostedAgent, heartbeat: Heartbeat, before_step: Callable[[], None], mirror: Mirror
    ) -> None:
        self._hosted, self._heartbeat, self._before_step, self._mirror = (
            hosted,
            heartbeat,
            before_step,
            mirror,
        )
        self._specs: list[Spec] = []

    def publish(self) -> None:
        """Register a module named MODULE_NAME whose entry point gives the evaluator this object."""

        def construct(*_: Any) -> EvaluatedAgent:
            return self

        vars(construct)["get_ros_version"] = lambda: -1
        module: Any = SimpleNamespace(get_entry_point=lambda: "Agent", Agent=construct, __spec__=None)
        sys.modules[MODULE_NAME] = module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._hosted, name)

    def set_global_plan(self, gps_plan: list[Any], world_plan: list[Any]) -> None:
        self._heartbeat.enter(Phase.AGENT_SETUP)
        escaping(self._hosted.set_global_plan, gps_plan, world_plan)

    def setup(self, *_: Any) -> None:
        escaping(self._hosted.setup)
        sensors = self._hosted.sensor_interface
        sensors.get_data = functools.partial(self._checked_data, sensors.get_data)
        self._heartbeat.enter(Phase.LOADING)
        world, ego = data_provider().get_world(), data_provider().get_hero_actor()
        self._specs = escaping(self._mirror.attach, world, ego, self._hosted.sensors())

    def sensors(self) -> list[Spec]:
        """Those that the evaluator is to spawn."""
        return self._specs

    def __call__(self, sensors: list[Any] | None = None) -> carla.VehicleControl:
        self._before_step()
        self._heartbeat.enter(Phase.AGENT)
        control = self._hosted(sensors)
        self._heartbeat.enter(Phase.SIMULATOR)
        return control

    def _checked_data(self, get_data: Callable[..., dict[str, Any]], *frame: int) -> dict[str, Any]:
        try:
            data = get_data(*frame)
        except sys.modules["leaderboard.envs.sensor_interface"].SensorReceivedNoData:
            raise BrokenAttempt(f"a sensor's frame never came on tick {self._heartbeat.ticks}") from None
        payloads = self._mirror.swapped({name: payload for name, (_, payload) in data.items()})
        return {name: (number, payloads[name]) for name, (number, _) in data.items()}
