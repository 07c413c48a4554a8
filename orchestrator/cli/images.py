"""`orchestrator images build`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.command import StrictCommand
from orchestrator.cli.options import EngineChoice

app = typer.Typer(help="Build the client images and the stand-in's image.", no_args_is_help=True)
DEFAULT_BASES = {"ue4": "python:3.10-slim", "ue5": "python:3.11-slim"}


@app.command(cls=StrictCommand)
def build(
    base: Annotated[str | None, typer.Option(help="Build on this image, such as your agent's.")] = None,
    engine: Annotated[EngineChoice, typer.Option(help="Which client images to build.")] = EngineChoice.both,
    ue4_python: Annotated[
        str, typer.Option(help="The base's interpreter for the 0.9.15 client.")
    ] = "python3",
    ue5_python: Annotated[str, typer.Option(help="The base's interpreter for the rest.")] = "python3",
    standin: Annotated[bool, typer.Option(help="Also build the stand-in's image.")] = True,
    tag: Annotated[str, typer.Option(help="The images' tag.")] = "latest",
    constraints: Annotated[
        Path | None, typer.Option(help="pip constraints.", exists=True, dir_okay=False)
    ] = None,
    network: Annotated[str | None, typer.Option(help="Docker's network for the build, such as host.")] = None,
) -> None:
    """Build carla-orchestrator/client-ue4, client-ue5 and standin.

    Example: orchestrator images build --base my-agent --tag my-agent --no-standin
    """
    from orchestrator.cli.console import say
    from orchestrator.runtimes import images

    ue4, ue5 = (
        images.Build(base or DEFAULT_BASES[name], python, tag, constraints, network)
        for name, python in (("ue4", ue4_python), ("ue5", ue5_python))
    )
    builds = [
        images.build_client(name, how)
        for name, how in (("ue4", ue4), ("ue5", ue5))
        if engine in ("both", name)
    ]
    for output in [*builds, *([images.build_standin(ue5)] if standin else [])]:
        for line in output:
            say(line)
