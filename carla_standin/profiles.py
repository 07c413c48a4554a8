"""What differs between the CARLA releases that the stand-in imitates, as data.

Names, wire formats, steering laws and quirks follow the real servers' source or their users' reports.
The accelerations, the time to fall asleep and the colours are invented.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from carla_standin import geodesy
from carla_standin.catalogue import UNREAL_4, UNREAL_5, Catalogue
from carla_standin.geometry import ZERO
from carla_standin.wire import WireFormat

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Look:
    sky: Colour
    verge: Colour
    road: Colour
    sidewalk: Colour
    white_paint: Colour
    yellow_paint: Colour
    hedge: Colour


@dataclass(frozen=True)
class Handling:
    throttle_mps2: float
    rolling_resistance_mps2: float
    brake_mps2: float = 8.0
    full_lock_deg: float = 55.0
    steering_exponent: float = 1.0  # applied to the command after the two limits below
    steering_rise_per_s: float = math.inf
    steering_fall_per_s: float = math.inf
    sleeps_after_s: float = math.inf  # at rest; then only a push wakes the car


@dataclass(frozen=True)
class Profile:
    version: str
    engine_banner: str
    launcher: str
    map_names: Mapping[str, tuple[str, ...]]  # by file stem, where they are not just the stem
    catalogue: Catalogue
    has_weather: bool
    physics_control: list[Any]
    look: Look
    handling: Handling
    wire_format: WireFormat = field(default_factory=WireFormat)
    projection: geodesy.Projection = geodesy.mercator
    reports_invincible_walkers: bool = True  # to a collision sensor


LOOKS = {
    "0.9.15": Look(
        sky=(135, 185, 235),
        verge=(70, 135, 60),
        road=(85, 85, 90),
        sidewalk=(175, 165, 150),
        white_paint=(240, 240, 240),
        yellow_paint=(230, 190, 40),
        hedge=(35, 90, 40),
    ),
    # Sun-bleached: road, sidewalk and verge are all shades of sand.
    "0.10.0": Look(
        sky=(205, 215, 225),
        verge=(160, 145, 105),
        road=(150, 138, 118),
        sidewalk=(165, 152, 130),
        white_paint=(190, 182, 165),
        yellow_paint=(185, 160, 100),
        hedge=(115, 105, 65),
    ),
    # Another picture altogether, but the road is still a dark grey between green verges.
    "dusk": Look(
        sky=(225, 105, 70),
        verge=(40, 105, 50),
        road=(72, 72, 80),
        sidewalk=(165, 125, 135),
        white_paint=(235, 215, 215),
        yellow_paint=(225, 170, 40),
        hedge=(60, 25, 75),
    ),
}
_PHYSX = Handling(throttle_mps2=5.0, rolling_resistance_mps2=0.15)
_CHAOS = Handling(
    throttle_mps2=4.0, rolling_resistance_mps2=0.6, steering_rise_per_s=2.5, steering_fall_per_s=5.0
)
HANDLINGS = {
    "0.9.15": _PHYSX,
    "0.9.16": _PHYSX,
    "0.10.0": replace(_CHAOS, steering_exponent=2.0, sleeps_after_s=30.0),
    "1.0": _CHAOS,
}

_TORQUE_CURVE = [[0.0, 400.0], [5000.0, 400.0]]
_STEERING_CURVE = [[0.0, 1.0], [120.0, 0.67]]
_WHEEL_LOCKS_DEG = (55.0, 55.0, 0.0, 0.0)


def _physx_control() -> list[Any]:
    engine = [_TORQUE_CURVE, 6500.0, 1.0, 0.15, 2.0, 0.35]
    gearbox = [True, 0.1, 10.0, 3.2, [[4.5, 0.5, 0.65]]]
    body = [1700.0, 0.3, list(ZERO)]
    wheels = [[3.5, 0.25, lock, 35.5, 1000.0, 2000.0, 3.0, 20.0, 3000.0, ZERO] for lock in _WHEEL_LOCKS_DEG]
    return [*engine, *gearbox, *body, _STEERING_CURVE, wheels, False]


def _chaos_wheel(index: int, lock_deg: float) -> list[Any]:
    tyre = [0, ZERO, 35.5, 30.0, 30.0, 1000.0, 3.0, 1.0, 20.0, 20.0, lock_deg]
    drive = [lock_deg > 0, True, True, True, False, False, 30.0, 0, []]
    suspension = [(0.0, 0.0, -1.0), ZERO, 10.0, 10.0, 0.5, 0.5, 250.0, 50.0, 0, 0.15]
    return [*tyre, *drive, *suspension, 0, 0, 1000.0, 2000.0, index, ZERO, ZERO, ZERO]


def _chaos_control() -> list[Any]:
    engine = [_TORQUE_CURVE, 400.0, 6500.0, 800.0, 0.1, 1.0, 600.0]
    gearbox = [0, 0.5, True, 0.1, 3.2, [4.5, 2.0], [2.9], 4500.0, 2000.0, 0.9]
    body = [1700.0, 0.3, list(ZERO), 180.0, 140.0, 0.3, 0.0, [1.0, 1.0, 1.0], 10.0, 0.866]
    wheels = [_chaos_wheel(index, lock) for index, lock in enumerate(_WHEEL_LOCKS_DEG)]
    return [*engine, *gearbox, *body, _STEERING_CURVE, wheels, False]


PROFILES = {
    "0.9.15": Profile(
        version="0.9.15",
        engine_banner="4.26.2-0+++UE4+Release-4.26 522 0",
        launcher="CarlaUE4.sh",
        map_names={"Town10HD": ("Town10HD", "Town10HD_Opt")},
        catalogue=UNREAL_4,
        has_weather=True,
        physics_control=_physx_control(),
        look=LOOKS["0.9.15"],
        handling=HANDLINGS["0.9.15"],
        reports_invincible_walkers=False,
    ),
    "0.10.0": Profile(
        version="0.10.0",
        engine_banner="5.5.0-0+UE5 1013 0",
        launcher="CarlaUnreal.sh",
        map_names={"Town10HD": ("Town10HD_Opt",)},
        catalogue=UNREAL_5,
        has_weather=False,
        physics_control=_chaos_control(),
        look=LOOKS["0.10.0"],
        handling=HANDLINGS["0.10.0"],
    ),
}
PROFILES["0.9.16"] = replace(
    PROFILES["0.9.15"],
    version="0.9.16",
    wire_format=WireFormat(episode_type=17, first_attribute_type=1, has_sockets=True, box_has_actor=True),
    projection=geodesy.mirrored_transverse_mercator,
    reports_invincible_walkers=True,
)
# No 1.0 client could be had, so its wire format, blueprints and GNSS are assumed to be 0.10.0's.
PROFILES["1.0"] = replace(
    PROFILES["0.10.0"],
    version="1.0",
    engine_banner="5.8.0-0+UE5",
    map_names={town: (f"{town}_Opt",) for town in ("Town10HD", *(f"Town0{n}" for n in range(1, 8)))},
    has_weather=True,
    handling=HANDLINGS["1.0"],
)
