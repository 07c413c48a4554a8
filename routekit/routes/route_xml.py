"""Route files. Reads the leaderboard's 1.0 and 2.x forms (Bench2Drive's is 2.x); writes the 2.x form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable
from xml.etree.ElementTree import Element

from routekit.errors import InputError
from routekit.routes.route import Point, Route, Scenario, Trigger, Weather
from routekit.routes.safe_xml import parse_xml, read_limited

MAX_FILE_MB = 16
MAX_NUMBER = 1e6

# Every field of carla.WeatherParameters, at the value that the evaluator gives it unless a route does.
DEFAULT_WEATHER = {
    "cloudiness": 50.0,
    "precipitation": 0.0,
    "precipitation_deposits": 0.0,
    "wind_intensity": 0.0,
    "sun_azimuth_angle": 0.0,
    "sun_altitude_angle": 70.0,
    "fog_density": 0.0,
    "fog_distance": 0.0,
    "fog_falloff": 0.0,
    "wetness": 0.0,
    "scattering_intensity": 0.0,
    "mie_scattering_scale": 0.0,
    "rayleigh_scattering_scale": 0.0331,
    "dust_storm": 0.0,
}


@dataclass(frozen=True)
class Entry:
    """A route, and what its element says that a `Route` cannot hold."""

    route: Route
    broken_weather: str | None = None  # why the evaluator would crash; the route then has no weather
    unknown_weather_fields: tuple[str, ...] = ()  # the evaluator ignores them


def read_routes(path: Path | str) -> list[Route]:
    """The routes in file order. Whether they can be driven on a map is for `routes check` to say."""
    entries = read_entries(path)
    for entry in entries:
        if entry.broken_weather:
            raise InputError(
                f"{path}: route {entry.route.id!r}: {entry.broken_weather}; "
                "fix it, or let `orchestrator routes check --repair` write a copy without it"
            )
    return [entry.route for entry in entries]


def read_entries(path: Path | str) -> list[Entry]:
    """Like `read_routes`, but a broken weather block is reported instead of refused."""
    root = parse_xml(read_limited(Path(path), MAX_FILE_MB), str(path))
    entries = []
    for position, element in enumerate(root.iter("route"), 1):
        try:
            entries.append(_entry(element))
        except ValueError as error:
            name = f"route {element.get('id')!r}" if element.get("id") else f"<route> number {position}"
            raise InputError(f"{path}: {name}: {error}") from None
    if not entries:
        raise InputError(f"{path} has no <route> element (its root is <{root.tag}>); give a route file")
    return entries


def routes_xml(routes: Iterable[Route]) -> str:
    """The routes as a file for the 2.x evaluator. Numbers are written so that they read back exactly."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<routes>"]
    for route in routes:
        lines.append(f"  <route id={_quoted(route.id)} town={_quoted(route.town)}>")
        if route.weathers:
            rows = [{"route_percentage": share, **parameters} for share, parameters in route.weathers]
            lines += _block("weathers", "weather", rows)
        lines += _block("waypoints", "position", [point._asdict() for point in route.keypoints])
        lines += [*_scenarios_block(route.scenarios), "  </route>"]
    return "\n".join([*lines, "</routes>", ""])


def _quoted(text: str) -> str:
    # Imported here because it loads urllib and ssl, which would slow every process that only reads routes.
    from xml.sax.saxutils import quoteattr

    return quoteattr(text)


def _block(outer: str, inner: str, rows: list[dict[str, float]]) -> list[str]:
    attributes = (" ".join(f'{name}="{float(value)!r}"' for name, value in row.items()) for row in rows)
    return [f"    <{outer}>", *(f"      <{inner} {text}/>" for text in attributes), f"    </{outer}>"]


def _scenarios_block(scenarios: tuple[Scenario, ...]) -> list[str]:
    if not scenarios:
        return ["    <scenarios/>"]  # the evaluator crashes without the empty element
    lines = []
    for name, kind, trigger, parameters in scenarios:
        place = {axis: repr(float(value)) for axis, value in trigger._asdict().items()} if trigger else None
        lines.append(f"      <scenario name={_quoted(name)} type={_quoted(kind)}>")
        for tag, values in {**({"trigger_point": place} if place else {}), **parameters}.items():
            attributes = "".join(f" {key}={_quoted(value)}" for key, value in values.items())
            lines.append(f"        <{tag}{attributes}/>")
        lines.append("      </scenario>")
    return ["    <scenarios>", *lines, "    </scenarios>"]


