"""Base classes of the self-test's checks. Each confirms its event from the simulator, never from the trace."""

from __future__ import annotations

from typing import Any, Sequence

import carla

from routekit.episode.file import EpisodeFile
from routekit.world.client import find_blueprint
from routekit.world.driving.driver import Driver
from routekit.world.upstream import world_plan

CAR_RAISE_M = 0.3
WALKER_RAISE_M = 1.0  # a walker's origin is at its middle
WALKERS = ("walker.pedestrian.*",)
PROPS = ("static.prop.vendingmachine", "static.prop.streetbarrier", "static.prop.container")


class CannotArrange(Exception):
    """The route or the server lacks what the check needs, so it did not happen."""


class Injection:
    """Hooks by which the self-test takes over an episode. This base class changes nothing: the agent drives."""

    is_over = False  # true: a check has its answer, and the ego cannot go on

    def control(self, agent_control: carla.VehicleControl) -> carla.VehicleControl | None:
        """What to apply on this tick; None leaves the ego to the Traffic Manager."""
        return agent_control

    def facts(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        pass


class InjectedCheck(Injection):
    def __init__(
        self,
        world: carla.World,
        traffic_manager: carla.TrafficManager,
        ego: carla.Vehicle,
        episode: EpisodeFile,
    ) -> None:
        self.world, self.traffic_manager, self.ego, self.episode = world, traffic_manager, ego, episode
        self.town, self.tick_s = world.get_map(), episode.setup.tick_s
        self._started_s = world.get_snapshot().timestamp.elapsed_seconds
        self._arranged = self._witnessed = False
        self._detail = "the drive ended before it took place"

    def arrange(self) -> None:
        """Set the scene, or raise CannotArrange."""

    def watch(self) -> None:
        """Called on each tick; calls `witness` once the event has taken place."""

    def steer(self, agent_control: carla.VehicleControl) -> carla.VehicleControl | None:
        return agent_control

    def prepare(self) -> None:
        try:
            self.arrange()
            self._arranged = True
        except CannotArrange as obstacle:
            self._detail = str(obstacle)

    def witness(self, detail: str) -> None:
        if not self._witnessed:
            self._witnessed, self._detail = True, detail

    def elapsed_s(self) -> float:
        """By the server's clock."""
        return float(self.world.get_snapshot().timestamp.elapsed_seconds - self._started_s)

    def control(self, agent_control: carla.VehicleControl) -> carla.VehicleControl | None:
        if not self._arranged:
            return agent_control
        self.watch()
        return self.steer(agent_control)

    def facts(self) -> dict[str, Any]:
        return {"injection": {"witnessed": self._witnessed, "detail": self._detail}}


class Violation(InjectedCheck):
    """A check in which our own driver replaces the agent, with every light held green."""

    def prepare(self) -> None:
        self.driver = Driver(self.world, self.ego, world_plan(self.episode.dense_route))
        self.world.freeze_all_traffic_lights(True)
        for light in self.world.get_actors().filter("traffic.traffic_light"):
            light.set_state(carla.TrafficLightState.Green)
        super().prepare()

    def steer(self, agent_control: carla.VehicleControl) -> carla.VehicleControl:
        control = self.driver.control()
        control.steer = self.episode.setup.engine.steering_command(control.steer)
        return control

    def close(self) -> None:
        self.world.freeze_all_traffic_lights(False)

    def first_blueprint(self, patterns: Sequence[str]) -> carla.ActorBlueprint:
        """The first blueprint that matches the earliest of these patterns that the server has."""
        library = self.world.get_blueprint_library()
        found = [name for pattern in patterns for name in sorted(b.id for b in library.filter(pattern))]
        if not found:
            raise CannotArrange(f"the server has no blueprint like {' or '.join(patterns)}")
        # Walkers are invincible by default, and 0.9.15's collision sensor misses those.
        return find_blueprint(library, found[0], is_invincible="false")

    def place_ahead(self, blueprint: carla.ActorBlueprint, raise_m: float = CAR_RAISE_M) -> carla.Actor:
        """Spawn on the route, at the end of its first straight piece outside a junction."""
        line = self.driver.line
        for along_m in range(16, int(line.length_m) - 16):
            place = line.at(along_m)
            lane = self.town.get_waypoint(carla.Location(place.real, place.imag, self.ego.get_location().z))
            if not lane.is_junction and abs(line.heading_at(along_m) - line.heading_at(along_m - 12)) < 0.05:
                pose = lane.transform
                pose.location.z += raise_m
                actor = self.world.try_spawn_actor(blueprint, pose)
                if actor is not None:
                    return actor
        raise CannotArrange(f"{blueprint.id} could not be placed on a straight piece of the route")
