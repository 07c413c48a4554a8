"""CollisionTest: turns the collision sensor's contacts into infractions, without counting one crash twice."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from typing import Iterable

from routekit.criteria.base import STANDSTILL_MPS, Criterion, ScoringContext, place, planar_speed
from routekit.events import Kind
from routekit.float32 import Vector, distance_beyond
from routekit.trace import Contact, Tick

_SAME_PLACE_M = 5.0
_SAME_ACTOR_S = 5.0
_MAP_GEOMETRY_ID = 0


class ContactCriterion(Criterion):
    """A contact is judged with the ego's state on the tick before it.

    The server sends contacts before their frame's snapshot, so that is the state which the evaluator's
    callback nearly always reads. The actor that was hit last is free for 5 s; a subclass says which places are.
    """

    def __init__(self, context: ScoringContext, contacts: Iterable[Contact]) -> None:
        super().__init__(context)
        self._by_frame: dict[int, list[Contact]] = defaultdict(list)
        for contact in contacts:
            self._by_frame[contact.frame].append(contact)
        self._last_id: int | None = None
        self._last_time_s = 0.0
        self._before: tuple[int, Tick] | None = None

    @abstractmethod
    def admit(self, contact: Contact, tick: Tick) -> bool:
        """Whether the contact is a new collision. If so, its place is remembered."""

    @abstractmethod
    def forget_places(self, location: Vector) -> None:
        """Forget the collisions that the ego, now at `location`, has left behind."""

    def judge(self, number: int, tick: Tick) -> None:
        self.judge_contacts(tick.frame)
        self.forget_places(tick.location)
        if tick.time_s - self._last_time_s > _SAME_ACTOR_S:
            self._last_id = None
        self._before = number, tick

    def judge_contacts(self, frame: int) -> None:
        """Judge that frame's contacts. The evaluator counts none until its first tick is over."""
        if self._before is not None:
            for contact in self._by_frame.get(frame, ()):
                self._count(contact, *self._before)

    def _count(self, contact: Contact, number: int, tick: Tick) -> None:
        if contact.other_id == self._last_id or not self.admit(contact, tick):
            return
        self._last_time_s = tick.time_s
        if contact.other_id != _MAP_GEOMETRY_ID:
            self._last_id = contact.other_id
        kind = classify(contact.other_type_id)
        if kind is not None:
            what = f"type={contact.other_type_id} and id={contact.other_id}"
            self.report(
                kind, f"Agent collided against object with {what} at {place(tick.location)}", number, tick
            )


class Collisions(ContactCriterion):
    """A collision at a standstill is not counted. Any contact, even with a kerb, hides others within the next 5 m."""

    _last_location: Vector | None = None

    def forget_places(self, location: Vector) -> None:
        if self._last_location and distance_beyond(location, self._last_location, _SAME_PLACE_M) > 0:
            self._last_location = None

    def admit(self, contact: Contact, tick: Tick) -> bool:
        if self._last_location or planar_speed(tick.velocity) < STANDSTILL_MPS:
            return False
        self._last_location = tick.location
        return True


def classify(type_id: str) -> Kind | None:
    if ("static" in type_id or "traffic" in type_id) and "sidewalk" not in type_id:
        return Kind.LAYOUT
    if "vehicle" in type_id:
        return Kind.VEHICLE
    return Kind.PEDESTRIAN if "walker" in type_id else None
