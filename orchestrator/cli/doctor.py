"""`orchestrator init` and `orchestrator doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli import options
from orchestrator.cli.run import config_flags


def init(
    agent: Annotated[
        str | None, typer.Option(help="An agent file, its repository, reference or noisy.", metavar="FILE")
    ] = None,
    agent_config: Annotated[
        str | None, typer.Option(help="The text that the agent's setup() is given.")
    ] = None,
    routes: options.Routes = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Write a short ./orchestrator.yaml for what this node has, and for the agent's own evaluator.

    Example: orchestrator init --agent team_code/my_agent.py
    """
    from orchestrator.config.loading import DEFAULT_FILE
    from orchestrator.config.route_sets import route_file
    from orchestrator.workflows.init import starter_config
    from orchestrator.workflows.init_agent import find_agent
    from routekit.errors import InputError
    from routekit.files import write_atomically

    if DEFAULT_FILE.exists() and not force:
        raise InputError(f"{DEFAULT_FILE} exists already; edit it, or replace it with --force")
    if routes and not route_file(routes).expanduser().is_file():
        raise InputError(f"{route_file(routes)}: no such file; correct the path")
    text = starter_config(agent and find_agent(agent), routes, agent_config)
    try:
        write_atomically(DEFAULT_FILE, text)
    except OSError as error:
        raise InputError(
            f"{DEFAULT_FILE} cannot be written ({error.strerror}); run this in a folder of your own"
        ) from error
    print(f"Wrote {DEFAULT_FILE}:\n\n{text}", end="")


def doctor(
    context: typer.Context,
    config_file: options.ConfigFile = None,
    overrides: options.Overrides = None,
    engine: options.Engine = None,
    routes: options.Routes = None,
    towns: options.Towns = None,
    map: options.Map = None,
    agent: options.Agent = None,
    agent_config: options.AgentConfig = None,
    drop_scenarios: options.DropScenarios = None,
    drop_kinds: options.DropKinds = None,
    drop_weather: options.DropWeather = None,
    allow_flaws: options.AllowFlaws = None,
    harness: options.Harness = None,
    runtime: options.Runtime = None,
    out: options.LogsFolder = Path("studies"),
    as_json: options.AsJson = False,
) -> None:
    """Check what the config needs of this node, then try out each engine's server.

    Example: orchestrator doctor --config configs/gpu-node.yaml
    """
    import json

    from orchestrator.cli.console import one_line, say
    from orchestrator.config.loading import load_config_to_drive
    from orchestrator.workflows.doctor.checklist import Checklist, describe

    checklist = Checklist(
        load_config_to_drive(config_file, config_flags(context, locals())), out.expanduser()
    )
    for check in checklist.checks():
        if not as_json:
            print(*(one_line(line) for line in describe(check)), sep="\n", flush=True)
    print(json.dumps(checklist.report(), indent=2) if as_json else checklist.verdict())
    say(f"For a bug report, attach {checklist.save()}; it holds no secret and no home path.")
    raise typer.Exit(0 if checklist.passed else 1)
