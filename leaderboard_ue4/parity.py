"""Checks our scorer against the evaluator's own record of the same drive. Needs no `carla`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Mapping, NamedTuple, Sequence

from routekit.events import COLLISIONS, Kind
from routekit.results import route_record
from routekit.rules import Limits, Rules
from routekit.scorer import score
from routekit.trace import Contact, Trace

RACE = "upstream race"


class CollisionCallback(NamedTuple):
    """A contact that reached the evaluator's callback thread."""

    contact: Contact
    state_frame: int  # the frame whose state the callback read


class Parity(NamedTuple):
    disagreements: list[str]
    flags: list[str]


def check_parity(
    trace: Trace,
    official: Mapping[str, Any],
    rules: Rules,
    limits: Limits,
    callbacks: Sequence[CollisionCallback],
    ended_by: Rules | None = None,
) -> Parity:
    """Compare our record of the trace with the evaluator's. `ended_by` is as for `score`.

    The evaluator's collision callback runs on a thread, and may read a later frame. A difference that vanishes when
    each contact is given that frame is only flagged.
    """

    def differences_with(contacts: list[Contact]) -> list[str]:
        ours = score(replace(trace, contacts=contacts), rules, limits, ended_by)
        return differences(route_record(ours), official)

    found = differences_with(trace.contacts)
    all_recorded = set(trace.contacts).issuperset(contact for contact, _ in callbacks)
    retimed = [contact._replace(frame=state_frame + 1) for contact, state_frame in callbacks]
    if found and all_recorded and not differences_with(retimed):
        return Parity([], [f"{RACE}: the evaluator's collision thread heard a contact late ({found[0]})"])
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
    # The evaluator prints a collision's place on whichever frame its thread read. Only carla_garage adds the others.
    for kind in (*COLLISIONS, Kind.EMERGENCY_VEHICLE, Kind.SCENARIO_TIMEOUT):
        infractions[kind.value] = [
            message.partition(" at (")[0] for message in infractions.get(kind.value, ())
        ]
    return {
        "score_composed": None,  # first, as what a reader wants to know
        **record["scores"],
        "status": record["status"],
        **infractions,
        "route_length": record["meta"]["route_length"],
        "duration_game": record["meta"]["duration_game"],
    }
