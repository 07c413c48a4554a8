"""Plans the controls' episodes, and finds their scored attempts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
IN_AN_EMPTY_TOWN = ("replay", "capture")  # the harnesses that play no traffic and no scenario


class ControlTasks(NamedTuple):
    """The two episodes that a control compares, and a rerun of the first that measures the noise."""

    baseline: Task
    candidate: Task
    again: Task

    @property
    def route_id(self) -> str:
        return self.baseline.episode.route_id

    @property
    def episodes(self) -> list[Episode]:
        return [task.episode for task in self]


class ScoredAttempt(NamedTuple):
    folder: Path
    result: AttemptResult


@dataclass(frozen=True)
class ControlPlan:
    world: list[ControlTasks]
    harness: list[ControlTasks]  # the executor against the evaluator, on the first routes of `world`
    harness_engine: str | None  # the first engine that has an arm under the official evaluator
    replay: ControlTasks
    captures: list[ControlTasks]

    @property
    def tasks(self) -> list[Task]:
        """All the tasks, each listed once even if two controls share it."""
        controls = [self.replay, *self.world, *self.captures, *self.harness]
        return list({task.episode: task for tasks in controls for task in tasks}.values())


def plan_controls(routes: Sequence[MatchedRoute], arms: Mapping[str, Arm]) -> ControlPlan:
    """Choose the routes and episodes of each control. `routes` must be the same on both engines."""
    engines = list(routes[0].measured)
    driven = [routes[index] for index in spread(len(routes), WORLD_ROUTES)]
    by_id = {route.id: route for route in routes}
    _, straightest, start = min(
        (bend_deg, route.id, start)
        for route in routes
        for bend_deg, start in _stretches(route.baseline.dense)
    )
    official = next((engine for engine in engines if arm_name(engine, "leaderboard") in arms), None)
    harnesses = [(official, "executor"), (official, "leaderboard")] if official else []
    drives, replays, captures = (
        [(engine, harness) for engine in engines] for harness in ("executor", "replay", "capture")
    )
    return ControlPlan(
        world=[_tasks(drives, route, route.baseline.dense) for route in driven],
        harness=[
            _tasks(harnesses, route, route.baseline.dense) for route in driven[:HARNESS_ROUTES] if official
        ],
        harness_engine=official,
        replay=_tasks(replays, by_id[straightest], by_id[straightest].baseline.dense[start : start + 1]),
        captures=[
            _tasks(captures, route, camera_poses(route.baseline.dense))
            for route in routes
            if arm_name(*captures[0]) in arms
        ],
    )


def camera_poses(dense: Sequence[DensePoint]) -> tuple[DensePoint, ...]:
    """Points of the route at which to capture frames: at least POSE_SPACING_M apart, and MAX_POSES at most."""
    poses = [dense[0]]
    for point in dense:
        if math.dist(point[:3], poses[-1][:3]) >= POSE_SPACING_M:
            poses.append(point)
    return tuple(poses[index] for index in spread(len(poses), MAX_POSES))


def finished(episodes: Sequence[Episode], attempts: Attempts) -> list[ScoredAttempt]:
    """The scored attempt of each episode; empty unless all have one."""
    scored = [attempts.history(episode).scored for episode in episodes]
    return [ScoredAttempt(*each) for each in scored if each] if all(scored) else []


def why_missing(episodes: Sequence[Episode], attempts: Attempts) -> list[str]:
    """A line for each of these episodes that has no scored attempt."""
    lines = []
    for episode in episodes:
        history = attempts.history(episode)
        if not history.scored:
            reasons = [result.reason for _, result in history.attempts if result]
            lines.append(f"{episode}: {reasons[-1] if reasons else 'it was not driven'}")
    return lines


def spread(count: int, most: int) -> list[int]:
    """Up to `most` of the indices below `count`, evenly spaced."""
    return [round(index) for index in np.linspace(0, count - 1, min(count, most))]


def _stretches(dense: Sequence[DensePoint]) -> Iterator[tuple[float, int]]:
    """For each point, how far the road ahead bends and slopes in whole degrees, and the point's index.

    The replay starts where that is least. A point with less than ROOM_M of route left gets 360 added.
    """
    along_m = np.concatenate([[0.0], np.cumsum(steps_m(dense))])
    for start, end in enumerate(np.searchsorted(along_m, along_m + ROOM_M)):
        first, ahead = dense[start], dense[start : end + 1]
        bend_deg = max(
            abs(math.remainder(point.yaw - first.yaw, 360)) + abs(math.remainder(point.pitch, 360))
            for point in ahead
        )
        yield round(bend_deg) + 360 * int(end == len(dense)), start


def _tasks(
    compared: Sequence[tuple[str, str]], route: MatchedRoute, points: tuple[DensePoint, ...]
) -> ControlTasks:
    """The three tasks of one control on one route. `compared` has the engine and harness of its two sides."""

    def task(engine: str, harness: str, repeat: int = 0) -> Task:
        driven = route.driven(engine).route
        if harness in IN_AN_EMPTY_TOWN:
            driven = replace(driven, scenarios=())
        return Task(Episode(arm_name(engine, harness), route.id, 0, repeat), driven, points)

    return ControlTasks(task(*compared[0]), task(*compared[1]), task(*compared[0], repeat=1))
