"""The self-test's driving checks. Each arranges an infraction, and confirms from the server that it took place."""

from __future__ import annotations

import itertools
import math
import random
from typing import Any

import carla

from routekit.episode.file import EpisodeFile
from routekit.trace.model import ticks_in
from routekit.world.client import find_blueprint, transform_of
from routekit.world.driving.driver import CRUISE_MPS, Driver
from routekit.world.driving.line import place_of
from routekit.world.driving.signals import TAIL_CLEAR_M
from routekit.world.injection.base import (
    CAR_RAISE_M,
    PROPS,
    WALKER_RAISE_M,
    WALKERS,
    CannotArrange,
    InjectedCheck,
    Injection,
    Violation,
)
from routekit.world.injection.handling import SteeringCheck, WakingCheck
from routekit.world.injection.places import (
    NEEDS,
    WRONG_LANE_POINTS,
    distance_from_route_m,
    oncoming_stretch,
    way_off,
)
from routekit.world.injection.scenario_needs import (
    ConstantVelocityCheck,
    DoorsCheck,
    UndergroundCheck,
    WalkerSpeedCheck,
)
from routekit.world.traffic.plan import goals_from

_MOVING_MPS = 1.0
_RUN_UP_M = 8.0


class Baseline(InjectedCheck):
    def watch(self) -> None:
        if self.ego.get_location().distance(transform_of(self.episode.dense_route[-1]).location) < 5.0:
            self.witness("the ego reached the end of the route")


class Autopilot(Baseline):
    def arrange(self) -> None:
        start = self.town.get_waypoint(self.ego.get_location())
        goals = itertools.islice(goals_from(start, self.episode.dense_route, random.Random(0)), 20)
        self.ego.set_autopilot(True, self.traffic_manager.get_port())
        self.traffic_manager.auto_lane_change(self.ego, False)
        self.traffic_manager.set_path(self.ego, [goal.transform.location for goal in goals])

    def steer(self, agent_control: carla.VehicleControl) -> None:
        return None


class Collision(Violation):
    """Drive into something that stands on the route, then take it away."""

    wanted: tuple[str, ...]  # blueprint patterns, the best first
    raise_m = 0.0
    _TOUCHING_M = 0.25
    _CONTACT_S = 0.75

    def arrange(self) -> None:
        self._obstacle = self.place_ahead(self.first_blueprint(self.wanted), self.raise_m)
        self._ticks_touched = 0
        self._last_speed_mps = 0.0
        self.driver.lapses.blind_to_others = True
        self.driver.lapses.top_speed_mps = 4.0

    def watch(self) -> None:
        if self._ticks_touched or (self._last_speed_mps > _MOVING_MPS and self._touching()):
            self.witness(f"the ego's bumper met {self._obstacle.type_id} at {self._last_speed_mps:.1f} m/s")
            self._ticks_touched += 1
        if self._ticks_touched == ticks_in(self._CONTACT_S, self.tick_s):
            self._obstacle.destroy()
            self.driver.lapses.top_speed_mps = CRUISE_MPS
        self._last_speed_mps = self.ego.get_velocity().length()

    def _touching(self) -> bool:
        pose, own = self.ego.get_transform(), self.ego.bounding_box.extent
        offset = self._obstacle.get_location() - pose.location
        gap_m = abs(offset.dot(pose.get_forward_vector())) - own.x - self._obstacle.bounding_box.extent.x
        return bool(gap_m < self._TOUCHING_M and abs(offset.dot(pose.get_right_vector())) < own.y)


class VehicleCollision(Collision):
    raise_m = CAR_RAISE_M

    def arrange(self) -> None:
        self.wanted = (self.episode.server.traffic_blueprints[0],)
        super().arrange()


class PedestrianCollision(Collision):
    wanted = WALKERS
    raise_m = WALKER_RAISE_M


class LayoutCollision(Collision):
    wanted = PROPS


class RedLightCheck(Violation):
    def arrange(self) -> None:
        last_m = self.driver.line.length_m - 2 * TAIL_CLEAR_M
        self._light = _first(
            "red_light", [one for one in self.driver.lights if _RUN_UP_M < one.line_m < last_m]
        )
        self.driver.lights = []
        self._light.actor.set_state(carla.TrafficLightState.Red)
        self._always_red = True

    def watch(self) -> None:
        past_m = self.driver.along_m - self._light.line_m
        if past_m > TAIL_CLEAR_M and self._always_red:
            self.witness(f"the ego drove past light {self._light.actor.id} while the server showed it red")
        elif past_m > 0:
            self._always_red &= self._light.actor.state == carla.TrafficLightState.Red


class StopSignCheck(Violation):
    _AROUND_M = 6.0

    def arrange(self) -> None:
        self._sign = _first("stop_sign", [sign for sign in self.driver.signs if sign.line_m > _RUN_UP_M])
        self.driver.signs.remove(self._sign)
        self._slowest_mps = math.inf

    def watch(self) -> None:
        past_m = self.driver.along_m - self._sign.line_m
        if abs(past_m) < self._AROUND_M:
            self._slowest_mps = min(self._slowest_mps, self.ego.get_velocity().length())
        elif past_m > 0 and self._slowest_mps > _MOVING_MPS:
            self.witness(f"the ego passed sign {self._sign.actor.id} at {self._slowest_mps:.1f} m/s or more")


