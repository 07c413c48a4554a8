"""`orchestrator redrive`."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import orchestrator
from orchestrator.cli import options
from orchestrator.cli.console import one_line

if TYPE_CHECKING:
    from orchestrator.workflows.redrive.outcome import DriveOutcome, Redrive

SUBJECTS = {
    "control": "The agent's control differed first",
    "ego": "The ego differed first, under the same throttle, steering and brakes",
    "other actors": "Other actors differed first",
    "traffic lights": "The traffic lights differed first",
}


def redrive(
    folder: options.Study,
    arm: Annotated[str | None, Option(help="The episode's arm.", metavar="NAME")] = None,
    route: Annotated[str | None, Option(help="The episode's route.", metavar="ID")] = None,
    seed: Annotated[int | None, Option(help="The episode's seed.", metavar="N")] = None,
    rerun: Annotated[int, Option(help="That rerun of the seed.", metavar="N", show_default=False)] = 0,
    agent: Annotated[
        str | None, Option(help="Another agent file, with the stored agent's settings.", metavar="FILE")
    ] = None,
    agent_config: Annotated[str | None, Option(help="Another text for its setup().", metavar="TEXT")] = None,
    overrides: options.Overrides = None,
    runtime: options.Runtime = None,
    server: options.Server = None,
    out: Annotated[
        Path | None,
        Option(help="Where the new drive's folder goes (default: STUDY/redrives).", metavar="DIR"),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Drive one episode of a study again, with prints and breakpoints at this terminal.

    Nothing times out, and the study's scores stay as they are. It ends by saying where the drive parted from the
    stored one. Leave out --arm, --route or --seed where the study has only one.
    Example: orchestrator redrive studies/first --arm ue5 --route 3 --seed 1
    """
    import json
    from dataclasses import asdict

    settings = {"agent": agent, "agent_config": agent_config, "overrides": overrides}
    settings |= {"runtime": runtime, "server": server}
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        done = orchestrator.redrive(folder, arm, route, seed, rerun=rerun, out=out, **settings)
    if as_json:
        print(json.dumps({**asdict(done), "episode": done.episode._asdict()}, indent=2, default=str))
    else:
        print("\n".join(map(one_line, _lines(done))))
    raise typer.Exit(0 if done.new.ds is not None or done.interrupted else 1)


def _lines(done: "Redrive") -> Iterator[str]:
    yield ""
    yield f"{done.episode}, driven again on {'the stand-in' if done.simulator == 'standin' else 'CARLA'}"
    yield f"  stored   {_ending(done.stored)}"
    yield f"  redrive  {_ending(done.new)}"
    yield from _parting(done)
    if done.changes:
        yield "Changed since the stored drive:"
        yield from (f"  {change}" for change in done.changes)
    if done.new.folder:
        yield f"The new {'trace and logs' if done.new.time_s else 'logs'} are in {done.new.folder}"
    if done.folder:
        episode = done.episode
        command = ["orchestrator", "clip", str(done.folder)]
        command += ["--route", episode.route_id, "--seed", str(episode.seed)]
        command += ["--rerun", str(episode.repeat)] if episode.repeat else []
        yield f"To watch it beside the stored drive: {shlex.join(command)}"


def _ending(outcome: "DriveOutcome") -> str:
    after = f" after {outcome.time_s:.2f} s" if outcome.time_s else ""
    return f"{'No score' if outcome.ds is None else f'DS {outcome.ds:.1f}'}{after}: {outcome.ending}"


def _parting(done: "Redrive") -> Iterator[str]:
    from orchestrator.analysis.divergence import APART_M

    if not (compared := done.comparison):
        if done.stored.time_s and done.new.time_s:
            yield "The drives have different tick rates, so they cannot be compared tick by tick."
        else:
            yield f"The {'stored' if done.new.time_s else 'new'} drive has no ticks, so nothing was compared."
    elif found := compared.divergence:
        place = (
            f"{found.along_m:.0f} m along the route (x={found.location[0]:.1f}, y={found.location[1]:.1f})"
        )
        yield f"The drives parted at {found.time_s:.2f} s, {place}."
        step = "" if found.step_s is None else f", in its step at {found.step_s:.2f} s"
        yield f"{SUBJECTS[found.subject]}{step}: {found.detail}."
        if found.apart_s is None:
            yield f"The two egos stayed within {APART_M:g} m of each other for as long as both drove."
        else:
            yield f"The two egos were first {APART_M:g} m apart at {found.apart_s:.2f} s."
    elif done.identical:
        yield f"The drives are identical: controls, ego, other actors and lights agree on all {compared.ticks} ticks."
    else:
        yield f"The drives agree on all {compared.ticks} ticks that both have, up to {compared.time_s:.2f} s."
