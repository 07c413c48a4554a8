"""`orchestrator explain`."""

from typing import Annotated

import typer

from orchestrator.cli import options

MODEL_HELP = "For KID: a timm model on Hugging Face, or its folder (default: timm/inception_v3.tv_in1k)."
ENGINE_HELP = "The engine to compare with the study's first (default: its second)."
CROSS_HELP = "Drive your agent in each engine's world with the other's pictures, and split its gap."


def explain(
    folder: options.Study,
    cross: Annotated[bool, typer.Option("--cross", help=CROSS_HELP)] = False,
    engine: Annotated[str | None, typer.Option(help=ENGINE_HELP, metavar="NAME", show_default=False)] = None,
    model: Annotated[str | None, typer.Option(help=MODEL_HELP, metavar="NAME", show_default=False)] = None,
    runtime: options.Runtime = None,
    server: options.Server = None,
    slots: options.Slots = None,
    retry_missing: Annotated[
        bool, typer.Option("--retry-missing", help="Try given-up episodes again.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Find out what differs between a study's engines: harness, world, physics or rendering.

    It drives a few controls and adds them to the report. Only --cross runs your agent.
    Example: orchestrator explain studies/first
    """
    import json

    from rich.console import Console

    from orchestrator.cli.console import say
    from orchestrator.report.cross import print_cross
    from orchestrator.report.explanation import print_explanation
    from orchestrator.study.folder import StudyFolder
    from orchestrator.workflows.explain.cross import cross_study
    from orchestrator.workflows.explain.pipeline import explain_study
    from routekit.errors import InputError

    study, overrides = StudyFolder(folder), {"runtime": runtime, "server": server, "slots": slots}
    if cross and model:
        raise InputError("--model is for KID, which --cross does not compute; give only one of the two")
    if cross and server:
        raise InputError("--cross needs two servers of each engine, and launches them; leave out --server")
    if cross:
        explanation = cross_study(study, engine, overrides, retry_missing)
        missing = any(agent.cross and agent.cross.missing for agent in explanation.agents)
    else:
        explanation = explain_study(study, engine, model, overrides, retry_missing)
        missing = bool(explanation.missing)
    if as_json:
        print(json.dumps(explanation.as_json(), indent=2))
    else:
        (print_cross if cross else print_explanation)(explanation, Console())
    say(f"Report: {study.folder / 'report.html'}")
    raise typer.Exit(int(missing))
