"""An episode's score as a typed value, and the only parser of the leaderboard's route records."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from routekit.bench2drive import is_success
from routekit.events import EndingKind, Event, Kind

Record = Mapping[str, Any]  # a route record in the leaderboard's layout

_PERCENTAGE = re.compile(r"(\d{1,9}(?:\.\d{1,20})?)%")
_MEASURED = (Kind.OUTSIDE_LANES, Kind.MIN_SPEED)


class Infraction(NamedTuple):
    kind: Kind
    percentage: float = 0.0  # of the distance outside the lanes, or of the traffic's speed


@dataclass(frozen=True)
class EpisodeScore:
    """What a finished drive earned."""

    ds: float  # the Driving Score, 0 to 100: completion times penalty
    completion: float  # percent of the route
    penalty: float  # the infraction score, 0 to 1
    status: str  # in the leaderboard's words, for display only
    ending: EndingKind
    infractions: tuple[Infraction, ...]
    route_length_m: float
    game_s: float  # simulated time
    wall_s: float

    @classmethod
    def of(cls, record: Record, ending: EndingKind, events: Iterable[Event | Infraction]) -> "EpisodeScore":
        """The record gives the numbers; its status and messages are not interpreted."""
        scores, meta = record["scores"], record["meta"]
        return cls(
            ds=float(scores["score_composed"]),
            completion=float(scores["score_route"]),
            penalty=float(scores["score_penalty"]),
            status=record["status"],
            ending=ending,
            infractions=tuple(Infraction(event.kind, event.percentage) for event in events),
            route_length_m=meta["route_length"],
            game_s=meta["duration_game"],
            wall_s=meta["duration_system"],
        )

    @property
    def succeeded(self) -> bool:
        """As Bench2Drive has it: the route was completed with no infraction but slowness."""
        return is_success(self.ending, (infraction.kind for infraction in self.infractions))

    def count(self, kind: Kind) -> int:
        return sum(infraction.kind is kind for infraction in self.infractions)


def driving_score(record: Record) -> float:
    return float(record["scores"]["score_composed"])


def parse_record(record: Record) -> EpisodeScore:
    """For records that come with nothing typed: other evaluators' files, and our own of format 1."""
    infractions = [
        Infraction(
            kind, float(match[1]) if kind in _MEASURED and (match := _PERCENTAGE.search(text)) else 0.0
        )
        for kind in Kind
        for text in record["infractions"].get(kind.value, ())
    ]
    return EpisodeScore.of(record, _parse_ending(record), infractions)


def _parse_ending(record: Record) -> EndingKind:
    status = record["status"]
    if record["scores"]["score_route"] >= 100 or not status.startswith("Failed"):
        return "completed"
    if "deviated" in status:
        return "deviated"
    return "agent crashed" if "Agent crashed" in status else "stuck"
