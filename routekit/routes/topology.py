"""The road network's segments in one order, whichever client library is installed.

A client keeps roads, and each junction's connections, in a `std::unordered_map`, and lists segments in that
map's order. The order decides ties in the route planner, and differs between the 0.9.15 wheel (libstdc++)
and the 0.10.0 wheel. This module works out the 0.9.15 order from the ids in the OpenDRIVE file.
"""

from __future__ import annotations

from typing import Any, Iterable

from routekit.routes.safe_xml import parse_xml

# The table sizes that libstdc++ grows through, each when the one before is full.
BUCKET_COUNTS = (13, 29, 59, 127, 257, 541, 1109, 2357, 5087, 10273, 20753, 42043, 85229, 172933, 351061)


def ordered_topology(carla_map: Any) -> list[tuple[Any, Any]]:
    """`carla_map.get_topology()`, as the 0.9.15 client orders it."""
    root = parse_xml(carla_map.to_opendrive(), carla_map.name)
    road_ids = hash_order(int(road.attrib["id"]) for road in root.iterfind("road"))
    road_rank = {road_id: rank for rank, road_id in enumerate(road_ids)}
    turn_rank: dict[tuple[int, int], int] = {}
    for junction in root.iterfind("junction"):
        by_id = {int(item.attrib["id"]): item.attrib for item in junction.iterfind("connection")}
        for connection in map(by_id.__getitem__, hash_order(by_id)):
            turn = int(connection["incomingRoad"]), int(connection["connectingRoad"])
            turn_rank.setdefault(turn, len(turn_rank))

    # Within a road, both clients list sections and lanes alike.
    segments = carla_map.get_topology()
    lane_rank: dict[tuple[int, int, int], int] = {}
    for entry, _ in segments:
        lane_rank.setdefault(lane_of(entry), len(lane_rank))

    def rank(segment: tuple[Any, Any]) -> tuple[int, int, int]:
        entry, exit_ = segment
        turn = turn_rank.get((entry.road_id, exit_.road_id), 0)
        return road_rank[entry.road_id], lane_rank[lane_of(entry)], turn

    return sorted(segments, key=rank)


def lane_of(waypoint: Any) -> tuple[int, int, int]:
    """Road, section and lane ids."""
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


def hash_order(keys: Iterable[int]) -> list[int]:
    """The order in which libstdc++'s `unordered_map` iterates over integers inserted in this order."""
    pending = list(dict.fromkeys(keys))
    order: list[int] = []
    for count in BUCKET_COUNTS:
        # Growing re-inserts the old keys in iteration order. A key goes to the front of its bucket,
        # and a bucket that was empty goes to the front of the whole list.
        buckets: dict[int, list[int]] = {}
        for key in order + pending[len(order) : count]:
            buckets.setdefault(key % count, []).append(key)
        order = [key for bucket in buckets.values() for key in bucket][::-1]
        if len(order) == len(pending):
            return order
    raise ValueError(f"more than {BUCKET_COUNTS[-1]} roads")
