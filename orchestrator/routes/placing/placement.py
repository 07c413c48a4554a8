"""A scenario at one place, with the lanes that its route is to follow."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from orchestrator.routes.candidates import MARGIN_STEPS, rounded
from orchestrator.routes.drivable import RUN_UP_STEPS, TAIL_M
from orchestrator.routes.placing.roads import Step, Stretch
from routekit.routes.route import DensePoint, Point, Scenario, Trigger

FIRST_START = int(TAIL_M) + 1  # the first step of a stretch at which the ego can stand
SHORTEST_START = FIRST_START + RUN_UP_STEPS + 1  # of a stretch on which a route can start
END, SHORTEST_END = 12, 5  # steps past a junction: as a rule, and where the next junction comes sooner
RUN_OUT_STEPS = SHORTEST_END - 2  # the planner stops 2 m short of a keypoint
MOST_JUNCTIONS = 3  # that a route crosses to find room for its start, or for its end
FLOW_MPS, SLOW_FLOW_MPS = (8, 11), (5, 8)  # a flow never brakes for a car that has joined it

Parameter = str | int | float | range | DensePoint
Where = TypeVar("Where")


@dataclass(frozen=True)
class Placement:
    keypoints: tuple[Point, ...]  # at least one on each stretch, so the planner has no choice of way
    trigger: DensePoint
    parameters: dict[str, Parameter]
    changes_lane: bool = False

    def scenario(self, kind: str) -> Scenario:
        trigger = Trigger(*rounded(self.trigger), round(self.trigger.yaw % 360, 1))
        return Scenario(f"{kind}_1", kind, trigger, {k: _attributes(v) for k, v in self.parameters.items()})


@dataclass(frozen=True)
class Rule(Generic[Where]):
    """How one kind is placed. `place` draws its parameters, and gives None where it does not fit."""

    needs: str  # what a map must have, in words for the user
    place: Callable[[Where, random.Random], Placement | None]


def keypoints(*steps: Step | DensePoint) -> tuple[Point, ...]:
    return tuple(rounded(step.point if isinstance(step, Step) else step) for step in steps)


def last_step(stretch: Stretch) -> int:
    """The stretch's last step at which a keypoint cannot snap into the junction."""
    return len(stretch) - 1 - MARGIN_STEPS


def run_up(stretch: Stretch, steps: int) -> list[Step] | None:
    """Keypoints that lead to the stretch's end, from a start up to `steps` before it.

    If the stretch is too short to start on, they begin on the straightest way into it. None if there is no room.
    """
    passed: list[Step] = []
    while len(stretch) < SHORTEST_START:
        if not stretch.ways_in or len(passed) == MOST_JUNCTIONS:
            return None
        passed.insert(0, Step(stretch, len(stretch) // 2))
        stretch, steps = stretch.ways_in[0].entry, SHORTEST_START - FIRST_START
    return [Step(stretch, max(len(stretch) - steps, FIRST_START)), *passed]


def run_out(stretch: Stretch, wanted: int, least: int = 0) -> list[Step] | None:
    """Keypoints that end at step `wanted` of the stretch, or no earlier than `least`.

    If the stretch is too short, they end just past the next junction. None if there is no room.
    """
    passed: list[Step] = []
    while last_step(stretch) < max(least, SHORTEST_END):
        if not stretch.ways_out or len(passed) == MOST_JUNCTIONS:
            return None
        passed.append(Step(stretch, len(stretch) // 2))
        stretch, wanted, least = stretch.ways_out[0].exit, END, 0
    return [*passed, Step(stretch, min(max(wanted, END), last_step(stretch)))]


def flow(rng: random.Random, speeds_mps: tuple[int, int] = FLOW_MPS) -> dict[str, Parameter]:
    """Random parameters of a traffic flow: its speed in m/s, and the range of its gaps in metres."""
    least_m = rng.randint(20, 30)
    return {
        "flow_speed": rng.randint(*speeds_mps),
        "source_dist_interval": range(least_m, least_m + rng.randint(10, 25)),
    }


def _attributes(value: Parameter) -> dict[str, str]:
    if isinstance(value, range):
        return {"from": str(value.start), "to": str(value.stop)}
    if isinstance(value, DensePoint):
        return {axis: str(number) for axis, number in rounded(value)._asdict().items()}
    return {"value": str(value)}
