"""What a camera sees, as coloured quadrilaterals in the world's frame."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from carla_standin.actors import Vehicle, Walker
from carla_standin.geometry import Footprint, Pose, Vector, turned, wrapped
from carla_standin.profiles import Colour, Look
from carla_standin.signals import GREEN, RED, YELLOW, Light
from carla_standin.town import VERGE_M, Town, pose_of
from carla_standin.world import World

SAMPLE_M = 2.0  # also the length of a dash
LONGEST_RUN = 4  # samples that a straight piece may span
PAINT_WIDTH_M = 0.2
HEDGE_HEIGHT_M = 0.8
APRON_M = 1.8  # asphalt beside a junction's lanes, to close the gaps between them
PAVED = {"driving", "parking", "shoulder", "biking", "bidirectional", "entry", "exit", "onRamp", "offRamp"}
WALKER_COLOUR, PROP_COLOUR = (200, 60, 160), (240, 120, 20)
POLE_COLOUR, GLASS_COLOUR = (50, 50, 50), (35, 45, 60)
LAMP_COLOURS = {RED: (255, 0, 0), YELLOW: (255, 200, 0), GREEN: (0, 255, 80)}
SIDE_SHADES = (0.7, 0.85, 0.7, 0.85)

Quad = tuple[Vector, Vector, Vector, Vector]
Face = tuple[Quad, Colour]


class Mesh(NamedTuple):
    corners: NDArray[np.float64]  # (n, 4, 3)
    colours: NDArray[np.int_]  # (n, 3)

    @classmethod
    def of(cls, faces: list[Face]) -> "Mesh":
        corners = np.array([quad for quad, _ in faces], float).reshape(-1, 4, 3)
        return cls(corners, np.array([colour for _, colour in faces], int).reshape(-1, 3))


class Scenery(NamedTuple):
    ground: Mesh  # in the order of painting
    hedges: Mesh


class _Sample(NamedTuple):
    pose: Pose
    half_width_m: float

    def beside(self, side: int, beyond_m: float = 0.0, up_m: float = 0.0) -> Vector:
        """A point past the lane's right (1) or left (-1) edge."""
        x, y = turned(0.0, side * (self.half_width_m + beyond_m), self.pose.yaw)
        return self.pose.x + x, self.pose.y + y, self.pose.z + up_m


