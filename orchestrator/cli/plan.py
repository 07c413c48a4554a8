"""`orchestrator plan`: power and GPU-hours before they are spent."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli import options
from orchestrator.cli.compare import ESTIMAND_HELP, EstimandChoice


def plan(
    config: Annotated[
        Path | None, typer.Option(help="Take the design, routes and seeds from this config.")
    ] = None,
    pilot: Annotated[
        Path | None,
        typer.Option(help="Take the noise and episode time from this study, and price stall limits on it."),
    ] = None,
    target: Annotated[float | None, typer.Option(help="The difference to find, in DS. Default: 10.")] = None,
    estimand: Annotated[EstimandChoice | None, typer.Option(help=ESTIMAND_HELP, case_sensitive=False)] = None,
    routes: Annotated[int | None, typer.Option(min=1, max=100_000, help="How many routes you have.")] = None,
    seeds: Annotated[int | None, typer.Option(min=1, max=1000, help="Seeds of the design to price.")] = None,
    reruns: Annotated[int | None, typer.Option(min=0, max=1000, help="Repeats of seed 0 to pay for.")] = None,
    budget: Annotated[float | None, typer.Option(help="The most GPU-hours to spend.")] = None,
    run_sd: Annotated[float | None, typer.Option(help="SD of one run's DS. Default: 15.")] = None,
    effect_sd: Annotated[
        float | None, typer.Option(help="SD of the routes' true differences. Default: 15.")
    ] = None,
    episode_minutes: Annotated[float | None, typer.Option(help="Slot time per episode. Default: 10.")] = None,
    stall_s: Annotated[
        list[float] | None,
        typer.Option(help="A stall limit to price on the pilot; repeat it for more. Default: 5 to 90 s."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """What can a design detect, what does it cost, and which is the cheapest that is enough?

    Example: orchestrator plan --pilot studies/pilot --target 5 --routes 150
    """
    from rich.console import Console

    from orchestrator.analysis.stall_prices import DEFAULT_VALUES_S, price_stall_limits
    from orchestrator.config import yaml_file
    from orchestrator.config.design import Design
    from orchestrator.config.loading import load_config
    from orchestrator.report.proposal import print_proposal
    from orchestrator.report.stall_prices import print_stall_prices
    from orchestrator.study.folder import StudyFolder
    from orchestrator.study.results import read_comparison
    from orchestrator.workflows.plan import plan_study
    from orchestrator.workflows.rescore import stall_limit
    from routekit.errors import InputError

    flags = {
        "pilot": pilot,
        "target_ds": target,
        "estimand": estimand and estimand.value,
        "budget_gpu_hours": budget,
        "run_sd": run_sd,
        "effect_sd": effect_sd,
        "episode_minutes": episode_minutes,
    }
    settings = load_config(config)
    stated = {
        **settings.design.model_dump(),
        **{key: value for key, value in flags.items() if value is not None},
    }
    design = yaml_file.validate(Design, stated, "options", Path.cwd())
    if stall_s and design.pilot is None:
        raise InputError("--stall-s: a limit is priced on a study's traces; give one with --pilot")
    own_s = settings.limits.stall_s
    values_s = [value for value in map(stall_limit, stall_s or ()) if value]
    values_s = values_s or [*DEFAULT_VALUES_S, *filter(None, [own_s])]
    proposal = plan_study(settings, design, routes, seeds, reruns)
    prices = (
        price_stall_limits(read_comparison(StudyFolder(design.pilot)), values_s) if design.pilot else None
    )
    if as_json:
        print(json.dumps({**asdict(proposal), "stall_limits": prices and asdict(prices)}, indent=2))
    else:
        print_proposal(proposal, Console())
        if prices:
            print_stall_prices(prices, Console())
    if proposal.out_of_reach:
        raise typer.Exit(1)
