"""One episode through our own loop, with the official evaluator's set-up and tick order."""

from __future__ import annotations

import platform
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

import carla

from executor_ue5.scenarios import ScenarioTrees
from executor_ue5.weather import WeatherController
from executor_ue5.world_setup import set_up_world
from routekit.agents.hosting.agent import HostedAgent
from routekit.agents.hosting.faults import AgentCrashed
from routekit.agents.hosting.loading import LoadedAgent
from routekit.agents.loading import load_agent
from routekit.episode.entry_point import AttemptFolder
from routekit.episode.file import EpisodeFile, Setup
from routekit.episode.heartbeat import Phase
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from routekit.mirror.crossing import Mirror, open_mirror
from routekit.routes.gps import geo_reference, to_gps
from routekit.trace import Cause
from routekit.world.client import client_version
from routekit.world.driving.controls import SleepingCars, acknowledge_controls
from routekit.world.injection.live import make_injection
from routekit.world.recorder import Recorder
from routekit.world.scenarios.player import ScenarioPlayer
from routekit.world.sensors import SensorRig
from routekit.world.traffic import OFFICIAL_MODULE, make_traffic, traffic_flags
from routekit.world.upstream import (
    data_provider,
    game_time,
    import_from_checkout,
    register_actor,
    world_plan,
)


class Executor:
    def __init__(self, setup: Setup, folder: Path) -> None:
        if setup.traffic == "official" and setup.checkouts is None:
            raise InputError(
                "official traffic is the checkout's own code; set LEADERBOARD_ROOT, or use `traffic: seeded`"
            )
        self._mirror = open_mirror(setup, folder)
        self._loaded = load_agent(setup, folder)
        if setup.traffic == "official":
            import_from_checkout(OFFICIAL_MODULE)

    def facts(self) -> dict[str, Any]:
        versions = {"client": client_version(), "python": platform.python_version()}
        return {**versions, **self._mirror.imported(), **self._loaded.facts}

    def drive(self, episode: EpisodeFile, attempt: AttemptFolder) -> None:
        drive = ExecutorDrive(self._loaded, episode, attempt, self._mirror)
        attempt.finish(drive.run())
        drive.close()


class ExecutorDrive:
    """The constructor does the whole set-up. Without scenarios, `run` starts 15 frames after the lights' restart."""

    def __init__(
        self, loaded: LoadedAgent, episode: EpisodeFile, attempt: AttemptFolder, mirror: Mirror
    ) -> None:
        self._heartbeat, self._mirror = attempt.heartbeat, mirror
        mirror.start(episode)
        plan = world_plan(episode.dense_route)
        self._world_setup = world_setup = set_up_world(
            episode, plan[0][0], _needs_traffic_manager(loaded, episode)
        )
        world, ego = world_setup.world, world_setup.ego
        acknowledge_controls(world_setup.client, ego)
        self._weather = WeatherController(world, ego, episode.route.weathers, [pose for pose, _ in plan])
        world.tick()
        self._traffic = make_traffic(
            world_setup.client, world, world_setup.traffic_manager, ego, episode, register_actor
        )
        self._sleeping_cars = SleepingCars(world_setup.client, world, ego, episode.setup)
        player = ScenarioPlayer(episode, episode.setup.agent.interface.seed_generators)
        self._recorder = Recorder(world, ego, episode, attempt, player)
        self._scenarios = ScenarioTrees(player, world, ego, plan, episode)
        data_provider().set_runtime_init_mode(True)

        self._heartbeat.enter(Phase.AGENT_SETUP)
        self._agent = HostedAgent(loaded, episode, attempt.folder)
        self._agent.set_global_plan(_gps_plan(world, episode, plan), plan)
        self._agent.setup()

        self._heartbeat.enter(Phase.LOADING)
        game_time().restart()
        self._sensors = self._attach_sensors()
        self._injection = make_injection(world, world_setup.traffic_manager, ego, episode)

    def run(self) -> AttemptResult:
        self._heartbeat.enter(Phase.SIMULATOR)
        try:
            while not self._tick():
                if self._injection.is_over:
                    return self._result(Cause.STOPPED)
        except AgentCrashed as crash:
            traceback.print_exc()
            return self._result(Cause.AGENT_CRASHED, str(crash))
        return self._result()

    def close(self) -> None:
        for part in (
            self._injection,
            self._scenarios,
            self._traffic,
            self._weather,
            self._sensors,
            self._recorder,
            self._world_setup,
        ):
            part.close()
        self._agent.destroy()

    def _attach_sensors(self) -> SensorRig:
        world, ego, specs = self._world_setup.world, self._world_setup.ego, self._agent.sensors()
        sensors = SensorRig(world, ego, self._mirror.attach(world, ego, specs))
        for spec in specs:
            actor = sensors.actors.get(spec["id"])
            self._agent.sensor_interface.register_sensor(spec["id"], spec["type"], actor)
        sensors.warm_up(world.tick)
        return sensors

    def _tick(self) -> bool:
        """True when the route is over."""
        world_setup, clock = self._world_setup, game_time()
        world_setup.world.tick()
        snapshot = world_setup.world.get_snapshot()
        clock.on_carla_tick(snapshot.timestamp)
        data_provider().on_carla_tick()
        control = self._injection.control(self._ask_agent(snapshot.frame, clock.get_time()))
        if control is not None:
            world_setup.ego.apply_control(control)
        self._weather.step()
        self._scenarios.trigger(control)
        self._traffic.step()
        self._sleeping_cars.step()
        self._scenarios.step()
        over = self._recorder.tick(snapshot, clock.get_time())
        world_setup.watch_ego_from(70)
        return over

    def _ask_agent(self, frame: int, game_time_s: float) -> carla.VehicleControl:
        for name, payload in self._mirror.swapped(self._sensors.read(frame, game_time_s)).items():
            self._agent.sensor_interface.update_sensor(name, payload, frame)
        self._heartbeat.enter(Phase.AGENT)
        control = self._agent([list(pair) for pair in self._sensors.actors.items()])
        self._heartbeat.enter(Phase.SIMULATOR)
        return control

    def _result(self, cause: Cause | None = None, reason: str = "") -> AttemptResult:
        facts = {
            "client": client_version(),
            "ego": self._world_setup.ego.type_id,
            "weather": self._weather.reported_at_start,
            "traffic": self._traffic.facts(),
            "missing_sensor_attributes": sorted(set(self._sensors.missing_attributes)),
            **self._sleeping_cars.facts(),
            **self._agent.facts(),
            **self._injection.facts(),
            **self._mirror.finish(),
        }
        result = self._recorder.result(
            cause, reason=reason, sensors=self._agent.listed_sensors(), facts=facts
        )
        return replace(result, flags=[*result.flags, *self._agent.flags(), *traffic_flags(facts)])


def _needs_traffic_manager(loaded: LoadedAgent, episode: EpisodeFile) -> bool:
    """Whether to start one: for traffic, scenarios or a self-test, and for any agent that might start its own."""
    agent_may_ask = not (loaded.built_in or episode.setup.agent.bridged)
    return (
        agent_may_ask or episode.setup.traffic != "none" or bool(episode.route.scenarios or episode.injection)
    )


def _gps_plan(world: carla.World, episode: EpisodeFile, plan: list[Any]) -> list[Any]:
    origin = geo_reference(world.get_map().to_opendrive())
    return [(to_gps(origin, point), option) for point, (_, option) in zip(episode.dense_route, plan)]
