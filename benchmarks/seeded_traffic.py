"""How a built-in agent fares on a set of routes, how often it meets a car, and how well the traffic keeps its lanes.

python -m orchestrator.runtimes.netns python -m benchmarks.seeded_traffic [--map XODR --routes XML] ...
"""

import argparse
import math
import statistics
import tempfile
from pathlib import Path

import carla

from orchestrator.config.engines import load_profile
from orchestrator.results.episodes import Episode
from routekit.routes.route_xml import read_routes
from routekit.trace import read_trace
from tests.executor_ue5.drives import GRIDLEY, ROUTES, drive, episode_of, setup_of
from tests.support import standin

NEAR_M = 15.0


def met_a_car(folder):
    """A car ahead of the ego that is in its lane and goes its way, or that is turned across it."""
    trace = read_trace(folder)
    for number, tick in enumerate(trace.ticks()):
        yaw_deg = tick.rotation[1]
        for other in trace.others(number):
            offset = complex(other.x - tick.location[0], other.y - tick.location[1])
            offset *= complex(math.cos(math.radians(yaw_deg)), -math.sin(math.radians(yaw_deg)))
            alike = math.cos(math.radians(other.yaw - yaw_deg))
            leads, crosses = alike > 0.7 and abs(offset.imag) < 2, abs(alike) <= 0.7
            if abs(offset) < NEAR_M and offset.real > 0 and (leads or crosses):
                return True
    return False


def lane_offsets_m(folder, town):
    """Of the cars near the ego from their lanes' centres, twice a second, outside junctions."""
    trace = read_trace(folder)
    for number in range(0, len(trace), 10):
        for other in trace.others(number):
            lane = town.get_waypoint(carla.Location(other.x, other.y, 0.0))
            if not lane.is_junction:
                yield math.hypot(other.x - lane.transform.location.x, other.y - lane.transform.location.y)


def drives(options, port):
    town = carla.Map("town", options.map.read_text())
    setup = setup_of(options.agent, options.traffic)
    for route in read_routes(options.routes):
        for seed in range(options.seeds):
            traffic_seed = Episode(options.engine, route.id, seed).traffic_seed
            episode = episode_of(port, setup, route, options.engine, options.map, traffic_seed)
            with tempfile.TemporaryDirectory() as folder:
                result = drive(episode, Path(folder))
                record = result.record
                if record["status"] != "Perfect":
                    kinds = ", ".join(kind for kind, found in record["infractions"].items() if found)
                    print(f"route {route.id} seed {seed}: {record['scores']['score_composed']:.1f} {kinds}")
                widest_m = max(lane_offsets_m(Path(folder), town), default=0.0)
                nudges = sum(result.facts.get("nudges", {}).values())
                yield (
                    record["scores"]["score_composed"],
                    result.ticks,
                    met_a_car(Path(folder)),
                    widest_m,
                    nudges,
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", type=Path, default=GRIDLEY)
    parser.add_argument("--routes", type=Path, default=ROUTES)
    parser.add_argument("--engine", default="ue4")
    parser.add_argument("--agent", default="reference")
    parser.add_argument("--traffic", default="seeded")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    maps = [] if options.map == GRIDLEY else ["--map", options.map]
    with standin("--profile", load_profile(options.engine).version, *maps) as port:
        scores, ticks, met, widest_m, nudges = zip(*drives(options, port), strict=True)
    print(
        f"{len(scores)} episodes: mean DS {statistics.mean(scores):.1f}, {scores.count(100)} perfect, "
        f"{sum(met)} met a car, {statistics.mean(ticks):.0f} ticks on average and {max(ticks)} at most; "
        f"{sum(nudges)} nudges; the traffic's widest offset from its lane is {statistics.median(widest_m):.2f} m "
        f"in the median episode and {max(widest_m):.2f} m at most"
    )


if __name__ == "__main__":
    main()
