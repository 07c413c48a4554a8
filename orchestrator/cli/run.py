"""`orchestrator run` and `orchestrator smoke`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import orchestrator
from orchestrator.cli import options
from orchestrator.cli.console import one_line
from orchestrator.cli.study import present

if TYPE_CHECKING:
    from orchestrator.workflows.smoke import SmokeReport


def config_flags(context: typer.Context, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that override the config."""
    from orchestrator.config.schema import Config

    return {
        name: arguments[name]
        for name in context.params
        if name in (*Config.model_fields, "agent", "agent_config", "server", "overrides")
    }


def run(
    context: typer.Context,
    config_file: Annotated[
        Path | None,
        typer.Option(
            "--config",
            help="Default: ./orchestrator.yaml, if present. A study's folder gives the config that it stores.",
            metavar="FILE",
        ),
    ] = None,
    overrides: options.Overrides = None,
    engine: options.Engine = None,
    routes: options.Routes = None,
    route_ids: options.RouteIds = None,
    towns: options.Towns = None,
    map: options.Map = None,
    agent: options.Agent = None,
    agent_config: options.AgentConfig = None,
    seeds: options.Seeds = None,
    reruns: options.Reruns = None,
    traffic: options.Traffic = None,
    rules: options.Rules = None,
    drop_scenarios: options.DropScenarios = None,
    drop_kinds: options.DropKinds = None,
    drop_weather: options.DropWeather = None,
    allow_flaws: options.AllowFlaws = None,
    harness: options.Harness = None,
    runtime: options.Runtime = None,
    server: options.Server = None,
    slots: options.Slots = None,
    out: options.Out = None,
    reuse: Annotated[
        list[Path] | None,
        typer.Option(
            help="Take the episodes that this study has already driven; may be repeated.",
            metavar="STUDY",
            show_default=False,
        ),
    ] = None,
    retry_missing: Annotated[
        bool, typer.Option("--retry-missing", help="Try given-up episodes again.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Drive each agent on each engine, and print the paired table.

    With no config it runs a built-in agent on the CPU stand-in.
    Example: orchestrator run --engine both --config configs/gpu-node.yaml --out studies/first
    """
    settings = config_flags(context, locals())
    present(lambda: orchestrator.run(config_file, retry_missing=retry_missing, **settings), as_json)


def smoke(
    context: typer.Context,
    config_file: options.ConfigFile = None,
    overrides: options.Overrides = None,
    engine: options.Engine = None,
    routes: options.Routes = None,
    route: Annotated[
        str | None, typer.Option(help="The route to drive (default: the first).", metavar="ID")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Drive all of it, not only 20 simulated seconds.")
    ] = False,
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
    server: options.Server = None,
    slots: options.Slots = None,
    out: options.LogsFolder = Path("studies"),
    as_json: options.AsJson = False,
) -> None:
    """Drive one route briefly with each agent on each engine, and list what worked and how fast.

    Example: orchestrator smoke --agent team_code/my_agent.py --route 3
    """
    import json
    from dataclasses import asdict

    from orchestrator.config.loading import load_config_to_drive
    from orchestrator.workflows.smoke import smoke_test

    config = load_config_to_drive(config_file, config_flags(context, locals()))
    report = smoke_test(config, route, full, out.expanduser())
    print(json.dumps(asdict(report), indent=2) if as_json else _checklist(report))
    raise typer.Exit(0 if report.passed else 1)


def _checklist(report: "SmokeReport") -> str:
    server = "stand-in" if report.simulator == "standin" else "CARLA"
    lines = []
    for name, arm in report.engines.items():
        lines.append(f"{name} ({server}, {arm.harness}), route {report.route}")
        lines += [
            f"  {'ok  ' if check.passed else 'FAIL'} {check.name:<13} {check.detail}" for check in arm.checks
        ]
    if report.peak_gpu_gb:
        lines.append(
            f"A slot used up to {report.peak_gpu_gb} GB of GPU memory; `run` fits its slots to that."
        )
    verdict = "Passed" if report.passed else "Failed"
    lines.append(f"{verdict} in {report.seconds} s. Logs: {report.folder}")
    return "\n".join(map(one_line, lines))
