"""The self-test's checks of the engine's profile: the steering law, and pulling away after a long stop."""

from __future__ import annotations

from typing import Any, Iterator

import carla

from routekit.episode.handling import LONG_STOP_S, ROLLING_MPS
from routekit.world.client import find_blueprint
from routekit.world.driving import handling
from routekit.world.injection.base import CannotArrange, Violation


class HandlingCheck(Violation):
    """A measurement controls the ego until it is done. Then our driver finishes the route."""

    _fits = False

    def arrange(self) -> None:
        self._controls = self.measure()

    def measure(self) -> Iterator[carla.VehicleControl]:
        raise NotImplementedError

    def steer(self, agent_control: carla.VehicleControl) -> carla.VehicleControl:
        # The driver steers on every tick, so that it keeps its place along the route.
        self.drivers_control = super().steer(agent_control)
        try:
            return next(self._controls, self.drivers_control)
        except CannotArrange as obstacle:
            self._detail, self.is_over = str(obstacle), True
            return self.drivers_control

    def facts(self) -> dict[str, Any]:
        return {"injection": {**super().facts()["injection"], "fits": self._fits}}


class SteeringCheck(HandlingCheck):
    def measure(self) -> Iterator[carla.VehicleControl]:
        curve = yield from handling.steering_curve(self.ego)
        self._fits = curve.fits(self.episode.setup.engine)
        self.witness(curve.describe(self.episode.setup.engine))


class WakingCheck(HandlingCheck):
    """The ego and a car ahead of it stand; then the ego gets throttle, and the Traffic Manager the car."""

    _TRAFFIC_LIMIT_S = 10.0

    def arrange(self) -> None:
        model = self.episode.server.traffic_blueprints[0]
        self._car = self.place_ahead(find_blueprint(self.world.get_blueprint_library(), model))
        self._car.apply_control(carla.VehicleControl(brake=1.0))
        super().arrange()

    def measure(self) -> Iterator[carla.VehicleControl]:
        yield from handling.stand(self.ego)
        times_s = {"the ego": (yield from handling.pull_away(self.ego))}
        times_s["a traffic car"] = yield from self._release_traffic()
        self._fits = None not in times_s.values()
        outcomes = (
            f"{who} did not pull away" if seconds is None else f"{who} pulled away in {seconds:g} s"
            for who, seconds in times_s.items()
        )
        self.witness(f"after a stop of {LONG_STOP_S:g} s, {' and '.join(outcomes)}")
        if not self._fits:
            self.is_over = True

    def _release_traffic(self) -> handling.Measurement[float | None]:
        self.traffic_manager.set_hybrid_physics_mode(False)  # or a distant car is moved without physics
        self._car.set_autopilot(True, self.traffic_manager.get_port())
        self.traffic_manager.ignore_signs_percentage(self._car, 100)
        seconds = None
        for tick, control in enumerate(handling.stand(self.ego, self._TRAFFIC_LIMIT_S), 1):
            yield control
            if handling.speed_mps(self._car) >= ROLLING_MPS:
                seconds = round(tick * self.tick_s, 2)
                break
        self._car.set_autopilot(False, self.traffic_manager.get_port())
        self._car.destroy()
        return seconds
