"""The routes that a config names, for each engine."""

from collections.abc import Mapping
from pathlib import Path

from orchestrator import survey
from orchestrator.config import Config
from orchestrator.routes.exam import EngineRoutes, admit
from orchestrator.sides import Side
from routekit.errors import InputError
from routekit.route_xml import read_routes

DEFAULT_ROUTES = Path(__file__).parents[1] / "data" / "routes.xml"


def route_file(config: Config, engine: str) -> Path:
    return config.engines[engine].routes or config.routes or DEFAULT_ROUTES


def read_engine_routes(config: Config, sides: Mapping[str, Side]) -> list[EngineRoutes]:
    """Each engine's routes, refused now if they have scenarios or towns that it cannot drive."""
    engines: list[EngineRoutes] = []
    for engine, side in {side.engine: side for side in sides.values()}.items():
        file = route_file(config, engine)
        if config.map and file == DEFAULT_ROUTES and config.map.stem != survey.STANDIN_TOWN:
            raise InputError(f"{config.map}: the built-in routes are not on this map; give --routes too")
        routes = read_routes(file)
        if config.route_ids and (not engines or engines[0].source == str(file)):
            if unknown := sorted(set(config.route_ids) - {route.id for route in routes}):
                known = ", ".join(route.id for route in routes[:20]) + (", ..." if len(routes) > 20 else "")
                raise InputError(f"{file}: has no route {', '.join(unknown)}; its ids are {known}")
            routes = [route for route in routes if route.id in config.route_ids]
        engines.append(
            EngineRoutes(engine, routes, str(file), survey.town_names(config, side), side.profile.weather)
        )
    admit(engines, drop_scenarios=config.drop_scenarios, drop_weather=config.drop_weather)
    return engines
