"""Every arm's speed along each route, with its long waits and infractions, as small plots of a bounded size."""

import bisect
import contextlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orchestrator.analysis.route_line import RouteLine
from orchestrator.report.playback import Playback, read_playback
from orchestrator.report.route_order import ShownRoute
from orchestrator.report.wording import CAUSES
from orchestrator.results.comparison import EpisodeResult
from routekit.criteria.base import planar_speed
from routekit.errors import InputError
from routekit.events import Event, Kind

WIDTH, HEIGHT = 280, 80  # of the plot's area, in SVG units
COLUMNS = 56  # a line keeps its slowest and its fastest point in each
MAX_MARKS = 6  # of an episode


@dataclass(frozen=True)
class Mark:
    """A long wait or an infraction."""

    along_m: float
    speed_kmh: float
    time_s: float
    words: str
    event: Event | None  # None for a wait


@dataclass(frozen=True)
class SpeedCurve:
    arm: str
    episode: EpisodeResult
    length_m: float  # of the route
    points: list[tuple[float, float]]  # metres along the route and km/h, in the order of time
    marks: list[Mark]
    marks_left_out: int


@dataclass(frozen=True)
class SpeedPlot:
    number: int
    shown: ShownRoute
    curves: list[SpeedCurve]
    length_m: float
    top_kmh: float

    def x(self, along_m: float) -> int:
        return round(WIDTH * along_m / self.length_m)

    def y(self, speed_kmh: float) -> int:
        return round(HEIGHT * (1 - speed_kmh / self.top_kmh))

    def path(self, curve: SpeedCurve) -> str:
        """SVG path data."""
        places = (f"{self.x(along_m)},{self.y(speed_kmh)}" for along_m, speed_kmh in curve.points)
        return "M" + " ".join(place for place, _ in itertools.groupby(places))


def speed_plots(routes: Sequence[ShownRoute]) -> dict[str, SpeedPlot]:
    """By id, one for each route that has a trace. Imported results have none."""
    plots: dict[str, SpeedPlot] = {}
    for shown in routes:
        curves = []
        for arm, episode in shown.episodes.items():
            with contextlib.suppress(InputError):  # the scores stand without their picture
                curves.append(speed_curve(arm, episode, read_playback(episode)))
        if curves:
            fastest = max(speed_kmh for curve in curves for _, speed_kmh in curve.points)
            length_m = max(curve.length_m for curve in curves)
            top_kmh = 10 * math.ceil(max(fastest, 10) / 10)
            plots[shown.route.id] = SpeedPlot(len(plots) + 1, shown, curves, length_m, top_kmh)
    return plots


def speed_curve(arm: str, episode: EpisodeResult, playback: Playback) -> SpeedCurve:
    route, ticks = RouteLine(playback.trace.header.route), [tick for _, tick in playback.samples]
    length_m = max(route.length_m, 1.0)
    along_m = route.along_m([tick.location for tick in ticks])
    points = list(zip(along_m, (3.6 * planar_speed(tick.velocity) for tick in ticks), strict=True))

    def mark(time_s: float, words: str, event: Event | None) -> Mark:
        if event and event.kind is Kind.OUTSIDE_LANES:  # summed over the route, so it has no place of its own
            furthest = playback.furthest_from_route(np.array([tick.location[:2] for tick in ticks]))
            return Mark(*points[furthest], ticks[furthest].time_s, words, event)
        before = max(bisect.bisect_right(ticks, time_s, key=lambda tick: tick.time_s) - 1, 0)
        if event is None:
            return Mark(*points[before], time_s, words, event)
        exact_m = route.along_m([ticks[before].location, event.location], along_m[before])[-1]
        return Mark(exact_m, points[before][1], time_s, words, event)

    # Where there is no room for all, infractions come first, and then the longest waits.
    marks = [
        mark(one.time_s, CAUSES[one.kind.value], one)
        for one in playback.events
        if one.kind is not Kind.MIN_SPEED
    ]
    waits = sorted(playback.waits, key=lambda wait: wait.start_s - wait.end_s)
    marks += [mark(wait.start_s, wait.words, None) for wait in waits]
    kept = sorted(marks[:MAX_MARKS], key=lambda one: one.time_s)
    return SpeedCurve(arm, episode, length_m, _extremes(points, length_m), kept, len(marks) - len(kept))


def _extremes(points: Sequence[tuple[float, float]], length_m: float) -> list[tuple[float, float]]:
    """Both ends, and the slowest and the fastest point of each column, so that no stop is smoothed away."""
    columns: dict[int, list[int]] = {}
    for index, (along_m, _) in enumerate(points):
        columns.setdefault(int(COLUMNS * along_m / length_m), []).append(index)
    kept = {pick(column, key=lambda i: points[i][1]) for column in columns.values() for pick in (min, max)}
    return [points[index] for index in sorted({0, *kept, len(points) - 1})]
