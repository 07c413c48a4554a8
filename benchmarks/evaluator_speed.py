"""One episode through the plain official evaluator and through our harness, with its own traffic in both.

    python -m orchestrator.runtimes.netns python -m benchmarks.evaluator_speed CHECKOUTS MAP.xodr ROUTES.xml

Needs the 0.9.15 client. The harness must be faster without changing the evaluator's record.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.scorer_parity import ROGUE, without_ids
from leaderboard_ue4.parity import differences
from routekit.episode import Checkouts
from routekit.route_xml import read_routes, routes_xml
from tests.executor.drives import drive, episode_of, setup_of
from tests.support import ROOT, standin

CONFIG = "0"  # no misdeed


def plain(episode, folder):
    paths = episode.setup.checkouts
    (folder / "route.xml").write_text(routes_xml([episode.route]))
    command = [
        *(sys.executable, "-B", f"{paths.leaderboard}/leaderboard/leaderboard_evaluator.py"),
        *("--routes=route.xml", "--checkpoint=plain.json", f"--agent={ROGUE}", f"--agent-config={CONFIG}"),
        *(f"--port={episode.server.port}", f"--traffic-manager-port={episode.server.traffic_manager_port}"),
    ]
    search = os.pathsep.join([paths.leaderboard, paths.scenario_runner, paths.agents, str(ROOT)])
    environment = {**os.environ, "PYTHONPATH": search, "SCENARIO_RUNNER_ROOT": paths.scenario_runner}
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=600)
    return json.loads((folder / "plain.json").read_text())["_checkpoint"]["records"][0]


def harness(episode, folder):
    return drive(episode, folder, harness="leaderboard_ue4").official_record


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    checkouts, town, routes = (Path(argument).resolve() for argument in sys.argv[1:])
    paths = Checkouts(
        *(str(checkouts / name) for name in ("leaderboard", "scenario_runner", "carla/PythonAPI/carla"))
    )
    setup, records = setup_of(ROGUE, "official", paths, config=CONFIG), []
    for way in (plain, harness):
        with standin("--map", town) as port, tempfile.TemporaryDirectory() as folder:
            episode = episode_of(port, setup, read_routes(routes)[0], town=town)
            wall_s, cpu_s = time.perf_counter(), children_cpu_s()
            records.append(record := way(episode, Path(folder)))
            print(
                f"{way.__name__}: {time.perf_counter() - wall_s:.1f} s, {children_cpu_s() - cpu_s:.1f} s of CPU, "
                f"{record['meta']['duration_game'] * 20:.0f} ticks, DS {record['scores']['score_composed']}"
            )
    print("differences:", differences(*map(without_ids, records)) or "none")


if __name__ == "__main__":
    main()
