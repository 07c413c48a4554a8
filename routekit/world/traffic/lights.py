"""Starts each junction's traffic lights at a point of their cycle that the seed chooses.

No call sets a cycle's position: `set_state` changes only the lamps, and `reset_group` goes back to the start. But
a stage ends on the first tick after its time is up, and times can be changed. So every stage but the chosen one
is given no time, the junction runs on to that one in a few ticks, and the true times are put back. The server's
own controller does all the switching, so crossing roads are never green together.
"""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from typing import Any, Sequence

import carla

from routekit.routes.route import DensePoint

NEAR_ROUTE_M = 100.0  # seeded cars drive only within 46 m of the ego
_STAGES = ("green", "yellow", "red")
_HOLD_S = 1000.0
_LEAST_WEIGHT_S = 0.05  # of a stage in the draw, which is the same at every tick rate
_SPARE_TICKS = 3  # a change of time is not acknowledged, so nothing may hinge on the tick that it lands in


@dataclass(frozen=True)
class _Start:
    """The stage of one light in which its junction starts."""

    light: Any
    stage: str
    duration_s: float  # the stage's true time
    ticks_left: int


class LightPhases:
    """Sets the phases. The constructor ticks the world, by a number of ticks that depends only on the map."""

    def __init__(self, world: carla.World, route: Sequence[DensePoint], seed: int, tick_s: float) -> None:
        self._world = world
        groups = _groups_near(world, route)
        starts = [_draw_start(group, seed, tick_s) for group in groups]
        times = [
            (light, stage, _time(light, stage)) for group in groups for light in group for stage in _STAGES
        ]
        # The lights of one controller share their times, so the chosen lights' are always set last.
        self._set_times([(light, stage, 0.0) for light, stage, _ in times])
        self._set_times([(start.light, start.stage, _HOLD_S) for start in starts])
        for _ in range(max((len(_STAGES) * len(group) + _SPARE_TICKS for group in groups), default=0)):
            world.tick()
        self.unset = sum(not _is_held(start) for start in starts)  # junctions that ignored us
        self._set_times(times)
        self._set_times([(start.light, start.stage, _time_to_end(start, tick_s)) for start in starts])
        self._first_frame = world.get_snapshot().frame
        self._shortened = sorted(starts, key=lambda start: -start.ticks_left)

    def step(self) -> None:
        """Give each first stage its true time back once it is over."""
        while self._shortened:
            start = self._shortened[-1]
            if self._world.get_snapshot().frame <= self._first_frame + start.ticks_left + _SPARE_TICKS:
                return
            self._set_times([(start.light, start.stage, start.duration_s)])
            self._shortened.pop()

    def _set_times(self, times: list[tuple[Any, str, float]]) -> None:
        for light, stage, seconds in times:
            getattr(light, f"set_{stage}_time")(seconds)
        self._world.get_settings()  # a call that waits, so that those above do not race the next


def _groups_near(world: carla.World, route: Sequence[DensePoint]) -> list[list[Any]]:
    """The lights of each junction near the route, sorted by OpenDRIVE id."""
    groups: list[list[Any]] = []
    grouped: set[int] = set()
    for light in world.get_actors().filter("traffic.traffic_light*"):
        at = light.get_location()
        if light.id in grouped or all(math.hypot(p.x - at.x, p.y - at.y) > NEAR_ROUTE_M for p in route[::5]):
            continue
        group = sorted(light.get_group_traffic_lights(), key=lambda member: str(member.get_opendrive_id()))
        grouped.update(member.id for member in group)
        if group:
            groups.append(group)
    return groups


def _draw_start(group: list[Any], seed: int, tick_s: float) -> _Start:
    """Draw a junction's first stage. It has its own generator, so the route and the order of actors play no part."""
    rng = random.Random(f"{seed} {group[0].get_opendrive_id()}")
    light = rng.choice(group)
    [stage] = rng.choices(_STAGES, [max(_time(light, stage), _LEAST_WEIGHT_S) for stage in _STAGES])
    duration_s = _time(light, stage)
    return _Start(light, stage, duration_s, max(_SPARE_TICKS, math.ceil(rng.random() * duration_s / tick_s)))


def _time(light: Any, stage: str) -> float:
    return float(getattr(light, f"get_{stage}_time")())


def _is_held(start: _Start) -> bool:
    """Whether the light is in its chosen stage. A light that only waits at red has an elapsed time of 0."""
    state = getattr(carla.TrafficLightState, start.stage.title())
    return bool(start.light.state == state and start.light.get_elapsed_time() > 0)


def _time_to_end(start: _Start, tick_s: float) -> float:
    """The duration that ends the stage after `ticks_left`. It is half a tick short, so rounding cannot shift it."""
    return float(start.light.get_elapsed_time()) + (start.ticks_left - 0.5) * tick_s
