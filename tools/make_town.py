"""Write Gridley, the stand-in's town: `python tools/make_town.py > carla_standin/data/Gridley.xodr`.

A four-lane ring with rounded corners, crossed by a four-lane avenue and a two-lane street with parking.
Coordinates are OpenDRIVE's (y north, angles anticlockwise), held as complex numbers: `* 1j` turns left.
"""

import cmath
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

LANE_M, PARKING_M, SIDEWALK_M = 3.5, 2.5, 2.0
BLOCK_M = 140.0
SETBACK_M = 14.0  # from a junction's centre to where its roads begin
EAST, NORTH, WEST, SOUTH = 1 + 0j, 1j, -1 + 0j, -1j
CENTRE = 180 - 180j

Piece = tuple[float, float]  # length in metres, curvature


@dataclass(frozen=True)
class Junction:
    id: int
    centre: complex
    has_lights: bool  # else an all-way stop


@dataclass(frozen=True)
class Street:
    id: int
    start: Junction
    end: Junction
    heading: complex
    corner_radius_m: float | None = None  # of its one left bend
    lanes: int = 2  # each way
    parking: bool = False
    block_m: float = BLOCK_M

    @property
    def pieces(self) -> list[Piece]:
        if self.corner_radius_m is None:
            return [(self.block_m - 2 * SETBACK_M, 0.0)]
        return bend(self.block_m - SETBACK_M, self.block_m - SETBACK_M, self.corner_radius_m, left=True)


@dataclass(frozen=True)
class Arm:
    """One end of a street, seen from its junction."""

    street: Street
    at_start: bool

    @property
    def junction(self) -> Junction:
        return self.street.start if self.at_start else self.street.end

    @property
    def outward(self) -> complex:
        if self.at_start:
            return self.street.heading
        return -self.street.heading * (1j if self.street.corner_radius_m else 1)

    @property
    def signal_id(self) -> int:
        return 1000 + 2 * self.street.id + self.at_start

    def lane_in(self, index: int) -> int:
        """The id of a lane that enters the junction, counted from 0 at the centre line."""
        return index + 1 if self.at_start else -index - 1

    def link(self, kind: str) -> str:
        contact = "start" if self.at_start else "end"
        return f'<{kind} elementType="road" elementId="{self.street.id}" contactPoint="{contact}"/>'


MIDDLE = Junction(901, CENTRE, has_lights=True)
EAST_END = Junction(902, CENTRE + BLOCK_M * EAST, has_lights=True)
NORTH_END = Junction(903, CENTRE + BLOCK_M * NORTH, has_lights=True)
WEST_END = Junction(904, CENTRE + BLOCK_M * WEST, has_lights=True)
SOUTH_END = Junction(905, CENTRE + BLOCK_M * SOUTH, has_lights=False)
JUNCTIONS = (MIDDLE, EAST_END, NORTH_END, WEST_END, SOUTH_END)
STREETS = (
    Street(1, MIDDLE, EAST_END, EAST),
    Street(2, MIDDLE, NORTH_END, NORTH, lanes=1, parking=True),
    Street(3, MIDDLE, WEST_END, WEST),
    Street(4, MIDDLE, SOUTH_END, SOUTH, lanes=1),
    Street(5, EAST_END, NORTH_END, NORTH, corner_radius_m=30.0),
    Street(6, NORTH_END, WEST_END, WEST, corner_radius_m=80.0),
    Street(7, WEST_END, SOUTH_END, SOUTH, corner_radius_m=40.0),
    Street(8, SOUTH_END, EAST_END, EAST, corner_radius_m=55.0),
)


def arms_of(street: Street) -> list[Arm]:
    return [Arm(street, at_start) for at_start in (True, False)]


def bend(before_m: float, after_m: float, radius_m: float, left: bool) -> list[Piece]:
    """A right angle with legs of these lengths, rounded off."""
    arc = (radius_m * math.pi / 2, (1 if left else -1) / radius_m)
    return [piece for piece in ((before_m - radius_m, 0.0), arc, (after_m - radius_m, 0.0)) if piece[0] > 0]


