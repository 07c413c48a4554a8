"""Drive the same misbehaving episodes with the official evaluator and the executor, and compare the scores.

    python -m orchestrator.runtimes.netns python -m benchmarks.scorer_parity OUT CHECKOUTS [MAP.xodr...]

CHECKOUTS holds leaderboard (2.0), leaderboard21, scenario_runner, b2d and carla. Repeating the command resumes it.
With --hz, the evaluators are copies whose own `frame_rate` is that rate.
"""

import argparse
import functools
import json
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.arguments import absolute
from leaderboard_ue4.parity import RACE, differences
from routekit.episode.file import Agent, Checkouts, Setup
from routekit.episode.result import AttemptResult
from routekit.events import COLLISIONS, Kind
from routekit.routes.route import Point, Route, steps_m
from routekit.routes.signal_types import STOP_SIGN
from routekit.rules import RULES
from routekit.trace.model import TICK_S
from tests.executor_ue5.drives import GRIDLEY, episode_of, finish, planner, start
from tests.support import standin

ROGUE = Path(__file__).with_name("rogue_agent.py").resolve()
HARNESSES = ("leaderboard_ue4", "executor_ue5")
EVALUATORS = {
    "leaderboard-2.0": ("leaderboard", "scenario_runner"),
    "leaderboard-2.1": ("leaderboard21", "scenario_runner"),
    "bench2drive": ("b2d/leaderboard", "b2d/scenario_runner"),
}
MISDEEDS = ("crawl", "swerve", "swerve", "weave", "ram", "ram", "reverse", "stall", "stray", "stray", "crash")
ATTEMPTS = 3  # the 0.9.15 Traffic Manager can deadlock


@functools.cache
def starts(town, near_stop_signs):
    lanes = [lane for lane in planner(town).map.generate_waypoints(5.0) if not lane.is_junction]
    signs = planner(town).map.get_all_landmarks_of_type(STOP_SIGN) if near_stop_signs else []
    roads = {sign.road_id for sign in signs}
    before_signs = [lane for lane in lanes if any(ahead.road_id in roads for ahead in lane.next(20.0))]
    return sorted(before_signs or lanes, key=lambda lane: lane.id)


def random_route(number, town, rng):
    """A walk of 60 to 130 m along the lanes that the planner follows."""
    near_stop_signs = number >= 150 and number % 2 == 0  # few random walks meet one
    while True:
        way, length_m = [rng.choice(starts(town, near_stop_signs))], rng.randrange(60, 130)
        while (len(way) * 2 < length_m or way[-1].is_junction) and (ahead := way[-1].next(2.0)):
            way.append(rng.choice(sorted(ahead, key=lambda lane: lane.id)))
        places = [lane.transform.location for lane in (way[0], way[-1])]
        keypoints = tuple(Point(place.x, place.y, place.z) for place in places)
        if 55 < sum(steps_m(planner(town).plan(keypoints))) < 170:
            return Route(str(number), town.stem, keypoints)


def checkouts_at(checkouts, hz, out):
    """A folder like `checkouts`, in which each evaluator has that rate."""
    if hz == 1 / TICK_S:
        return checkouts
    copy = out / f"checkouts-{hz:g}hz"
    shutil.rmtree(copy, ignore_errors=True)
    for evaluator, scenario_runner in EVALUATORS.values():
        shutil.copytree(checkouts / evaluator / "leaderboard", copy / evaluator / "leaderboard")
        file = copy / evaluator / "leaderboard/leaderboard_evaluator.py"
        edited, count = re.subn(r"(?m)^(    frame_rate = )20\.0", rf"\g<1>{hz}", file.read_text())
        assert count == 1, f"{file} sets its rate in another way"
        file.write_text(edited)
        if not (copy / scenario_runner).exists():
            (copy / scenario_runner).symlink_to(checkouts / scenario_runner)
    (copy / "carla").symlink_to(checkouts / "carla")
    return copy


def paths_of(checkouts, rules):
    return Checkouts(*(str(checkouts / name) for name in (*EVALUATORS[rules], "carla/PythonAPI/carla")))


