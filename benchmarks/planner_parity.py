"""Our planner, on this client library, against the official one on the 0.9.15 client.

python -m benchmarks.planner_parity --python PYTHON_WITH_0.9.15 --agents CARLA/PythonAPI/carla MAP.xodr...

With --record FILE, it stores digests of the official plans on one map instead, for the tests.
"""

import argparse
import hashlib
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from orchestrator.routes.ties import move_off_ties
from routekit.planner import Planner, UnreachableError
from routekit.routes.opendrive import read_opendrive
from routekit.routes.route import Point

# The evaluator builds a new planner per route. Building is deterministic, and planning rebinds only
# the planner's own two attributes, so a shallow copy of a fresh one is the same and much quicker.
OFFICIAL = """
import copy, json, sys, time
job = json.load(sys.stdin)
sys.path.insert(0, job["agents"])
import carla
from agents.navigation.global_route_planner import GlobalRoutePlanner

fresh = GlobalRoutePlanner(carla.Map("map", job["opendrive"]), 1.0)

def plan(keypoints):
    planner, places = copy.copy(fresh), [carla.Location(*point) for point in keypoints]
    try:
        trace = [step for leg in zip(places, places[1:]) for step in planner.trace_route(*leg)]
    except Exception:
        return None
    poses = [(waypoint.transform, int(option)) for waypoint, option in trace]
    return [[t.location.x, t.location.y, t.location.z, t.rotation.pitch, t.rotation.yaw, t.rotation.roll, o]
            for t, o in poses]

print(json.dumps([plan(keypoints) for keypoints in job["routes"]]))
"""


def random_routes(planner, count, seed, junctions=True):
    """Two to four keypoints each, up to a metre beside a lane's centre and rounded as route files are."""
    rng = random.Random(seed)
    edges = [edge for edge in planner.graph.edges.values() if junctions or not edge.in_junction]
    places = [point for edge in edges for point in (edge.points if junctions else edge.points[3:-3])]

    def keypoint():
        x, y, z = rng.choice(places)[:3]
        return Point(round(x + rng.uniform(-1, 1), 1), round(y + rng.uniform(-1, 1), 1), round(z, 1))

    return [[keypoint() for _ in range(rng.choice([2, 2, 3, 4]))] for _ in range(count)]


def official_plans(python, agents, opendrive, routes):
    """Per route, the rows of its dense points, or None where the official planner fails."""
    job = json.dumps({"agents": str(agents), "opendrive": opendrive, "routes": routes})
    done = subprocess.run(
        [python, "-B", "-c", OFFICIAL], input=job, stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def our_plan(planner, keypoints):
    try:
        return [list(point) for point in planner.plan(keypoints)]
    except UnreachableError:
        return None


def digest(plan):
    return hashlib.sha256(json.dumps(plan).encode()).hexdigest()[:12]


def record(options):
    planner = Planner(read_opendrive(options.maps[0]))
    routes = random_routes(planner, options.routes, 0, junctions=False)
    plans = official_plans(options.python, options.agents, planner.opendrive, routes)
    rows = [json.dumps([route, digest(plan)]) + "\n" for route, plan in zip(routes, plans, strict=True)]
    options.record.write_text("".join(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="+", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--agents", required=True)
    parser.add_argument("--routes", type=int, default=1000)
    parser.add_argument("--record", type=Path)
    options = parser.parse_args()
    if options.record:
        return record(options)
    different = 0
    for path in options.maps:
        planner = Planner(read_opendrive(path), str(path))
        for junctions in (False, True):
            routes = random_routes(planner, options.routes, 0, junctions)
            official = official_plans(options.python, options.agents, planner.opendrive, routes)
            started = time.process_time()
            ours = [our_plan(planner, keypoints) for keypoints in routes]
            each_ms = 1000 * (time.process_time() - started) / len(routes)
            unequal = [route for route, a, b in zip(routes, ours, official, strict=True) if a != b]
            settled = [move_off_ties(tuple(route), planner) for route in unequal]
            again = (
                official_plans(options.python, options.agents, planner.opendrive, settled) if settled else []
            )
            remaining = sum(
                our_plan(planner, route) != plan for route, plan in zip(settled, again, strict=True)
            )
            different += remaining
            print(
                f"{path.stem}, keypoints {'anywhere' if junctions else 'outside junctions'}: "
                f"{len(unequal)} of {len(routes)} routes differ, {remaining} once nudged off ties; "
                f"{sum(len(plan or ()) for plan in official)} points; {official.count(None)} unreachable; "
                f"{each_ms:.1f} ms of CPU a route"
            )
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
