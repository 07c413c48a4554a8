"""`orchestrator routes`: generate, check and subset."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli import options
from orchestrator.cli.command import StrictCommand
from orchestrator.errors import Unavailable
from orchestrator.routes.quota import DEFAULT_QUOTA, parse_quota
from routekit.errors import InputError

if TYPE_CHECKING:
    from routekit.planner import Planner

app = typer.Typer(help="Make, check and shorten route files.", no_args_is_help=True)

DEFAULT_LENGTHS_M = (100, 200)

RouteFile = Annotated[Path, typer.Argument(metavar="XML", help="A route file, or a ready-made set.")]
Maps = Annotated[
    list[Path] | None, typer.Option("--map", metavar="XODR", help="A town's map, named after it; repeatable.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace output files that exist with other content.")]
DropScenarios = Annotated[bool, typer.Option("--drop-scenarios", help="Take the routes without scenarios.")]


@app.callback()
def _need_a_client() -> None:
    if find_spec("carla") is None:
        raise Unavailable(
            "planning routes needs CARLA's client, which runs on Linux with Python 3.10 to 3.12"
        )


@app.command(cls=StrictCommand)
def generate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For routes.xml, mapping.json and routes.png.")],
    map_file: Annotated[Path | None, typer.Option("--map", metavar="XODR", help="An OpenDRIVE file.")] = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Read the map from this engine's server; may be repeated."),
    ] = None,
    town: Annotated[str | None, typer.Option(help="The town's name. Default: the map file's.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="The config that names the engine and checkouts.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and map give the same routes.")] = 42,
    scenarios: Annotated[
        str | None,
        typer.Option(
            metavar="all|KIND,KIND", help="Give each route a scenario of these kinds; needs checkouts."
        ),
    ] = None,
    quota: Annotated[
        str, typer.Option(help="Routes of each type, or with --count or --pool their proportions.")
    ] = DEFAULT_QUOTA,
    count: Annotated[
        int | None, typer.Option(min=1, max=1000, help="This many short routes that cover different road.")
    ] = None,
    pool: Annotated[
        int | None, typer.Option(min=1, max=20_000, help="This many random routes, for a sequential design.")
    ] = None,
    length: Annotated[
        tuple[int, int], typer.Option(metavar="MIN MAX", help="In metres.")
    ] = DEFAULT_LENGTHS_M,
    force: Force = False,
) -> None:
    """Draw short routes of five types, or with --scenarios one scenario on each.

    Example: orchestrator routes generate --map Town10HD.xodr --seed 42 --out my-routes
    """
    from orchestrator.routes.generate import RouteSetSpec, generate_set

    town = town or (map_file.stem if map_file else None)
    if bool(map_file) == bool(engine) or not town:
        raise InputError("give either --map XODR, or --engine with --town NAME")
    if count and pool:
        raise InputError("give either --count or --pool")
    if not 30 <= length[0] < length[1] <= 5000:
        raise InputError("--length: give two rising numbers from 30 to 5000, such as `--length 100 200`")
    if scenarios is None:
        spec = RouteSetSpec(town, parse_quota(quota), seed, count or pool, pool is not None, length)
        route_set = generate_set(spec, _planners(map_file, engine, town, config))
    elif pool or quota != DEFAULT_QUOTA or length != DEFAULT_LENGTHS_M:
        raise InputError(
            "with --scenarios, the kinds decide the routes' types and lengths, and any set suits a sequential "
            "design; drop --quota, --length and --pool, and give the size with --count"
        )
    else:
        from orchestrator.workflows.scenario_routes import ScenarioRoutes

        placing = ScenarioRoutes(scenarios, engine, config)
        route_set = placing.generate(town, _planners(map_file, engine, town, config), seed, count)
    _say(route_set.write(out, [map_file] if map_file else [], force))


@app.command(cls=StrictCommand)
def check(
    xml: RouteFile,
    maps: Maps = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also refuse what `run` refuses on this engine; may be repeated."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="The config that names the engine and checkouts.")
    ] = None,
    towns: options.Towns = None,
    drop_scenarios: DropScenarios = False,
    drop_kinds: options.DropKinds = None,
    drop_weather: Annotated[
        bool, typer.Option("--drop-weather", help="Take the routes without their weather.")
    ] = False,
    allow_flaws: options.AllowFlaws = None,
    repair: Annotated[Path | None, typer.Option(metavar="XML", help="Write a repaired copy here.")] = None,
    force: Force = False,
) -> None:
    """Plan each route as the evaluator will, and name what is wrong. Exits with 1 if any is refused.

    Example: orchestrator routes check routes.xml --map Town10HD.xodr --repair repaired.xml
    """
    from orchestrator.config.route_sets import route_file
    from orchestrator.workflows.check_routes import check_route_file

    drops = {
        "drop_kinds": drop_kinds,
        "drop_scenarios": drop_scenarios or None,
        "drop_weather": drop_weather or None,
        "allow_flaws": allow_flaws,
    }
    checked = check_route_file(
        route_file(xml), maps or [], config, {"engine": engine, "towns": towns, **drops}
    )
    _say(checked.report())
    if repair:
        _say(checked.write_repaired(repair, force))
    if checked.refused:
        raise typer.Exit(1)


@app.command(cls=StrictCommand)
def subset(
    xml: RouteFile,
    count: Annotated[int, typer.Option(help="How many routes to keep.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a route set here, instead of printing the XML.")
    ] = None,
    maps: Maps = None,
    drop_scenarios: DropScenarios = False,
    force: Force = False,
) -> None:
    """Keep fewer routes, with every type in the same proportions, or evenly over kinds of scenario.

    The types come from the mapping.json beside the file, or from --map.

    Example: orchestrator routes subset my-routes/routes.xml --count 10 --out fewer-routes
    """
    from orchestrator.config.route_sets import route_file
    from orchestrator.routes.subset import choose_subset

    xml = route_file(xml)
    chosen = choose_subset(xml, count, maps or [], drop_scenarios)
    if out:
        _say(chosen.write(out, [xml, *(maps or [])], force))
    else:
        sys.stdout.buffer.write(chosen.xml)


def _planners(
    map_file: Path | None, engine: list[str] | None, town: str, config: Path | None
) -> "dict[str, Planner]":
    """By where the map came from: an engine's name, or `map` for a file."""
    from orchestrator.routes.route_plan import load_planners
    from routekit.planner import Planner
    from routekit.routes.opendrive import read_opendrive

    if map_file:
        return {"map": Planner(read_opendrive(map_file), str(map_file))}
    from orchestrator.config.loading import load_config
    from orchestrator.workflows.live_map import live_opendrive

    maps = {
        name: {town: live_opendrive(name, town, config)}
        for name in load_config(config, {"engine": engine}).engine
    }
    return {name: towns[town] for name, towns in load_planners(maps).items()}


def _say(lines: list[str]) -> None:
    print("\n".join(lines))
