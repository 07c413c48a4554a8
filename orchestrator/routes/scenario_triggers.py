"""Whether a dense route reaches its scenarios' triggers, by the evaluator's own tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from orchestrator.routes.findings import Finding
from orchestrator.routes.geometry import DETOUR, MISS_M, OFF_ROAD_M, SLACK_M
from routekit.criteria.endings import COMPLETE_PERCENTAGE, GOAL_M
from routekit.routes.route import DensePoint, Route, Trigger, positions, steps_m

REACH_M = 2.0  # DIST_THRESHOLD and ANGLE_THRESHOLD of the leaderboard's route_parser.py
REACH_DEG = 10.0
CROSSING_DEG = 45.0

Floats = NDArray[np.float64]


def check_triggers_without_map(route: Route) -> Iterator[Finding]:
    """A finding for each trigger that is too far from the keypoints for any accepted route to reach it."""
    keypoints = positions(route.keypoints)[:, :2]
    longest_m = (
        DETOUR * np.hypot(*np.diff(keypoints, axis=0).T) + SLACK_M + 2 * (OFF_ROAD_M + MISS_M + REACH_M)
    )
    for scenario in route.scenarios:
        if scenario.trigger:
            away_m = np.hypot(*(keypoints - scenario.trigger[:2]).T)
            if (away_m[:-1] + away_m[1:] > longest_m).all():
                message = (
                    "its trigger is far off the route; move it to within 2 m of the lane that the route takes"
                )
                yield Finding(route.id, message, scenario=scenario.name, evaluator="skips the scenario")


def check_triggers(route: Route, dense: Sequence[DensePoint]) -> Iterator[Finding]:
    if not route.scenarios:
        return
    xyz, yaws = _poses(dense)
    along_m = np.concatenate([[0.0], np.cumsum(steps_m(dense))])
    for scenario in route.scenarios:
        if scenario.trigger and (fault := _fault(scenario.trigger, xyz, yaws, along_m)):
            is_built = _is_on_route(scenario.trigger, xyz, yaws)
            yield Finding(
                route.id,
                *fault,
                scenario=scenario.name,
                evaluator="drives on" if is_built else "skips the scenario",
            )


def as_the_evaluator_drives(route: Route, dense: Sequence[DensePoint]) -> Route:
    """The route without the scenarios that the evaluator would skip, because their trigger is not on it."""
    if not route.scenarios:
        return route
    xyz, yaws = _poses(dense)
    kept = (each for each in route.scenarios if not each.trigger or _is_on_route(each.trigger, xyz, yaws))
    return replace(route, scenarios=tuple(kept))


def _poses(dense: Sequence[DensePoint]) -> tuple[Floats, Floats]:
    """Positions in metres, shape (points, 3), and yaws in degrees."""
    return positions(dense).astype(float), np.array([point.yaw for point in dense])


def _is_on_route(trigger: Trigger, xyz: Floats, yaws: Floats) -> bool:
    """As `is_scenario_at_route` upstream: some point is near in x and y, heads the same way and is not far below."""
    offsets = np.array(trigger[:3]) - xyz
    near = np.hypot(*offsets.T[:2]) < REACH_M
    return bool((near & (_turn_deg(trigger, yaws) < REACH_DEG) & (offsets[:, 2] < REACH_M)).any())


def _turn_deg(trigger: Trigger, yaws: Floats) -> Floats:
    return np.abs((trigger.yaw - yaws + 180) % 360 - 180)


def _fault(trigger: Trigger, xyz: Floats, yaws: Floats, along_m: Floats) -> tuple[str, bool] | None:
    """What is wrong with a trigger, and whether that refuses the route. None if nothing is.

    `ScenarioTriggerer` fires at the first point that is near in space, whatever its heading.
    """
    offsets = np.array(trigger[:3]) - xyz
    flat_m, turn_deg = np.hypot(*offsets.T[:2]), _turn_deg(trigger, yaws)
    near = flat_m < REACH_M
    aligned = near & (turn_deg < REACH_DEG)
    firing = np.flatnonzero(np.linalg.norm(offsets, axis=1) < REACH_M)
    nearest = int(flat_m.argmin())
    x, y, z = xyz[nearest]
    remedy = (
        f'the nearest point of the route is x="{x:.1f}" y="{y:.1f}" z="{z:.1f}" yaw="{yaws[nearest]:.0f}"'
    )
    if not near.any():
        return f"its trigger is {flat_m[nearest]:.1f} m off the route, and must be within 2 m; {remedy}", True
    if not aligned.any():
        turn = f"{turn_deg[near].min():.0f}°"
        return f"its trigger's yaw is {turn} off the route's, and must be within 10°; {remedy}", True
    if not len(firing) or not _is_on_route(trigger, xyz, yaws):
        height_m = offsets[nearest, 2]
        side = "above" if height_m > 0 else "below"
        return f"its trigger is {abs(height_m):.1f} m {side} the road, so it never fires; {remedy}", True
    before = max(firing[0] - 1, 0)
    if along_m[before] > max(COMPLETE_PERCENTAGE / 100 * along_m[-1], along_m[-1] - GOAL_M):
        return "the route is complete before its trigger is reached; move it back, or extend the route", True
    if turn_deg[firing[0]] > CROSSING_DEG:
        return "it starts early, where the route first crosses its trigger in another direction", False
    return None
