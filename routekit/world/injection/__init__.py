"""The names of the self-test's checks, and how each one's outcome is read from its attempt. It needs no `carla`."""

from __future__ import annotations

from typing import Literal

from routekit.episode.result import AttemptResult

Outcome = Literal["clean", "detected", "missed", "mismatch", "did not happen"]

BASELINES = ("baseline", "autopilot")
HANDLING = ("steering", "waking")  # of the server against the engine's profile
SCENARIO_NEEDS = ("walker_speed", "constant_velocity", "doors", "underground")  # of the server
INFRACTIONS = {  # each violation, and the list of the route record that must show it
    "vehicle_collision": "collisions_vehicle",
    "pedestrian_collision": "collisions_pedestrian",
    "layout_collision": "collisions_layout",
    "red_light": "red_light",
    "stop_sign": "stop_infraction",
    "wrong_lane": "outside_route_lanes",
    "deviation": "route_dev",
    "blocked": "vehicle_blocked",
    "timeout": "route_timeout",
    "crawling": "min_speed_infractions",
}
CHECKS = (*BASELINES, *HANDLING, *SCENARIO_NEEDS, *INFRACTIONS)


def outcome(name: str, result: AttemptResult) -> Outcome:
    """What a check came to. A baseline drive that was penalised counts as `did not happen`."""
    if result.record is None or not result.facts["injection"]["witnessed"]:
        return "did not happen"
    if name in (*HANDLING, *SCENARIO_NEEDS):
        return "clean" if result.facts["injection"]["fits"] else "mismatch"
    if name in BASELINES:
        return "clean" if result.record["status"] == "Perfect" else "did not happen"
    return "detected" if result.record["infractions"][INFRACTIONS[name]] else "missed"
