"""`orchestrator selftest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli import options
from orchestrator.cli.console import one_line
from orchestrator.cli.run import config_flags

if TYPE_CHECKING:
    from orchestrator.workflows.selftest import SelfTestReport


def selftest(
    context: typer.Context,
    config_file: options.ConfigFile = None,
    overrides: options.Overrides = None,
    engine: options.Engine = None,
    routes: options.Routes = None,
    towns: options.Towns = None,
    map: options.Map = None,
    checks: Annotated[
        list[str] | None, typer.Option("--check", help="Only this check; may be repeated.", metavar="NAME")
    ] = None,
    runtime: options.Runtime = None,
    slots: options.Slots = None,
    parent: options.LogsFolder = Path("studies"),
    as_json: options.AsJson = False,
) -> None:
    """Arrange each kind of violation on your engines, and see that the scorer catches it.

    It also tries what scenarios need of a server, and names the kinds that a failure spoils.

    Example: orchestrator selftest --config configs/gpu-node.yaml
    """
    import json
    from dataclasses import asdict

    from orchestrator.config.loading import load_config
    from orchestrator.workflows.selftest import self_test

    config = load_config(config_file, config_flags(context, locals()))
    report = self_test(config, checks or [], parent.expanduser())
    print(json.dumps(asdict(report), indent=2) if as_json else _listing(report))
    raise typer.Exit(0 if report.passed else 1)


def _listing(report: "SelfTestReport") -> str:
    from orchestrator.workflows.selftest import PASSING

    width = max(len(check.engine) for check in report.checks)
    lines = [
        f"{'ok  ' if check.outcome in PASSING else 'FAIL'} {check.engine:<{width}} {check.name:<21}"
        f"{check.outcome:<15}{check.detail}"
        + f". Do not trust these scenarios there: {', '.join(check.untrusted_kinds)}"
        * bool(check.untrusted_kinds)
        for check in report.checks
    ]
    server = "the stand-in" if report.simulator == "standin" else "CARLA"
    verdict = "Passed" if report.passed else "Failed"
    lines.append(f"{verdict} on {server}. Logs and traces: {report.folder}")
    return "\n".join(map(one_line, lines))
