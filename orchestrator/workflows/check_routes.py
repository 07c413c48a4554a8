"""`orchestrator routes check`: a route file, held against what a config and the options ask of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from orchestrator.config.checkouts import find_scenario_runner
from orchestrator.config.resolving import named_config, resolve_engines
from orchestrator.routes.check import RouteFileCheck


def check_route_file(
    xml: Path, map_files: Sequence[Path], config_file: Path | None, options: Mapping[str, object]
) -> RouteFileCheck:
    """`options` have the config's keys. Only the engines that they name can refuse a route."""
    config = named_config(config_file, options)
    engines = resolve_engines(config) if options.get("engine") else []
    return RouteFileCheck(
        xml,
        map_files,
        {engine.name: engine.profile for engine in engines},
        config.drop_scenarios,
        config.drop_weather,
        towns=config.towns,
        drop_kinds=config.drop_kinds,
        allow_flaws=config.allow_flaws,
        scenario_runner=find_scenario_runner(config.checkouts),
    )