def number(value: float) -> str:
    return f"{round(value, 8) + 0.0:.12g}"


def plan_view(point: complex, heading: complex, pieces: list[Piece]) -> str:
    geometries, s = [], 0.0
    for length, curvature in pieces:
        shape = f'<arc curvature="{number(curvature)}"/>' if curvature else "<line/>"
        geometries.append(
            f'<geometry s="{number(s)}" x="{number(point.real)}" y="{number(point.imag)}" '
            f'hdg="{number(cmath.phase(heading) % math.tau)}" length="{number(length)}">{shape}</geometry>'
        )
        turned = heading * (math.copysign(1, curvature) * 1j if curvature else 1)
        point += (turned - heading) / (1j * curvature) if curvature else heading * length
        heading, s = turned, s + length
    return f"<planView>{''.join(geometries)}</planView>"


def mark(kind: str, colour: str = "white") -> str:
    change = "both" if kind == "broken" else "none"
    return f'<roadMark sOffset="0" type="{kind}" color="{colour}" width="0.15" laneChange="{change}"/>'


def lane(lane_id: int, kind: str, width_m: float, marking: str = "none", links: str = "") -> str:
    link = f"<link>{links}</link>" if links else ""
    width = f'<width sOffset="0" a="{width_m}" b="0" c="0" d="0"/>'
    return f'<lane id="{lane_id}" type="{kind}">{link}{width}{mark(marking)}</lane>'


def road(head: str, links: str, plan: str, left: str, centre_mark: str, right: str, signals: str = "") -> str:
    return (
        f"<road {head}><link>{links}</link>{plan}"
        '<elevationProfile><elevation s="0" a="0" b="0" c="0" d="0"/></elevationProfile>'
        '<lanes><laneOffset s="0" a="0" b="0" c="0" d="0"/><laneSection s="0">'
        + (f"<left>{left}</left>" if left else "")
        + f'<center><lane id="0" type="none">{centre_mark}</lane></center><right>{right}</right>'
        + "</laneSection></lanes>"
        + (f"<signals>{signals}</signals>" if signals else "")
        + "</road>"
    )


def signal(arm: Arm, street_length_m: float) -> str:
    """The light or stop sign on the sidewalk where this arm enters its junction."""
    street = arm.street
    name, kind, dynamic = ("Light", 1000001, "yes") if arm.junction.has_lights else ("Stop", 206, "no")
    beside_m = street.lanes * LANE_M + street.parking * PARKING_M + SIDEWALK_M / 2
    s, t, facing = (0.5, beside_m, "-") if arm.at_start else (street_length_m - 0.5, -beside_m, "+")
    first, last = sorted((arm.lane_in(0), arm.lane_in(street.lanes - 1)))
    return (
        f'<signal id="{arm.signal_id}" name="{name}" s="{number(s)}" t="{t}" zOffset="0" '
        f'orientation="{facing}" dynamic="{dynamic}" country="OpenDRIVE" type="{kind}" subtype="-1">'
        f'<validity fromLane="{first}" toLane="{last}"/></signal>'
    )


def street_road(street: Street) -> str:
    length_m = sum(length for length, _ in street.pieces)
    side = [("driving", LANE_M, "broken")] * (street.lanes - 1) + [("driving", LANE_M, "solid")]
    side += [("parking", PARKING_M, "none")] * street.parking + [("sidewalk", SIDEWALK_M, "none")]
    return road(
        f'id="{street.id}" length="{number(length_m)}" junction="-1"',
        f'<predecessor elementType="junction" elementId="{street.start.id}"/>'
        f'<successor elementType="junction" elementId="{street.end.id}"/>',
        plan_view(street.start.centre + street.heading * SETBACK_M, street.heading, street.pieces),
        "".join(reversed([lane(index, *each) for index, each in enumerate(side, 1)])),
        mark("solid", "yellow"),
        "".join(lane(-index, *each) for index, each in enumerate(side, 1)),
        "".join(signal(arm, length_m) for arm in arms_of(street)),
    )


