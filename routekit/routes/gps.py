"""The plan as an agent receives it: in GPS coordinates, and thinned out to target points."""

from __future__ import annotations

import math
import re
from typing import NamedTuple, Sequence

from routekit.routes.route import LANE_CHANGES, DensePoint, Point, steps_m

EARTH_RADIUS_M = 6378137.0


class GeoReference(NamedTuple):
    """Latitude and longitude of the map's origin, in degrees. The defaults are the evaluator's."""

    lat: float = 42.0
    lon: float = 2.0


def geo_reference(opendrive: str) -> GeoReference:
    element = re.search(r"<geoReference\b.*?</geoReference>", opendrive, re.DOTALL)
    tokens = re.findall(r"\+(lat|lon)_0=([-+.\deE]+)", element[0]) if element else []
    return GeoReference(**{name: float(value) for name, value in tokens})


def to_gps(origin: GeoReference, point: Point | DensePoint) -> dict[str, float]:
    """A plan item's `lat`, `lon` (degrees) and `z`, by a Mercator projection scaled at the origin."""
    scale = math.cos(origin.lat * math.pi / 180)
    radius_m = scale * EARTH_RADIUS_M
    east_m = scale * origin.lon * math.pi * EARTH_RADIUS_M / 180 + point.x
    north_m = radius_m * math.log(math.tan((90 + origin.lat) * math.pi / 360)) - point.y
    return {
        "lat": 360 * math.atan(math.exp(north_m / radius_m)) / math.pi - 90,
        "lon": east_m * 180 / (math.pi * EARTH_RADIUS_M * scale),
        "z": point.z,
    }


def downsample(route: Sequence[DensePoint], spacing_m: float) -> list[int]:
    """Indices of the target points: the ends, each new manoeuvre, and one after `spacing_m` without any."""
    kept, skipped_m = [0], 0.0
    for index, step_m in enumerate(steps_m(route), 1):
        before, option = route[index - 1].option, route[index].option
        new_manoeuvre = option in LANE_CHANGES or (option != before and before not in LANE_CHANGES)
        if new_manoeuvre or skipped_m > spacing_m or index == len(route) - 1:
            kept.append(index)
            skipped_m = 0.0
        else:
            skipped_m += step_m
    return kept
