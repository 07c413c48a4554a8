"""Drive the leaderboard's npc_agent on one stand-in server with each client library, and compare the scores.

    python -m orchestrator.runtimes.netns python -m benchmarks.client_parity MAP.xodr ROUTES.xml PYTHON...

Each PYTHON has another client. Needs the checkouts in $TEST_CHECKOUTS. The status is 1 if any two scores differ.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.arguments import absolute
from routekit.routes.route_xml import read_routes
from tests.executor_ue5.drives import drive, episode_of, official_checkouts, setup_of
from tests.support import checkout, standin


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("map", type=absolute)
    parser.add_argument("routes", type=Path)
    parser.add_argument("pythons", nargs="+")
    parser.add_argument("--traffic", default="none")
    options = parser.parse_args()
    agent = checkout("leaderboard") / "leaderboard/autoagents/npc_agent.py"
    setup = replace(setup_of(agent, options.traffic, official_checkouts()), match_models=True)
    folder, differ = Path(tempfile.mkdtemp(prefix="client-parity-")), False
    print(f"attempts in {folder}")
    with standin("--map", options.map) as port:
        for route in read_routes(options.routes):
            episode = episode_of(port, setup, route, town=options.map)
            results = [
                drive(episode, folder / f"{route.id}-{number}", python=python, harness="leaderboard_ue4")
                for number, python in enumerate(options.pythons)
            ]
            scores = [result.record["scores"]["score_composed"] for result in results]
            cells = (
                f"{r.facts['client']}: {s:.3f} in {r.ticks} ticks"
                for r, s in zip(results, scores, strict=True)
            )
            print(f"route {route.id}", *cells, sep="   ", flush=True)
            differ |= len(set(scores)) > 1
    sys.exit(differ)


if __name__ == "__main__":
    main()
