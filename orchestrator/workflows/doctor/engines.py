"""What live servers showed, set against what their profiles assume and against each other."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.workflows.doctor.check import Check
from routekit.episode.validity import check_first_gnss
from routekit.errors import BrokenAttempt

TRIGGER_TOLERANCE_M = 0.5


def engine_checks(arm: Arm, found: Mapping[str, Any]) -> Iterator[Check]:
    """One for each of routekit.world.inspection's findings, up to the first that the server did not get through."""
    judges: dict[str, Callable[[str, Arm, Any], Check]] = {
        "map": _map,
        "lights": _lights,
        "gnss": _gnss,
        "weather": _weather,
        "reload": _reload,
    }
    for key, judge in judges.items():
        name = f"{arm.name} {key}"
        if key in found:
            yield judge(name, arm, found[key])
        elif key == "reload":
            yield _reload(name, arm, False, found["error"])
        else:
            yield Check(
                name, "failed", found["error"], "run this again; if it fails alike, try `smoke` for logs"
            )
            return


def _map(name: str, arm: Arm, digest: str) -> Check:
    return Check(name, "ok", f"OpenDRIVE SHA-256 {digest[:12]}")


def _lights(name: str, arm: Arm, lights: Mapping[str, Any]) -> Check:
    timings = ", ".join("/".join(f"{seconds:g}" for seconds in phases) for phases in lights["timings_s"])
    detail = (
        f"{lights['count']} lights (green/yellow/red {timings or '-'} s), {lights['stop_signs']} stop signs"
    )
    return Check(name, "ok", detail)


def _gnss(name: str, arm: Arm, gnss: Mapping[str, Any]) -> Check:
    try:
        check_first_gnss(gnss["reading"], gnss["plan"])
    except BrokenAttempt:
        (lat, lon), plan = gnss["reading"], gnss["plan"]
        detail = f"it reads {lat:.5f}, {lon:.5f} where the leaderboard's plan says {plan['lat']:.5f}, {plan['lon']:.5f}"
        return Check(
            name, "failed", detail, f"use a {arm.engine.profile.version} server; 0.9.16 flips the latitude"
        )
    return Check(name, "ok", "sign and scale are those of the leaderboard's GPS plan")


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


def _edit(arm: Arm, key: str, value: bool) -> str:
    return f"set `{key}: {str(value).lower()}` in a copy of the profile, named by `engines.{arm.engine.name}.profile`"


def pair_checks(first: Mapping[str, Any], second: Mapping[str, Any]) -> Iterator[Check]:
    if "map" in first and "map" in second:
        if first["map"] == second["map"]:
            yield Check("both maps", "ok", "the same OpenDRIVE text")
        else:
            remedy = "`run` compares each route's plan on both, and says which differ"
            yield Check("both maps", "note", "the OpenDRIVE texts differ", remedy)
    if "lights" in first and "lights" in second:
        if differences := _light_differences(first["lights"], second["lights"]):
            remedy = (
                "report this beside any difference in red-light or stop-sign infractions; --json has both"
            )
            yield Check("both lights", "note", f"they differ in {' and '.join(differences)}", remedy)
        else:
            yield Check("both lights", "ok", "the same timings and trigger boxes")


def _light_differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    same_boxes = len(first["triggers"]) == len(second["triggers"]) and all(
        any(math.dist(box, other) <= TRIGGER_TOLERANCE_M for other in second["triggers"])
        for box in first["triggers"]
    )
    same = {"timings": first["timings_s"] == second["timings_s"], "trigger boxes": same_boxes}
    return [what for what, equal in same.items() if not equal]