def draw_episode(number, towns, checkouts, hz, port):
    rng, town = random.Random(number), towns[number % len(towns)]
    rules = rng.choices(list(EVALUATORS), (4, 4, 1))[0]
    limits = RULES[rules].limits
    misdeeds = sorted(
        set(rng.sample(MISDEEDS, rng.choice((1, 1, 2)))), key=lambda name: (name != "stray", name)
    )
    if number % 50 == 49:  # the long ways to fail, at the evaluator's own limits
        rules = list(EVALUATORS)[number // 50 % 3]
        limits, misdeeds = RULES[rules].limits, ["dawdle" if number // 50 % 6 < 3 else "stall"]
        limits = replace(limits, blocked_s=180.0) if misdeeds == ["dawdle"] else limits
    else:
        misdeeds += ["rush"] * (rng.random() < 0.8)
        max_ticks = round(hz * rng.choice((15, 40, 40, 60)))
        limits = replace(limits, blocked_s=8.0, max_ticks=max_ticks, min_stop_extent_m=rng.choice((0.0, 0.5)))
    agent = Agent(str(ROGUE), ",".join([str(number), *misdeeds]))
    traffic = rng.choices(("none", "seeded", "official"), (9, 9, 2))[0] if number % 50 != 49 else "none"
    setup = Setup(agent, paths_of(checkouts, rules), traffic, rules, limits, tick_s=1 / hz)
    return episode_of(port, setup, random_route(number, town, rng), town=town, seed=number)


class Server:
    """A stand-in that is replaced after a failed attempt, as the host would replace it."""

    def __init__(self, towns, *options):
        maps = [option for town in towns if town != GRIDLEY for option in ("--map", town)]
        self._options = [*maps, *options]
        self._running = None

    def port(self):
        if self._running is None:
            self._running = standin(*self._options)
            self._port = self._running.__enter__()
        return self._port

    def stop(self):
        if self._running is not None:
            self._running.__exit__(None, None, None)
            self._running = None


def result_of(folder, harness, server, draw, python=sys.executable):
    for _ in range(ATTEMPTS):
        result = AttemptResult.read(folder)
        if result and (result.outcome == "scored" or "this engine has no" in result.reason):
            break
        draw(server.port()).write(folder)
        try:
            clean = finish(start(folder, harness=harness, python=python), timeout_s=900) == 0
        except subprocess.TimeoutExpired:
            clean = False
        if not clean:
            server.stop()
    return AttemptResult.read(folder)


def outcome(record):
    return record["scores"]["score_composed"], record["status"], [*map(len, record["infractions"].values())]


def without_ids(record):
    """Actor ids depend on what the server did before."""
    return json.loads(re.sub(r"(id=|red light )\d+", "", json.dumps(record)))


def tally(episode, official, executor):
    """The lines of the table that this episode counts towards."""
    yield from ("episodes", f"on {episode.route.town}", f"under {episode.setup.rules}")
    yield f"traffic {episode.setup.traffic}"
    if not (official and official.official_record and executor and executor.record):
        yield "UNSCORED"
        return
    theirs = official.official_record
    raced = any(flag.startswith(RACE) for flag in official.flags)
    yield "(a) " + ("UNEXPLAINED" if official.disagreements else RACE if raced else "equal")
    if outcome(executor.record) == outcome(theirs):
        yield "(b) equal"
    else:
        yield "(b) " + (
            RACE if raced and outcome(executor.record) == outcome(official.record) else "UNEXPLAINED"
        )
    if not differences(without_ids(executor.record), without_ids(official.record)):
        yield "(b) our records of both drives equal in every figure and message"
    yield f"status {theirs['status']}"
    yield from (f"with {kind.value}" for kind in Kind if theirs["infractions"][kind.value])
    for kind in COLLISIONS:
        for message in theirs["infractions"][kind.value]:
            alike = message in official.record["infractions"][kind.value]
            yield "collisions placed alike" if alike else "collisions placed apart"


def print_counts(counts):
    for line, count in sorted(counts.items()):
        print(f"{count:5}  {line}")


def has_failures(counts):
    return any("UNEXPLAINED" in line or "UNSCORED" in line for line in counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=absolute)
    parser.add_argument("checkouts", type=absolute)
    parser.add_argument("maps", type=Path, nargs="*")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=300)
    parser.add_argument("--hz", type=float, default=20.0)
    options = parser.parse_args()
    checkouts = checkouts_at(options.checkouts, options.hz, options.out)
    towns, counts = [GRIDLEY, *(town.resolve() for town in options.maps)], Counter()
    server = Server(towns)
    try:
        for number in range(options.first, options.first + options.episodes):
            draw = functools.partial(draw_episode, number, towns, checkouts, options.hz)
            results = [result_of(options.out / str(number) / name, name, server, draw) for name in HARNESSES]
            lines = list(tally(draw(0), *results))
            counts.update(lines)
            print(
                number,
                *(line for line in lines if line.startswith(("(", "UN", "status")) and len(line) < 50),
                sep="; ",
                flush=True,
            )
    finally:
        server.stop()
    print_counts(counts)
    raise SystemExit(has_failures(counts))


if __name__ == "__main__":
    main()
