"""The `orchestrator` command. Commands parse, call and render; late imports keep --help quick."""

import sys

import typer

from orchestrator.cli import routes
from routekit.errors import InputError

app = typer.Typer(
    help="Does a driving agent score differently on CARLA 0.9.15 (UE4) and 0.10.0 (UE5), or is that noise?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(routes.app, name="routes")


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
