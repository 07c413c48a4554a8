"""The RGB camera: a pinhole that paints flat-shaded polygons, the ground first and then from far to near."""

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
from carla_standin.profiles import Colour
from carla_standin.scene import Mesh
from carla_standin.sensors import Payload, Sensor
from carla_standin.wire import SensorType
from carla_standin.world import World

LARGEST_SIDE_PX = 4096
NEAR_M, SIGHT_M, HORIZON_M = 0.2, 150.0, 3000.0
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
        image = Image.new("RGBA", self._size, _bgra(blank or world.profile.look.sky))
        if blank is None:
            draw = ImageDraw.Draw(image)
            for _, pixels, colour in self._polygons(world):
                draw.polygon(pixels, fill=_bgra(colour))
        return struct.pack("<IIf", *self._size, self.settings["fov"]), image.tobytes()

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
