"""Drive misbehaving episodes with the unpatched leaderboard 2.0 evaluator and with both harnesses, at one tick rate.

    python -m orchestrator.runtimes.netns python -m benchmarks.plain_parity OUT CHECKOUTS --python PYTHON --hz 10

CHECKOUTS holds leaderboard (2.0), scenario_runner and carla. PYTHON is a 3.8 with the 0.9.15 client and the
evaluator's requirements. The evaluator is a copy in which only `frame_rate` is edited.
"""

import argparse
import functools
import random

from benchmarks.arguments import absolute
from benchmarks.plain_evaluator import evaluate
from benchmarks.scorer_parity import (
    HARNESSES,
    ROGUE,
    Server,
    checkouts_at,
    paths_of,
    random_route,
    result_of,
    without_ids,
)
from leaderboard_ue4.parity import differences
from routekit.episode.file import Agent, Setup
from routekit.rules import LEADERBOARD_2_0
from tests.executor_ue5.drives import GRIDLEY, episode_of

MISDEEDS = ("rush,swerve", "rush,weave", "rush,crawl", "stray")


def draw_episode(number, checkouts, hz, port):
    """With the evaluator's own traffic, seed and limits."""
    agent, rules = Agent(str(ROGUE), f"{number},{MISDEEDS[number % len(MISDEEDS)]}"), LEADERBOARD_2_0
    setup = Setup(agent, paths_of(checkouts, rules.name), "official", rules.name, rules.limits, tick_s=1 / hz)
    return episode_of(port, setup, random_route(number, GRIDLEY, random.Random(number)), seed=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("out", "checkouts"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("--python", required=True)
    parser.add_argument("--hz", type=float, default=20.0)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=len(MISDEEDS))
    options = parser.parse_args()
    checkouts, server, unequal = checkouts_at(options.checkouts, options.hz, options.out), Server([]), 0
    try:
        for number in range(options.first, options.first + options.episodes):
            draw = functools.partial(draw_episode, number, checkouts, options.hz)
            episode = draw(0)
            [plain] = evaluate(
                checkouts, GRIDLEY, [episode.route], python=options.python, env={}, agent=episode.setup.agent
            ).records
            print(number, plain["status"], plain["scores"], f"{plain['meta']['duration_game']} s", sep="; ")
            for name in HARNESSES:
                ours = result_of(options.out / str(number) / name, name, server, draw, options.python)
                found = (
                    differences(without_ids(ours.record), without_ids(plain))
                    if ours.record
                    else [ours.reason]
                )
                print(f"    {name}: {'; '.join(found) or 'equal in every figure and message'}", flush=True)
                unequal += bool(found)
    finally:
        server.stop()
    raise SystemExit(unequal > 0)


if __name__ == "__main__":
    main()
