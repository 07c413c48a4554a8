"""The route checks that need no map: ids, and towns or weather that an engine lacks."""

import re
from collections.abc import Collection, Iterator, Sequence

from orchestrator.config.engines import STANDIN_TOWN
from orchestrator.routes.findings import Finding
from routekit.routes.route import Route
from routekit.routes.route_xml import DEFAULT_WEATHER

LISTED_TOWNS = 12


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


def placeholder_town(route: Route) -> Finding | None:
    """A finding if the town is a placeholder such as `_`, which some route editors write."""
    if any(map(str.isalnum, route.town)):
        return None
    remedy = 'write the town\'s name in the file, as in town="Town10HD"'
    return Finding(route.id, f"its town is {route.town!r:.20}, which is only a placeholder; {remedy}")


def check_towns(routes: Sequence[Route], engine: str, towns: Collection[str]) -> Iterator[Finding]:
    """A finding for each route whose town the engine lacks. All share one message, so they are listed together."""
    yield from filter(None, map(placeholder_town, routes))
    routes = [route for route in routes if not placeholder_town(route)]
    named = {route.town for route in routes}
    lacking, usable = sorted(named - set(towns)), sorted(named & set(towns))
    if not lacking:
        return
    message = f"{engine} lacks the town{'s' * (len(lacking) > 1)} {', '.join(lacking[:LISTED_TOWNS])}"
    message += ", ..." * (len(lacking) > LISTED_TOWNS)
    if usable:
        message += f"; {' '.join(f'--town {town}' for town in usable)} drives only the other routes"
    else:
        message += f"; it has {', '.join(sorted(towns))}"
    if STANDIN_TOWN in towns:
        more = ", and so on" * (len(lacking) > 1)
        message += f"; {'or ' * bool(usable)}give the stand-in --map {lacking[0]}.xodr{more}"
    yield from (Finding(route.id, message) for route in routes if route.town not in towns)


def check_weather(routes: Sequence[Route], engine: str) -> Iterator[Finding]:
    """A finding for each route that sets weather. Call it for an engine whose weather is fixed."""
    for route in routes:
        if has_own_weather(route):
            remedy = "--drop-weather drives it in each engine's own light"
            yield Finding(route.id, f"sets weather that {engine} cannot show; {remedy}")


def has_own_weather(route: Route) -> bool:
    return any({**DEFAULT_WEATHER, **weather.parameters} != DEFAULT_WEATHER for weather in route.weathers)