@functools.cache
def scenery(town: Town, look: Look) -> Scenery:
    aprons: list[Face] = []
    sidewalks: list[Face] = []
    roads: list[Face] = []
    paint: list[Face] = []
    hedges: list[Face] = []
    for kind, waypoints in _lanes(town):
        samples = [_Sample(pose_of(each.transform), each.lane_width / 2) for each in waypoints]
        runs = list(itertools.pairwise(_thinned(samples)))
        if kind in PAVED:
            roads += [(_surface(*run), look.road) for run in runs]
        elif kind == "sidewalk":
            sidewalks += [(_surface(*run), look.sidewalk) for run in runs]
        if not waypoints[0].is_junction:
            paint += _markings(waypoints[len(waypoints) // 2], samples, look)
        elif kind == "driving":
            aprons += [(_surface(*run, APRON_M), look.road) for run in runs]
        hedges += [(quad, look.hedge) for quad in _hedges(town, runs)]
    return Scenery(Mesh.of(aprons + sidewalks + roads + paint), Mesh.of(hedges))


def actors(world: World, viewpoint: Pose, sight_m: float, carrier: object) -> Mesh:
    """Everything within sight but the camera's own carrier."""
    faces: list[Face] = []
    for each in world.bodies:
        if each is carrier or not each.is_upright or math.dist(each.pose[:3], viewpoint[:3]) > sight_m:
            continue
        body = each.drawn()
        footprint, height_m = body.footprint(), 2 * body.extent[2]
        bottom_m = body.pose.z + body.centre[2] - body.extent[2]
        if isinstance(body, Vehicle):
            colour, waist_m = body.description.attributes["color"], bottom_m + 0.6 * height_m
            cabin = footprint._replace(half_length_m=0.55 * footprint.half_length_m)
            for part in body.footprints():
                faces += _box(part, bottom_m, waist_m, colour, colour)
            faces += _box(cabin, waist_m, bottom_m + height_m, GLASS_COLOUR, colour)
        else:
            colour = WALKER_COLOUR if isinstance(body, Walker) else PROP_COLOUR
            faces += _box(footprint, bottom_m, bottom_m + height_m, colour, colour)
    for light in world.signals.lights:
        if math.dist(light.pose[:3], viewpoint[:3]) <= sight_m:
            (x, y, z), (length_m, width_m, height_m) = light.head[:3], Light.HEAD_EXTENT
            lamp = LAMP_COLOURS.get(light.state, POLE_COLOUR)
            pole, head = Footprint(x, y, 1, 0, 0.08, 0.08), Footprint(x, y, 1, 0, length_m, width_m)
            faces += _box(pole, light.pose.z, z - height_m, POLE_COLOUR, POLE_COLOUR)
            faces += _box(head, z - height_m, z + height_m, lamp, POLE_COLOUR)
    return Mesh.of(faces)


def _surface(a: _Sample, b: _Sample, beyond_m: float = 0.0) -> Quad:
    return a.beside(-1, beyond_m), a.beside(1, beyond_m), b.beside(1, beyond_m), b.beside(-1, beyond_m)


def shaded(colour: Colour, shade: float) -> Colour:
    red, green, blue = (int(channel * shade) for channel in colour)
    return red, green, blue


def _box(footprint: Footprint, bottom_m: float, top_m: float, sides: Colour, top: Colour) -> Iterator[Face]:
    a, b, c, d = footprint.corners()
    for (start, end), shade in zip(((a, b), (b, c), (c, d), (d, a)), SIDE_SHADES, strict=True):
        yield ((*start, bottom_m), (*end, bottom_m), (*end, top_m), (*start, top_m)), shaded(sides, shade)
    yield ((*a, top_m), (*b, top_m), (*c, top_m), (*d, top_m)), top


def _lanes(town: Town) -> Iterator[tuple[str, list[Any]]]:
    """Each lane's type and evenly spaced waypoints; the map lists only driving lanes by itself."""
    for road in town.root.findall("road"):
        sections = road.findall("lanes/laneSection")
        bounds = [*(float(section.get("s", 0)) for section in sections), float(road.get("length", 0))]
        for section, (start, end) in zip(sections, itertools.pairwise(bounds), strict=True):
            count = max(round((end - start) / SAMPLE_M), 1) + 1
            stations = np.linspace(start + 1e-3, end - 1e-3, count).tolist()
            for lane in section.findall("left/lane") + section.findall("right/lane"):
                ids = int(road.get("id", 0)), int(lane.get("id", 0))
                if waypoints := [each for s in stations if (each := town.map.get_waypoint_xodr(*ids, s))]:
                    yield lane.get("type", ""), waypoints


def _thinned(samples: list[_Sample]) -> Iterator[_Sample]:
    """Without most of the samples along straights."""
    for index, sample in enumerate(samples):
        if index % LONGEST_RUN == 0 or index == len(samples) - 1:
            yield sample
            continue
        before, after = samples[index - 1], samples[index + 1]
        bends = abs(wrapped(after.pose.yaw - before.pose.yaw)) > 0.5
        if bends or abs(after.half_width_m - before.half_width_m) > 0.02:
            yield sample


def _markings(waypoint: Any, samples: list[_Sample], look: Look) -> Iterator[Face]:
    """A lane paints its outer edge; the innermost lanes paint the centre line too."""
    edges = [(1, waypoint.right_lane_marking)]
    if abs(waypoint.lane_id) == 1:
        edges.append((-1, waypoint.left_lane_marking))
    half_m = PAINT_WIDTH_M / 2
    for side, marking in edges:
        if "Solid" in str(marking.type):
            pieces = list(itertools.pairwise(_thinned(samples)))
        elif "Broken" in str(marking.type):
            pieces = list(itertools.pairwise(samples))[::3]
        else:
            continue
        colour = look.yellow_paint if str(marking.color) == "Yellow" else look.white_paint
        for a, b in pieces:
            near_end = a.beside(side, -half_m), a.beside(side, half_m)
            yield (*near_end, b.beside(side, half_m), b.beside(side, -half_m)), colour


def _hedges(town: Town, runs: list[tuple[_Sample, _Sample]]) -> Iterator[Quad]:
    """Where a verge's width from this lane is no nearer to any other lane."""
    for (a, b), side in itertools.product(runs, (1, -1)):
        feet = a.beside(side, VERGE_M), b.beside(side, VERGE_M)
        if all(town.beyond_verge(*foot).depth_m > -0.3 for foot in feet):
            yield (*feet, b.beside(side, VERGE_M, HEDGE_HEIGHT_M), a.beside(side, VERGE_M, HEDGE_HEIGHT_M))
