"""The sensors that the leaderboard allows, and the check of an agent's list. Needs no `carla`."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

CAMERA = "sensor.camera.rgb"
LIDAR = "sensor.lidar.ray_cast"
RADAR = "sensor.other.radar"
GNSS = "sensor.other.gnss"
IMU = "sensor.other.imu"
SPEEDOMETER = "sensor.speedometer"
OPENDRIVE = "sensor.opendrive_map"
RENDERED = (CAMERA, LIDAR, RADAR)  # in a crossed episode, these are on the rendering server

TRACKS = ("SENSORS", "MAP", "SENSORS_QUALIFIER", "MAP_QUALIFIER")
_PLACE = ("x", "y", "z")
_POSE = (*_PLACE, "roll", "pitch", "yaw")

Spec = Any  # one item of the agent's `sensors()`: a dict, once `first_fault` has passed the list


@dataclass(frozen=True)
class SensorKind:
    listed_as: str  # in a results file
    limit: int
    qualifier_limit: int
    keys: tuple[str, ...] = ()  # required, besides those in `chosen`
    chosen: dict[str, str] = field(default_factory=dict)  # blueprint attribute: the key that sets it
    fixed: dict[str, float] = field(default_factory=dict)  # blueprint attributes that no agent can change


KINDS = {
    CAMERA: SensorKind(
        "carla_camera", 8, 4, _POSE, chosen={"image_size_x": "width", "image_size_y": "height", "fov": "fov"}
    ),
    LIDAR: SensorKind(
        "carla_lidar",
        2,
        1,
        _POSE,
        fixed={
            "range": 85,
            "rotation_frequency": 10,
            "channels": 64,
            "upper_fov": 10,
            "lower_fov": -30,
            "points_per_second": 600_000,
            "atmosphere_attenuation_rate": 0.004,
            "dropoff_general_rate": 0.45,
            "dropoff_intensity_limit": 0.8,
            "dropoff_zero_intensity": 0.4,
        },
    ),
    RADAR: SensorKind(
        "carla_radar",
        4,
        2,
        _POSE,
        chosen={"horizontal_fov": "horizontal_fov", "vertical_fov": "vertical_fov"},
        fixed={"points_per_second": 1500, "range": 100},
    ),
    GNSS: SensorKind(
        "carla_gnss",
        1,
        1,
        _PLACE,
        fixed={
            **{f"noise_{axis}_stddev": 0.000005 for axis in ("lat", "lon", "alt")},
            **{f"noise_{axis}_bias": 0.0 for axis in ("lat", "lon", "alt")},
        },
    ),
    IMU: SensorKind(
        "carla_imu",
        1,
        1,
        _POSE,
        fixed={
            "noise_accel_stddev_x": 0.001,
            "noise_accel_stddev_y": 0.001,
            "noise_accel_stddev_z": 0.015,
            **{f"noise_gyro_stddev_{axis}": 0.001 for axis in _PLACE},
        },
    ),
    SPEEDOMETER: SensorKind("carla_speedometer", 1, 1),
    OPENDRIVE: SensorKind("carla_opendrive_map", 1, 1, ("reading_frequency",)),
}


def blueprint_attributes(spec: Spec) -> dict[str, float]:
    kind = KINDS[spec["type"]]
    return {**kind.fixed, **{attribute: spec[key] for attribute, key in kind.chosen.items()}}


def first_fault(specs: Any, track: str, mount_radius_m: float) -> str | None:
    """Why the leaderboard would reject this list on that track, or None."""
    if not isinstance(specs, (list, tuple)):
        return f"it must return a list of dicts, not {type(specs).__name__}"
    for number, spec in enumerate(specs, 1):
        if not isinstance(spec, dict) or not all(isinstance(spec.get(key), str) for key in ("type", "id")):
            return f"item {number} must be a dict with a 'type' and an 'id', both text"
        fault = _fault_of(spec, track, mount_radius_m)
        if fault:
            return f"sensor {spec['id']!r} {fault}"
    for name, count in Counter(spec["id"] for spec in specs).items():
        if count > 1:
            return f"{count} sensors have the id {name!r}; give each its own"
    for name, count in Counter(spec["type"] for spec in specs).items():
        limit = KINDS[name].qualifier_limit if track.endswith("QUALIFIER") else KINDS[name].limit
        if count > limit:
            return f"it lists {count} of {name}, and track {track} allows {limit}"
    return None


def _fault_of(spec: Spec, track: str, mount_radius_m: float) -> str | None:
    kind = KINDS.get(spec["type"])
    if kind is None:
        return f"has the type {spec['type']!r}; the leaderboard allows {', '.join(KINDS)}"
    if spec["type"] == OPENDRIVE and track == "SENSORS":
        return "is the map, which track SENSORS forbids; set `self.track = Track.MAP`"
    for key in (*kind.keys, *kind.chosen.values()):
        if not _is_number(spec.get(key)):
            return f"needs a number under {key!r}"
        if key not in _POSE and float(spec[key]) <= 0:
            return f"needs {key!r} above 0"
    if all(_is_number(spec.get(axis)) for axis in _PLACE):
        distance_m = math.sqrt(sum(float(spec[axis]) ** 2 for axis in _PLACE))
        if distance_m > mount_radius_m:
            return f"is {distance_m:.1f} m from the car, and this agent profile allows {mount_radius_m:g} m"
    return None


def _is_number(value: Any) -> bool:
    try:
        return math.isfinite(float(value))
    except (TypeError, ValueError):
        return False
