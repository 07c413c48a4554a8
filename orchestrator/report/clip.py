"""Every arm's drive of one route, side by side, as an animated WebP that any browser plays."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from orchestrator.report.clip_frame import BAR_PX, INK, WIDTH_PX, View, font, height_px
from orchestrator.report.colours import COLOURS, arm_classes
from orchestrator.report.paths import roads_around
from orchestrator.report.playback import Playback, read_playback
from orchestrator.report.wording import printable
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from routekit.agents.hosting.recording import Recording
from routekit.errors import InputError

FRAME_S = 0.1
MAX_FRAMES = 400  # a longer drive is played faster
AROUND_S = (6.0, 4.0)  # before and after a chosen moment
HOLD_MS = 2000  # on the last frame
GAP_PX = 8
STAND_IN = "STAND-IN, not CARLA"


@dataclass(frozen=True)
class Clip:
    webp: bytes
    playbacks: dict[str, Playback]  # by arm
    left_out: list[str]  # why an arm is absent


def make_clip(
    comparison: Comparison, route_id: str, seed: int, repeat: int = 0, at_s: float | None = None
) -> Clip:
    """The whole drive, or with `at_s` the ten seconds around that time."""
    episodes = [_find_episode(arm, route_id, seed, repeat) for arm in comparison.arms]
    roads = roads_around(comparison, route_id)
    mark = " stand-in" if comparison.simulator == "standin" else ""
    views, ends_s, left_out = {}, [], []
    classes = arm_classes(arm.name for arm in comparison.arms)
    for arm, episode in zip(comparison.arms, episodes, strict=True):
        try:
            playback = read_playback(episode)
            ends_s.append(playback.ticks[-1].time_s)
        except InputError as error:
            left_out.append(f"{arm.name} cannot be shown: {error if episode.score else episode.why_missing}")
            continue
        title = f"{arm.name}{mark}: DS {playback.score.ds:.1f}"
        views[arm.name] = View(
            title,
            COLOURS[classes[arm.name]],
            roads,
            playback,
            Recording(playback.trace.path.parent, playback.trace.header.tick_s),
        )
    if not views:
        raise InputError("; ".join(left_out))
    times_s, speed = _shown_times(max(ends_s), at_s)
    words = [STAND_IN] * bool(mark) + [f"route {printable(route_id):.16}, seed {seed}"]
    words += [f"rerun {repeat}"] * bool(repeat) + [f"{speed}x speed"] * (speed > 1)
    webp = _encode(list(views.values()), times_s, "  |  ".join(words))
    return Clip(webp, {name: view.playback for name, view in views.items()}, left_out)


def _find_episode(arm: ArmResults, route_id: str, seed: int, repeat: int) -> EpisodeResult:
    episodes = {
        (episode.seed, episode.repeat): episode for episode in arm.episodes if episode.route_id == route_id
    }
    if not episodes:
        known = list(dict.fromkeys(episode.route_id for episode in arm.episodes))
        raise InputError(
            f"no route {route_id!r}; its ids are {', '.join(known[:20])}" + ", ..." * (len(known) > 20)
        )
    if (seed, repeat) not in episodes:
        known = [f"--seed {number}" + f" --rerun {rerun}" * bool(rerun) for number, rerun in episodes]
        raise InputError(f"route {route_id} has no such episode; choose from {', '.join(known[:20])}")
    return episodes[seed, repeat]


def _shown_times(end_s: float, at_s: float | None) -> tuple[list[float], int]:
    """The game time of each frame, and how many times faster than life they are played.

    Frames go by time and not by tick, because the arms may run at different rates.
    """
    if at_s is None:
        first_s, last_s, speed = 0.0, end_s, math.ceil(end_s / FRAME_S / MAX_FRAMES) or 1
    elif 0 <= at_s <= end_s + FRAME_S:
        first_s, last_s, speed = max(at_s - AROUND_S[0], 0), min(at_s + AROUND_S[1], end_s), 1
    else:
        raise InputError(f"--at {at_s:g}: give a time from 0 to {end_s:.1f} s, when the drive ended")
    step_s = speed * FRAME_S
    steps = math.ceil(round((last_s - first_s) / step_s, 2))
    return [*(first_s + step * step_s for step in range(steps)), last_s], speed


def _encode(views: Sequence[View], times_s: Sequence[float], heading: str) -> bytes:
    with_camera = any(len(view.recording) for view in views)
    columns = len(views) if len(views) <= 3 else math.ceil(math.sqrt(len(views)))
    cell = (WIDTH_PX + GAP_PX, height_px(with_camera) + GAP_PX)
    size = (columns * cell[0] - GAP_PX, BAR_PX + math.ceil(len(views) / columns) * cell[1] - GAP_PX)

    def frame(number: int) -> Image.Image:
        image = Image.new("RGB", size, INK)
        ImageDraw.Draw(image).text((8, BAR_PX / 2), heading, "white", font(15), "lm")
        for place, view in enumerate(views):
            row, column = divmod(place, columns)
            image.paste(view.draw(times_s[number], with_camera), (column * cell[0], BAR_PX + row * cell[1]))
        return image

    file = io.BytesIO()
    durations_ms = [round(1000 * FRAME_S)] * (len(times_s) - 1) + [HOLD_MS]
    film = _film(frame, len(times_s))
    film.save(file, "WEBP", save_all=True, duration=durations_ms, quality=65, method=1, kmin=0, kmax=1)
    return file.getvalue()


def _film(frame: Callable[[int], Image.Image], count: int) -> Image.Image:
    """An image that draws each frame when the encoder seeks to it; a list of them could take a gigabyte."""
    film = frame(0)
    vars(film).update(n_frames=count, seek=lambda number: film.paste(frame(number)))
    return film
