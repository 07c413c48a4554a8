"""Options that several commands share. Each overrides the config key of the same name."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def _option(name: str, text: str, metavar: str, panel: str) -> object:
    return Option(name, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


WHAT, WHERE = "What to drive", "Where to run"
ConfigFile = Annotated[
    Path | None, Option("--config", help="Default: ./orchestrator.yaml, if present.", metavar="FILE")
]
Overrides = Annotated[
    list[str] | None,
    Option(
        "--set",
        help="Override any key of the config; may be repeated.",
        metavar="KEY=VALUE",
        show_default=False,
    ),
]
Engine = Annotated[
    list[str] | None,
    _option("--engine", "both (default), ue4, ue5, or another; may be repeated.", "NAME", WHAT),
]
Routes = Annotated[
    Path | None,
    _option("--routes", "A route file, or a set such as town10hd-20.", "XML", WHAT),
]
RouteIds = Annotated[list[str] | None, _option("--route", "Only this route; may be repeated.", "ID", WHAT)]
Towns = Annotated[
    list[str] | None, _option("--town", "Only this town's routes; may be repeated.", "NAME", WHAT)
]
Map = Annotated[
    list[Path] | None, _option("--map", "A road network for the stand-in; may be repeated.", "XODR", WHAT)
]
Agent = Annotated[
    list[str] | None,
    _option(
        "--agent",
        "An agent file, a name under `agents`, reference, or noisy (default); may be repeated.",
        "FILE",
        WHAT,
    ),
]
AgentConfig = Annotated[
    list[str] | None,
    _option("--agent-config", "What the agent's setup() is given; may be repeated.", "TEXT", WHAT),
]
Seeds = Annotated[int | None, _option("--seeds", "Drive seeds 0 to N-1 (default 2).", "N", WHAT)]
Reruns = Annotated[
    int | None, _option("--reruns", "Repeats of seed 0, for the bands (default 1).", "N", WHAT)
]
Traffic = Annotated[
    str | None,
    _option(
        "--traffic", "seeded, none or official. Default: seeded, or official with scenarios.", "MODE", WHAT
    ),
]
Rules = Annotated[
    str | None,
    _option("--rules", "leaderboard-1.0, leaderboard-2.0, leaderboard-2.1 or bench2drive.", "NAME", WHAT),
]
DropScenarios = Annotated[
    bool | None,
    Option("--drop-scenarios", help="Drive routes without their scenarios.", rich_help_panel=WHAT),
]
DropKinds = Annotated[
    list[str] | None,
    _option("--drop-kind", "Leave this kind of scenario out; may be repeated.", "KIND", WHAT),
]
DropWeather = Annotated[
    bool | None, Option("--drop-weather", help="Drive routes without their weather.", rich_help_panel=WHAT)
]
AllowFlaws = Annotated[
    bool | None,
    Option(
        "--allow-flaws",
        help="Drive flawed routes as the official evaluator would, and list each flaw.",
        rich_help_panel=WHAT,
    ),
]
Harness = Annotated[
    str | None,
    _option(
        "--harness",
        "leaderboard or executor, for the engines that the leaderboard is made for.",
        "NAME",
        WHERE,
    ),
]
Runtime = Annotated[
    str | None, _option("--runtime", "process (default), docker or apptainer.", "NAME", WHERE)
]
Server = Annotated[
    list[str] | None,
    _option(
        "--server",
        "Use this running server, and launch none. With several engines: ENGINE=HOST:PORT, for each.",
        "[HOST:]PORT",
        WHERE,
    ),
]
Slots = Annotated[int | None, _option("--slots", "Episodes at a time (default: what fits).", "N", WHERE)]
Out = Annotated[
    Path | None,
    _option(
        "--out",
        "The study's folder; an existing one is resumed, given alone with its stored config.",
        "STUDY",
        WHERE,
    ),
]
LogsFolder = Annotated[Path, Option("--out", help="Where its folder of logs goes.", metavar="DIR")]
StallLimit = Annotated[
    str | None, Option("--stall-s", help="Re-score with this stall limit, or `off`.", metavar="SECONDS")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, alone, on standard output.")]
Study = Annotated[Path, Argument(help="A study's folder.", metavar="STUDY", show_default=False)]
