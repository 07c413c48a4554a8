"""The stand-in's town, variants of it, and places on it."""

import functools
import random
import re
from xml.etree import ElementTree

from routekit.planner import Planner
from routekit.routes.route import Point, Route
from routekit.routes.route_xml import routes_xml
from tests.support import ROOT

FILE = ROOT / "carla_standin/data/Gridley.xodr"
TEXT = FILE.read_text()

# The four-lane avenue runs along y=180 and the two-lane street along x=180. They cross from 166 to 194.
EAST_Y, WEST_Y, NORTH_X = 181.75, 178.25, 181.75
STRAIGHT = [(100, EAST_Y), (240, EAST_Y)]
LEFT = [(100, EAST_Y), (NORTH_X, 120)]


@functools.cache
def planner(text=TEXT):
    return Planner(text)


def route(places, route_id="0", **fields):
    return Route(route_id, "Gridley", tuple(Point(float(x), float(y), 0.0) for x, y in places), **fields)


def route_file(path, *routes):
    path.write_text(routes_xml(routes))
    return path


def shuffled(seed):
    """The same roads and junction connections, in another order in the file."""
    root, rng = ElementTree.fromstring(TEXT), random.Random(seed)
    for parent, tag in [(root, "road"), *((junction, "connection") for junction in root.findall("junction"))]:
        items = parent.findall(tag)
        drawn = iter(rng.sample(items, len(items)))
        parent[:] = [next(drawn) if item.tag == tag else item for item in parent]
    return ElementTree.tostring(root, encoding="unicode")


def shifted(south_m):
    return re.sub(
        r'(<geometry [^>]*? y=")([^"]+)', lambda found: f"{found[1]}{float(found[2]) - south_m}", TEXT
    )


def without_junctions():
    return re.sub(r'<junction .*?</junction>|<road [^>]*junction="\d.*?</road>', "", TEXT, flags=re.DOTALL)
