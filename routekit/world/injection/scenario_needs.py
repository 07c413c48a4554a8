"""The self-test's checks of what scenarios ask of a server. Each makes the calls that scenario_runner makes."""

from __future__ import annotations

from typing import Iterator

import carla

from routekit.trace.model import ticks_in
from routekit.world.driving.handling import Measurement, stand
from routekit.world.driving.line import heading_of, place_of
from routekit.world.injection.base import CAR_RAISE_M, PROPS, WALKER_RAISE_M, WALKERS
from routekit.world.injection.handling import HandlingCheck

_SETTLE_S = 0.5
_TIMED_S = 0.5
_SPEED_TOLERANCE = 0.15  # as a share of the command


class ScenarioCheck(HandlingCheck):
    """A check of the server that does not depend on the route. The drive ends when the measurement does."""

    def conclude(self, fits: bool, detail: str) -> None:
        self._fits, self.is_over = fits, True
        self.witness(detail)

    def steady_speed_mps(self, actor: carla.Actor) -> Measurement[float]:
        """The actor's speed from the distance that it covers. A server may report a velocity for one that stands."""
        yield from stand(self.ego, _SETTLE_S)
        start, timed_s = actor.get_location(), ticks_in(_TIMED_S, self.tick_s) * self.tick_s
        yield from stand(self.ego, timed_s)
        return abs(place_of(actor.get_location() - start)) / timed_s


class WalkerSpeedCheck(ScenarioCheck):
    _COMMAND_MPS = 2.0
    _STARTED_M = 0.1
    _PROMPT_S = 0.5  # scenarios give the driver 2 to 3.5 s to react
    _GIVE_UP_S = 8.0

    def measure(self) -> Iterator[carla.VehicleControl]:
        walker = self.place_ahead(self.first_blueprint(WALKERS), WALKER_RAISE_M)
        yield from stand(self.ego, _SETTLE_S)
        start = walker.get_transform()
        walker.apply_control(carla.WalkerControl(start.get_forward_vector(), self._COMMAND_MPS))
        told = f"a walker told to go at {self._COMMAND_MPS:g} m/s"
        for tick, control in enumerate(stand(self.ego, self._GIVE_UP_S), 1):
            yield control
            if abs(place_of(walker.get_location() - start.location)) > self._STARTED_M:
                delay_s, speed_mps = tick * self.tick_s, (yield from self.steady_speed_mps(walker))
                self.conclude(
                    delay_s <= self._PROMPT_S and _is_near(speed_mps, self._COMMAND_MPS),
                    f"{told} set off after {delay_s:.2f} s and went at {speed_mps:.1f} m/s",
                )
                return
        self.conclude(False, f"{told} had not moved after {self._GIVE_UP_S:g} s")


class ConstantVelocityCheck(ScenarioCheck):
    _COMMAND_MPS = 6.0

    def measure(self) -> Iterator[carla.VehicleControl]:
        car = self.place_ahead(self.first_blueprint(self.episode.server.traffic_blueprints))
        yield from stand(self.ego, _SETTLE_S)
        car.enable_constant_velocity(carla.Vector3D(self._COMMAND_MPS, 0, 0))
        speed_mps = yield from self.steady_speed_mps(car)
        self.conclude(
            _is_near(speed_mps, self._COMMAND_MPS),
            f"a car held at {self._COMMAND_MPS:g} m/s went at {speed_mps:.1f} m/s",
        )


