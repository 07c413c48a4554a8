"""The cameras: pinholes that paint flat-shaded polygons, the ground first and then from far to near."""

import functools
import math
import struct
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from carla_standin import scene
from carla_standin.actors import Actor
from carla_standin.errors import Refused
from carla_standin.faults import Kind
from carla_standin.geometry import Footprint
from carla_standin.profiles import Colour, Look
from carla_standin.scene import Mesh
from carla_standin.sensors import Payload, Sensor
from carla_standin.wire import Label, SensorType
from carla_standin.world import World

LARGEST_SIDE_PX = 4096
NEAR_M, SIGHT_M, HORIZON_M = 0.2, 150.0, 3000.0
DEPTH_RANGE_M = 1000.0
BLANKS = {Kind.BLACK_FRAMES: (0, 0, 0), Kind.WHITE_FRAMES: (255, 255, 255)}

Polygon = tuple[float, list[float], list[int]]  # distance, pixel coordinates in pairs, colour


class Camera(Sensor):
    kind = SensorType.CAMERA

    def __init__(self, actor: Actor) -> None:
        super().__init__(actor)
        self._size = width, height = self.settings["image_size_x"], self.settings["image_size_y"]
        fits = 0 < width <= LARGEST_SIDE_PX and 0 < height <= LARGEST_SIDE_PX
        if not fits or not 1 <= self.settings["fov"] < 180:
            raise Refused(
                f"a camera needs 1 to {LARGEST_SIDE_PX} pixels a side and a fov from 1 to below 180"
            )
        self._focal_px = width / 2 / math.tan(math.radians(self.settings["fov"]) / 2)

    def measure(self, world: World, step_s: float) -> Payload:
        blank = next((colour for kind, colour in BLANKS.items() if kind in world.faults.active), None)
        image = Image.new(
            "RGBA", self._size, _bgra(blank or self._paint(world, math.inf, world.profile.look.sky))
        )
        if blank is None:
            draw = ImageDraw.Draw(image)
            for distance_m, pixels, colour in self._polygons(world):
                draw.polygon(pixels, fill=_bgra(self._paint(world, distance_m, colour)))
        return struct.pack("<IIf", *self._size, self.settings["fov"]), image.tobytes()

    def _paint(self, world: World, distance_m: float, colour: Colour | list[int]) -> Colour | list[int]:
        return colour

    def _polygons(self, world: World) -> Iterator[Polygon]:
        pose, look = self.actor.viewpoint(), world.profile.look
        scenery = scene.scenery(world.town, look)
        ground_m = world.town.ground_m(*pose[:3])
        a, b, c, d = (
            (x, y, ground_m) for x, y in Footprint(pose.x, pose.y, 1, 0, HORIZON_M, HORIZON_M).corners()
        )
        yield from self._projected(Mesh.of([((a, b, c, d), look.verge)]), sight_m=math.inf)
        yield from self._projected(scenery.ground)
        actors = scene.actors(world, pose, SIGHT_M, carrier=self.actor.parent)
        yield from sorted([*self._projected(scenery.hedges), *self._projected(actors)], reverse=True)

    def _projected(self, mesh: Mesh, sight_m: float = SIGHT_M) -> Iterator[Polygon]:
        pose, (width, height) = self.actor.viewpoint(), self._size
        in_sight = np.flatnonzero(np.hypot(*(mesh.corners[:, 0, :2] - pose[:2]).T) < sight_m)
        local = np.einsum("nci,ji->jcn", mesh.corners[in_sight] - pose[:3], pose.axes())
        ahead, right, up = local
        half_view = ahead * (width / 2 / self._focal_px)
        is_hidden = (ahead < NEAR_M).all(0) | (right > half_view).all(0) | (right < -half_view).all(0)
        # Homogeneous pixel coordinates, in which clipping at the near plane is linear.
        points = np.stack(
            [ahead * width / 2 + right * self._focal_px, ahead * height / 2 - up * self._focal_px, ahead]
        )
        points, local = points.T[~is_hidden], local.T[~is_hidden]
        distances = np.linalg.norm(local.mean(axis=1), axis=1).tolist()
        outlines = (points[..., :2] / np.maximum(points[..., 2:], NEAR_M)).reshape(-1, 8).tolist()
        for index in np.flatnonzero((points[..., 2] < NEAR_M).any(axis=1)):
            outlines[index] = _clipped(points[index].tolist())
        return zip(distances, outlines, mesh.colours[in_sight[~is_hidden]].tolist(), strict=True)


class DepthCamera(Camera):
    """In CARLA's 24-bit code, red lowest. A whole polygon has the distance of its centre."""

    def _paint(self, world: World, distance_m: float, colour: Colour | list[int]) -> list[int]:
        is_far = tuple(colour) == world.profile.look.verge  # one polygon, centred on the camera
        share = 1.0 if is_far else min(distance_m / DEPTH_RANGE_M, 1.0)
        return list(round(share * (2**24 - 1)).to_bytes(3, "little"))


class SemanticCamera(Camera):
    """The label is in the red channel, as in CARLA. It is told from the colour that the polygon would have."""

    def _paint(self, world: World, distance_m: float, colour: Colour | list[int]) -> list[int]:
        return [_labels(world.profile.look).get(tuple(colour), Label.CAR), 0, 0]


@functools.cache
def _labels(look: Look) -> dict[tuple[int, ...], Label]:
    shaded = {
        scene.WALKER_COLOUR: Label.PEDESTRIAN,
        scene.PROP_COLOUR: Label.STATIC,
        **dict.fromkeys([scene.POLE_COLOUR, *scene.LAMP_COLOURS.values()], Label.TRAFFIC_LIGHT),
    }
    return {
        **{
            scene.shaded(colour, shade): label
            for colour, label in shaded.items()
            for shade in (1, *scene.SIDE_SHADES)
        },
        **{look.sky: Label.SKY, look.verge: Label.TERRAIN, look.hedge: Label.VEGETATION},
        **{look.road: Label.ROAD, look.sidewalk: Label.SIDEWALK},
        **dict.fromkeys([look.white_paint, look.yellow_paint], Label.ROAD_LINE),
    }


def _clipped(corners: list[list[float]]) -> list[float]:
    """The outline, in pixels, of the part of a polygon that lies beyond the near plane."""
    outline = []
    for (u, v, depth), (next_u, next_v, next_depth) in zip(corners, corners[1:] + corners[:1], strict=True):
        if depth >= NEAR_M:
            outline += [u / depth, v / depth]
        if (depth >= NEAR_M) != (next_depth >= NEAR_M):
            share = (NEAR_M - depth) / (next_depth - depth)
            outline += [(u + share * (next_u - u)) / NEAR_M, (v + share * (next_v - v)) / NEAR_M]
    return outline


def _bgra(colour: Colour | list[int]) -> tuple[int, int, int, int]:
    """CARLA's channel order. Pillow never needs to know."""
    red, green, blue = colour
    return blue, green, red, 255
