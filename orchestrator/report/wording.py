"""The words and number formats that the terminal, the tables and the report share."""

import unicodedata
from collections.abc import Mapping, Sequence

from orchestrator.plural import count
from orchestrator.results.comparison import Simulator
from orchestrator.results.contrasts import Interaction, Interval, MeanDifference, Range
from orchestrator.results.settings import stall_note
from orchestrator.results.summary import Incident

ABSENT = "-"
MOST_DS = 100.0
CLAIMS = {  # what an interval is about, by estimand
    "like": "routes like these in general",
    "these": "exactly these routes",
}
HARNESSES = {"leaderboard": "the official leaderboard evaluator", "executor": "our own executor"}
SIMULATORS = {
    "standin": "on the stand-in",
    "carla": "on CARLA",
    "imported": "from result files",
    "mixed": "from different simulators",
}
CAUSES = {
    "completion": "Route not completed",
    "collisions_vehicle": "Collision with a vehicle",
    "collisions_pedestrian": "Collision with a pedestrian",
    "collisions_layout": "Collision with the scenery",
    "red_light": "Red light",
    "stop_infraction": "Stop sign",
    "min_speed_infractions": "Slower than the traffic",
    "yield_emergency_vehicle_infractions": "Not yielding to an emergency vehicle",
    "scenario_timeouts": "Scenario timeout",
    "off_lane_and_other": "Off the lane, and other",
    "outside_route_lanes": "Off the lane",
    "route_dev": "Left the route",
    "vehicle_blocked": "Blocked",
    "route_timeout": "Timed out",
}


def printable(text: object) -> str:
    """One line, with control and text-direction characters shown as escapes instead of obeyed."""
    if str(text).isprintable():
        return str(text)
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char
        for char in str(text)
    )


def points(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.1f}"


def signed(value: float | None) -> str:
    return ABSENT if value is None else f"{value:+.1f}" if round(value, 1) else "0.0"


def percent(share: float) -> str:
    return f"{round(100 * share, 2):g}%"


def routes_at(routes: int, sites: int) -> str:
    """The sites are named only if some routes share one."""
    return count(routes, "route") + f" at {count(sites, 'site')}" * (sites < routes)


def span(bounds: Interval | Range | None, most: float = MOST_DS) -> str:
    """An interval of a difference, cut to what is possible: one that an earlier release stored can exceed that."""
    if bounds is None:
        return ABSENT
    low, high = (bounds.low, bounds.high) if isinstance(bounds, Interval) else bounds
    return f"{signed(max(low, -most))} to {signed(min(high, most))}"


def largest_possible(found: MeanDifference) -> float:
    """An interaction is a difference of two differences."""
    return 2 * MOST_DS if isinstance(found, Interaction) else MOST_DS


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def brackets(band: Range | None) -> str:
    """A range of scores."""
    return f"[{points(band[0])}, {points(band[1])}]" if band else ABSENT


def signed_brackets(band: Range | None) -> str:
    """A range of differences."""
    return f"[{signed(band[0])}, {signed(band[1])}]" if band else ABSENT


def title(simulator: Simulator, rules: str, stall_s: float | None) -> str:
    limit = "" if stall_s is None else f" with a stall limit of {stall_s:g} s"
    return f"Driving Score {SIMULATORS[simulator]}, {rules} rules{limit}"


def what_ran(
    simulators: Mapping[str, Simulator], harnesses: Mapping[str, str | None], stall_s: float | None
) -> str:
    """The first two are by arm. This goes wherever a table goes, so that no score passes for what it is not."""
    sentences = []
    if standins := [arm for arm, simulator in simulators.items() if simulator == "standin"]:
        whose = "These scores" if len(standins) == len(simulators) else f"The scores of {', '.join(standins)}"
        sentences.append(f"{whose} are from the stand-in, not from CARLA: they say nothing of UE4 or UE5.")
    sentences += filter(None, [stall_note(stall_s)])
    drivers = [
        f"{HARNESSES.get(harness, harness)} drove {listed([arm for arm in harnesses if harnesses[arm] == harness])}"
        for harness in dict.fromkeys(harnesses.values())
        if harness
    ]
    return " ".join([*sentences, f"{capitalised('; '.join(drivers))}."] if drivers else sentences)


def round_name(label: Incident) -> str:
    return f"seed {label.seed}" + f", rerun {label.repeat}" * bool(label.repeat)


def episode(label: Incident) -> str:
    return f"route {label.route}, {round_name(label)} on {label.side}"


def routes_left_out(routes: int, reused_study: str) -> str:
    return (
        f"This study leaves out {count(routes, 'route')} of {reused_study}. If its routes were chosen by their "
        "scores there, no interval or verdict here holds: run it without reuse."
    )
