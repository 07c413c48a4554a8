"""`orchestrator calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli import options
from orchestrator.cli.calibration_output import report_calibration
from orchestrator.cli.run import config_flags


def calibrate(
    context: typer.Context,
    folder: Annotated[Path, typer.Option("--out", help="The folder that holds the history.", metavar="DIR")],
    baseline: Annotated[
        bool, typer.Option("--baseline", help="Drive all the nights that the baseline lacks.")
    ] = False,
    new_baseline: Annotated[
        bool,
        typer.Option(
            "--new-baseline", help="Put the history aside and start again, after an intended change."
        ),
    ] = False,
    config_file: options.ConfigFile = None,
    overrides: options.Overrides = None,
    engine: options.Engine = None,
    routes: options.Routes = None,
    route_ids: options.RouteIds = None,
    towns: options.Towns = None,
    map: options.Map = None,
    agent: options.Agent = None,
    agent_config: options.AgentConfig = None,
    traffic: options.Traffic = None,
    rules: options.Rules = None,
    drop_scenarios: options.DropScenarios = None,
    drop_kinds: options.DropKinds = None,
    drop_weather: options.DropWeather = None,
    allow_flaws: options.AllowFlaws = None,
    harness: options.Harness = None,
    runtime: options.Runtime = None,
    slots: options.Slots = None,
    as_json: options.AsJson = False,
) -> None:
    """Drive one night of reruns, update the bands, and exit 3 if scores have drifted.

    Example: orchestrator calibrate --config configs/classic.yaml --out calibration
    """
    from orchestrator.config.loading import load_config_to_drive
    from orchestrator.workflows.calibrate import add_nights, calibration_folder

    config = load_config_to_drive(config_file, config_flags(context, locals()))
    folder = folder.expanduser()
    with calibration_folder(folder):
        add_nights(config, folder, baseline, new_baseline)
        report_calibration(folder, as_json)
