"""Checks what live servers showed against their profiles, and against each other."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.workflows.doctor.check import Check
from routekit.episode.findings import GnssFix, Signals
from routekit.episode.handling import (
    LONG_STOP_S,
    PULL_AWAY_THROTTLE,
    ROLLING_MPS,
    ControlLatency,
    PullAway,
    SteeringCurve,
    Waking,
)
from routekit.episode.validity import gnss_gap_m

TRIGGER_TOLERANCE_M = 0.5
GNSS_TOLERANCE_M = 0.2  # the sensor has no noise here
_REPORT_IT = "no setting allows for this; try another build of the server, and report it"


def engine_checks(arm: Arm, found: Mapping[str, Any]) -> Iterator[Check]:
    """One for each of routekit.world.inspection's findings, up to the first that the server did not get through."""
    judges: dict[str, tuple[Callable[[str, Arm, Any], Check], type | None]] = {
        "map": (_map, None),
        "lights": (_lights, Signals),
        "gnss": (_gnss, GnssFix),
        "weather": (_weather, None),
        "latency": (_latency, ControlLatency),
        "pull_away": (_pull_away, PullAway),
        "steering": (_steering, SteeringCurve),
        "waking": (_waking, Waking),
        "reload": (_reload, None),
    }
    for key, (judge, kind) in judges.items():
        name = f"{arm.name} {key}"
        if key in found:
            yield judge(name, arm, kind(**found[key]) if kind else found[key])
        elif key == "reload":
            yield _reload(name, arm, False, found["error"])
        else:
            yield Check(
                name,
                "failed",
                found["error"],
                "run this again; if it fails in the same way, try `smoke` for logs",
            )
            return


def _map(name: str, arm: Arm, digest: str) -> Check:
    return Check(name, "ok", f"OpenDRIVE SHA-256 {digest[:12]}")


def _lights(name: str, arm: Arm, signals: Signals) -> Check:
    timings = ", ".join("/".join(f"{seconds:g}" for seconds in phases) for phases in signals.timings_s)
    detail = f"{signals.count} lights (green/yellow/red {timings or '-'} s), {signals.stop_signs} stop signs"
    lacks = {
        "lights": signals.map_has_lights and not signals.count,
        "stop signs": signals.map_has_stop_signs and not signals.stop_signs,
    }
    if absent := " and ".join(kind for kind, lacking in lacks.items() if lacking):
        remedy = "running them would go unscored; install the town again, or use another"
        return Check(name, "failed", f"{detail}, though the town's OpenDRIVE has {absent}", remedy)
    return Check(name, "ok", detail)


def _gnss(name: str, arm: Arm, fix: GnssFix) -> Check:
    as_it_is = arm.engine.profile.traits.gnss_matches_plan
    seen = fix.reading if as_it_is else fix.converted
    if gnss_gap_m(seen, fix.plan) <= GNSS_TOLERANCE_M:
        when = "" if as_it_is else ", once converted from this release's projection"
        return Check(name, "ok", f"sign and scale are those of the leaderboard's GPS plan{when}")
    detail = (
        f"an agent would read {seen[0]:.6f}, {seen[1]:.6f} "
        f"where the leaderboard's plan says {fix.plan[0]:.6f}, {fix.plan[1]:.6f}"
    )
    if gnss_gap_m(fix.converted if as_it_is else fix.reading, fix.plan) <= GNSS_TOLERANCE_M:
        return Check(name, "failed", detail, _edit(arm, "traits.gnss_matches_plan", not as_it_is))
    return Check(name, "failed", detail, f"use a {arm.engine.profile.version} server with its own client")


def _latency(name: str, arm: Arm, latency: ControlLatency) -> Check:
    detail = (
        f"of {latency.sent} controls each, {latency.late_acknowledged} acknowledged and "
        f"{latency.late_unacknowledged} unacknowledged ones missed their tick"
    )
    if latency.late_acknowledged:
        return Check(name, "failed", detail, _REPORT_IT)
    return Check(name, "ok", f"{detail}; the harnesses wait for the server")


