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
from routekit.trace.model import TICK_S

TICKS_PER_FRAME = 2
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
    views, left_out = {}, []
    classes = arm_classes(arm.name for arm in comparison.arms)
    for arm, episode in zip(comparison.arms, episodes, strict=True):
        try:
            playback = read_playback(episode)
        except InputError as error:
            left_out.append(f"{arm.name} cannot be shown: {error if episode.score else episode.why_missing}")
            continue
        title = f"{arm.name}{mark}: DS {playback.score.ds:.1f}"
        views[arm.name] = View(
            title, COLOURS[classes[arm.name]], roads, playback, Recording(playback.trace.path.parent)
        )
    if not views:
        raise InputError("; ".join(left_out))
    ticks = _shown_ticks(max(len(view.playback.ticks) for view in views.values()), at_s)
    speed = ticks.step // TICKS_PER_FRAME
    words = [STAND_IN] * bool(mark) + [f"route {printable(route_id):.16}, seed {seed}"]
    words += [f"rerun {repeat}"] * bool(repeat) + [f"{speed}x speed"] * (speed > 1)
    webp = _encode(list(views.values()), [*ticks, ticks.stop], "  |  ".join(words))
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


def _shown_ticks(count: int, at_s: float | None) -> range:
    """The ticks that the clip shows. The range's `stop` is shown too."""
    if at_s is None:
        return range(0, count - 1, TICKS_PER_FRAME * math.ceil(count / TICKS_PER_FRAME / MAX_FRAMES))
    if not 0 <= at_s <= (count + 1) * TICK_S:
        raise InputError(f"--at {at_s:g}: give a time from 0 to {count * TICK_S:.1f} s, when the drive ended")
    first, last = round((at_s - AROUND_S[0]) / TICK_S), round((at_s + AROUND_S[1]) / TICK_S)
    return range(max(first, 0), min(last, count - 1), TICKS_PER_FRAME)


def _encode(views: Sequence[View], ticks: Sequence[int], heading: str) -> bytes:
    with_camera = any(len(view.recording) for view in views)
    columns = len(views) if len(views) <= 3 else math.ceil(math.sqrt(len(views)))
    cell = (WIDTH_PX + GAP_PX, height_px(with_camera) + GAP_PX)
    size = (columns * cell[0] - GAP_PX, BAR_PX + math.ceil(len(views) / columns) * cell[1] - GAP_PX)

    def frame(number: int) -> Image.Image:
        image = Image.new("RGB", size, INK)
        ImageDraw.Draw(image).text((8, BAR_PX / 2), heading, "white", font(15), "lm")
        for place, view in enumerate(views):
            row, column = divmod(place, columns)
            image.paste(view.draw(ticks[number], with_camera), (column * cell[0], BAR_PX + row * cell[1]))
        return image

    file = io.BytesIO()
    durations_ms = [round(1000 * TICKS_PER_FRAME * TICK_S)] * (len(ticks) - 1) + [HOLD_MS]
    film = _film(frame, len(ticks))
    film.save(file, "WEBP", save_all=True, duration=durations_ms, quality=65, method=1, kmin=0, kmax=1)
    return file.getvalue()


def _film(frame: Callable[[int], Image.Image], count: int) -> Image.Image:
    """An image that draws each frame when the encoder seeks to it; a list of them could take a gigabyte."""
    film = frame(0)
    vars(film).update(n_frames=count, seek=lambda number: film.paste(frame(number)))
    return film
