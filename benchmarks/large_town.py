"""Time and memory on a generated town of Town12's scale, with a route file of Bench2Drive's size.

    python -m benchmarks.large_town OUT [--python EXE] [--only STEP]...

Each step runs twice, first with an empty cache. `run` plans all 220 routes and is stopped when its first episode
has been handed to the harness; `drive` finishes a study of two routes, with its traces and report. EXE is an
interpreter with the 0.9.15 client, for `upstream`: what the evaluator's own set-up takes in every episode.

Needs the checkouts b2d and carla, in $TEST_CHECKOUTS or beside the project.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks import large_town_map
from benchmarks.plain_evaluator import standin_server
from routekit.routes.route_xml import routes_xml
from tests.support import ROOT, checkout

STEPS = ("check", "run", "drive", "upstream")
UPSTREAM = """
import carla, os, resource, sys, time
from agents.navigation.global_route_planner import GlobalRoutePlanner

def timed(what, call):
    started = time.process_time()
    result = call()
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"upstream, {what}: {time.process_time() - started:.0f} s of CPU, peak so far {peak_gb:.1f} GB", flush=True)
    return result

port = int(sys.argv[1])
client = carla.Client("127.0.0.1", port)
client.set_timeout(600)
town = timed("the client's map", lambda: client.load_world(sys.argv[2]).get_map())
kept = timed("the data provider's planner (2 m)", lambda: GlobalRoutePlanner(town, 2.0))
timed("the route's planner (1 m)", lambda: GlobalRoutePlanner(town, 1.0) and None)
timed("the Traffic Manager's map, without a cache file", lambda: client.get_trafficmanager(port + 3))
os._exit(0)
"""


def measure(name, out, *arguments, until=lambda: False):
    """Run the command. Its stand-in servers are counted apart: a real study has a real server instead."""
    env = {**os.environ, "XDG_CACHE_HOME": str(out / "cache"), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "orchestrator", *map(str, arguments)]
    cpu_s, peak_gb, started = {}, {False: 0.0, True: 0.0}, time.monotonic()
    with (
        (out / "log").open("a") as log,
        psutil.Popen(command, cwd=out, env=env, stdout=log, stderr=log) as run,
    ):
        while run.poll() is None and not until():
            held_gb = {False: 0.0, True: 0.0}
            for process in (run, *run.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    if words := process.cmdline():
                        is_server = "carla_standin" in words
                        held_gb[is_server] += process.memory_info().rss / 2**30
                        cpu_s[process.pid] = is_server, sum(process.cpu_times()[:2])
            peak_gb = {key: max(peak_gb[key], held_gb[key]) for key in held_gb}
            time.sleep(0.1)
        wall_s = time.monotonic() - started
        if run.poll() is None:
            run.send_signal(signal.SIGINT)
        elif run.returncode:
            sys.exit(f"{name} failed; see {out / 'log'}")
    ours, server = (sum(seconds for kind, seconds in cpu_s.values() if kind == key) for key in (False, True))
    print(
        f"{name}: {wall_s:.0f} s; {ours:.1f} s of CPU and {peak_gb[False]:.2f} GB"
        + (f"; the stand-in {server:.0f} s of CPU and {peak_gb[True]:.2f} GB" if server else ""),
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=lambda text: Path(text).resolve())
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--only", choices=STEPS, action="append")
    options = parser.parse_args()
    out, steps = options.out, options.only or STEPS
    town, routes = out / f"{large_town_map.NAME}.xodr", out / "routes.xml"
    if not town.exists():
        out.mkdir(parents=True, exist_ok=True)
        town.write_text(large_town_map.opendrive())
    routes.write_text(routes_xml(large_town_map.routes(220)))
    config = {"engine": "ue4", "map": town, "routes": routes, "seeds": 1, "reruns": 0, "slots": 1}
    config |= {
        "agent": {"file": "reference"},
        "rules": "bench2drive",
        "harness": "executor",
        "traffic": "none",
    }
    checkouts = {part: checkout("b2d") / part for part in ("leaderboard", "scenario_runner")}
    (out / "bare.yaml").write_text(json.dumps({**config, "drop_scenarios": True}, default=str))
    config["checkouts"] = {**checkouts, "carla": checkout("carla")}
    (out / "orchestrator.yaml").write_text(json.dumps(config, default=str))
    study = out / "study"
    for step in (step for step in steps if step != "upstream"):
        shutil.rmtree(out / "cache", ignore_errors=True)
        for name in (step, f"{step}, cached"):
            shutil.rmtree(study, ignore_errors=True)
            if step == "check":
                measure(name, out, "routes", "check", routes, "--map", town)
            elif step == "run":
                measure(
                    name, out, "run", "--out", study, until=lambda: any(study.glob("running/*/episode.json"))
                )
            else:
                measure(name, out, "run", "--config", "bare.yaml", "--route", 0, "--route", 1, "--out", study)
                measure(f"{name}: its report alone", out, "report", study)
    if "upstream" in steps:
        env = {**os.environ, "PYTHONPATH": str(checkout("carla") / "PythonAPI/carla"), "HOME": str(out)}
        with standin_server(town, ()) as (_, port):
            subprocess.run([options.python, "-c", UPSTREAM, str(port), town.stem], env=env, check=True)


if __name__ == "__main__":
    main()
