"""`orchestrator images build`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli import options
from orchestrator.cli.command import StrictCommand

app = typer.Typer(help="Build the client images and the stand-in's image.", no_args_is_help=True)
STANDIN_BASE = "python:3.11-slim"


@app.command(cls=StrictCommand)
def build(
    base: Annotated[str | None, typer.Option(help="Build on this image, such as your agent's.")] = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(
            help="Whose client image to build: both (default), an engine or a version; may be repeated."
        ),
    ] = None,
    config_file: options.ConfigFile = None,
    python: Annotated[
        str, typer.Option("--python", "--ue5-python", help="The base's interpreter.")
    ] = "python3",
    old_python: Annotated[
        str,
        typer.Option("--ue4-python", help="The base's interpreter for the 0.9.15 client."),
    ] = "python3",
    standin: Annotated[bool, typer.Option(help="Also build the stand-in's image.")] = True,
    tag: Annotated[str, typer.Option(help="The images' tag.")] = "latest",
    constraints: Annotated[
        Path | None, typer.Option(help="pip constraints.", exists=True, dir_okay=False)
    ] = None,
    network: Annotated[str | None, typer.Option(help="Docker's network for the build, such as host.")] = None,
) -> None:
    """Build each engine's client image, and the stand-in's image.

    Example: orchestrator images build --base my-agent --tag my-agent --no-standin
    """
    from orchestrator.cli.console import say
    from orchestrator.config.resolving import named_profiles
    from orchestrator.runtimes import images

    profiles = named_profiles(engine or ["both"], config_file).values()
    builds = []
    for profile in {each.client_image: each for each in profiles}.values():
        interpreter = old_python if profile.version == "0.9.15" else python
        how = images.Build(base or profile.client_base, interpreter, tag, constraints, network)
        builds.append(images.build_client(profile, how))
    if standin:
        builds.append(
            images.build_standin(images.Build(base or STANDIN_BASE, python, tag, constraints, network))
        )
    for output in builds:
        for line in output:
            say(line)