def _pull_away(name: str, arm: Arm, pull_away: PullAway) -> Check:
    throttle = f"at throttle {PULL_AWAY_THROTTLE:g}"
    if pull_away.seconds is None:
        return Check(name, "failed", f"the car does not reach {ROLLING_MPS:g} m/s {throttle}", _REPORT_IT)
    return Check(name, "ok", f"{ROLLING_MPS:g} m/s after {pull_away.seconds:g} s {throttle}")


def _steering(name: str, arm: Arm, curve: SteeringCurve) -> Check:
    traits = arm.engine.profile.traits
    if curve.fits(traits):
        return Check(name, "ok", curve.describe(traits))
    exponent = curve.exponent
    remedy = _edit(arm, "traits.steering_exponent", round(exponent, 1)) if exponent else _REPORT_IT
    return Check(name, "failed", curve.describe(traits), remedy)


def _waking(name: str, arm: Arm, waking: Waking) -> Check:
    stop = f"after a stop of {LONG_STOP_S:g} s the car"
    if waking.unaided_s is not None:
        return Check(name, "ok", f"{stop} pulls away in {waking.unaided_s:g} s")
    if waking.nudged_s is None:
        return Check(name, "failed", f"{stop} ignores its throttle, even when nudged", _REPORT_IT)
    detail = f"{stop} sleeps until it is nudged"
    if arm.engine.profile.traits.cars_sleep:
        return Check(name, "ok", f"{detail}, as the profile says")
    return Check(name, "failed", f"{detail}, against the profile", _edit(arm, "traits.cars_sleep", True))


def _weather(name: str, arm: Arm, works: bool) -> Check:
    detail = "can be set" if works else "is fixed"
    if works == arm.engine.profile.weather:
        return Check(name, "ok", f"{detail}, as the profile says")
    return Check(name, "failed", f"{detail}, against the profile", _edit(arm, "weather", works))


def _reload(name: str, arm: Arm, works: bool, cause: str = "actors outlive it") -> Check:
    if works:
        hint = "" if arm.engine.profile.reuse_server else "; the profile still starts a server per episode"
        return Check(name, "ok", f"a second load gives a clean world{hint}")
    if arm.engine.profile.reuse_server:
        return Check(name, "failed", f"a second load fails: {cause}", _edit(arm, "reuse_server", False))
    return Check(name, "ok", f"a second load fails ({cause}), so each episode gets a new server")


def _edit(arm: Arm, key: str, value: bool | float) -> str:
    return f"set `{key}` to {str(value).lower()} in a copy of the profile, named by `engines.{arm.engine.name}.profile`"


def pair_checks(first: Mapping[str, Any], second: Mapping[str, Any]) -> Iterator[Check]:
    if "map" in first and "map" in second:
        if first["map"] == second["map"]:
            yield Check("both maps", "ok", "the same OpenDRIVE text")
        else:
            remedy = "`run` compares each route's plan on both, and says which differ"
            yield Check("both maps", "note", "the OpenDRIVE texts differ", remedy)
    if "lights" in first and "lights" in second:
        if differences := _light_differences(Signals(**first["lights"]), Signals(**second["lights"])):
            remedy = (
                "report this beside any difference in red-light or stop-sign infractions; --json has both"
            )
            yield Check("both lights", "note", f"they differ in {' and '.join(differences)}", remedy)
        else:
            yield Check("both lights", "ok", "the same timings and trigger boxes")


def _light_differences(first: Signals, second: Signals) -> list[str]:
    same_boxes = len(first.triggers) == len(second.triggers) and all(
        any(math.dist(box, other) <= TRIGGER_TOLERANCE_M for other in second.triggers)
        for box in first.triggers
    )
    same = {"timings": first.timings_s == second.timings_s, "trigger boxes": same_boxes}
    return [what for what, equal in same.items() if not equal]
