"""Pure pursuit along the line, at the highest speed that bends, signals and other road users allow."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Iterator, Sequence

import carla

from routekit.world.driving.line import Line, heading_of, place_of
from routekit.world.driving.obstacles import SIGHT_M, Obstacle, ObstacleDetector
from routekit.world.driving.signals import (
    HALT_BEFORE_LINE_M,
    TAIL_CLEAR_M,
    LightOnLine,
    SignOnLine,
    lights_on,
    signs_on,
)

CRUISE_MPS = 8.3
_CORNERING_MPS2 = 3.0
_SLOWEST_CORNER_MPS = 3.5
_BRAKING_MPS2 = 3.0
_GAP_M = 3.5  # from the ego's centre to the first covered point of the line: about 2.5 m between bumpers
_HEADWAY_S = 0.5
_QUEUE_MPS = 1.5
WHEELBASE_M = 2.9
_FULL_LOCK_RAD = 1.0


@dataclass
class Lapses:
    """What the driver does wrong. The default is nothing."""

    blind_to_others: bool = False
    swerve: tuple[float, float, float] = (0.0, 0.0, 0.0)  # from and to along the line, and metres to its left
    stall_at_m: float = math.inf
    top_speed_mps: float = CRUISE_MPS


class Driver:
    """Change `lapses`, `lights` and `signs` to make it misbehave.

    Its `steer` is a share of full lock, which `EngineTraits.steering_command` turns into an engine's command.
    """

    def __init__(self, world: carla.World, ego: carla.Vehicle, plan: Sequence[tuple[Any, Any]]) -> None:
        self._world, self._ego = world, ego
        self.line = Line((place_of(pose.location), pose.rotation.yaw) for pose, _ in plan)
        self.lights = lights_on(self.line, world)
        self.signs = signs_on(self.line, world)
        self.lapses = Lapses()
        self.along_m = 0.0
        self._obstacles = ObstacleDetector(world, ego, self.line)
        self._corner_mps = _corner_speeds(self.line)
        self._ticks = 0

    def control(self) -> carla.VehicleControl:
        pose, speed_mps = self._ego.get_transform(), abs(place_of(self._ego.get_velocity()))
        place, heading = place_of(pose.location), heading_of(pose.rotation.yaw)
        self.along_m = self.line.progress_m(place, self.along_m)
        throttle, brake = pedals(min(self._speed_limits(speed_mps)), speed_mps)
        self._ticks += 1
        return carla.VehicleControl(throttle, self._steer(place, heading, speed_mps), brake)

    def _steer(self, place: complex, heading: complex, speed_mps: float) -> float:
        aim_m = self.along_m + 2.0 + 0.35 * speed_mps
        start_m, end_m, left_m = self.lapses.swerve
        rear_axle = place - heading * WHEELBASE_M / 2
        aim = (self.line.at(aim_m, left_m if start_m <= aim_m < end_m else 0.0) - rear_axle) / heading
        wheel_rad = math.atan2(2 * WHEELBASE_M * aim.imag, abs(aim) ** 2)
        return min(max(wheel_rad / _FULL_LOCK_RAD, -1.0), 1.0)

    def _speed_limits(self, speed_mps: float) -> Iterator[float]:
        yield self.lapses.top_speed_mps
        yield self._corner_mps[min(max(int(self.along_m), 0), len(self._corner_mps) - 1)]
        yield _approach_mps(self.lapses.stall_at_m - self.along_m)
        signals: list[LightOnLine | SignOnLine] = [*self.lights, *self.signs]
        for signal in signals:
            if -TAIL_CLEAR_M < signal.line_m - self.along_m < SIGHT_M:
                halt_m = signal.halt_m(self.along_m, speed_mps)
                if halt_m is not None:
                    yield _approach_mps(halt_m - self.along_m)
        if not self.lapses.blind_to_others:
            obstacle = self._obstacles.nearest(self._world.get_snapshot(), self.along_m, self._ticks)
            if obstacle is not None:
                room_m = obstacle.along_m - self.along_m - _GAP_M - _HEADWAY_S * obstacle.speed_mps
                yield _approach_mps(room_m, obstacle.speed_mps)
                for light in self.lights:
                    if self._would_strand_on(light, obstacle):
                        yield _approach_mps(light.line_m - HALT_BEFORE_LINE_M - self.along_m)

    def _would_strand_on(self, light: LightOnLine, obstacle: Obstacle) -> bool:
        """Whether queueing behind the obstacle would stop the ego across this stop line, and so run a red light."""
        queue_m = obstacle.along_m - _GAP_M
        return obstacle.speed_mps < _QUEUE_MPS and self.along_m < light.line_m < queue_m < light.line_m + 6.0


def _approach_mps(room_m: float, final_mps: float = 0.0) -> float:
    """The speed from which comfortable braking reaches `final_mps` within `room_m`."""
    return math.sqrt(max(final_mps**2 + 2 * _BRAKING_MPS2 * room_m, 0.0))


def _corner_speeds(line: Line) -> list[float]:
    speeds = [
        max(math.sqrt(_CORNERING_MPS2 / max(bend, 1e-6)), _SLOWEST_CORNER_MPS) for bend in line.bends_per_m()
    ]
    for index in reversed(range(len(speeds) - 1)):
        speeds[index] = min(speeds[index], _approach_mps(1.0, speeds[index + 1]))
    return speeds


def pedals(wanted_mps: float, speed_mps: float) -> tuple[float, float]:
    """Throttle and brake. The throttle's base is above the 0.2 that 0.10.0's car needs to pull away."""
    if wanted_mps == 0:
        return 0.0, 1.0
    lack_mps = wanted_mps - speed_mps
    if lack_mps < -0.4:
        return 0.0, min(-0.6 * lack_mps, 1.0)
    return min(max(0.3 + 0.7 * lack_mps, 0.0), 1.0), 0.0
