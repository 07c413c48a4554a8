"""A plan in the terminal."""

from rich.console import Console

from orchestrator.analysis.planning import Size
from orchestrator.analysis.proposal import Proposal
from orchestrator.analysis.sizing import assumed
from orchestrator.plural import count
from orchestrator.report.table import Column
from orchestrator.report.terminal import print_table, say
from orchestrator.report.wording import points
from orchestrator.results.registration import ESTIMANDS

REUSED = (
    "Episodes and GPU-hours leave out the reused episodes, whose settings and routes match this config. "
    "`run` also compares the agent's files, the servers and the maps, and drives an episode again if they differ."
)
SEQUENTIAL = (
    "The config's design is sequential, so `run` takes the size of the cheapest sequential one. "
    "The other designs never stop early."
)
ADVICE = {
    "routes": "More routes buy more than more seeds, because the true difference varies from route to route.",
    "seeds": "More seeds buy more than more routes, because the claim is about these routes alone.",
}


def print_proposal(proposal: Proposal, console: Console) -> None:
    designs, target = proposal.designs, f"{proposal.target_ds:g} DS"
    reused = Column("Reused", [str(design.reused) for design in designs])
    reuses = any(design.reused for design in designs)
    say(console, f"Finding a difference of {target} on {ESTIMANDS[proposal.estimand]}", "bold")
    print_table(
        console,
        [
            Column("Design", [design.name for design in designs], numeric=False),
            Column("Routes", [str(design.routes) for design in designs]),
            Column("Seeds", [str(design.seeds) for design in designs]),
            Column("Episodes", [str(design.episodes) for design in designs]),
            *([reused] if reuses else []),
            Column("GPU-hours", [points(design.gpu_hours) for design in designs]),
            Column("Detects", [points(design.mde) for design in designs]),
            Column("Power", [f"{design.power:.0%}" for design in designs]),
        ],
    )
    console.print()
    say(console, f"Detects is the difference found 80% of the time; power is the chance of finding {target}.")
    if proposal.sequential and not proposal.out_of_reach:
        say(console, SEQUENTIAL)
    if reuses:
        say(console, REUSED)
    if proposal.stricter_test:
        say(console, proposal.stricter_test)
    if (shape := proposal.shape).arms != 2:
        shared = f", whose {shape.tests} tests share the 5% false-positive rate" if shape.tests > 1 else ""
        say(
            console,
            f"This is for {count(shape.agents, 'agent')} on {count(shape.engines, 'engine')}{shared}.",
        )
    for design in designs:
        if design.expected_episodes < design.episodes - 0.5:
            say(
                console,
                f"With a true difference of {target}, the sequential "
                f"{Size(design.routes, design.seeds)} "
                f"stops after {design.expected_episodes:.0f} episodes on average "
                f"({design.expected_gpu_hours:.1f} GPU-hours).",
            )
    say(console, ADVICE[proposal.buys_more])
    if proposal.sites and proposal.estimand == "like":
        say(console, "Routes beyond yours are priced at new sites. More routes at the same sites buy less.")
    say(console, proposal.out_of_reach or "", "yellow")
    say(console, f"{assumed(proposal.assumptions, proposal.sites)} {proposal.assumptions_from}", "dim")