class WrongLaneCheck(Violation):
    _WITNESSED_S = 1.0

    def arrange(self) -> None:
        own, oncoming = _first("wrong_lane", [oncoming_stretch(self.town, self.episode.dense_route)])
        start_m = self.driver.line.passes(place_of(own.transform.location), within_m=2.0)[0]
        left_m = own.transform.location.distance(oncoming.transform.location)
        self.driver.lapses.swerve = (start_m + 3, start_m + WRONG_LANE_POINTS - 12, left_m)
        self.driver.lapses.top_speed_mps = 5.0
        self._ticks_against = 0

    def watch(self) -> None:
        pose = self.ego.get_transform()
        lane = self.town.get_waypoint(pose.location)
        against = lane.transform.get_forward_vector().dot(pose.get_forward_vector()) < -0.5
        self._ticks_against += against and not lane.is_junction
        if self._ticks_against == ticks_in(self._WITNESSED_S, self.tick_s):
            self.witness(f"the ego drove against lane {lane.lane_id} of road {lane.road_id} for a second")


class DeviationCheck(Violation):
    _WITNESSED_M = 20.0

    def arrange(self) -> None:
        way = _first("deviation", [way_off(self.town, self.episode.dense_route)])
        self.driver = Driver(self.world, self.ego, [(lane.transform, None) for lane in way])
        self.driver.lapses.stall_at_m = self.driver.line.length_m

    def watch(self) -> None:
        if distance_from_route_m(self.ego.get_location(), self.episode.dense_route) > self._WITNESSED_M:
            self.witness(f"the ego took another turn, and got {self._WITNESSED_M:g} m from every route point")


class BlockedCheck(Violation):
    """Stand still for a little longer than the limit; then drive on, should nothing have ended the route."""

    def arrange(self) -> None:
        self.driver.lapses.stall_at_m = _RUN_UP_M
        self._rest = (self.ego.get_location(), 0.0)

    def watch(self) -> None:
        place, (resting_at, since_s) = self.ego.get_location(), self._rest
        rested_s, limit_s = self.elapsed_s() - since_s, self.episode.setup.limits.blocked_s
        if place.distance(resting_at) > 0.2:
            self._rest = (place, self.elapsed_s())
        elif rested_s > limit_s + 10:
            self.driver.lapses.stall_at_m = math.inf
        elif rested_s > limit_s - 1:
            self.witness(f"the ego stayed within 0.2 m for {rested_s:.0f} s")


class TimeoutCheck(Violation):
    """Inch forward often enough not to be blocked, and too little to earn much more time."""

    _BUDGET_S = 300.0
    _GIVE_UP_S = 400.0
    _INCH_M = 1.0

    def watch(self) -> None:
        elapsed_s = self.elapsed_s()
        inches = elapsed_s // (self.episode.setup.limits.blocked_s / 2)
        self.driver.lapses.stall_at_m = self._INCH_M * inches if elapsed_s < self._GIVE_UP_S else math.inf
        if self._BUDGET_S < elapsed_s < self._GIVE_UP_S:
            self.witness(f"the ego had driven {self.driver.along_m:.0f} m after {elapsed_s:.0f} s")


class CrawlingCheck(Violation):
    """Creep along the first part of the route while a background car drives off at town speed."""

    _SHARE = 0.3
    _CRAWL_MPS = 2.0

    def arrange(self) -> None:
        model = self.episode.server.traffic_blueprints[0]
        self._car = self.place_ahead(
            find_blueprint(self.world.get_blueprint_library(), model, role_name="background")
        )
        self.traffic_manager.set_hybrid_physics_mode(False)  # or a distant car has no velocity
        self._car.set_autopilot(True, self.traffic_manager.get_port())
        self.traffic_manager.set_desired_speed(self._car, 30.0)
        self.traffic_manager.ignore_signs_percentage(self._car, 100)
        self.driver.lapses.top_speed_mps = self._CRAWL_MPS
        self._own_mps = self._others_mps = 0.0

    def watch(self) -> None:
        if self.driver.along_m < self._SHARE * self.driver.line.length_m:
            self._own_mps += self.ego.get_velocity().length()
            self._others_mps += self._car.get_velocity().length()
        else:
            self.driver.lapses.top_speed_mps = CRUISE_MPS
            if self._own_mps < 0.7 * self._others_mps:
                self.witness(
                    f"the ego went at {self._own_mps / self._others_mps:.0%} of the other car's speed"
                )


def _first(check: str, found: list[Any]) -> Any:
    if not found or found[0] is None:
        raise CannotArrange(
            f"it needs a route that {NEEDS[check].words}, and on this server this route is not one"
        )
    return found[0]


_CHECKS: dict[str, type[InjectedCheck]] = {
    "baseline": Baseline,
    "autopilot": Autopilot,
    "steering": SteeringCheck,
    "waking": WakingCheck,
    "walker_speed": WalkerSpeedCheck,
    "constant_velocity": ConstantVelocityCheck,
    "doors": DoorsCheck,
    "underground": UndergroundCheck,
    "vehicle_collision": VehicleCollision,
    "pedestrian_collision": PedestrianCollision,
    "layout_collision": LayoutCollision,
    "red_light": RedLightCheck,
    "stop_sign": StopSignCheck,
    "wrong_lane": WrongLaneCheck,
    "deviation": DeviationCheck,
    "blocked": BlockedCheck,
    "timeout": TimeoutCheck,
    "crawling": CrawlingCheck,
}


def make_injection(
    world: carla.World, traffic_manager: carla.TrafficManager, ego: carla.Vehicle, episode: EpisodeFile
) -> Injection:
    if episode.injection is None:
        return Injection()
    check = _CHECKS[episode.injection](world, traffic_manager, ego, episode)
    check.prepare()
    return check
