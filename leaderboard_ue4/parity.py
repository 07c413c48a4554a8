"""Checks our scorer against the evaluator's own record of the same drive. Needs no `carla`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Mapping, NamedTuple, Sequence

from routekit.events import COLLISIONS
from routekit.limits import Limits
from routekit.results import route_record
from routekit.rules import Rules
from routekit.scorer import score
from routekit.trace import Contact, Trace

RACE = "upstream race"


class Parity(NamedTuple):
    disagreements: list[str]
    flags: list[str]


def check_parity(
    trace: Trace, official: Mapping[str, Any], rules: Rules, limits: Limits, as_heard: Sequence[Contact]
) -> Parity:
    """`as_heard` has each contact on the frame whose state the evaluator's callback happened to read."""
    found = differences(route_record(score(trace, rules, limits)), official)
    if found and not differences(
        route_record(score(replace(trace, contacts=list(as_heard)), rules, limits)), official
    ):
        return Parity([], [f"{RACE}: the evaluator judged a contact with another frame's state ({found[0]})"])
    return Parity(found, [])


def differences(ours: Mapping[str, Any], official: Mapping[str, Any]) -> list[str]:
    """Everything that both records measure, but for wall time and the exact place of a collision."""
    here, there = _measures(ours), _measures(official)
    return [
        f"{name}: ours {value!r}, official {there.get(name)!r}"
        for name, value in here.items()
        if value != there.get(name)
    ]


def _measures(record: Mapping[str, Any]) -> dict[str, Any]:
    infractions = dict(record["infractions"])
    for kind in COLLISIONS:  # the evaluator prints the place on whichever frame its thread read
        infractions[kind.value] = [message.partition(" at (")[0] for message in infractions[kind.value]]
    return {
        "score_composed": None,  # first, as what a reader wants to know
        **record["scores"],
        "status": record["status"],
        **infractions,
        "route_length": record["meta"]["route_length"],
        "duration_game": record["meta"]["duration_game"],
    }
