"""From a place on the map to latitude and longitude, as each release computes it."""

import math
from collections.abc import Callable

EARTH_RADIUS_M = 6378137.0
Degrees = tuple[float, float]  # latitude, longitude
Projection = Callable[[Degrees, float, float], Degrees]  # of the map's origin, and x and y in metres


def mercator(origin: Degrees, x: float, y: float) -> Degrees:
    """True to scale at the origin, with north towards -y."""
    lat = math.radians(origin[0])
    radius_m = EARTH_RADIUS_M * math.cos(lat)
    north = math.asinh(math.tan(lat)) - y / radius_m
    return math.degrees(math.atan(math.sinh(north))), origin[1] + math.degrees(x / radius_m)


def mirrored_transverse_mercator(origin: Degrees, x: float, y: float) -> Degrees:
    """On a sphere, with UTM's scale factor and north towards +y."""
    radius_m = 0.9996 * EARTH_RADIUS_M
    east, north = x / radius_m, y / radius_m + math.radians(origin[0])
    lat, lon = math.asin(math.sin(north) / math.cosh(east)), math.atan2(math.sinh(east), math.cos(north))
    return math.degrees(lat), origin[1] + math.degrees(lon)
