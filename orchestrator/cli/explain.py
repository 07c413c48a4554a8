"""`orchestrator explain`."""

from typing import Annotated

import typer

from orchestrator.cli import options

MODEL_HELP = "For KID: a timm model on Hugging Face, or its folder (default: timm/inception_v3.tv_in1k)."
ENGINE_HELP = "The engine to hold against the study's first (default: its second)."


def explain(
    folder: options.Study,
    engine: Annotated[str | None, typer.Option(help=ENGINE_HELP, metavar="NAME", show_default=False)] = None,
    model: Annotated[str | None, typer.Option(help=MODEL_HELP, metavar="NAME", show_default=False)] = None,
    runtime: options.Runtime = None,
    slots: options.Slots = None,
    retry_missing: Annotated[
        bool, typer.Option("--retry-missing", help="Try given-up controls again.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Find out what differs between a study's engines: harness, world, physics or rendering.

    It drives a few controls, never your agent, and adds them to the report.
    Example: orchestrator explain studies/first
    """
    import json

    from rich.console import Console

    from orchestrator.cli.console import say
    from orchestrator.report.explanation import print_explanation
    from orchestrator.study.folder import StudyFolder
    from orchestrator.workflows.explain.pipeline import explain_study

    study = StudyFolder(folder)
    explanation = explain_study(study, engine, model, {"runtime": runtime, "slots": slots}, retry_missing)
    if as_json:
        print(json.dumps(explanation.as_json(), indent=2))
    else:
        print_explanation(explanation, Console())
    say(f"Report: {study.folder / 'report.html'}")
    raise typer.Exit(int(bool(explanation.missing)))
