"""The sensors that an agent may have, their attributes, and the check of its list. Needs no `carla`."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CAMERA = "sensor.camera.rgb"
DEPTH = "sensor.camera.depth"
SEMANTIC = "sensor.camera.semantic_segmentation"
LIDAR = "sensor.lidar.ray_cast"
RADAR = "sensor.other.radar"
GNSS = "sensor.other.gnss"
IMU = "sensor.other.imu"
SPEEDOMETER = "sensor.speedometer"
OPENDRIVE = "sensor.opendrive_map"
CAMERAS = (CAMERA, DEPTH, SEMANTIC)
RENDERED = (*CAMERAS, LIDAR, RADAR)  # in a crossed episode, these are on the rendering server

TRACKS = ("SENSORS", "MAP", "SENSORS_QUALIFIER", "MAP_QUALIFIER")
_PLACE = ("x", "y", "z")
_POSE = (*_PLACE, "roll", "pitch", "yaw")
_POSITIVE = ("width", "height", "fov", "horizontal_fov", "vertical_fov", "reading_frequency")
_FROM_SPEC = re.compile(r"\{(\w+)\}")
_ATTRIBUTES_KEY = "blueprint_attributes"

Spec = Any  # one item of the agent's `sensors()`: a dict, once `SensorRules.first_fault` has passed the list


class SensorKind(NamedTuple):
    """A type that we can serve, as the official leaderboard 2.0 has it."""

    listed_as: str  # in a results file
    limit: int
    qualifier_limit: int
    keys: tuple[str, ...]  # that its spec must have, besides those that its attributes name
    attributes: dict[str, str]  # of its blueprint; `{key}` stands for that key of the spec


_PICTURE = {"image_size_x": "{width}", "image_size_y": "{height}", "fov": "{fov}"}
_LIDAR = {
    "range": "85",
    "rotation_frequency": "10",
    "channels": "64",
    "upper_fov": "10",
    "lower_fov": "-30",
    "points_per_second": "600000",
    "atmosphere_attenuation_rate": "0.004",
    "dropoff_general_rate": "0.45",
    "dropoff_intensity_limit": "0.8",
    "dropoff_zero_intensity": "0.4",
}
_RADAR = {
    "horizontal_fov": "{horizontal_fov}",
    "vertical_fov": "{vertical_fov}",
    "points_per_second": "1500",
    "range": "100",
}
_GNSS = {
    **{f"noise_{axis}_stddev": "5e-06" for axis in ("lat", "lon", "alt")},
    **{f"noise_{axis}_bias": "0.0" for axis in ("lat", "lon", "alt")},
}
_IMU = {
    "noise_accel_stddev_x": "0.001",
    "noise_accel_stddev_y": "0.001",
    "noise_accel_stddev_z": "0.015",
    **{f"noise_gyro_stddev_{axis}": "0.001" for axis in _PLACE},
}
KINDS = {
    CAMERA: SensorKind("carla_camera", 8, 4, _POSE, _PICTURE),
    DEPTH: SensorKind("carla_camera", 0, 0, _POSE, _PICTURE),
    SEMANTIC: SensorKind("carla_camera", 0, 0, _POSE, _PICTURE),
    LIDAR: SensorKind("carla_lidar", 2, 1, _POSE, _LIDAR),
    RADAR: SensorKind("carla_radar", 4, 2, _POSE, _RADAR),
    GNSS: SensorKind("carla_gnss", 1, 1, _PLACE, _GNSS),
    IMU: SensorKind("carla_imu", 1, 1, _POSE, _IMU),
    SPEEDOMETER: SensorKind("carla_speedometer", 1, 1, (), {}),
    OPENDRIVE: SensorKind("carla_opendrive_map", 1, 1, ("reading_frequency",), {}),
}
RENDERED_AS_LISTED = frozenset(KINDS[kind].listed_as for kind in RENDERED)


def _official(name: str) -> dict[str, Any]:
    return {type_id: getattr(kind, name) for type_id, kind in KINDS.items()}


@dataclass(frozen=True)
class SensorRules:
    """What one evaluator allows and sets, by sensor type. None is no limit."""

    radius_m: float | None = 3.0
    limits: dict[str, int | None] = field(default_factory=lambda: _official("limit"))
    qualifier_limits: dict[str, int | None] = field(default_factory=lambda: _official("qualifier_limit"))
    attributes: dict[str, dict[str, str]] = field(default_factory=lambda: _official("attributes"))

    def with_attributes(self, spec: Spec) -> Spec:
        """A copy that carries its blueprint's attributes to whichever process spawns it."""
        filled = {
            name: _FROM_SPEC.sub(lambda match: str(spec[match[1]]), text)
            for name, text in self.attributes[spec["type"]].items()
        }
        return {**spec, _ATTRIBUTES_KEY: filled}

    def first_fault(self, specs: Any, track: str) -> str | None:
        """Why the evaluator would reject this list on that track, with the remedy; or None."""
        if not isinstance(specs, (list, tuple)):
            return f"it must return a list of dicts, not {type(specs).__name__}"
        for number, spec in enumerate(specs, 1):
            if not isinstance(spec, dict) or not all(
                isinstance(spec.get(key), str) for key in ("type", "id")
            ):
                return f"item {number} must be a dict with a 'type' and an 'id', both text"
            if fault := self._fault_of(spec, track):
                return f"sensor {spec['id']!r} {fault}"
        for name, count in Counter(spec["id"] for spec in specs).items():
            if count > 1:
                return f"{count} sensors have the id {name!r}; give each its own"
        limits = self.qualifier_limits if track.endswith("QUALIFIER") else self.limits
        for name, count in Counter(spec["type"] for spec in specs).items():
            limit = limits[name]
            if limit is not None and count > limit:
                return (
                    f"it lists {count} of {name}, and track {track} allows {limit}; if its own evaluator allows "
                    f"more, set `agent.sensor_limits: {{{name}: {count}}}`"
                )
        return None

    def _fault_of(self, spec: Spec, track: str) -> str | None:
        kind = KINDS.get(spec["type"])
        if kind is None:
            return f"has the type {spec['type']!r}; the types that can be served are {', '.join(KINDS)}"
        if spec["type"] == OPENDRIVE and track == "SENSORS":
            return "is the map, which track SENSORS forbids; set `self.track = Track.MAP`"
        for key in (*kind.keys, *_FROM_SPEC.findall(" ".join(self.attributes[spec["type"]].values()))):
            if not _is_number(spec.get(key)):
                return f"needs a number under {key!r}"
            if key in _POSITIVE and float(spec[key]) <= 0:
                return f"needs {key!r} above 0"
        if self.radius_m is not None and all(_is_number(spec.get(axis)) for axis in _PLACE):
            distance_m = math.sqrt(sum(float(spec[axis]) ** 2 for axis in _PLACE))
            if distance_m > self.radius_m:
                return (
                    f"is {distance_m:.1f} m from the car, and the limit is {self.radius_m:g} m; if the agent's own "
                    f"evaluator allows more, set `agent.sensor_radius_m: {math.ceil(distance_m)}`"
                )
        return None


def blueprint_attributes(spec: Spec) -> dict[str, str]:
    """Those that the spec carries, else the official ones."""
    return dict((spec if _ATTRIBUTES_KEY in spec else SensorRules().with_attributes(spec))[_ATTRIBUTES_KEY])


def _is_number(value: Any) -> bool:
    try:
        return math.isfinite(float(value))
    except (TypeError, ValueError):
        return False
