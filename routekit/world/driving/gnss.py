"""Takes a GNSS reading from a release's own projection to that of the leaderboard's GPS plan."""

from __future__ import annotations

import carla
import numpy as np
from numpy.typing import NDArray

from routekit.routes.gps import geo_reference, to_gps
from routekit.routes.route import Point

_BASELINE_M = 1000.0
_REFINEMENTS = 5  # each divides the error by 100 or more within 20 km of the origin


class GnssConverter:
    """A release's client library has the projection that its sensor uses, so this inverts the library's."""

    def __init__(self, town: carla.Map) -> None:
        self._town, self._origin = town, geo_reference(town.to_opendrive())
        steps = [self._project(axis * _BASELINE_M) - self._project(np.zeros(2)) for axis in np.eye(2)]
        self._metres_per_degree = np.linalg.inv(np.column_stack(steps) / _BASELINE_M)

    def convert(self, latitude: float, longitude: float) -> tuple[float, float]:
        place = np.zeros(2)
        for _ in range(_REFINEMENTS):
            # The library takes 32-bit coordinates. The last step keeps what that rounding would lose.
            place = place.astype(np.float32).astype(np.float64)
            place += self._metres_per_degree @ (np.array([latitude, longitude]) - self._project(place))
        fix = to_gps(self._origin, Point(float(place[0]), float(place[1]), 0.0))
        return fix["lat"], fix["lon"]

    def _project(self, place: NDArray[np.float64]) -> NDArray[np.float64]:
        fix = self._town.transform_to_geolocation(carla.Location(float(place[0]), float(place[1]), 0.0))
        return np.array([fix.latitude, fix.longitude])
