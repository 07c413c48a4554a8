"""A route as its file gives it, and the dense route that the planner makes of it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Sequence

import numpy as np


class RoadOption(IntEnum):
    """The manoeuvre at a dense point, numbered as in CARLA's `agents` package."""

    VOID = -1
    LEFT = 1
    RIGHT = 2
    STRAIGHT = 3
    LANEFOLLOW = 4
    CHANGELANELEFT = 5
    CHANGELANERIGHT = 6


LANE_CHANGES = (RoadOption.CHANGELANELEFT, RoadOption.CHANGELANERIGHT)


class Point(NamedTuple):
    """World coordinates in metres; the axes are CARLA's left-handed ones."""

    x: float
    y: float
    z: float


class Weather(NamedTuple):
    """The `carla.WeatherParameters` fields at one percentage of the route."""

    route_percentage: float
    parameters: dict[str, float]


class Trigger(NamedTuple):
    """Where on the route a scenario starts: metres, and the route's heading there in degrees."""

    x: float
    y: float
    z: float
    yaw: float


class Scenario(NamedTuple):
    """A `<scenario>` element. Its parameters stay text, as the checkout's classes parse them."""

    name: str
    kind: str  # the `type` attribute, which names a class of scenario_runner
    trigger: Trigger | None  # None: the file gives none, so the scenario cannot be played
    parameters: dict[str, dict[str, str]]  # the attributes of each other child, by its tag


@dataclass(frozen=True)
class Route:
    id: str
    town: str
    keypoints: tuple[Point, ...]
    weathers: tuple[Weather, ...] = ()  # by percentage; empty means the leaderboard's default
    scenarios: tuple[Scenario, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Route:
        return cls(
            id=data["id"],
            town=data["town"],
            keypoints=tuple(Point(*point) for point in data["keypoints"]),
            weathers=tuple(Weather(*weather) for weather in data["weathers"]),
            scenarios=tuple(
                Scenario(name, kind, trigger and Trigger(*trigger), parameters)
                for name, kind, trigger, parameters in data["scenarios"]
            ),
        )


class DensePoint(NamedTuple):
    """A lane waypoint's float32 pose (metres, degrees), before the evaluator raises the first by 0.5 m."""

    x: float
    y: float
    z: float
    pitch: float
    yaw: float
    roll: float
    option: RoadOption


def dense_route_from_json(rows: list[list[Any]]) -> tuple[DensePoint, ...]:
    return tuple(DensePoint._make([*row[:6], RoadOption(row[6])]) for row in rows)


def positions(points: Sequence[Point | DensePoint]) -> Any:
    """An array of shape (points, 3), in float32 as CARLA holds locations."""
    return np.array([point[:3] for point in points], dtype=np.float32).reshape(-1, 3)


def distances_m(first: Any, second: Any) -> Any:
    """The distances between rows of `positions`, rounded exactly as `carla.Location.distance` rounds."""
    squares = np.square(first - second)
    return np.sqrt(squares[..., 0] + squares[..., 1] + squares[..., 2])


def steps_m(points: Sequence[Point | DensePoint]) -> list[float]:
    """The distance from each point to the next."""
    xyz = positions(points)
    return list(distances_m(xyz[1:], xyz[:-1]).tolist())
