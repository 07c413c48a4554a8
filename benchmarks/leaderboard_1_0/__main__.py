"""Let the leaderboard 1.0 evaluator judge misbehaving drives on the stand-in, and compare our scores of them.

    python -m orchestrator.runtimes.netns python -m benchmarks.leaderboard_1_0 OUT LEADERBOARD SCENARIO_RUNNER AGENTS

LEADERBOARD and SCENARIO_RUNNER are checkouts of the branches `leaderboard-1.0`. AGENTS is PythonAPI/carla of CARLA
0.9.15, and --python has that client. Repeating the command resumes it. --golden renews the tests' traces.
"""

import argparse
import contextlib
import importlib
import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.arguments import absolute
from benchmarks.golden_traces import renew
from benchmarks.scorer_parity import ATTEMPTS, Server, has_failures, print_counts, random_route, starts
from leaderboard_ue4.parity import RACE
from routekit.episode.file import Agent, Checkouts, EpisodeFile, Setup
from routekit.events import Kind
from routekit.files import write_json
from routekit.results import results_json, route_record
from routekit.routes.route import Point, Route, steps_m
from routekit.rules import LEADERBOARD_1_0, LEADERBOARD_2_0
from routekit.scorer import score
from routekit.trace import read_trace
from tests.executor_ue5.drives import GRIDLEY, episode_of, finish, planner, start

AGENT = Path(__file__).with_name("agent.py").resolve()
MISDEEDS = (
    *("rush,ram", "clip,rush", "rush,swerve", "rush,straddle", "stray", "rush,weave,ram"),
    *("rush,stall", "rush,crash,swerve", "rammed", "rush,reverse,ram", "crawl,dawdle", "clip,rush,crawl"),
)
FULL_BLOCKED_LIMIT = 6  # the episode that stands for all of 180 s


def long_route(number, town, rng):
    """Long enough that the ego is blocked before it is out of time."""
    while True:
        places = [lane.transform.location for lane in rng.sample(starts(town, False), 2)]
        keypoints = tuple(Point(place.x, place.y, place.z) for place in places)
        if 260 < sum(steps_m(planner(town).plan(keypoints))) < 320:
            return Route(str(number), town.stem, keypoints)


def draw_episode(number, towns, checkouts, port):
    rng, misdeeds = random.Random(number), MISDEEDS[number % len(MISDEEDS)]
    town = towns[number // len(MISDEEDS) % len(towns)]
    limits, traffic = (
        replace(LEADERBOARD_1_0.limits, blocked_s=8.0),
        "official" if number % 7 == 5 else "none",
    )
    if number == FULL_BLOCKED_LIMIT or "dawdle" in misdeeds:
        limits, traffic = LEADERBOARD_1_0.limits, "none"
    if number == FULL_BLOCKED_LIMIT:
        route, misdeeds = long_route(number, town, rng), "halt"
    else:  # `random_route` starts before a stop sign for even numbers from 150 on
        route = replace(random_route(150 if "clip" in misdeeds else 0, town, rng), id=str(number))
    setup = Setup(Agent(str(AGENT), f"{number},{misdeeds}"), checkouts, traffic, LEADERBOARD_1_0.name, limits)
    return episode_of(port, setup, route, town=town, seed=number)


def verdict_of(folder, number, towns, checkouts, python):
    for _ in range(ATTEMPTS):
        if (folder / "verdict.json").exists():
            break
        server = Server(towns[number // len(MISDEEDS) % len(towns) :][:1])
        with contextlib.suppress(subprocess.TimeoutExpired), contextlib.ExitStack() as stack:
            stack.callback(server.stop)
            draw_episode(number, towns, checkouts, server.port()).write(folder)
            finish(
                start(folder, harness="benchmarks.leaderboard_1_0.evaluator", python=python), timeout_s=120
            )
    with contextlib.suppress(FileNotFoundError):
        return json.loads((folder / "verdict.json").read_text())


def tally(folder, verdict):
    """The lines of the table that this episode counts towards."""
    yield "episodes"
    if not verdict:
        yield "UNSCORED"
        return
    trace, episode, theirs = read_trace(folder), EpisodeFile.read(folder), verdict["record"]
    ours = route_record(score(trace, LEADERBOARD_1_0, episode.setup.limits))
    yield from (f"on {episode.route.town}", f"traffic {episode.setup.traffic}", f"status {theirs['status']}")
    yield "record " + ("UNEXPLAINED" if verdict["disagreements"] else RACE if verdict["flags"] else "equal")
    yield "ended on " + ("the same tick" if verdict["same_end"] else "another tick: UNEXPLAINED")
    if ours["infractions"] == theirs["infractions"]:
        yield "messages equal, places of collisions included"
    yield from (f"with {kind}" for kind, messages in theirs["infractions"].items() if messages)
    under_2_0 = route_record(score(trace, LEADERBOARD_2_0, episode.setup.limits, ended_by=LEADERBOARD_1_0))
    for kind, messages in theirs["infractions"].items():
        if kind != Kind.ROUTE_TIMEOUT and len(messages) != len(under_2_0["infractions"][kind]):
            yield f"where 2.0's criteria would give another count of {kind}"


def totals_differ(records, checkouts, out):
    """Whether our totals over the evaluator's records differ from those of its StatisticsManager."""
    sys.dont_write_bytecode = True
    sys.path[:0] = [checkouts.leaderboard, checkouts.scenario_runner]
    module = importlib.import_module("leaderboard.utils.statistics_manager")
    ours, manager = results_json(records, [], len(records), LEADERBOARD_1_0), module.StatisticsManager()
    manager._registry_route_records = [
        module.to_route_record({**record, "status": sys.intern(record["status"])})  # it compares with `is`
        for record in ours["_checkpoint"]["records"]
    ]
    write_json(out / "totals.json", {**ours, "values": None, "labels": None, "entry_status": None})
    manager.save_global_record(
        manager.compute_global_statistics(len(records)), [], len(records), str(out / "totals.json")
    )
    return json.loads((out / "totals.json").read_text()) != ours


def renew_golden(lines_by_folder):
    """Keep a few small episodes on our own town that between them show every status, infraction and difference."""
    exact = {"on Gridley", "record equal", "messages equal, places of collisions included"}
    shown = {
        folder: {line for line in lines if line.startswith(("status", "with", "where"))}
        for folder, lines in lines_by_folder.items()
        if exact <= set(lines)
    }
    renew(LEADERBOARD_1_0.name, shown)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("out", "leaderboard", "scenario_runner", "agents"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("--map", type=absolute, action="append", default=[])
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--episodes", type=int, default=96)
    parser.add_argument("--golden", action="store_true")
    options = parser.parse_args()
    checkouts = Checkouts(str(options.leaderboard), str(options.scenario_runner), str(options.agents))
    towns, lines, records = [GRIDLEY, GRIDLEY, *options.map], {}, []
    for number in range(options.episodes):
        folder = options.out / str(number)
        verdict = verdict_of(folder, number, towns, checkouts, options.python)
        lines[folder] = list(tally(folder, verdict))
        records += [verdict["record"]] if verdict else []
        print(number, *lines[folder][1:], sep="; ", flush=True)
    counts = Counter(line for own in lines.values() for line in own)
    if records:
        counts["totals " + ("UNEXPLAINED" if totals_differ(records, checkouts, options.out) else "equal")] = 1
    print_counts(counts)
    if options.golden:
        renew_golden(lines)
    raise SystemExit(has_failures(counts))


if __name__ == "__main__":
    main()
