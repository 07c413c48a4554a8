"""The traffic lights and stop signs that a line passes, and where a careful driver halts for them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import carla

from routekit.trace.model import ticks_in
from routekit.world.client import tick_s_of
from routekit.world.driving.line import Line, heading_of, place_of
from routekit.world.lanes import open_road

HALT_BEFORE_LINE_M = 3.5  # of the car's centre
TAIL_CLEAR_M = 5.0  # past the line, where a red light no longer counts against the car
_HARD_BRAKING_MPS2 = 5.0
_SAFE_YELLOW_S = 2.0
_HALT_BEFORE_SIGN_M = 1.0
_SIGN_REACH_M = 4.0
_STOPPED_MPS = 0.05
_STOP_S = 0.2


@dataclass
class LightOnLine:
    actor: carla.TrafficLight
    line_m: float
    committed: bool | None = None  # to going on; decided once, when the light leaves green

    def halt_m(self, along_m: float, speed_mps: float) -> float | None:
        state = self.actor.state
        if state not in (carla.TrafficLightState.Red, carla.TrafficLightState.Yellow):
            self.committed = None
            return None
        if self.committed is None:
            rest_m = along_m + speed_mps**2 / (2 * _HARD_BRAKING_MPS2)
            clears = self.line_m + TAIL_CLEAR_M - along_m < _SAFE_YELLOW_S * speed_mps
            too_late = rest_m > self.line_m - 2.0 and clears and state == carla.TrafficLightState.Yellow
            self.committed = too_late or rest_m > self.line_m + 1.5
        return None if self.committed else self.line_m - HALT_BEFORE_LINE_M


@dataclass
class SignOnLine:
    actor: carla.TrafficSign
    line_m: float
    ticks_to_stand: int

    def halt_m(self, along_m: float, speed_mps: float) -> float | None:
        halt_m = self.line_m - _HALT_BEFORE_SIGN_M
        self.ticks_to_stand -= speed_mps < _STOPPED_MPS and along_m > halt_m - 1.5
        return halt_m if self.ticks_to_stand > 0 else None


def lights_on(line: Line, world: carla.World) -> list[LightOnLine]:
    """In the order of the route. The stop line is where the light's lane enters the junction."""
    found: dict[tuple[int, int], LightOnLine] = {}
    for actor in world.get_actors().filter("traffic.traffic_light"):
        for lane in actor.get_stop_waypoints():
            pose = open_road(lane, 30)[-1].transform
            for line_m in line.passes(place_of(pose.location), within_m=2.5):
                if (line.heading_at(line_m) / heading_of(pose.rotation.yaw)).real > 0.5:
                    found.setdefault((actor.id, round(line_m / 30)), LightOnLine(actor, line_m))
    return sorted(found.values(), key=lambda light: light.line_m)


def signs_on(line: Line, world: carla.World) -> list[SignOnLine]:
    """In the order of the route: every sign whose trigger box the line may touch."""
    signs, ticks = [], ticks_in(_STOP_S, tick_s_of(world))
    for actor in world.get_actors().filter("traffic.stop"):
        box = actor.trigger_volume
        centre = actor.get_transform().transform(carla.Location(box.location))
        reach_m = min(_SIGN_REACH_M, max(1.2 * math.hypot(box.extent.x, box.extent.y), 1.5) + 0.2)
        signs += [SignOnLine(actor, line_m, ticks) for line_m in line.passes(place_of(centre), reach_m)]
    return sorted(signs, key=lambda sign: sign.line_m)
