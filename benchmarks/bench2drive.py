"""PDM-Lite on Bench2Drive's routes: its plain evaluator beside `orchestrator run`, on the stand-in.

    python -m benchmarks.bench2drive OUT MAP.xodr... --python EXE [--slots N] [--only plain|ours]

EXE is a Python 3.8 with the 0.9.15 client and PDM-Lite's packages. Every route of bench2drive220.xml in those
towns is driven both ways. Where the records differ, the plain evaluator drives up to twice more, to show
whether it repeats itself. What OUT already holds is not driven again.

Needs the checkouts in $TEST_CHECKOUTS or beside the project: b2d (Bench2Drive 0.0.3), simlingo and carla.
"""

import argparse
import contextlib
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.arguments import absolute
from benchmarks.plain_evaluator import ended, standin_server
from orchestrator.results.episodes import Episode
from orchestrator.results.provenance import KEY
from tests.support import checkout, orchestrator

AGENT = Path(__file__).with_name("bench2drive_agent.py")
UNARMED = Path(__file__).with_name("bench2drive_unarmed.py")
ROUTES = "leaderboard/data/bench2drive220.xml"
SILENCE_S = 120
REPEATS = 2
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
                f"--traffic-manager-seed={Episode('ue4', route, 0).traffic_seed}",
            ]
            with ended(
                subprocess.Popen(command, cwd=root, env=variables, stdout=output, stderr=output)
            ) as run:
                while run.poll() is None and time.time() - log.stat().st_mtime < SILENCE_S:
                    time.sleep(0.05)
    return records_in(folder / "results.json").get(route)


def drive_ours(python, root, maps, folder, slots):
    """By route, the records of one study of all these towns."""
    if not (folder / "time.json").exists():
        folder.mkdir(exist_ok=True)
        config = {
            "agent": {"file": AGENT, "profile": "bench2drive"},
            "checkouts": {
                "leaderboard": root / "leaderboard",
                "scenario_runner": root / "scenario_runner",
                "carla": checkout("carla"),
            },
            "engines": {"ue4": {"python": python}},
            **{"seeds": 1, "reruns": 0, "slots": slots},
            "timeouts": dict.fromkeys(("launch_s", "load_s", "tick_s"), SILENCE_S),
        }
        (folder / "orchestrator.yaml").write_text(json.dumps(config, default=str))
        towns = [option for town, file in maps.items() for option in ("--town", town, "--map", file)]
        with timed(folder / "time.json"):
            command = ("run", "--engine", "ue4", "--routes", root / ROUTES, *towns, "--out", "study")
            done = orchestrator(*command, cwd=folder, timeout=None)
            print(done.stderr, done.stdout, flush=True)
            if not (folder / "study/summary.json").exists():
                sys.exit("the study did not start")
    return records_in(folder / "study/bench2drive/ue4/seed-0/merged.json")


def records_in(file):
    records = json.loads(file.read_bytes())["_checkpoint"]["records"] if file.exists() else []
    return {record["route_id"].split("_")[1]: record for record in records}


def measured(record):
    """All of a record but its number, the wall clock, and actors' ids, which count on over a server's life."""
    if record is None:
        return None
    kept = {key: value for key, value in record.items() if key not in ("index", KEY)}
    kept["meta"] = {**kept["meta"], "duration_system": None}
    kept["save_name"] = re.sub(r"(_\d\d){5}$", "", kept["save_name"])
    return re.sub(r"id=\d+", "id=", json.dumps(kept, sort_keys=True))


def judge(ours, theirs, again):
    """`again` drives the plain evaluator once more for each item that is taken."""
    if not ours or not theirs:
        return "NO RECORD"
    if measured(ours) == measured(theirs):
        return "equal"
    if all(measured(record) in (measured(theirs), None) for record in again):
        return "DIFFERENT"
    same = all(ours[key] == theirs[key] for key in ("status", "scores"))
    return f"upstream does not repeat itself; {'equal' if same else 'other'} scores"


def brief(record):
    return record and f"{record['scores']['score_composed']:g} in {record['meta']['duration_game']:g} s"


def total_time(files):
    times = [json.loads(file.read_bytes()) for file in files]
    return (
        f"{sum(each['wall_s'] for each in times):.0f} s, {sum(each['cpu_s'] for each in times):.0f} s of CPU"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=absolute)
    parser.add_argument("maps", type=absolute, nargs="+")
    parser.add_argument("--python", required=True)
    parser.add_argument("--slots", type=int, default=1, help="of the study; the plain evaluator has one")
    parser.add_argument("--only", choices=("plain", "ours"))
    options = parser.parse_args()
    out, maps = options.out, {file.stem: file for file in options.maps}
    root = assemble_checkout(out / "Bench2Drive")
    listed = ElementTree.parse(root / ROUTES).getroot()
    towns = {route.get("id"): maps[route.get("town")] for route in listed if route.get("town") in maps}

    def plain_record(route, folder="plain"):
        return drive_plain(options.python, root, route, towns[route], out / folder / route)

    plain = {} if options.only == "ours" else {route: plain_record(route) for route in towns}
    ours = (
        {} if options.only == "plain" else drive_ours(options.python, root, maps, out / "ours", options.slots)
    )
    if options.only:
        return
    verdicts = Counter()
    for route, theirs in plain.items():
        again = (plain_record(route, f"plain-again-{number}") for number in range(REPEATS))
        verdict = judge(ours.get(route), theirs, again)
        verdicts[verdict] += 1
        print(f"{route}: {verdict}; ours {brief(ours.get(route))}, plain {brief(theirs)}", flush=True)
    print(dict(verdicts))
    print("plain:", total_time((out / "plain").glob("*/time.json")))
    print("ours: ", total_time([out / "ours/time.json"]))
    sys.exit(any(verdict.isupper() for verdict in verdicts))


if __name__ == "__main__":
    main()