@dataclass(frozen=True)
class Manoeuvre:
    entry: Arm
    entry_lane: int
    exit: Arm
    exit_lane: int
    along_kerb: bool = False


def manoeuvres(arms: list[Arm]) -> Iterator[Manoeuvre]:
    """Left from the inner lane, right from the outer lane, straight on from every lane."""
    for entry, exit_ in itertools.permutations(arms, 2):
        turn, outer = exit_.outward / -entry.outward, entry.street.lanes - 1
        if turn == 1j:
            yield Manoeuvre(entry, 0, exit_, 0)
        elif turn == -1j:
            yield Manoeuvre(entry, outer, exit_, exit_.street.lanes - 1, along_kerb=True)
        else:
            no_right_turn = all(arm.outward != entry.outward * 1j for arm in arms)
            for index in range(outer + 1):
                yield Manoeuvre(entry, index, exit_, index, along_kerb=no_right_turn and index == outer)


def connecting_road(road_id: int, move: Manoeuvre) -> str:
    """One lane through a junction. Its reference line is the lane's left edge."""
    heading, junction = -move.entry.outward, move.entry.junction
    start = junction.centre - heading * (SETBACK_M + 1j * move.entry_lane * LANE_M)
    end = junction.centre + move.exit.outward * (SETBACK_M - 1j * move.exit_lane * LANE_M)
    chord = (end - start) / heading
    ahead_m, aside_m = chord.real, abs(chord.imag)
    pieces = bend(ahead_m, aside_m, min(ahead_m, aside_m), chord.imag > 0) if aside_m else [(ahead_m, 0.0)]
    lane_links = (
        f'<predecessor id="{move.entry.lane_in(move.entry_lane)}"/>'
        f'<successor id="{-move.exit.lane_in(move.exit_lane)}"/>'
    )
    return road(
        f'id="{road_id}" length="{number(sum(length for length, _ in pieces))}" junction="{junction.id}"',
        move.entry.link("predecessor") + move.exit.link("successor"),
        plan_view(start, heading, pieces),
        "",
        mark("none"),
        lane(-1, "driving", LANE_M, links=lane_links) + lane(-2, "sidewalk", SIDEWALK_M) * move.along_kerb,
    )


def town(name: str, crossings: Sequence[Junction], streets: Sequence[Street]) -> str:
    roads, controllers, junctions = [street_road(street) for street in streets], [], []
    road_ids = itertools.count(max(100, *(street.id + 1 for street in streets)))
    every_arm = [(arm.junction, arm) for street in streets for arm in arms_of(street)]
    for junction in crossings:
        arms, parts = [arm for owner, arm in every_arm if owner is junction], []
        for index, move in enumerate(manoeuvres(arms)):
            road_id = next(road_ids)
            roads.append(connecting_road(road_id, move))
            parts.append(
                f'<connection id="{index}" incomingRoad="{move.entry.street.id}" connectingRoad="{road_id}" '
                f'contactPoint="start"><laneLink from="{move.entry.lane_in(move.entry_lane)}" to="-1"/>'
                "</connection>"
            )
        for turn, arm in enumerate(arms if junction.has_lights else []):
            head = f'controller id="{1000 + arm.signal_id}" sequence="{turn}"'
            controllers.append(f'<{head}><control signalId="{arm.signal_id}"/></controller>')
            parts.append(f"<{head}/>")
        junctions.append(f'<junction id="{junction.id}">{"".join(parts)}</junction>')
    header = (
        f'<header revMajor="1" revMinor="4" name="{name}"><geoReference>'
        "<![CDATA[+proj=tmerc +lat_0=0 +lon_0=0 +k=1 +x_0=0 +y_0=0 +datum=WGS84 +units=m +no_defs]]>"
        "</geoReference></header>"
    )
    body = [header, *roads, *controllers, *junctions]
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', "<OpenDRIVE>", *body, "</OpenDRIVE>"])


if __name__ == "__main__":
    print(town("Gridley", JUNCTIONS, STREETS))
