"""The blueprint library: what can be spawned, with which attributes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from carla_standin.catalogue import ADULT, CHILD, CHILD_NUMBERS, Model
from carla_standin.errors import Refused
from carla_standin.geometry import ZERO, Vector
from carla_standin.profiles import Profile
from carla_standin.wire import WireFormat, read_number

Value = bool | int | float | str | tuple[int, ...]  # a tuple is a colour

PAINTS = ((20, 40, 150), (170, 25, 25), (235, 235, 235), (20, 20, 20))
_MEASURING: dict[str, Value] = {"sensor_tick": 0.0, "noise_seed": 0}
_CAMERA: dict[str, Value] = {
    **{"sensor_tick": 0.0, "image_size_x": 800, "image_size_y": 600, "fov": 90.0},
    **{"lens_circle_multiplier": 0.0, "lens_circle_falloff": 5.0},  # accepted, and not drawn
}
SENSORS: dict[str, dict[str, Value]] = {
    "other.collision": {},
    "other.lane_invasion": {},  # the client computes it
    "camera.rgb": {**_CAMERA, "chromatic_aberration_intensity": 0.0, "chromatic_aberration_offset": 0.0},
    "camera.depth": _CAMERA,
    "camera.semantic_segmentation": _CAMERA,
    "lidar.ray_cast": {
        **_MEASURING,
        "channels": 32,
        "range": 10.0,
        "points_per_second": 56000,
        "rotation_frequency": 10.0,
        "upper_fov": 10.0,
        "lower_fov": -30.0,
        "atmosphere_attenuation_rate": 0.004,
        "dropoff_general_rate": 0.45,
        "dropoff_intensity_limit": 0.8,
        "dropoff_zero_intensity": 0.4,
        "noise_stddev": 0.0,
    },
    "other.radar": {
        **_MEASURING,
        "horizontal_fov": 30.0,
        "vertical_fov": 30.0,
        "range": 100.0,
        "points_per_second": 1500,
    },
    "other.gnss": {
        **_MEASURING,
        **{f"noise_{axis}_{kind}": 0.0 for axis in ("lat", "lon", "alt") for kind in ("bias", "stddev")},
    },
    "other.imu": {
        **_MEASURING,
        **{
            f"noise_{kind}_{axis}": 0.0
            for kind in ("accel_stddev", "gyro_stddev", "gyro_bias")
            for axis in "xyz"
        },
    },
}
_WIRE_TYPES = {bool: 0, int: 1, float: 2, str: 3, tuple: 4}


@dataclass(frozen=True)
class Blueprint:
    id: str
    extent: Vector = ZERO
    settable: Mapping[str, Value] = field(default_factory=dict)
    fixed: Mapping[str, Value] = field(default_factory=dict)

    def definition(self, uid: int, wire_format: WireFormat) -> list[Any]:
        attributes = [
            [*_attribute(name, value, wire_format), _recommended(value), name in self.settable, False]
            for name, value in {**self.settable, **self.fixed}.items()
        ]
        return [uid, self.id, self.id.replace(".", ","), attributes]

    def described(self, chosen: Mapping[str, str]) -> "Description":
        """This blueprint with the client's choices, which arrive as text."""
        values = dict(self.settable)
        for name in [name for name in values if name in chosen]:
            try:
                values[name] = _parse(chosen[name], like=values[name])
            except ValueError:
                raise Refused(f"{self.id}: {chosen[name]!r} is not a valid {name}") from None
        return Description(self.id, self.extent, {**values, **self.fixed})


@dataclass(frozen=True)
class Description:
    """What one actor is."""

    type_id: str
    extent: Vector = ZERO
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def encoded(self, wire_format: WireFormat) -> list[Any]:
        attributes = [_attribute(name, value, wire_format) for name, value in self.attributes.items()]
        return [0, self.type_id, attributes]


def library(profile: Profile) -> dict[str, Blueprint]:
    return {blueprint.id: blueprint for blueprint in _blueprints(profile)}


def _blueprints(profile: Profile) -> Iterator[Blueprint]:
    for name, model in profile.catalogue.vehicles.items():
        yield _vehicle(name, model)
    for number in profile.catalogue.walker_numbers:
        is_child = number in CHILD_NUMBERS
        yield Blueprint(
            f"walker.pedestrian.{number:04}",
            CHILD if is_child else ADULT,
            {"role_name": "pedestrian", "is_invincible": True},
            {"age": "child" if is_child else "adult", "generation": 2},
        )
    for name, extent in profile.catalogue.props.items():
        yield Blueprint(f"static.prop.{name}", extent, {"role_name": "prop"})
    yield Blueprint(
        "static.prop.mesh", (2.3, 0.9, 0.75), {"role_name": "prop", "mesh_path": "", "scale": 1.0}
    )
    for name, attributes in SENSORS.items():
        yield Blueprint(f"sensor.{name}", ZERO, {"role_name": "front", **attributes})


def _vehicle(name: str, model: Model) -> Blueprint:
    return Blueprint(
        f"vehicle.{name}",
        model.extent,
        {"role_name": "autopilot", "color": PAINTS[0], "sticky_control": True},
        {
            "base_type": model.base_type,
            "special_type": model.special_type,
            "object_type": "",
            "generation": model.generation,
            "number_of_wheels": 2 if model.base_type == "bicycle" else 4,
            "has_lights": model.generation > 1,
            "has_dynamic_doors": model.generation > 1,
        },
    )


def _attribute(name: str, value: Value, wire_format: WireFormat) -> list[Any]:
    return [name, wire_format.first_attribute_type + _WIRE_TYPES[type(value)], _text(value)]


def _text(value: Value) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _recommended(value: Value) -> list[str]:
    return [_text(each) for each in (PAINTS if isinstance(value, tuple) else [value])]


def _parse(text: str, like: Value) -> Value:
    if isinstance(like, str):
        return text
    if isinstance(like, bool):
        return text.lower() == "true"
    if isinstance(like, tuple):
        red, green, blue = (int(channel) % 256 for channel in text.split(","))
        return red, green, blue
    number = float(text)
    return int(number) if isinstance(like, int) and abs(number) < 2**32 else read_number(number)
