"""The checks that need no map: ids, scenarios, and what an engine lacks."""

import re
from collections.abc import Collection, Iterator, Sequence

from orchestrator.config.engines import STANDIN_TOWN
from orchestrator.routes.findings import Finding
from routekit.routes.route import Route
from routekit.routes.route_xml import DEFAULT_WEATHER


def check_ids(routes: Sequence[Route]) -> dict[int, Finding]:
    """The unusable ids, by the route's position. The evaluator sorts and selects ids as integers."""
    findings, seen = {}, set()
    for position, route in enumerate(routes):
        if not re.fullmatch(r"[0-9]{1,18}", route.id):
            findings[position] = Finding(route.id, "its id is not a whole number; give it one")
        elif int(route.id) in seen:
            findings[position] = Finding(route.id, "an earlier route has the same id; give it another")
        else:
            seen.add(int(route.id))
    return findings


def check_towns(routes: Sequence[Route], engine: str, towns: Collection[str]) -> Iterator[Finding]:
    for route in routes:
        if route.town not in towns:
            remedy = f"; give the stand-in --map {route.town}.xodr" if STANDIN_TOWN in towns else ""
            yield Finding(
                route.id, f"{engine} lacks the town {route.town}; it has {', '.join(sorted(towns))}{remedy}"
            )


def check_scenarios(routes: Sequence[Route]) -> Iterator[Finding]:
    for route in routes:
        if route.scenarios:
            kinds = list(dict.fromkeys(scenario.kind for scenario in route.scenarios))
            named = ", ".join(kinds[:3]) + (", ..." if len(kinds) > 3 else "")
            remedy = "--drop-scenarios drives the bare route on every engine"
            yield Finding(route.id, f"has scenarios ({named}), which are not driven here; {remedy}")


def check_weather(routes: Sequence[Route], engine: str) -> Iterator[Finding]:
    """For an engine that shows only its own daylight."""
    for route in routes:
        if has_own_weather(route):
            remedy = "--drop-weather drives it in each engine's own light"
            yield Finding(route.id, f"sets weather that {engine} cannot show; {remedy}")


def has_own_weather(route: Route) -> bool:
    return any({**DEFAULT_WEATHER, **weather.parameters} != DEFAULT_WEATHER for weather in route.weathers)
