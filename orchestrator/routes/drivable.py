"""Whether a car can follow a dense route without an infraction. The official planner does not check that."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from orchestrator.routes.ties import along
from routekit.planner import Planner
from routekit.routes.route import LANE_CHANGES, DensePoint, steps_m
from routekit.routes.signal_types import LIGHTS_AND_SIGNS

RUN_UP_STEPS = 15  # of plain lane after the start and after a lane change; a step is about a metre
RUN_OUT_STEPS = 10  # of plain lane before the end
TAIL_M = 5.0  # behind the ego's origin: its rear must not stand in a junction
LANE_CHANGE_MIN_M = 4.0  # of progress along the road
LONGEST_STEP_M = 2.5


def is_drivable(dense: Sequence[DensePoint], planner: Planner, run_out_steps: int = RUN_OUT_STEPS) -> bool:
    def plain(points: Sequence[DensePoint]) -> bool:
        return not any(
            point.option in LANE_CHANGES or snap_ahead(point, planner).is_junction for point in points
        )

    for index, ((a, b), step_m) in enumerate(zip(itertools.pairwise(dense), steps_m(dense), strict=True)):
        if step_m <= LONGEST_STEP_M:
            continue
        ahead_m = (b.x - a.x) * math.cos(math.radians(a.yaw)) + (b.y - a.y) * math.sin(math.radians(a.yaw))
        after = dense[index + 2 : index + 2 + RUN_UP_STEPS]
        if b.option not in LANE_CHANGES or ahead_m < LANE_CHANGE_MIN_M or not plain(after):
            return False
    return plain(dense[:RUN_UP_STEPS]) and plain(dense[-run_out_steps:]) and _clear_start(dense[0], planner)


def snap_ahead(point: DensePoint, planner: Planner) -> Any:
    """The waypoint 5 cm ahead of the point. At the point itself, client libraries may snap to different lanes."""
    return planner.snap(along(point, point.yaw, 0.05))


def _clear_start(point: DensePoint, planner: Planner) -> bool:
    behind = snap_ahead(point, planner).previous(TAIL_M)
    if len(behind) != 1 or behind[0].is_junction:
        return False
    return not any(mark.type in LIGHTS_AND_SIGNS for mark in behind[0].get_landmarks(TAIL_M + RUN_UP_STEPS))
