"""The `orchestrator` command. Commands parse, call and render; late imports keep --help quick."""

import errno
import signal
import sys
from typing import Annotated

import typer

from orchestrator.cli import (
    calibrate,
    clip,
    compare,
    compose,
    doctor,
    explain,
    images,
    plan,
    redrive,
    routes,
    run,
    selftest,
    standin,
    study,
)
from orchestrator.cli.command import StrictCommand
from orchestrator.cli.console import outlive_the_terminal, show_logs
from orchestrator.errors import Unavailable, disk_full
from orchestrator.version import __version__
from routekit.errors import InputError

DRIVE, RESULTS, SET_UP = "Drive", "Read results", "Set up"

app = typer.Typer(
    help="Does a driving agent score differently on another CARLA release (UE4, UE5), or is that noise?",
    epilog="Try it with no GPU: orchestrator run --engine both",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in {
    DRIVE: (
        run.run,
        run.smoke,
        redrive.redrive,
        plan.plan,
        calibrate.calibrate,
        explain.explain,
        study.status,
        study.clean,
    ),
    RESULTS: (compare.compare, study.report, clip.clip, study.rescore),
    SET_UP: (doctor.init, doctor.doctor, selftest.selftest, compose.compose),
}.items():
    for command in commands:
        app.command(cls=StrictCommand, rich_help_panel=panel)(command)
app.command(
    rich_help_panel=SET_UP,
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)(standin.standin)
app.add_typer(routes.app, name="routes", rich_help_panel=SET_UP)
app.add_typer(images.app, name="images", rich_help_panel=SET_UP)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"carla-orchestrator {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Declares the options that come before a command."""


def main() -> None:
    outlive_the_terminal()
    show_logs()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a batch system's Ctrl-C
    try:
        app()
    except (InputError, Unavailable) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print(f"error: {disk_full(error)}", file=sys.stderr)
        sys.exit(1)
