"""CollisionTest: turns the collision sensor's contacts into infractions, without counting one crash twice."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable

from routekit.criteria.base import STANDSTILL_MPS, Criterion, ScoringContext, place, planar_speed
from routekit.events import Kind
from routekit.float32 import Vector, distance_beyond
from routekit.trace import Contact, Tick

_SAME_PLACE_M = 5.0
_SAME_ACTOR_S = 5.0
_MAP_GEOMETRY_ID = 0


class Collisions(Criterion):
    """A contact is judged with the ego's state on the tick before it.

    The server sends contacts before their frame's snapshot, so that is the state which the evaluator's
    callback nearly always reads.
    """

    def __init__(self, context: ScoringContext, contacts: Iterable[Contact]) -> None:
        super().__init__(context)
        self._by_frame: dict[int, list[Contact]] = defaultdict(list)
        for contact in contacts:
            self._by_frame[contact.frame].append(contact)
        self._last_id: int | None = None
        self._last_location: Vector | None = None
        self._last_time_s = 0.0
        self._before: tuple[int, Tick] | None = None

    def judge(self, number: int, tick: Tick) -> None:
        self.judge_contacts(tick.frame)
        if self._last_location and distance_beyond(tick.location, self._last_location, _SAME_PLACE_M) > 0:
            self._last_location = None
        if tick.time_s - self._last_time_s > _SAME_ACTOR_S:
            self._last_id = None
        self._before = number, tick

    def judge_contacts(self, frame: int) -> None:
        """Judge that frame's contacts. The evaluator has no sensor until its first tick is over."""
        if self._before is not None:
            for contact in self._by_frame.get(frame, ()):
                self._count(contact, *self._before)

    def _count(self, contact: Contact, number: int, tick: Tick) -> None:
        if contact.other_id == self._last_id or self._last_location:
            return
        if planar_speed(tick.velocity) < STANDSTILL_MPS:
            return
        # Even a kerb, which costs nothing, hides whatever is hit in the next 5 m.
        self._last_location, self._last_time_s = tick.location, tick.time_s
        if contact.other_id != _MAP_GEOMETRY_ID:
            self._last_id = contact.other_id
        kind = _classify(contact.other_type_id)
        if kind is not None:
            what = f"type={contact.other_type_id} and id={contact.other_id}"
            self.report(
                kind, f"Agent collided against object with {what} at {place(tick.location)}", number, tick
            )


def _classify(type_id: str) -> Kind | None:
    if ("static" in type_id or "traffic" in type_id) and "sidewalk" not in type_id:
        return Kind.LAYOUT
    if "vehicle" in type_id:
        return Kind.VEHICLE
    return Kind.PEDESTRIAN if "walker" in type_id else None
