"""`orchestrator compose`."""

from typing import Annotated

import typer

from orchestrator.cli.options import ConfigFile


def compose(
    config_file: ConfigFile = None,
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Run a calibration night instead.")] = False,
) -> None:
    """Print a Compose file that runs the config's study.

    Example: orchestrator compose --config configs/gpu-node.yaml > compose.yaml
    """
    from orchestrator.workflows.compose import compose_job

    print(compose_job(config_file, "calibrate" if calibrate else "run"), end="")
