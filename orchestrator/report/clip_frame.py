"""One arm's panel of a clip's frame: the ego from above, with the map's axes upright, and what its front camera saw."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from orchestrator.report.playback import Playback, Polyline, is_prop, outline
from routekit.agents.hosting.recording import Recording
from routekit.trace import Pose

WIDTH_PX, VIEW_PX, CAMERA_PX, BAR_PX = 480, 400, 200, 30
ACROSS_M = 64.0
FINE = 2  # Pillow's lines have hard edges, so the view is drawn larger and then reduced
PX_PER_M = FINE * WIDTH_PX / ACROSS_M
CAPTION_S = 3.0
INK, SOFT, GROUND, ROAD, OTHER, ALARM = "#1c2128", "#59636e", "#f4f6f8", "#d3d8de", "#6b7785", "#b3261e"
PROP, SCENARIO = "#b58100", "#8250df"


@cache
def font(size_px: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accents."""
    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size_px)


@dataclass(frozen=True)
class View:
    title: str
    colour: str
    roads: Sequence[Polyline]
    playback: Playback
    recording: Recording

    def draw(self, time_s: float, with_camera: bool) -> Image.Image:
        """After its last tick, a drive stays as it ended."""
        tick = self.playback.tick_at(time_s)
        image = Image.new("RGB", (WIDTH_PX, height_px(with_camera)), "white")
        image.paste(self._from_above(tick).reduce(FINE), (0, BAR_PX))
        if with_camera:
            self._paste_camera(image, tick)
        self._label(ImageDraw.Draw(image), tick)
        return image

    def _from_above(self, tick: int) -> Image.Image:
        playback = self.playback
        canvas = _Canvas(playback.path[tick])
        for lane in self.roads or [playback.route]:
            canvas.line(lane, ROAD, 3.8)
        canvas.line(playback.route, "white", 2.6)
        canvas.line(playback.path[tick::-4], self.colour, 0.3)
        for light, ends in playback.stop_lines:
            canvas.line(ends, playback.light_colour(light, tick), 0.7)
        for sign in playback.trace.header.stop_signs:
            canvas.octagon(np.array(sign.trigger_centre[:2]), ALARM)
        for trigger in playback.triggers:
            canvas.ring(trigger, SCENARIO)
        for pose in playback.trace.others(tick):
            canvas.body(pose, PROP if is_prop(pose.body) else OTHER)
        canvas.body(playback.ego(tick), self.colour)
        return canvas.image

    def _paste_camera(self, image: Image.Image, tick: int) -> None:
        top = BAR_PX + VIEW_PX
        image.paste(INK, (0, top, WIDTH_PX, top + CAMERA_PX))
        try:
            frame = Image.open(io.BytesIO(self.recording.png_at(tick) or b""), formats=["PNG"]).convert("RGB")
        except OSError:
            ImageDraw.Draw(image).text(
                (WIDTH_PX / 2, top + CAMERA_PX / 2), "No frame", "white", font(14), "mm"
            )
            return
        scale = min(WIDTH_PX / frame.width, CAMERA_PX / frame.height)
        frame = frame.resize((math.ceil(frame.width * scale), math.ceil(frame.height * scale)))
        image.paste(frame, ((WIDTH_PX - frame.width) // 2, top + (CAMERA_PX - frame.height) // 2))

    def _label(self, pen: ImageDraw.ImageDraw, tick: int) -> None:
        now, over = self.playback.ticks[tick], tick == len(self.playback.ticks) - 1
        pen.text((8, BAR_PX / 2), self.title, self.colour, font(16), "lm")
        speed_kmh = 3.6 * math.hypot(*now.velocity[:2])
        pen.text(
            (WIDTH_PX - 8, BAR_PX / 2), f"{speed_kmh:3.0f} km/h  {now.time_s:5.1f} s", SOFT, font(14), "rm"
        )
        captions = [
            (f"{moment.what} at {moment.time_s:.1f} s", ALARM)
            for moment in self.playback.moments
            if (moment.stuck or not moment.wait)
            and 0 <= now.time_s - moment.time_s < (math.inf if moment.stuck else CAPTION_S)
        ]
        captions += [(w.words, SOFT) for w in self.playback.waits if w.start_s <= now.time_s <= w.end_s]
        for row, (text, colour) in enumerate(captions + [(self.playback.score.status, INK)] * over):
            _caption(pen, BAR_PX + 20 + 28 * row, text, colour)
        for row, name in enumerate(self.playback.running(tick)):
            _caption(pen, BAR_PX + VIEW_PX - 20 - 28 * row, name, SCENARIO)


def _caption(pen: ImageDraw.ImageDraw, y_px: int, text: str, colour: str) -> None:
    place, text = (14, y_px), text[:200]  # more than fills the panel
    left, _, right, _ = pen.textbbox(place, text, font(14), "lm")
    pen.rectangle((left - 6, y_px - 12, right + 6, y_px + 12), colour)
    pen.text(place, text, "white", font(14), "lm")


def height_px(with_camera: bool) -> int:
    return BAR_PX + VIEW_PX + CAMERA_PX * with_camera


class _Canvas:
    """Draws in metres, around a centre."""

    def __init__(self, centre: Polyline) -> None:
        self.image = Image.new("RGB", (FINE * WIDTH_PX, FINE * VIEW_PX), GROUND)
        self._pen, self._centre = ImageDraw.Draw(self.image), centre

    def line(self, points: Polyline, colour: str, width_m: float) -> None:
        near = np.flatnonzero(np.abs(points - self._centre).max(axis=1) < ACROSS_M)
        if len(near):
            pixels = self._pixels(points[near[0] : near[-1] + 1])
            self._pen.line(pixels, colour, round(width_m * PX_PER_M), joint="curve")

    def body(self, pose: Pose, colour: str) -> None:
        cos, sin = math.cos(math.radians(pose.yaw)), math.sin(math.radians(pose.yaw))
        self._pen.polygon(
            self._pixels(outline(pose.body) @ [(cos, sin), (-sin, cos)] + (pose.x, pose.y)), colour
        )

    def octagon(self, centre: Polyline, colour: str) -> None:
        x, y = self._pixels(centre)
        self._pen.regular_polygon((x, y, PX_PER_M), 8, fill=colour)

    def ring(self, centre: Polyline, colour: str) -> None:
        self._pen.ellipse(self._pixels(centre + np.array([[-1.5], [1.5]])), outline=colour, width=2 * FINE)

    def _pixels(self, points: Polyline) -> list[float]:
        return list(((points - self._centre) * PX_PER_M + np.array(self.image.size) / 2).ravel().tolist())
