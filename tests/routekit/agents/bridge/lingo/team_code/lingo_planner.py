"""Importable only from the agent's own folder."""

import numpy as np
from agents.navigation.global_route_planner import GlobalRoutePlanner  # noqa: F401 (SimLingo's does too)
from agents.navigation.local_planner import RoadOption


class Planner:
    def __init__(self, gps_plan):
        assert all(isinstance(option, RoadOption) for _, option in gps_plan)
        self._points = np.array([[fix["lat"], fix["lon"]] for fix, _ in gps_plan])
        self._next = 0

    def target(self, position, to_world, reach_m):
        while self._next < len(self._points) - 1:
            if np.hypot(*(to_world(self._points[self._next]) - position)) > reach_m:
                break
            self._next += 1
        return to_world(self._points[self._next])
