"""PDM-Lite on Bench2Drive's routes: its plain evaluator beside `orchestrator run`, on the stand-in.

    python -m benchmarks.bench2drive OUT MAP.xodr... --python EXE [--only plain|ours]

EXE is a Python 3.8 with the 0.9.15 client and PDM-Lite's packages. Every route of bench2drive220.xml in those
towns is driven both ways. Where the records differ, the plain evaluator drives again, to show whether it repeats
itself. What OUT already holds is not driven again.

Needs the checkouts in $TEST_CHECKOUTS or beside the project: b2d (Bench2Drive 0.0.3), simlingo and carla.
"""

import argparse
import contextlib
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.plain_evaluator import ended, standin_server
from tests.support import checkout, orchestrator

AGENT = Path(__file__).with_name("bench2drive_agent.py")
UNARMED = Path(__file__).with_name("bench2drive_unarmed.py")
ROUTES = "leaderboard/data/bench2drive220.xml"
SILENCE_S = 120
# SimLingo's copy ends a route at 90% and has no tick cap. These files put Bench2Drive's rules back.
RESTORED = (
    "scenario_runner/srunner/scenariomanager/scenarioatomics/atomic_criteria.py",
    "leaderboard/leaderboard/scenarios/scenario_manager.py",
)


def assemble_checkout(folder):
    """Bench2Drive with PDM-Lite and the hooks that it reads, from the copy that SimLingo bundles."""
    if not folder.exists():
        for part in ("leaderboard", "scenario_runner"):
            shutil.copytree(checkout("simlingo") / "Bench2Drive" / part, folder / part)
        shutil.copytree(checkout("b2d") / "leaderboard/data", folder / "leaderboard/data", dirs_exist_ok=True)
        for file in RESTORED:
            shutil.copy(checkout("b2d") / file, folder / file)
    return folder


@contextlib.contextmanager
def timed(file):
    """Store the wall time of the block, and the CPU time of the processes that ended in it."""
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    yield
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    file.write_text(json.dumps({"wall_s": time.monotonic() - started, "cpu_s": cpu_s}))


def drive_plain(python, root, route, town, folder):
    """The record of one route, from an evaluator and a server of its own; None if it left none."""
    if not (folder / "time.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        search = [root / "leaderboard", root / "scenario_runner", checkout("carla") / "PythonAPI/carla"]
        variables = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(map(str, search)),
            "SCENARIO_RUNNER_ROOT": str(root / "scenario_runner"),
            "CARLA_ROOT": str(checkout("carla")),
            "IS_BENCH2DRIVE": "True",
        }
        log = folder / "log"
        with timed(folder / "time.json"), standin_server(town, ()) as (_, port), log.open("w") as output:
            command = [
                *(python, "-u", UNARMED, root / "leaderboard/leaderboard/leaderboard_evaluator.py"),
                *(f"--routes={ROUTES}", f"--routes-subset={route}", f"--agent={AGENT}"),
                *(f"--checkpoint={folder / 'results.json'}", f"--debug-checkpoint={folder / 'live.txt'}"),
                *(f"--port={port}", f"--traffic-manager-port={port + 3}"),
            ]
            with ended(
                subprocess.Popen(command, cwd=root, env=variables, stdout=output, stderr=output)
            ) as run:
                while run.poll() is None and time.time() - log.stat().st_mtime < SILENCE_S:
                    time.sleep(0.05)
    return records_in(folder / "results.json").get(route)


def records_in(file):
    records = json.loads(file.read_bytes())["_checkpoint"]["records"] if file.exists() else []
    return {record["route_id"].split("_")[1]: record for record in records}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=lambda text: Path(text).resolve())
    parser.add_argument("maps", type=lambda text: Path(text).resolve(), nargs="+")
    parser.add_argument("--python", required=True)
    parser.add_argument("--only", choices=("plain", "ours"))
    options = parser.parse_args()
    root, maps = assemble_checkout(options.out / "Bench2Drive"), {file.stem: file for file in options.maps}
    listed = ElementTree.parse(root / ROUTES).getroot()
    towns = {route.get("id"): maps[route.get("town")] for route in listed if route.get("town") in maps}
    for route, town in towns.items():
        record = drive_plain(options.python, root, route, town, options.out / "plain" / route)
        print(route, record and (record["status"], record["scores"], record["meta"]), flush=True)


if __name__ == "__main__":
    main()