def _entry(element: Element) -> Entry:
    route_id, town, keypoints = _text(element, "id"), _text(element, "town"), _keypoints(element)
    scenarios = tuple(_scenario(item, n) for n, item in enumerate(_scenario_elements(element), 1))
    try:
        weathers, broken = _weathers(element), None
    except ValueError as error:
        weathers, broken = (), f"broken weather block: {error}"
    named = {name for weather in element.iter("weather") for name in weather.attrib}
    unknown = named - {*DEFAULT_WEATHER, "route_percentage", "id"}
    return Entry(Route(route_id, town, keypoints, weathers, scenarios), broken, tuple(sorted(unknown)))


def _scenario_elements(route: Element) -> list[Element]:
    """The route's <scenario> elements. A misplaced or misspelt one is refused, as the evaluator would ignore it."""
    found = route.findall("scenarios//scenario")
    read = set(found)
    for element in route.iter():
        is_scenario = element.tag.lower() == "scenario" or element.find("trigger_point") is not None
        if is_scenario and element not in read:
            raise ValueError(f"<{element.tag:.40}> would be ignored; make it a <scenario> inside <scenarios>")
    return found


def _scenario(element: Element, number: int) -> Scenario:
    """Read a <scenario> as the evaluator does: its first trigger, and the last of any other repeated child."""
    kind = _text(element, "type")
    name = _text(element, "name") if element.get("name", "").strip() else f"{kind}_{number}"
    point = element.find("trigger_point")
    try:
        trigger = None if point is None else Trigger(*(_number(point, axis) for axis in Trigger._fields))
    except ValueError as error:
        raise ValueError(f"scenario {name!r:.60}: {error}") from None
    parameters = {
        child.tag: {key: value for key, value in child.attrib.items() if ":" not in key}
        for child in element
        if child.tag != "trigger_point" and ":" not in child.tag  # no class reads a name with a prefix
    }
    return Scenario(name, kind, trigger, parameters)


def _keypoints(route: Element) -> tuple[Point, ...]:
    elements = route.findall("waypoints//position") or route.findall(".//waypoint")  # 2.x, or 1.0
    if len(elements) < 2:
        raise ValueError(f"it has {len(elements)} keypoints; give <waypoints> at least two <position x y z>")
    points = []
    for number, element in enumerate(elements, 1):
        try:
            points.append(Point(*(_number(element, axis) for axis in "xyz")))
        except ValueError as error:
            raise ValueError(f"keypoint {number}: {error}") from None
    return tuple(points)


def _weathers(route: Element) -> tuple[Weather, ...]:
    block = route.find("weathers")
    if block is None:
        constant = route.find("weather")  # the 1.0 form
        return () if constant is None else (Weather(0.0, _parameters(constant)),)
    weathers = [
        Weather(_number(item, "route_percentage"), _parameters(item)) for item in block.iter("weather")
    ]
    weathers.sort(key=lambda weather: weather.route_percentage)
    shares = [weather.route_percentage for weather in weathers]
    if not shares:
        raise ValueError("<weathers> is empty")
    if len(shares) > 1 and (shares[0], shares[-1]) != (0, 100):
        raise ValueError(f"route_percentage must run from 0 to 100, not from {shares[0]:g} to {shares[-1]:g}")
    if len(set(shares)) < len(shares):
        raise ValueError("two entries have the same route_percentage")
    return tuple(weathers)


def _parameters(weather: Element) -> dict[str, float]:
    return {name: _number(weather, name) for name in weather.attrib if name in DEFAULT_WEATHER}


def _text(element: Element, name: str) -> str:
    text = element.get(name, "").strip()
    if not text:
        raise ValueError(f"<{element.tag}> needs the attribute {name}")
    if not text.isprintable():
        raise ValueError(f"{name}={text[:40]!r} holds a control character; remove it")
    return text


def _number(element: Element, name: str) -> float:
    text = _text(element, name)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= MAX_NUMBER:
        raise ValueError(f"{name}={text[:40]!r} must be a number like -12.5, at most a million in size")
    return value
