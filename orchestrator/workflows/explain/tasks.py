"""Which episodes the controls take, and what came of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orchestrator.config.arms import Arm
from orchestrator.results.episodes import Episode
from orchestrator.routes.matching import MatchedRoute
from orchestrator.study.attempts import Attempts
from orchestrator.supervision.task import Task
from orchestrator.workflows.explain.rebuild import arm_name
from routekit.episode.manoeuvres import ROOM_M
from routekit.episode.result import AttemptResult
from routekit.routes.route import DensePoint, steps_m

WORLD_ROUTES = 10
HARNESS_ROUTES = 3
POSE_SPACING_M = 5.0  # nearer frames show much the same
MAX_POSES = 100  # for each route


class Trio(NamedTuple):
    """One job on both engines, and once more on the baseline to see what chance alone does."""

    baseline: Task
    candidate: Task
    again: Task

    @property
    def route_id(self) -> str:
        return self.baseline.episode.route_id


class Done(NamedTuple):
    folder: Path
    result: AttemptResult


@dataclass(frozen=True)
class Controls:
    world: list[Trio]
    official: list[Task]  # the first routes of `world`, under the evaluator
    replay: Trio
    captures: list[Trio]

    @property
    def tasks(self) -> list[Task]:
        trios = [self.replay, *self.world, *self.captures]
        return [*(task for trio in trios for task in trio), *self.official]


def plan_controls(pairs: Sequence[MatchedRoute], arms: Mapping[str, Arm]) -> Controls:
    """Only routes that are the same on both engines can tell anything about the engines."""
    baseline = next(iter(pairs[0].measured))
    driven = [pairs[index] for index in _spread(len(pairs), WORLD_ROUTES)]
    dense = {pair.id: pair.baseline.dense for pair in pairs}
    _, route_id, start = min(
        (bend_deg, route_id, start) for route_id in dense for bend_deg, start in _stretches(dense[route_id])
    )
    straightest = next(pair for pair in pairs if pair.id == route_id)
    has_evaluator, has_camera = (arm_name(baseline, name) in arms for name in ("leaderboard", "capture"))
    return Controls(
        world=[_trio("executor", pair, dense[pair.id]) for pair in driven],
        official=[
            _task(baseline, "leaderboard", pair, dense[pair.id])
            for pair in (driven[:HARNESS_ROUTES] if has_evaluator else ())
        ],
        replay=_trio("replay", straightest, dense[route_id][start : start + 1]),
        captures=[_trio("capture", pair, camera_poses(dense[pair.id])) for pair in pairs if has_camera],
    )


def camera_poses(dense: Sequence[DensePoint]) -> tuple[DensePoint, ...]:
    poses = [dense[0]]
    for point in dense:
        if math.dist(point[:3], poses[-1][:3]) >= POSE_SPACING_M:
            poses.append(point)
    return tuple(poses[index] for index in _spread(len(poses), MAX_POSES))


def finished(tasks: Sequence[Task], attempts: Attempts) -> list[Done]:
    """The counted attempt of each task; nothing unless all have one."""
    scored = [attempts.history(task.episode).scored for task in tasks]
    return [Done(*each) for each in scored if each] if all(scored) else []


def why_missing(tasks: Sequence[Task], attempts: Attempts) -> list[str]:
    """A line for each of these episodes that has no counted attempt."""
    lines = []
    for task in tasks:
        history = attempts.history(task.episode)
        if not history.scored:
            reasons = [result.reason for _, result in history.attempts if result]
            lines.append(f"{task.episode}: {reasons[-1] if reasons else 'it was not driven'}")
    return lines


def _spread(count: int, most: int) -> list[int]:
    return [round(index) for index in np.linspace(0, count - 1, min(count, most))]


def _stretches(dense: Sequence[DensePoint]) -> Iterator[tuple[float, int]]:
    """For each start, by how many whole degrees the road ahead bends or slopes. Too short a rest ranks last."""
    along_m = np.concatenate([[0.0], np.cumsum(steps_m(dense))])
    for start, end in enumerate(np.searchsorted(along_m, along_m + ROOM_M)):
        first, ahead = dense[start], dense[start : end + 1]
        bend_deg = max(
            abs(math.remainder(point.yaw - first.yaw, 360)) + abs(math.remainder(point.pitch, 360))
            for point in ahead
        )
        yield round(bend_deg) + 360 * int(end == len(dense)), start


def _trio(harness: str, pair: MatchedRoute, points: tuple[DensePoint, ...]) -> Trio:
    baseline, candidate = pair.measured
    return Trio(
        _task(baseline, harness, pair, points),
        _task(candidate, harness, pair, points),
        _task(baseline, harness, pair, points, repeat=1),
    )


def _task(
    engine: str, harness: str, pair: MatchedRoute, points: tuple[DensePoint, ...], repeat: int = 0
) -> Task:
    return Task(Episode(arm_name(engine, harness), pair.id, 0, repeat), pair.driven(engine).route, points)
