"""Where two drives of one route first differ, from their traces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from orchestrator.analysis.route_line import RouteLine
from routekit.trace import LightState, Pose, Tick, Trace

APART_M = 0.5

Subject = Literal["control", "ego", "other actors", "traffic lights"]


@dataclass(frozen=True)
class Divergence:
    """The first tick on which the drives differ at all, however little."""

    time_s: float
    along_m: float  # how far along the route the first drive was
    location: tuple[float, float]
    subject: Subject  # where several differ on that tick, the first in this order, as it can cause the others
    detail: str  # the second drive's value, and the first's
    apart_s: float | None  # when the two egos were first APART_M from each other; None if never
    step_s: float | None  # for a control: the `timestamp` of the agent's step that gave it, one tick earlier


@dataclass(frozen=True)
class TraceComparison:
    ticks: int  # that both drives have
    time_s: float  # of the last of those
    divergence: Divergence | None


def compare_traces(first: Trace, second: Trace) -> TraceComparison:
    """Up to the end of the shorter one. Both must have the same tick length."""
    pairs = list(zip(first.ticks(), second.ticks(), strict=False))
    end_s = pairs[-1][0].time_s if pairs else 0.0
    for number, (old, new) in enumerate(pairs):
        differences: dict[Subject, str | None] = {
            "control": _control(old, new),
            "ego": _ego(old, new),
            "other actors": _others(first.others(number), second.others(number)),
            "traffic lights": _lights(_light_states(first, old), _light_states(second, new)),
        }
        for subject, detail in differences.items():
            if detail:
                apart = (a.time_s for a, b in pairs[number:] if math.dist(a.location, b.location) >= APART_M)
                path = [tick.location for tick, _ in pairs[: number + 1]]
                along_m = RouteLine(first.header.route).along_m(path)[-1]
                step_s = pairs[number - 1][0].time_s if subject == "control" and number else None
                found = Divergence(
                    old.time_s, along_m, old.location[:2], subject, detail, next(apart, None), step_s
                )
                return TraceComparison(len(pairs), end_s, found)
    return TraceComparison(len(pairs), end_s, None)


def _control(old: Tick, new: Tick) -> str | None:
    fields = zip(old.control._fields, old.control, new.control, strict=True)
    return "; ".join(f"{name} {_told_apart(now, was)}" for name, was, now in fields if was != now) or None


def _told_apart(now: float, was: float) -> str:
    """With as many digits as show the difference."""
    if isinstance(now, bool):
        return f"is {'on' if now else 'off'}, was {'on' if was else 'off'}"
    digits = next((digits for digits in range(3, 17) if f"{now:.{digits}g}" != f"{was:.{digits}g}"), 17)
    return f"is {now:.{digits}g}, was {was:.{digits}g}"


def _ego(old: Tick, new: Tick) -> str | None:
    gaps = (
        ("position", math.dist(old.location, new.location), "m"),
        ("rotation", math.dist(old.rotation, new.rotation), "degrees"),
        ("velocity", math.dist(old.velocity, new.velocity), "m/s"),
    )
    return next((f"its {name} is {gap:.2g} {unit} off" for name, gap, unit in gaps if gap), None)


def _others(old: Sequence[Pose], new: Sequence[Pose]) -> str | None:
    """Actors are matched by model and place, since a server numbers them anew in each episode."""
    before, now = ({(pose.body.type_id, pose.x, pose.y, pose.yaw) for pose in poses} for poses in (old, new))
    gone, came = sorted(before - now), sorted(now - before)
    if not gone:
        return f"a {came[0][0]} near the ego is new" if came else None
    model, *place, yaw = gone[0]
    gaps = [(math.dist(place, other[1:3]), abs(other[3] - yaw)) for other in came if other[0] == model]
    if not gaps:
        return f"a {model} near the ego is gone"
    gap_m, gap_deg = min(gaps)
    return f"a {model} is {gap_m:.2g} m off" if gap_m else f"a {model} is turned by {gap_deg:.2g} degrees"


def _light_states(trace: Trace, tick: Tick) -> dict[tuple[float, float], int]:
    return dict(zip((light.location[:2] for light in trace.header.lights), tick.lights, strict=True))


def _lights(old: dict[tuple[float, float], int], new: dict[tuple[float, float], int]) -> str | None:
    for (x, y), was in old.items():
        if (now := new.get((x, y), was)) != was:
            colours = (LightState(state).name.lower() for state in (now, was))
            return f"the light at x={x:.1f}, y={y:.1f} is {', was '.join(colours)}"
    return None
