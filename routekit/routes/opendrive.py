"""Loads an OpenDRIVE map without risk to this process.

On a broken file the client library may crash, loop or eat all memory. So a child process with limits
loads the map first, and walks every lane unless the map is large. Run as a module, this file is that child.
"""

from __future__ import annotations

import os
import pickle
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, TypeVar

import carla

from routekit.errors import InputError
from routekit.routes.lane_graph import LaneGraph, WalkedEdges
from routekit.routes.map_size import is_large
from routekit.routes.safe_xml import read_limited
from routekit.routes.topology import RoadNetwork, parse_outline

MAX_FILE_MB = 512

T = TypeVar("T")


def read_opendrive(path: Path) -> str:
    # Only names and comments can hold other than ASCII, and nothing reads those.
    return read_limited(path, MAX_FILE_MB).decode("utf-8-sig", errors="replace")


def load_map(opendrive: str, source: str) -> tuple[RoadNetwork, LaneGraph]:
    """The offline `carla.Map`, as `.map` of its network, and its lane graph. `source` names the map in errors."""
    outline = parse_outline(opendrive, source)
    if outline.tag != "OpenDRIVE":
        raise InputError(
            f"{source} is not an OpenDRIVE map (its root is <{outline.tag}>); give an .xodr file"
        )
    walked = in_child_process(_list_lanes if is_large(len(opendrive)) else walk_lanes, opendrive, source)
    network = RoadNetwork(carla.Map("map", opendrive), outline)
    graph = LaneGraph(network, walked)
    if not graph.lanes:
        raise InputError(f"{source} has no driving lane; give a map with roads")
    return network, graph


def in_child_process(job: Callable[[Any], T], opendrive: str, source: str) -> T:
    """`job(carla.Map)`, in a process with limits. The job and its result must be picklable."""
    child = subprocess.run(
        [sys.executable, "-m", __name__],
        input=pickle.dumps((opendrive, job)),
        capture_output=True,
        cwd=Path(__file__).parents[2],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    if child.returncode:
        last_lines = child.stderr.decode(errors="replace").strip().splitlines()[-1:]
        cause = repr(last_lines[0]) if child.returncode > 0 and last_lines else "it crashed or never finished"
        raise cannot_load(source, cause)
    result: T = pickle.loads(child.stdout)
    return result


def cannot_load(source: str, cause: str) -> InputError:
    return InputError(f"{source}: CARLA's client cannot load this map ({cause}); export the map again")


def walk_lanes(carla_map: Any) -> WalkedEdges:
    graph = LaneGraph(RoadNetwork(carla_map))
    return {node: graph.leaving(node) for node in graph.nodes}


def _list_lanes(carla_map: Any) -> WalkedEdges:
    carla_map.get_topology()
    return {}


def _child_main() -> None:
    opendrive, job = pickle.load(sys.stdin.buffer)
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
        pickle.dump(job(carla.Map("map", opendrive)), result)


if __name__ == "__main__":
    _child_main()