class DoorsCheck(ScenarioCheck):
    """A car stands across the lane with its door open towards the ego, which must hit that before the body."""

    _APPROACH_MPS = 2.0
    _LEAST_REACH_M = 0.3
    _DOOR_AHEAD_M = 0.5  # of the car's centre

    def measure(self) -> Iterator[carla.VehicleControl]:
        car = self.place_ahead(self.first_blueprint(self.episode.server.traffic_blueprints))
        yield from stand(self.ego, _SETTLE_S)
        pose = car.get_transform()
        pose.rotation.yaw -= 90
        pose.location -= pose.get_forward_vector() * self._DOOR_AHEAD_M
        car.set_transform(pose)
        car.apply_control(carla.VehicleControl(hand_brake=True))
        yield from stand(self.ego, _SETTLE_S)
        car.open_door(carla.VehicleDoor.FL)
        yield from stand(self.ego, _SETTLE_S)
        gap_m = yield from self._gap_at_contact_m(car)
        opened = f"with a door of {car.type_id} open"
        if gap_m is None:
            self.conclude(False, f"{opened}, the ego drove up to its body and no collision was reported")
        else:
            detail = f"{opened}, the ego first hit it {max(gap_m, 0.0):.1f} m from its body"
            self.conclude(gap_m >= self._LEAST_REACH_M, detail)

    def _gap_at_contact_m(self, car: carla.Vehicle) -> Measurement[float | None]:
        """From the ego's bumper to the car's left side."""
        parked = car.get_transform()
        events: list[carla.CollisionEvent] = []
        reach_m = self.ego.bounding_box.extent.x + car.bounding_box.extent.y

        def gap_m(ego: carla.Location) -> float:
            return float((place_of(parked.location - ego) / heading_of(parked.rotation.yaw)).imag - reach_m)

        blueprint = self.first_blueprint(["sensor.other.collision"])
        sensor = self.world.spawn_actor(blueprint, carla.Transform(), attach_to=self.ego)
        sensor.listen(events.append)
        self.driver.lapses.blind_to_others = True
        self.driver.lapses.top_speed_mps = self._APPROACH_MPS
        try:
            while not any(event.other_actor.id == car.id for event in events):
                if self.ego.get_location().distance(parked.location) < reach_m - 1.0:
                    return None
                yield self.drivers_control
        finally:
            sensor.stop()
            sensor.destroy()
        return gap_m(next(event for event in events if event.other_actor.id == car.id).transform.location)


class UndergroundCheck(ScenarioCheck):
    """Scenarios keep actors far below the road without physics, and bring them up when the ego comes."""

    _DEPTH_M = 500.0
    _WAIT_S = 2.0
    _IN_PLACE_M = 1.0  # upstream waits for good for an actor that is further from where it was put

    def measure(self) -> Iterator[carla.VehicleControl]:
        kinds = (
            (self.episode.server.traffic_blueprints, CAR_RAISE_M),
            (WALKERS, WALKER_RAISE_M),
            (PROPS, 0.0),
        )
        for patterns, raise_m in kinds:
            actor = self.place_ahead(self.first_blueprint(patterns), raise_m)
            fault = yield from self._bury_and_raise(actor)
            if fault:
                self.conclude(False, f"{actor.type_id} {fault}")
                return
            actor.destroy()
        self.conclude(True, f"a car, a walker and a prop each waited {self._DEPTH_M:g} m down, and came back")

    def _bury_and_raise(self, actor: carla.Actor) -> Measurement[str | None]:
        """Move the actor under the road and back. Returns what went wrong, or None."""
        yield from stand(self.ego, _SETTLE_S)
        pose = actor.get_transform()
        below = carla.Location(pose.location.x, pose.location.y, pose.location.z - self._DEPTH_M)
        actor.set_simulate_physics(False)
        actor.set_location(below)
        yield from stand(self.ego, self._WAIT_S)
        if not self.world.get_snapshot().has_actor(actor.id):
            return f"was removed by the server {self._DEPTH_M:g} m down"
        if (off_m := actor.get_location().distance(below)) > self._IN_PLACE_M:
            return f"moved {off_m:.0f} m in {self._WAIT_S:g} s under the road, without physics"
        actor.set_transform(pose)
        yield from stand(self.ego, 2 * self.tick_s)
        actor.set_simulate_physics(True)
        yield from stand(self.ego, _SETTLE_S)
        off_m = actor.get_location().distance(pose.location)
        return f"came back {off_m:.0f} m from where it was put" if off_m > self._IN_PLACE_M else None


def _is_near(speed_mps: float, command_mps: float) -> bool:
    return abs(speed_mps - command_mps) <= _SPEED_TOLERANCE * command_mps
