"""An unedited published agent through `orchestrator run`: under its own evaluator, and under the executor.

    python -m benchmarks.real_agents npc|pdm-lite MAP.xodr ROUTES.xml [--ue4-python EXE] [--ue5-python EXE]

Needs the checkouts in $TEST_CHECKOUTS or beside the project: leaderboard, scenario_runner, carla and garage.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tests.support import checkout, orchestrator


def config_for(options):
    if options.agent == "npc":
        leaderboard, scenario_runner = checkout("leaderboard"), checkout("scenario_runner")
        own = {"agent": {"file": leaderboard / "leaderboard/autoagents/npc_agent.py"}}
    else:
        garage = checkout("garage")
        leaderboard, scenario_runner = garage / "leaderboard", garage / "scenario_runner"
        agent = {"file": garage / "team_code/autopilot.py", "profile": "carla_garage", "track": "MAP"}
        own = {"agent": agent, "limits": {"min_stop_extent_m": 0.5}}
    return {
        **own,
        "map": options.map.resolve(),
        "routes": options.routes.resolve(),
        "traffic": options.traffic,
        "matching_models": True,  # so that the study of one engine has the same cars
        "seeds": 1,
        "reruns": 0,
        "checkouts": {
            "leaderboard": leaderboard,
            "scenario_runner": scenario_runner,
            "carla": checkout("carla"),
        },
        "engines": {"ue4": {"python": options.ue4_python}, "ue5": {"python": options.ue5_python}},
    }


def scores(folder, *options):
    """Each arm's Driving Score, by route."""
    done = orchestrator("run", "--json", *options, cwd=folder, timeout=None)
    if done.returncode:
        sys.exit(done.stderr)
    routes = json.loads(done.stdout)["routes"]
    return {
        route["id"]: [route[role]["mean"] for role in ("baseline", "candidate") if route[role]]
        for route in routes
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", choices=("npc", "pdm-lite"))
    parser.add_argument("map", type=Path)
    parser.add_argument("routes", type=Path)
    parser.add_argument("--traffic", default="official")
    parser.add_argument("--ue4-python", default=sys.executable)
    parser.add_argument("--ue5-python", default=sys.executable)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="real-agents-"))
    (folder / "orchestrator.yaml").write_text(json.dumps(config_for(options), default=str))
    print(f"studies in {folder}")
    paired = scores(folder, "--engine", "both", "--harness", "leaderboard")
    ours = scores(folder, "--engine", "ue4", "--harness", "executor")
    print(f"{'route':<8}{'0.9.15 evaluator':>18}{'0.9.15 executor':>18}{'0.10.0 executor':>18}")
    for route, (official, ue5) in paired.items():
        print(f"{route:<8}{official:>18.6f}{ours[route][0]:>18.6f}{ue5:>18.6f}")
    sys.exit(any(official != ours[route][0] for route, (official, _) in paired.items()))


if __name__ == "__main__":
    main()
