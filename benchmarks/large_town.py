"""Time and memory on a generated town of Town12's scale, with a route file of Bench2Drive's size.

    python -m benchmarks.large_town OUT [--side 25] [--python EXE] [--only STEP]...

The engine is an unpacked release whose launcher starts the stand-in, so its map is fetched from the server and
cached, as a real one's is. `check` and `run` go twice, first with an empty cache. `run` plans all 220 routes and
is stopped when its first episode is queued. `drive` finishes a study of one route, with its trace and report.
`upstream` times what the evaluator's own set-up does in every episode; EXE is its interpreter. `--side` is the
number of junctions along the town's edge.

Needs the checkouts b2d and carla, in $TEST_CHECKOUTS or beside the project.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter

import psutil

from benchmarks import large_town_map
from benchmarks.arguments import absolute
from benchmarks.plain_evaluator import standin_server
from routekit.routes.route_xml import routes_xml
from tests.orchestrator.node import Node
from tests.support import ROOT, checkout

STEPS = ("check", "run", "drive", "upstream")
PARTS = {  # by a word of a process's command
    "carla_standin": "stand-in",
    "routekit.world.probe": "probe",
    "routekit.routes.opendrive": "map reader",
    "executor_ue5": "harness",
}
UPSTREAM = """
import carla, os, resource, sys, time
from agents.navigation.global_route_planner import GlobalRoutePlanner

def timed(what, call):
    started = time.process_time()
    result = call()
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"upstream, {what}: {time.process_time() - started:.1f} s of CPU, peak {peak_gb:.2f} GB", flush=True)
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


def release_with(town, folder, **settings):
    shutil.rmtree(folder, ignore_errors=True)
    node = Node(folder, rendering=False, **settings)
    node.config["agent"] = {"file": "reference"}
    del node.config["route_ids"], node.config["limits"]
    launcher, profile = node.release_folder / "CarlaUE4.sh", folder / "profile.yaml"
    launcher.write_text(launcher.read_text().replace("--port", f"--map '{town}' --port"))
    profile.write_text(profile.read_text().replace("towns: [", f"towns: [{town.stem}, "))
    return node


def measure(name, node, *arguments, until=lambda: False):
    """Run the command. Its stand-in servers are counted apart: a real study has a real server instead."""
    out, env = node.folder, {**os.environ, **node.env, "PYTHONPATH": str(ROOT)}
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
                        part = next((part for word, part in PARTS.items() if word in words), "orchestrator")
                        cpu_s[process.pid] = part, sum(process.cpu_times()[:2])
            peak_gb = {key: max(peak_gb[key], held_gb[key]) for key in held_gb}
            time.sleep(0.25)
        wall_s = time.monotonic() - started
        if run.poll() is None:
            run.terminate()
        elif run.returncode:
            sys.exit(f"{name} failed; see {out / 'log'}")
    parts = Counter()
    for part, seconds in cpu_s.values():
        parts[part] += seconds
    print(f"{name}: {wall_s:.0f} s, {peak_gb[False]:.2f} GB and the stand-in's {peak_gb[True]:.2f} GB")
    print("  CPU:", ", ".join(f"{part} {seconds:.1f} s" for part, seconds in parts.items()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=absolute)
    parser.add_argument("--side", type=int, default=25)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--only", choices=STEPS, action="append")
    options = parser.parse_args()
    out, steps = options.out, options.only or STEPS
    town, routes = out / f"{large_town_map.NAME}.xodr", out / "routes.xml"
    out.mkdir(parents=True, exist_ok=True)
    town.write_text(large_town_map.opendrive(options.side))
    routes.write_text(routes_xml(large_town_map.routes(220, options.side)))
    checkouts = {part: str(checkout("b2d") / part) for part in ("leaderboard", "scenario_runner")}
    node = release_with(
        town, out / "node", routes=str(routes), rules="bench2drive", timeouts={"launch_s": 1200}
    )
    shutil.copy(node.save(), node.folder / "bare.yaml")
    node.config["checkouts"] = {**checkouts, "carla": str(checkout("carla"))}
    node.save()
    for step in (step for step in ("check", "run") if step in steps):
        shutil.rmtree(node.env["XDG_CACHE_HOME"], ignore_errors=True)
        for name in (step, f"{step}, cached"):
            shutil.rmtree(node.study, ignore_errors=True)
            if step == "check":
                measure(name, node, "routes", "check", routes, "--map", town)
            else:
                measure(name, node, "run", until=(node.study / "study.json").exists)
    if "drive" in steps:
        measure("drive", node, "run", "--config=bare.yaml", "--drop-scenarios", "--route=0", "--out=one")
        [result] = node.folder.glob("one/episodes/*/*/*/*/result.json")
        print("its episode:", {key: json.loads(result.read_bytes())[key] for key in ("ticks", "seconds")})
        measure("report", node, "report", "one")
    if "upstream" in steps:
        env = {**os.environ, "PYTHONPATH": str(checkout("carla") / "PythonAPI/carla"), "HOME": str(out)}
        with standin_server(town, ()) as (_, port):
            subprocess.run([options.python, "-c", UPSTREAM, str(port), town.stem], env=env, check=True)


if __name__ == "__main__":
    main()
