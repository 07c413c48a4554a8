"""Loads an OpenDRIVE map without risk to this process.

On a broken file the client library may crash, loop or eat all memory. So a child process with limits
loads the map and walks every lane first; run as a module, this file is that child.
"""

from __future__ import annotations

import os
import pickle
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any

import carla

from routekit.errors import InputError
from routekit.routes.lane_graph import LaneGraph, build_lane_graph
from routekit.routes.safe_xml import parse_xml, read_limited

MAX_FILE_MB = 256


def read_opendrive(path: Path) -> str:
    # Only names and comments can hold other than ASCII, and nothing reads those.
    return read_limited(path, MAX_FILE_MB).decode("utf-8-sig", errors="replace")


def load_map(opendrive: str, source: str) -> tuple[Any, LaneGraph]:
    """The offline `carla.Map` and its lane graph. `source` names the map in errors."""
    root_tag = parse_xml(opendrive, source).tag
    if root_tag != "OpenDRIVE":
        raise InputError(f"{source}: is not an OpenDRIVE map (its root is <{root_tag}>); give an .xodr file")
    child = subprocess.run(
        [sys.executable, "-m", __name__],
        input=opendrive.encode(),
        capture_output=True,
        cwd=Path(__file__).parents[2],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    if child.returncode:
        last_lines = child.stderr.decode(errors="replace").strip().splitlines()[-1:]
        cause = repr(last_lines[0]) if child.returncode > 0 and last_lines else "it crashed or never finished"
        raise InputError(f"{source}: CARLA's client cannot load this map ({cause}); export the map again")
    graph: LaneGraph = pickle.loads(child.stdout)
    if not graph.edges:
        raise InputError(f"{source}: has no driving lane; give a map with roads")
    return carla.Map("map", opendrive), graph


def _write_lane_graph() -> None:
    opendrive = sys.stdin.buffer.read()
    size_mb = len(opendrive) // 2**20
    limits = {
        resource.RLIMIT_CPU: 10 + 5 * size_mb,  # seconds of work, so a busy machine refuses nothing
        resource.RLIMIT_DATA: (1024 + 100 * size_mb) * 2**20,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        _, ceiling = resource.getrlimit(kind)
        if ceiling == resource.RLIM_INFINITY or limit < ceiling:
            resource.setrlimit(kind, (limit, limit))
    with os.fdopen(os.dup(1), "wb") as result:
        os.dup2(2, 1)  # the client prints its warnings on standard output
        pickle.dump(build_lane_graph(carla.Map("map", opendrive.decode())), result)


if __name__ == "__main__":
    _write_lane_graph()
