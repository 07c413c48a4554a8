"""A scored episode, ready to be drawn: where everything was on each tick, and the moments worth seeing."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orchestrator.report.waits import Sample, Wait, long_waits
from orchestrator.report.wording import CAUSES, printable
from orchestrator.results.comparison import EpisodeResult
from orchestrator.results.records import EpisodeScore
from routekit.criteria.base import STANDSTILL_MPS, planar_speed
from routekit.episode.file import EpisodeFile
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from routekit.events import Event, Kind
from routekit.rules import RULES
from routekit.scorer import score
from routekit.trace import Body, LightState, Pose, Switch, Tick, Trace, read_trace
from routekit.trace.model import ticks_in

SAMPLE_S = 0.5
PLACELESS = (Kind.MIN_SPEED, Kind.OUTSIDE_LANES)  # summed over a stretch of the route
STANDSTILLS = (Kind.BLOCKED, Kind.ROUTE_TIMEOUT)  # reported long after the car stopped
LIGHT_COLOURS = {LightState.RED: "#d62f2f", LightState.YELLOW: "#e8b10c", LightState.GREEN: "#2e9e4f"}
UNLIT = "#8b949e"
_BOX = ((-1, -1), (1, -1), (1, 1), (-1, 1))
_POINTED_BOX = ((-1, -1), (0.6, -1), (1, 0), (0.6, 1), (-1, 1))

# x and y in metres, shape (points, 2). CARLA's y, like an image's, points down.
Polyline = NDArray[np.float64]


@dataclass(frozen=True)
class Moment:
    tick: int
    time_s: float
    what: str
    event: Event | None = None
    stuck: bool = False
    scenarios: tuple[str, ...] = ()  # the names of those that were running
    wait: Wait | None = None  # the one that starts here

    @property
    def aftermath(self) -> str:
        """Of a drive that stopped for good: how long it then stood, and where."""
        return f", then {self.wait.words}" if self.stuck and self.wait else ""

    @property
    def during(self) -> str:
        return f", during {' and '.join(self.scenarios)}" if self.scenarios else ""


@dataclass(frozen=True)
class Playback:
    score: EpisodeScore
    trace: Trace
    tick_count: int  # a stricter limit in re-scoring ends a drive before its trace does
    events: Sequence[Event]

    @cached_property
    def ticks(self) -> list[Tick]:
        return list(itertools.islice(self.trace.ticks(), self.tick_count))

    @cached_property
    def samples(self) -> list[Sample]:
        """A tick of each half second, which is all that speeds and waits need, and far quicker to read."""
        every = ticks_in(SAMPLE_S, self.tick_s)
        return list(zip(range(0, self.tick_count, every), self.trace.ticks(every), strict=False))

    @cached_property
    def waits(self) -> list[Wait]:
        return list(long_waits(self.trace, self.samples))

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
        """Each long wait, each infraction but minimum speed, which has no time, and where a drive failed for good."""
        found = [
            self._moment(self._tick_of(event), CAUSES[event.kind.value], event=event)
            for event in self.events
            if event.kind not in (Kind.MIN_SPEED, *STANDSTILLS)
        ]
        if self.score.ending == "stuck":
            found.append(self._standstill())
        if self.score.ending == "agent crashed":
            found.append(self._moment(self.tick_count - 1, "The agent crashed"))
        told = [moment.wait for moment in found]
        found += [self._moment(wait.tick, wait.words, wait=wait) for wait in self.waits if wait not in told]
        return sorted(found, key=lambda moment: moment.tick)

    def _standstill(self) -> Moment:
        event = next((event for event in self.events if event.kind in STANDSTILLS), None)
        if self.waits and (wait := self.waits[-1]).end_s == self.samples[-1][1].time_s:
            return self._moment(wait.tick, "Stopped for good", event, wait, stuck=True)
        moving = (n for n, tick in enumerate(self.ticks) if planar_speed(tick.velocity) > STANDSTILL_MPS)
        tick = max(moving, default=0)
        what = "Out of time" if tick == self.tick_count - 1 else "Stopped for good"
        return self._moment(tick, what, event, stuck=True)

    def _moment(
        self, tick: int, what: str, event: Event | None = None, wait: Wait | None = None, stuck: bool = False
    ) -> Moment:
        return Moment(tick, self.ticks[tick].time_s, what, event, stuck, self.running(tick), wait)

    def _tick_of(self, event: Event) -> int:
        """Driving off the lane is summed over the route; its moment is where the car strayed furthest."""
        if event.kind is not Kind.OUTSIDE_LANES:
            return min(event.tick, len(self.ticks) - 1)
        return self.furthest_from_route(self.path)

    def furthest_from_route(self, places: Polyline) -> int:
        """The index of that place."""
        return int(np.argmax([np.abs(self.route - place).sum(axis=1).min() for place in places]))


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
    tick_count = min(round(episode.score.game_s / trace.header.tick_s), len(trace))
    if not tick_count:
        raise InputError("it ended before its first tick")
    events = [event for event in _events(episode.folder, trace) if event.tick < tick_count]
    return Playback(episode.score, trace, tick_count, events)


def _events(folder: Path, trace: Trace) -> Sequence[Event]:
    """As the drive was scored. Release 0.1 did not store them, so its traces are scored again."""
    try:
        if (result := AttemptResult.read(folder)) and result.ending:
            return result.events
        setup = EpisodeFile.read(folder).setup
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: its result or episode file is gone or damaged; restore it") from error
    return score(trace, RULES[setup.rules], setup.limits).events
