"""Drive scenarios badly under both harnesses and on both engines. Compare the scores, and list the kinds that play.

    python -m orchestrator.runtimes.netns python -m benchmarks.scenario_parity OUT CHECKOUTS Town10HD.xodr ROUTES.xml...

CHECKOUTS holds leaderboard (2.0), leaderboard21, scenario_runner, b2d and carla. The route files should have a
route for each kind; one for CrossingBicycleFlow is made here. Repeating the command resumes it.
With --hz, the evaluators are copies whose own `frame_rate` is that rate.
"""

import argparse
import functools
import random
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks.arguments import absolute
from benchmarks.scorer_parity import (
    EVALUATORS,
    HARNESSES,
    ROGUE,
    Server,
    checkouts_at,
    has_failures,
    paths_of,
    print_counts,
    result_of,
    tally,
)
from orchestrator.routes.placing.proposals import Proposals
from routekit.episode.file import Agent, Setup
from routekit.routes.route_xml import read_routes
from routekit.routes.scenario_classes import checkout_kinds
from routekit.rules import RULES
from routekit.trace import read_trace
from tests import gridley_scenarios
from tests.executor_ue5.drives import GRIDLEY, episode_of, planner

PROFILES = {"ue4": "0.9.15", "ue5": "0.10.0"}
MISDEEDS = (
    "rush",
    "rush",
    "rush,overtake",
    "rush,swerve",
    "rush,weave",
    "overtake",
    "rush,crawl",
    "rush,crash",
)
TIME_OUT = "rush,halt"  # it stands for over 240 s
LONG_EPISODES = (61, 122)  # which do that on Town10HD
# The first episodes: each of these under each rule set.
ON_GRIDLEY = (
    (gridley_scenarios.PARKED, TIME_OUT),
    (gridley_scenarios.EMERGENCY, "rush,crawl"),
    (gridley_scenarios.TWO_WAYS, "rush,crawl,overtake"),
    (gridley_scenarios.TURNING, "rush"),
)


def bicycle_route(town, folder):
    """Town10HD has no biking lane, so this route is on a copy whose pavements are biking lanes."""
    edited = folder / "BikeTown.xodr"
    edited.write_text(town.read_text().replace('type="sidewalk"', 'type="biking"'))
    proposals = Proposals(edited.stem, {"map": planner(edited)})
    return next(proposals.of("CrossingBicycleFlow", seed=0)).baseline.route, edited


def draw_episode(number, routes, towns, checkouts, hz, port):
    """After those on Gridley, each route in turn: on one engine in one round, and on the other in the next."""
    rng = random.Random(number)
    rounds, position = divmod(number - len(ON_GRIDLEY) * len(EVALUATORS), len(routes))
    route, engine = routes[position], list(PROFILES)[rounds % 2]
    misdeeds = TIME_OUT if number in LONG_EPISODES else rng.choice(MISDEEDS)
    traffic = "official" if rng.random() < 0.25 and misdeeds != TIME_OUT else "none"
    rules = list(EVALUATORS)[(position + rounds) % len(EVALUATORS)]
    if rounds < 0:
        (route, misdeeds), engine, traffic = ON_GRIDLEY[number // len(EVALUATORS)], "ue4", "none"
    kinds = {scenario.kind for scenario in route.scenarios}
    if not kinds <= checkout_kinds(checkouts / "scenario_runner").keys():
        rules = "bench2drive"
    cap_s = 270 if misdeeds == TIME_OUT else 35 if rounds < 0 else rng.choice((15, 20, 25))
    setup = Setup(
        Agent(str(ROGUE), f"{number},{misdeeds}"),
        paths_of(checkouts, rules),
        "official" if "HardBreakRoute" in kinds else traffic,
        rules,
        replace(RULES[rules].limits, blocked_s=4.0, max_ticks=round(cap_s * hz)),
        match_models=engine == "ue5" or rounds % 4 == 2,
        tick_s=1 / hz,
    )
    return episode_of(port, setup, route, engine, towns[route.town], seed=number), engine


def played(result):
    if result is None or result.outcome != "scored":
        return result.reason.partition(": ")[2] if result else "no result"
    return "plays" if any(scenario.triggered_s for scenario in result.scenarios) else "built"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("out", "checkouts", "map"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("routes", type=Path, nargs="+")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=320)
    parser.add_argument("--hz", type=float, default=20.0)
    for engine in PROFILES:
        parser.add_argument(f"--{engine}-python", default=sys.executable)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    checkouts = checkouts_at(options.checkouts, options.hz, options.out)
    routes = [route for file in options.routes for route in read_routes(file)]
    bicycles, edited = bicycle_route(options.map, options.out)
    routes, towns = [*routes, bicycles], {file.stem: file for file in (GRIDLEY, options.map, edited)}
    servers = {engine: Server(towns.values(), "--profile", version) for engine, version in PROFILES.items()}
    counts, kinds = Counter(), defaultdict(lambda: defaultdict(set))
    try:
        for number in range(options.first, options.first + options.episodes):
            draw = functools.partial(draw_episode, number, routes, towns, checkouts, options.hz)
            (episode, engine), folder = draw(0), options.out / str(number)
            python = getattr(options, f"{engine}_python")
            results = [
                result_of(folder / name, name, servers[engine], lambda port, draw=draw: draw(port)[0], python)
                for name in HARNESSES
            ]
            kind = episode.route.scenarios[0].kind
            kinds[kind][engine].update(map(played, results))
            if all("this engine has no" in played(result) for result in results):
                lines = ["not playable on its engine"]
            else:
                lines = [*tally(episode, *results), f"on {engine}"]
            if "(a) equal" in lines:
                lines += {f"switched {mark.switch.value}" for mark in read_trace(folder / HARNESSES[0]).marks}
            counts.update(lines)
            shown = (line for line in lines if line.startswith(("(", "UN", "status")) and len(line) < 50)
            print(number, engine, kind, *shown, sep="; ", flush=True)
    finally:
        for server in servers.values():
            server.stop()
    print_counts(counts)
    for kind, engines in sorted(kinds.items()):
        cells = (
            "plays" if "plays" in seen else ", ".join(sorted(seen))
            for seen in map(engines.__getitem__, PROFILES)
        )
        print("|", kind, "|", " | ".join(cells), "|")
    raise SystemExit(has_failures(counts))


if __name__ == "__main__":
    main()
