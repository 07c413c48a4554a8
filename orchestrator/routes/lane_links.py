"""The lanes of a map's graph, without its lane changes, and which of them meet at each node."""

from collections import defaultdict

from routekit.routes.lane_graph import LaneGraph, NodePair
from routekit.routes.route import RoadOption


class LaneLinks:
    """Everything is in the order of the graph's edges, which is the same with every client library."""

    def __init__(self, graph: LaneGraph) -> None:
        self.lanes = {
            pair: edge for pair, edge in graph.edges.items() if edge.option == RoadOption.LANEFOLLOW
        }
        self.leaving: dict[int, list[NodePair]] = defaultdict(list)
        self.entering: dict[int, list[NodePair]] = defaultdict(list)
        for pair in self.lanes:
            self.leaving[pair[0]].append(pair)
            self.entering[pair[1]].append(pair)
