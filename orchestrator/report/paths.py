"""The arms' drives of a route, seen from above, for the routes where they differ most."""

import contextlib
import functools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from orchestrator import cache
from orchestrator.report.playback import PLACELESS, Polyline, read_playback
from orchestrator.report.route_order import ShownRoute
from orchestrator.results.comparison import Comparison, EpisodeResult, RouteInfo
from orchestrator.results.penalties import is_priced
from routekit.errors import InputError
from routekit.events import Event, Kind
from routekit.files import text_hash, write_json
from routekit.routes.map_size import is_large
from routekit.routes.route_xml import read_routes

MAX_PANELS = 9
BORDER_M = 12.0
SAME_PLACE_M = 0.5


@dataclass(frozen=True)
class DrivenPath:
    arm: str
    episode: EpisodeResult
    score: float
    status: str
    route: Polyline
    path: Polyline
    marks: Sequence[Event]
    unmarked: Sequence[Kind]  # the infractions that have no one place


@dataclass(frozen=True)
class Panel:
    route_id: str
    type: str | None
    corner: tuple[float, float]
    size_m: float
    roads: str  # SVG path data, as are the next two
    route: str
    drives: Sequence[tuple[DrivenPath, str]]


def panels(comparison: Comparison, routes: Sequence[ShownRoute]) -> list[Panel]:
    """Of the first of these routes. Imported results have no traces, and so no panels."""
    drawn = []
    for shown in routes[:MAX_PANELS]:
        traced = (_drive(arm, episode, comparison.rules) for arm, episode in shown.episodes.items())
        if drives := [drive for drive in traced if drive]:
            drawn.append(_panel(shown.route, drives, roads_around(comparison, shown.route.id)))
    return drawn


def _drive(arm: str, episode: EpisodeResult, rules: str) -> DrivenPath | None:
    """None where the trace is gone or damaged: the scores stand without their picture."""
    try:
        playback = read_playback(episode)
        path = playback.path
    except InputError:
        return None
    events, score = playback.events, playback.score
    marks = sorted((event for event in events if event.kind not in PLACELESS), key=lambda event: event.time_s)
    unmarked = [kind for kind in PLACELESS if is_priced(kind, rules) and score.count(kind)]
    return DrivenPath(arm, episode, score.ds, score.status, playback.route, path, marks, unmarked)


def _panel(route: RouteInfo, drives: Sequence[DrivenPath], roads: Sequence[Polyline]) -> Panel:
    points = np.concatenate([line for drive in drives for line in (drive.route, drive.path)])
    size_m = float(np.ptp(points, axis=0).max()) + 2 * BORDER_M
    corner = (points.min(axis=0) + points.max(axis=0) - size_m) / 2
    near = [
        lane
        for lane in roads
        if (np.abs(lane - corner - size_m / 2) < size_m / 2 + BORDER_M).all(axis=1).any()
    ]
    return Panel(
        route_id=route.id,
        type=route.type,
        corner=(round(corner[0], 1), round(corner[1], 1)),
        size_m=round(size_m, 1),
        roads=svg_path(near),
        route=svg_path([drives[0].route]),
        drives=[(drive, svg_path([drive.path])) for drive in drives],
    )


def svg_path(lines: Iterable[Polyline], step_m: float = SAME_PLACE_M) -> str:
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in _thinned(line, step_m)) for line in lines)


def _thinned(line: Polyline, step_m: float) -> Polyline:
    """A point for each step travelled, and the last."""
    travelled_m = np.cumsum(np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=1))
    _, first_in_step = np.unique(travelled_m // step_m, return_index=True)
    return line[[*first_in_step, -1]]


def roads_around(comparison: Comparison, route_id: str) -> list[Polyline]:
    """Those of the route's town; none if its map is not at hand."""
    town = next(route.town for route in comparison.routes if route.id == route_id)
    return roads_in(comparison.maps[town]) if town and town in comparison.maps else []


@functools.lru_cache(maxsize=16)
def roads_in(map_file: Path) -> list[Polyline]:
    """Lane centre lines. Reading them takes `carla`, so they are kept beside the map for when it is absent."""
    kept = map_file.with_suffix(".roads.json")
    with contextlib.suppress(OSError, ValueError):
        return [np.array(lane) for lane in json.loads(kept.read_bytes())]
    try:
        lanes = _centre_lines(map_file)
    except (ImportError, InputError):
        return []
    with contextlib.suppress(OSError):
        write_json(kept, lanes, indent=None)
    return [np.array(lane) for lane in lanes]


def _centre_lines(map_file: Path) -> Any:
    """Of a large map, only those near the study's routes, which are stored beside it."""
    from routekit.routes.centre_lines import all_lanes, lanes_near
    from routekit.routes.opendrive import in_child_process, read_opendrive

    text = read_opendrive(map_file)
    if not is_large(len(text)):
        return in_child_process(all_lanes, text, str(map_file))
    stored = read_routes(map_file.with_name("routes.xml"))
    routes = [route.keypoints for route in stored if route.town == map_file.stem]
    return cache.json_value(
        "roads",
        [text_hash(text), routes, cache.source_hash("routekit/routes/centre_lines.py")],
        lambda: in_child_process(functools.partial(lanes_near, routes), text, str(map_file)),
    )
