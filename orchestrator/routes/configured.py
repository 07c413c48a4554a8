"""The routes that each engine of a study is to drive."""

from collections.abc import Iterable

from orchestrator.config.arms import Arm
from orchestrator.config.engines import DEFAULT_ROUTES, STANDIN_TOWN
from orchestrator.config.sections import RouteSelection
from orchestrator.routes.route_plan import EngineRoutes, admit
from routekit.errors import InputError
from routekit.routes.route_xml import read_routes


def read_engine_routes(arms: Iterable[Arm], selection: RouteSelection) -> list[EngineRoutes]:
    """Each engine's routes, refused now if they have scenarios or towns that it cannot drive."""
    engines: list[EngineRoutes] = []
    for engine in {arm.engine.name: arm.engine for arm in arms}.values():
        file, own_map = engine.routes, engine.standin_map
        if own_map and file == DEFAULT_ROUTES and own_map.stem != STANDIN_TOWN:
            raise InputError(f"{own_map}: the built-in routes are not on this map; give --routes too")
        routes = read_routes(file)
        if selection.ids and (not engines or engines[0].source == str(file)):
            if unknown := sorted(set(selection.ids) - {route.id for route in routes}):
                known = ", ".join(route.id for route in routes[:20]) + (", ..." if len(routes) > 20 else "")
                raise InputError(f"{file}: has no route {', '.join(unknown)}; its ids are {known}")
            routes = [route for route in routes if route.id in selection.ids]
        shows_route_weather = engine.profile.weather and engine.settings.weather is None
        engines.append(EngineRoutes(engine.name, routes, str(file), engine.towns, shows_route_weather))
    admit(engines, drop_scenarios=selection.drop_scenarios, drop_weather=selection.drop_weather)
    return engines
