"""A scored episode, ready to be drawn: where everything was on each tick, and the moments worth seeing."""

import bisect
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from orchestrator.report.wording import CAUSES, printable
from orchestrator.results.comparison import EpisodeResult
from orchestrator.results.records import EpisodeScore
from routekit.episode.file import EpisodeFile
from routekit.errors import InputError
from routekit.events import Event, Kind
from routekit.rules import RULES
from routekit.scorer import score
from routekit.trace import Body, LightState, Pose, Switch, Tick, Trace, read_trace

MOVING_MPS = 0.1
STANDSTILLS = (Kind.BLOCKED, Kind.ROUTE_TIMEOUT)  # reported long after the car stopped
LIGHT_COLOURS = {LightState.RED: "#d62f2f", LightState.YELLOW: "#e8b10c", LightState.GREEN: "#2e9e4f"}
UNLIT = "#8b949e"
_BOX = ((-1, -1), (1, -1), (1, 1), (-1, 1))
_POINTED_BOX = ((-1, -1), (0.6, -1), (1, 0), (0.6, 1), (-1, 1))

Polyline = NDArray[
    np.float64
]  # x and y in metres, shape (points, 2). CARLA's y, like an image's, points down.


@dataclass(frozen=True)
class Moment:
    tick: int
    time_s: float
    what: str
    event: Event | None = None
    stuck: bool = False
    scenarios: tuple[str, ...] = ()  # the names of those that were running

    @property
    def during(self) -> str:
        return f", during {' and '.join(self.scenarios)}" if self.scenarios else ""


@dataclass(frozen=True)
class Playback:
    score: EpisodeScore
    rules: str  # those that it was driven under
    trace: Trace
    ticks: Sequence[Tick]
    events: Sequence[Event]

    @cached_property
    def route(self) -> Polyline:
        return np.array([point.location[:2] for point in self.trace.header.route])

    @cached_property
    def path(self) -> Polyline:
        return np.array([tick.location[:2] for tick in self.ticks])

    @property
    def tick_s(self) -> float:
        return self.trace.header.tick_s

    def tick_at(self, time_s: float) -> int:
        """The latest tick at that game time; the first one before the drive, and the last one after it."""
        # Game time is a sum of single-precision steps, so a tick can be a hair late.
        after = bisect.bisect_right(self.ticks, time_s + self.tick_s / 4, key=lambda tick: tick.time_s)
        return max(after - 1, 0)

    def ego(self, tick: int) -> Pose:
        now = self.ticks[tick]
        return Pose(self.trace.header.ego, *now.location[:2], now.rotation[1])

    @cached_property
    def stop_lines(self) -> list[tuple[int, Polyline]]:
        """Each one's ends, after the place of its light in `Tick.lights`."""
        return [
            (
                number,
                lane.centre[:2] + np.outer((-0.5, 0.5), (-lane.forward[1], lane.forward[0])) * lane.width_m,
            )
            for number, light in enumerate(self.trace.header.lights)
            for lane in light.stop_lines
        ]

    @cached_property
    def triggers(self) -> Polyline:
        return np.array([site.trigger[:2] for site in self.trace.header.scenarios]).reshape(-1, 2)

    def running(self, tick: int) -> tuple[str, ...]:
        """The names of the scenarios that run on that tick, ready to be shown."""
        sites = self.trace.header.scenarios
        return tuple(printable(sites[index].name) for index, span in self._spans.items() if tick in span)

    @cached_property
    def _spans(self) -> dict[int, range]:
        """The ticks of each triggered scenario, with the one that ends it, on which its infractions count."""
        spans: dict[int, range] = {}
        for frame, switch, on, index in self.trace.marks:
            if switch is Switch.RUNNING and index is not None:
                tick = bisect.bisect_left(self.ticks, frame, key=lambda each: each.frame)
                first = spans[index].start if index in spans else tick
                spans[index] = range(first, len(self.ticks) if on else tick + 1)
        return spans

    def light_colour(self, light: int, tick: int) -> str:
        return LIGHT_COLOURS.get(LightState(self.ticks[tick].lights[light]), UNLIT)

    @cached_property
    def moments(self) -> list[Moment]:
        """One for each infraction except minimum speed, which has no time, and one where a drive failed for good."""
        found = [
            self._moment(self._tick_of(event), CAUSES[event.kind.value], event)
            for event in self.events
            if event.kind not in (Kind.MIN_SPEED, *STANDSTILLS)
        ]
        if self.score.ending == "stuck":
            found.append(self._standstill())
        if self.score.ending == "agent crashed":
            found.append(self._moment(len(self.ticks) - 1, "The agent crashed"))
        return sorted(found, key=lambda moment: moment.tick)

    def _standstill(self) -> Moment:
        moving = (
            index for index, tick in enumerate(self.ticks) if math.hypot(*tick.velocity[:2]) > MOVING_MPS
        )
        tick = max(moving, default=0)
        what = "Out of time" if tick == len(self.ticks) - 1 else "Stopped for good"
        event = next((event for event in self.events if event.kind in STANDSTILLS), None)
        return self._moment(tick, what, event, stuck=True)

    def _moment(self, tick: int, what: str, event: Event | None = None, stuck: bool = False) -> Moment:
        return Moment(tick, self.ticks[tick].time_s, what, event, stuck, self.running(tick))

    def _tick_of(self, event: Event) -> int:
        """Driving off the lane is summed over the route; its moment is where the car strayed furthest."""
        if event.kind is not Kind.OUTSIDE_LANES:
            return min(event.tick, len(self.ticks) - 1)
        return int(np.argmax([np.abs(self.route - place).sum(axis=1).min() for place in self.path]))


def outline(body: Body) -> Polyline:
    """Seen from above, in its own frame: a box, with a pointed nose unless it is a prop."""
    corners = _BOX if is_prop(body) else _POINTED_BOX
    return np.array([(x * body.extent[0], y * body.extent[1]) for x, y in corners])


def is_prop(body: Body) -> bool:
    return body.type_id.startswith("static.")


def read_playback(episode: EpisodeResult) -> Playback:
    """InputError if the episode left nothing to draw."""
    if episode.folder is None or episode.score is None:
        raise InputError("it has no scored attempt")
    trace = read_trace(episode.folder)
    try:
        setup = EpisodeFile.read(episode.folder).setup
    except (OSError, ValueError) as error:
        raise InputError(f"{episode.folder}: its episode file is gone or damaged; restore it") from error
    # A stricter limit in re-scoring ends a drive before its trace does.
    ticks = list(itertools.islice(trace.ticks(), round(episode.score.game_s / trace.header.tick_s)))
    if not ticks:
        raise InputError("it ended before its first tick")
    events = score(trace, RULES[setup.rules], setup.limits).events
    return Playback(
        episode.score, setup.rules, trace, ticks, [one for one in events if one.tick < len(ticks)]
    )
