"""Each infraction, long wait and drive that got stuck, as a small picture that replays the seconds around it."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from orchestrator.report.paths import roads_around, svg_path
from orchestrator.report.playback import Moment, Playback, Polyline, is_prop, outline, read_playback
from orchestrator.report.route_order import by_interest
from orchestrator.results.comparison import Comparison, EpisodeResult
from orchestrator.results.summary import Summary
from routekit.errors import InputError
from routekit.events import Event, Kind
from routekit.trace import Body, Pose
from routekit.trace.model import ticks_in

MAX_SCENES = 150
MAX_PER_EPISODE = 8
MAX_SEARCHED = 300  # episodes; only its trace tells whether one without an infraction has a long wait
MAX_OTHERS, MAX_PROPS = 8, 12
SIZE_M = 50.0
BEFORE_S, AFTER_S, STEP_S = 5.0, 3.0, 0.5


@dataclass(frozen=True)
class ActorMarker:
    """A vehicle, walker or prop. Each list has an SVG value for every step of the playback."""

    outline: str  # the points of an SVG polygon
    is_prop: bool
    places: list[str]
    yaws: list[str]
    shown: list[str]


@dataclass(frozen=True)
class Scene:
    """Coordinates are the world's, and `still` is the step that is shown until the playback starts."""

    number: int
    arm: str
    episode: EpisodeResult
    moment: Moment
    view_box: str
    roads: str  # SVG path data, as are the next two
    route: str
    path: str
    lights: list[tuple[str, list[str]]]  # a stop line, and its colour at each step
    stop_signs: list[tuple[float, float]]
    triggers: list[tuple[float, float]]  # of scenarios
    others: list[ActorMarker]
    ego: ActorMarker
    still: int
    duration_s: float


@dataclass(frozen=True)
class Moments:
    scenes: list[Scene]
    cut_short: int  # episodes that have moments, or may have, which found no room

    def at(self, episode: EpisodeResult, event: Event | None, time_s: float = 0.0) -> Scene | None:
        """The scene of that infraction or, without one, of the wait that starts at that time."""
        own = (scene for scene in self.scenes if scene.episode is episode)
        if event:
            return next((scene for scene in own if scene.moment.event == event), None)
        return next((scene for scene in own if scene.moment.wait and scene.moment.time_s == time_s), None)

    def stuck_on(self, arm: str, route_id: str) -> list[Scene]:
        return [s for s in self.scenes if s.moment.stuck and (s.arm, s.episode.route_id) == (arm, route_id)]

    def by_route(self) -> dict[str, list[Scene]]:
        routes = defaultdict(list)
        for scene in self.scenes:
            routes[scene.episode.route_id].append(scene)
        return routes


def moments(comparison: Comparison, summary: Summary) -> Moments:
    """Where there is no room for all, infractions come before waits, and flips before the largest differences."""
    scenes: list[Scene] = []
    cut_short = 0
    for searched, (arm, episode) in enumerate(_by_interest(comparison, summary)):
        room = min(MAX_PER_EPISODE, MAX_SCENES - len(scenes))
        if not room or searched >= MAX_SEARCHED:
            cut_short += 1
            continue
        with contextlib.suppress(InputError):  # the scores stand without their picture
            playback, roads = read_playback(episode), roads_around(comparison, episode.route_id)
            cut_short += len(playback.moments) > room
            kept = sorted(playback.moments, key=lambda one: (not one.stuck, one.wait is not None))[:room]
            for moment in sorted(kept, key=lambda moment: moment.tick):
                scenes.append(_scene(len(scenes) + 1, arm, episode, playback, moment, roads))
    return Moments(scenes, cut_short)


def _by_interest(comparison: Comparison, summary: Summary) -> list[tuple[str, EpisodeResult]]:
    """The episodes that have a trace."""
    ranks = {route: rank for rank, route in enumerate(by_interest(summary))}
    flips = {
        (arm, row.id)
        for contrast in summary.sections
        for row in contrast.routes
        for arm, own in zip(contrast.names, row.arms, strict=True)
        if own.flips
    }

    def order(item: tuple[str, EpisodeResult]) -> tuple[bool, bool, int, int, int]:
        arm, episode = item
        score = episode.score
        assert score
        flip = (arm, episode.route_id) in flips and score.ending == "stuck"
        clean = episode.completed and all(one.kind is Kind.MIN_SPEED for one in score.infractions)
        return not flip, clean, ranks.get(episode.route_id, len(ranks)), episode.seed, episode.repeat

    traced = ((arm.name, one) for arm in comparison.arms for one in arm.episodes if one.folder and one.score)
    return sorted(traced, key=order)


