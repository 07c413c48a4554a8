"""The vehicles, walkers and props of each generation of CARLA, with their half sizes in metres.

Sizes follow measurements of release servers, but a car that both generations have is given one size, so that
only the look and the handling tell them apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from carla_standin.geometry import Vector


@dataclass(frozen=True)
class Model:
    extent: Vector
    base_type: str = "car"
    special_type: str = ""
    generation: int = 2  # the first has neither lights nor doors


@dataclass(frozen=True)
class Catalogue:
    vehicles: Mapping[str, Model]
    walker_numbers: range
    props: Mapping[str, Vector]


ADULT: Vector = (0.19, 0.19, 0.93)
CHILD: Vector = (0.25, 0.25, 0.55)
CHILD_NUMBERS = (*range(9, 15), 48, 49)

_LINCOLN = Model((2.446, 0.918, 0.745))
_CHARGER = Model((2.5, 0.94, 0.77))
_MINI = Model((2.28, 0.95, 0.85))
_PATROL = Model((2.78, 1.05, 1.0))
_CROWN = Model((2.68, 0.9, 0.79), special_type="taxi")
_POLICE = Model((2.62, 0.96, 0.82), special_type="emergency")
_VAN = Model((2.95, 1.0, 1.3), "van")
_AMBULANCE = Model((3.18, 1.17, 1.22), "van", "emergency")

_WIDE_BUS_STOP: Vector = (0.95, 1.94, 1.37)
_FOOD_CART: Vector = (1.14, 2.32, 1.79)
# Published routes stand a walker inside these boxes, so only a square in the middle is taken to be solid.
OPEN_SIDED = (_WIDE_BUS_STOP, _FOOD_CART)
_HAY_BALE: Vector = (0.62, 0.6, 0.6)
_COMMON_PROPS: dict[str, Vector] = {
    "standin": (0.3, 0.3, 0.5),  # no real server has it, so a client can tell
    "advertisement": (0.77, 0.14, 1.22),
    "dirtdebris01": (0.93, 0.76, 0.07),
    "dirtdebris02": (0.93, 0.76, 0.07),
    "foodcart": _FOOD_CART,
    "haybale": _HAY_BALE,
    "streetbarrier": (0.6, 0.19, 0.53),
    "trafficwarning": (1.19, 1.44, 1.78),
    "vendingmachine": (0.44, 0.55, 1.05),
    "warningaccident": (0.65, 0.53, 0.93),
    "warningconstruction": (0.65, 0.53, 0.93),
}

UNREAL_4 = Catalogue(
    vehicles={
        "lincoln.mkz_2020": _LINCOLN,
        "lincoln.mkz_2017": Model((2.451, 1.064, 0.755), generation=1),
        "dodge.charger_2020": _CHARGER,
        "mini.cooper_s_2021": _MINI,
        "mini.cooper_s": Model((1.9, 0.99, 0.74), generation=1),
        "nissan.patrol_2021": _PATROL,
        "nissan.patrol": Model((2.3, 0.97, 0.93), generation=1),  # not Unreal 5's car of that name
        "ford.crown": _CROWN,
        "audi.tt": Model((2.09, 1.0, 0.69), generation=1),
        "tesla.model3": Model((2.4, 1.08, 0.74), special_type="electric", generation=1),
        "mercedes.coupe_2020": Model((2.34, 0.91, 0.72)),
        "dodge.charger_police_2020": _POLICE,
        "mercedes.sprinter": _VAN,
        "ford.ambulance": _AMBULANCE,
        "carlamotors.carlacola": Model((2.6, 1.31, 1.23), "truck", generation=1),
        "carlamotors.firetruck": Model((4.23, 1.45, 1.91), "truck", "emergency"),
        "diamondback.century": Model((0.83, 0.29, 0.81), "bicycle", generation=1),
        "gazelle.omafiets": Model((0.92, 0.33, 0.89), "bicycle", generation=1),
        "bh.crossbike": Model((0.75, 0.43, 0.81), "bicycle", generation=1),
    },
    walker_numbers=range(1, 52),
    props={
        **_COMMON_PROPS,
        "busstop": (1.94, 0.95, 1.37),
        "busstoplb": _WIDE_BUS_STOP,
        "chainbarrier": (0.75, 0.12, 0.44),
        "constructioncone": (0.17, 0.17, 0.29),
        "container": (0.97, 0.51, 0.86),
        "haybalelb": _HAY_BALE,
    },
)

_UNREAL_5_VEHICLES = {
    "lincoln.mkz": _LINCOLN,
    "dodge.charger": _CHARGER,
    "mini.cooper": _MINI,
    "nissan.patrol": _PATROL,
    "taxi.ford": _CROWN,
    "dodgecop.charger": _POLICE,
    "sprinter.mercedes": replace(_VAN, base_type=""),
    "ambulance.ford": _AMBULANCE,
    "carlacola.actors": Model((4.0, 1.46, 2.03), "truck"),
    "firetruck.actors": Model((4.29, 1.45, 1.91), "truck"),
    "fuso.mitsubishi": Model((5.09, 1.96, 2.12), "bus"),
}
UNREAL_5 = Catalogue(
    # The least helpful reading of CARLA's sources, which disagree: a filter on either attribute finds nothing.
    vehicles={
        name: replace(each, generation=3, special_type="") for name, each in _UNREAL_5_VEHICLES.items()
    },
    walker_numbers=range(15, 52),
    props={
        **_COMMON_PROPS,
        "busstop": _WIDE_BUS_STOP,
        "chainbarrier": (0.84, 0.12, 0.35),
        "constructioncone": (0.24, 0.24, 0.36),
        "container": (2.7, 0.83, 0.67),
    },
)
