"""The routes that each engine of a study is to drive."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from orchestrator.config.arms import Arm
from orchestrator.config.engines import DEFAULT_ROUTES, STANDIN_TOWN, Engine
from orchestrator.config.sections import RouteSelection
from orchestrator.routes.route_plan import EngineRoutes, admit
from orchestrator.routes.scenario_admission import ScenarioSupport
from orchestrator.routes.selection import in_towns, pick_routes, spelled_kinds, without_kinds
from orchestrator.routes.site_groups import route_sites
from routekit.errors import InputError
from routekit.routes.route_xml import read_routes


def selected_routes(engines: Iterable[Engine], selection: RouteSelection) -> Iterator[EngineRoutes]:
    """Each engine's routes as the config selects them, not yet checked.

    The selected ids apply to the first engine's file. Another engine's file is filtered only by town.
    """
    engines = list(engines)
    files = {file: read_routes(file) for file in dict.fromkeys(engine.routes for engine in engines)}
    kinds = spelled_kinds(selection.drop_kinds, [route for routes in files.values() for route in routes])
    for engine in engines:
        file, routes = engine.routes, files[engine.routes]
        if file == engines[0].routes:
            routes = pick_routes(file, routes, selection.ids, selection.towns)
        else:
            routes = in_towns(routes, selection.towns) or routes
        routes, dropped = without_kinds(routes, kinds)
        if not routes:
            raise InputError(
                f"{file}: no route is left without {', '.join(dropped.kinds)}; drop fewer kinds, or pick other routes"
            )
        shows_route_weather = engine.sensors.profile.weather and engine.settings.weather is None
        yield EngineRoutes(
            engine.name,
            routes,
            str(file),
            engine.towns,
            shows_route_weather,
            dropped=dropped,
            allow_flaws=selection.allow_flaws,
        )


def has_scenarios(engines: Iterable[EngineRoutes], selection: RouteSelection) -> bool:
    """Whether any scenario is to be played."""
    return not selection.drop_scenarios and any(route.scenarios for each in engines for route in each.routes)


def selected_sites(engine: EngineRoutes, selection: RouteSelection) -> dict[str, str]:
    """The sites of its routes by id, before they are planned."""
    return {} if selection.drop_scenarios else route_sites(engine.routes)


def read_engine_routes(arms: Iterable[Arm], selection: RouteSelection) -> list[EngineRoutes]:
    """Each engine's routes. Raises InputError if one has a town, weather or scenario that it cannot drive."""
    first_arms: dict[str, Arm] = {}
    for arm in arms:
        first_arms.setdefault(arm.engine.name, arm)
        _refuse_default_routes_on_other_maps(arm.engine)
    selected = selected_routes((arm.engine for arm in first_arms.values()), selection)
    engines = [_with_scenario_support(each, first_arms[each.name]) for each in selected]
    renderers = [
        _as_rendered(each, first_arms[each.name]) for each in engines if first_arms[each.name].engine.crossed
    ]
    admit(
        [*engines, *renderers], drop_scenarios=selection.drop_scenarios, drop_weather=selection.drop_weather
    )
    return engines


def _as_rendered(routes: EngineRoutes, arm: Arm) -> EngineRoutes:
    """The same routes for a crossed engine's rendering server, which needs their towns and models too."""
    sensors = arm.engine.sensors
    substituted = sensors.profile if routes.substituted else None
    return replace(routes, name=sensors.name, towns=sensors.towns, weather=True, substituted=substituted)


def _refuse_default_routes_on_other_maps(engine: Engine) -> None:
    maps = engine.added_maps
    if maps and engine.routes == DEFAULT_ROUTES and all(file.stem != STANDIN_TOWN for file in maps):
        raise InputError(f"{maps[0]}: the built-in routes are not on this map; give --routes too")


def _with_scenario_support(routes: EngineRoutes, arm: Arm) -> EngineRoutes:
    setup = arm.setup
    return replace(
        routes,
        support=ScenarioSupport(
            Path(setup.checkouts.scenario_runner) if setup.checkouts else None, setup.traffic
        ),
        substituted=arm.engine.profile if setup.match_models else None,
    )
