"""Replaces the `carla` module where no client is installed. It has only the value types, which round to float32."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from routekit.agents.bridge.no_world import LiveWorldWanted
from routekit.float32 import distance, dot, single

_RADIANS_PER_DEGREE = single(single(math.pi) / 180)


class NotSupplied(AttributeError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is not among the value types that the bridge supplies; "
            "install a CARLA client, of any version, in the agent's environment"
        )


def __getattr__(name: str) -> Any:
    raise NotSupplied(f"carla.{name}")


class _Value:
    """Base of the value types. `_defaults` gives the fields' order and types, and values are converted to those."""

    _defaults: ClassVar[dict[str, Any]]

    def __init__(self, *given: Any, **named: Any) -> None:
        if len(given) > len(self._defaults) or not named.keys() <= self._defaults.keys():
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._defaults)}")
        for name, value in {**self._defaults, **dict(zip(self._defaults, given)), **named}.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        kind: Any = type(self._defaults.get(name))
        if kind is float:
            value = single(value)
        elif name in self._defaults:
            value = kind(*value._fields()) if issubclass(kind, _Value) else kind(value)
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        raise NotSupplied(f"carla.{type(self).__name__}.{name}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Value) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in vars(self).items())})"

    def _fields(self) -> Any:
        return tuple(getattr(self, name) for name in self._defaults)


class Vector3D(_Value):
    _defaults: ClassVar[dict[str, Any]] = {"x": 0.0, "y": 0.0, "z": 0.0}

    def __add__(self, other: Vector3D) -> Vector3D:
        return type(self)(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vector3D) -> Vector3D:
        return type(self)(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> Vector3D:
        return Vector3D(*(part * single(factor) for part in self._fields()))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Vector3D:
        return Vector3D(*(part / single(divisor) for part in self._fields()))

    def dot(self, other: Vector3D) -> float:
        return dot(self._fields(), other._fields())

    def squared_length(self) -> float:
        return self.dot(self)

    def length(self) -> float:
        return self.distance(Vector3D())

    def distance(self, other: Vector3D) -> float:
        return distance(self._fields(), other._fields())


class Location(Vector3D):
    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(
            *(given[0]._fields() if given and isinstance(given[0], Vector3D) else given), **named
        )


class Rotation(_Value):
    _defaults: ClassVar[dict[str, Any]] = {"pitch": 0.0, "yaw": 0.0, "roll": 0.0}

    def get_forward_vector(self) -> Vector3D:
        return Vector3D(*self._matrix()[:, 0])

    def get_right_vector(self) -> Vector3D:
        return Vector3D(*self._matrix()[:, 1])

    def get_up_vector(self) -> Vector3D:
        return Vector3D(*self._matrix()[:, 2])

    def _matrix(self) -> NDArray[np.float32]:
        """Roll about x, then pitch about y, then yaw about z, with CARLA's signs."""
        matrix = np.eye(3, dtype=np.float32)
        for degrees, (source, target) in ((self.yaw, (0, 1)), (self.pitch, (0, 2)), (self.roll, (2, 1))):
            angle, turn = single(degrees * _RADIANS_PER_DEGREE), np.eye(3, dtype=np.float32)
            turn[source, source] = turn[target, target] = math.cos(angle)
            turn[target, source], turn[source, target] = math.sin(angle), -math.sin(angle)
            matrix = (matrix[:, :, None] * turn).sum(axis=1)  # `@` may fuse, and so round otherwise
        return matrix


class Transform(_Value):
    _defaults: ClassVar[dict[str, Any]] = {"location": Location(), "rotation": Rotation()}

    def get_forward_vector(self) -> Any:
        return self.rotation.get_forward_vector()

    def get_right_vector(self) -> Any:
        return self.rotation.get_right_vector()

    def get_up_vector(self) -> Any:
        return self.rotation.get_up_vector()

    def get_matrix(self) -> Any:
        matrix = np.eye(4, dtype=np.float32)
        matrix[:3, :3], matrix[:3, 3] = self.rotation._matrix(), self.location._fields()
        return matrix.tolist()

    def get_inverse_matrix(self) -> Any:
        return np.linalg.inv(self.get_matrix()).astype(np.float32).tolist()

    def transform(self, point: Vector3D) -> Vector3D:
        """Convert the point to world coordinates in place, as the client does, and return a copy."""
        turned = (self.rotation._matrix() * np.array(point._fields(), np.float32)).sum(axis=1)
        point.x, point.y, point.z = turned + np.array(self.location._fields(), np.float32)
        return Vector3D(*point._fields())


class BoundingBox(_Value):
    _defaults: ClassVar[dict[str, Any]] = {
        "location": Location(),
        "extent": Vector3D(),
        "rotation": Rotation(),
    }


class Color(_Value):
    _defaults: ClassVar[dict[str, Any]] = {"r": 0, "g": 0, "b": 0, "a": 255}


class VehicleControl(_Value):
    _defaults: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(("throttle", "steer", "brake"), 0.0),
        **dict.fromkeys(("hand_brake", "reverse", "manual_gear_shift"), False),
        "gear": 0,
    }


class _Live:
    """A class that needs a server. Agents may name it in annotations and `isinstance`, but cannot create one."""

    name = property()

    def __init__(self, *_: Any, **__: Any) -> None:
        raise LiveWorldWanted(f"carla.{type(self).__name__}")


for _name in (
    "Actor",
    "ActorList",
    "Client",
    "Map",
    "TrafficLight",
    "Vehicle",
    "Walker",
    "Waypoint",
    "World",
):
    globals()[_name] = type(_name, (_Live,), {})
