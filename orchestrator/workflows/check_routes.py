"""`orchestrator routes check`: checks a route file against a config and the command's options."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from orchestrator.config.checkouts import find_scenario_runner
from orchestrator.config.resolving import named_config, resolve_engines
from orchestrator.routes.check import RouteFileCheck


def check_route_file(
    xml: Path, map_files: Sequence[Path], config_file: Path | None, options: Mapping[str, object]
) -> RouteFileCheck:
    """Check the file. `options` use the config's keys, and only an engine that they name can get a route refused."""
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
