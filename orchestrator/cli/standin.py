"""`orchestrator standin`."""

import os
import sys

import typer


def standin(context: typer.Context) -> None:
    """Start the CPU stand-in server by hand. `orchestrator standin --help` lists its options."""
    os.execv(sys.executable, [sys.executable, "-m", "carla_standin", *context.args])
