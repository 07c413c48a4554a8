"""Both sides' drives of a route, seen from above, for the routes where they differ most."""

import contextlib
import functools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orchestrator.analysis.pairing import runs_by_route
from orchestrator.analysis.summary import ROLES, Summary
from orchestrator.report.playback import Line, read_replay
from orchestrator.results.comparison import Comparison, EpisodeResult
from orchestrator.results.penalties import is_priced
from orchestrator.results.records import driving_score
from routekit.errors import InputError
from routekit.events import Event, Kind
from routekit.files import write_json

MAX_PANELS = 9
BORDER_M = 12.0
SAME_PLACE_M = 0.5
PLACELESS = (Kind.MIN_SPEED, Kind.OUTSIDE_LANES)  # summed over a stretch of the route


@dataclass(frozen=True)
class DrivenPath:
    role: str
    run: EpisodeResult
    score: float
    status: str
    route: Line
    path: Line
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


def panels(comparison: Comparison, summary: Summary) -> list[Panel]:
    """Of each route, the seed on which the sides are furthest apart. Imported results have no traces."""
    runs = [runs_by_route(side) for side in comparison.sides]
    rows = sorted(summary["routes"], key=lambda row: (-abs(row["delta"] or 0), row["baseline"]["mean"]))
    drawn = []
    for row in rows[:MAX_PANELS]:
        chosen = _furthest_apart([side[row["id"]] for side in runs], row["baseline"]["seeds"])
        traced = (_drive(role, run) for role, run in zip(ROLES, chosen, strict=False))
        if drives := [drive for drive in traced if drive]:
            drawn.append(_panel(row, drives, roads_around(comparison, row["id"])))
    return drawn


def _furthest_apart(sides: Sequence[Sequence[EpisodeResult]], seeds: Sequence[int]) -> list[EpisodeResult]:
    def contrast(runs: Sequence[EpisodeResult]) -> tuple[int, float, float]:
        scores = [driving_score(run.record) for run in runs if run.record]
        return len(scores), max(scores) - min(scores), -min(scores)

    by_seed = [
        [next((run for run in side if (run.seed, run.repeat) == (seed, 0)), side[0]) for side in sides]
        for seed in seeds
    ]
    return max(by_seed, key=contrast)


def _drive(role: str, run: EpisodeResult) -> DrivenPath | None:
    """None where the trace is gone or damaged: the scores stand without their picture."""
    try:
        replay = read_replay(run)
    except InputError:
        return None
    events, record = replay.events, replay.record
    marks = [event for event in events if event.kind not in PLACELESS]
    unmarked = [
        kind for kind in PLACELESS if is_priced(kind, replay.rules) and any(e.kind is kind for e in events)
    ]
    return DrivenPath(
        role, run, driving_score(record), record["status"], replay.route, replay.path, marks, unmarked
    )


def _panel(row: Summary, drives: Sequence[DrivenPath], roads: Sequence[Line]) -> Panel:
    points = np.concatenate([line for drive in drives for line in (drive.route, drive.path)])
    size_m = float(np.ptp(points, axis=0).max()) + 2 * BORDER_M
    corner = (points.min(axis=0) + points.max(axis=0) - size_m) / 2
    near = [
        lane
        for lane in roads
        if (np.abs(lane - corner - size_m / 2) < size_m / 2 + BORDER_M).all(axis=1).any()
    ]
    return Panel(
        route_id=row["id"],
        type=row["type"],
        corner=(round(corner[0], 1), round(corner[1], 1)),
        size_m=round(size_m, 1),
        roads=svg_path(near),
        route=svg_path([drives[0].route]),
        drives=[(drive, svg_path([drive.path])) for drive in drives],
    )


def svg_path(lines: Iterable[Line], step_m: float = SAME_PLACE_M) -> str:
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in _thinned(line, step_m)) for line in lines)


def _thinned(line: Line, step_m: float) -> Line:
    """A point for each step travelled, and the last."""
    travelled_m = np.cumsum(np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=1))
    _, first_in_step = np.unique(travelled_m // step_m, return_index=True)
    return line[[*first_in_step, -1]]


def roads_around(comparison: Comparison, route_id: str) -> list[Line]:
    """Those of the route's town; none if its map is not at hand."""
    town = next(route.town for route in comparison.routes if route.id == route_id)
    return roads_in(comparison.maps[town]) if town and town in comparison.maps else []


@functools.lru_cache(maxsize=8)
def roads_in(map_file: Path) -> list[Line]:
    """Lane centre lines. Reading them takes `carla`, so they are kept beside the map for when it is absent."""
    kept = map_file.with_suffix(".roads.json")
    with contextlib.suppress(OSError, ValueError):
        return [np.array(lane) for lane in json.loads(kept.read_bytes())]
    try:
        from routekit.routes.opendrive import load_map, read_opendrive

        _, graph = load_map(read_opendrive(map_file), str(map_file))
    except (ImportError, InputError):
        return []
    lanes = [edge.xyz[:, :2].astype(float).round(1) for edge in graph.edges.values() if edge.cost]
    lanes = [np.concatenate([lane[:-1:2], lane[-1:]]) for lane in lanes]
    with contextlib.suppress(OSError):
        write_json(kept, [lane.tolist() for lane in lanes], indent=None)
    return lanes