def _scene(
    number: int,
    arm: str,
    episode: EpisodeResult,
    playback: Playback,
    moment: Moment,
    roads: Sequence[Polyline],
) -> Scene:
    step = ticks_in(STEP_S, playback.tick_s)
    before, after = (step * round(seconds / (step * playback.tick_s)) for seconds in (BEFORE_S, AFTER_S))
    first = max(moment.tick - before, moment.tick % step)
    ticks = range(first, min(moment.tick + after + 1, len(playback.ticks)), step)
    centre = (2 * playback.path[moment.tick] + playback.path[first]) / 3
    size_m = max(SIZE_M, 2.4 * float(np.abs(playback.path[moment.tick] - centre).max()))

    def within(points: Polyline) -> Iterator[Polyline]:
        near = np.flatnonzero(np.abs(points - centre).max(axis=1) < 0.5 * size_m + 8)
        yield from (
            points[part] for part in np.split(near, np.flatnonzero(np.diff(near) > 1) + 1) if len(part)
        )

    def spots(points: Polyline) -> list[tuple[float, float]]:
        return [(round(x, 1), round(y, 1)) for part in within(points) for x, y in part.tolist()]

    signs = np.array([sign.trigger_centre[:2] for sign in playback.trace.header.stop_signs]).reshape(-1, 2)
    return Scene(
        number=number,
        arm=arm,
        episode=episode,
        moment=moment,
        view_box=" ".join(f"{value:.1f}" for value in (*(centre - size_m / 2), size_m, size_m)),
        roads=svg_path((part for lane in roads or [playback.route] for part in within(lane)), step_m=2.5),
        route=svg_path(within(playback.route), step_m=2.0),
        path=svg_path([playback.path[ticks]]),
        lights=[
            (svg_path([ends]), [playback.light_colour(light, tick) for tick in ticks])
            for light, ends in playback.stop_lines
            if any(map(len, within(ends)))
        ],
        stop_signs=spots(signs),
        triggers=spots(playback.triggers),
        others=_others(playback, ticks, size_m),
        ego=_marker([playback.ego(tick) for tick in ticks]),
        still=ticks.index(moment.tick),
        duration_s=round(max(len(ticks) - 1, 1) * step * playback.tick_s, 1),
    )


def _others(playback: Playback, ticks: range, size_m: float) -> list[ActorMarker]:
    """Those that came closest to the ego. Props have their own limit, or a row of cones would crowd out the cars."""
    tracks: dict[Body, list[Pose | None]] = defaultdict(lambda: [None] * len(ticks))
    gaps_m: dict[Body, float] = {}
    for step, tick in enumerate(ticks):
        for pose in playback.trace.others(tick):
            tracks[pose.body][step] = pose
            gap_m = math.dist((pose.x, pose.y), playback.path[tick])
            gaps_m[pose.body] = min(gap_m, gaps_m.get(pose.body, math.inf))
    near = [body for body in sorted(gaps_m, key=gaps_m.__getitem__) if gaps_m[body] < 0.7 * size_m]
    props, road_users = list(filter(is_prop, near)), [body for body in near if not is_prop(body)]
    return [_marker(tracks[body]) for body in props[:MAX_PROPS] + road_users[:MAX_OTHERS]]


def _marker(track: Sequence[Pose | None]) -> ActorMarker:
    """An actor's marker. On steps without a pose it is hidden, at its last known place or else its first."""
    poses = [next(filter(None, track))]
    for pose in track:
        poses.append(pose or poses[-1])
    body = poses.pop(0).body
    return ActorMarker(
        outline=" ".join(f"{x:.1f},{y:.1f}" for x, y in outline(body)),
        is_prop=is_prop(body),
        places=[f"{pose.x:.1f} {pose.y:.1f}" for pose in poses],
        yaws=[f"{yaw:.0f}" for yaw in np.unwrap([pose.yaw for pose in poses], period=360)],
        shown=["1" if pose else "0" for pose in track],
    )
