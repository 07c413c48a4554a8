"""Prints, as JSON, a client library's answers to many queries about the map on standard input."""

import json
import random
import sys

import carla


def named(waypoint):
    return waypoint and [waypoint.road_id, waypoint.section_id, waypoint.lane_id, round(waypoint.s, 6)]


def answers(town):
    topology, rng = town.get_topology(), random.Random(0)
    spread = town.generate_waypoints(2.0)
    ends = [waypoint for segment in topology for waypoint in segment]
    starts = ends + rng.sample(spread, min(len(spread), 1500))
    places = [waypoint.transform.location for waypoint in starts]
    places += [at + carla.Location(rng.uniform(-4, 4), rng.uniform(-4, 4), rng.random()) for at in places]
    junctions = {waypoint.junction_id: waypoint.get_junction() for waypoint in ends if waypoint.is_junction}
    return {
        "get_topology": [list(map(named, segment)) for segment in topology],
        "generate_waypoints": list(map(named, spread)),
        "get_all_landmarks": [[mark.road_id, mark.id] for mark in town.get_all_landmarks()],
        "get_waypoint": [named(town.get_waypoint(place)) for place in places],
        "on any lane": [named(town.get_waypoint(at, False, carla.LaneType.Any)) for at in places[::3]],
        "next": [list(map(named, start.next(m))) for start in starts[::2] for m in (0.5, 7.3, 90)],
        "previous": [list(map(named, start.previous(m))) for start in starts[::2] for m in (0.5, 7.3, 90)],
        "get_waypoints": [
            [list(map(named, path)) for path in junctions[number].get_waypoints(kind)]
            for number in sorted(junctions)
            for kind in (carla.LaneType.Driving, carla.LaneType.Any)
        ],
    }


if __name__ == "__main__":
    if "--as-in-a-harness" in sys.argv:
        from routekit.world.map_queries import answer_like_0_9_15

        answer_like_0_9_15()
    json.dump(answers(carla.Map("town", sys.stdin.read())), sys.stdout)
