"""result.json: the outcome of one attempt at an episode."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from routekit.episode.frame_facts import FirstFrame, MirrorFacts, SavedFrame
from routekit.events import EndingKind, Event, Kind
from routekit.files import read_versioned, write_json

FILE_NAME = "result.json"
FORMAT = 2


@dataclass(frozen=True)
class ScenarioOutcome:
    """How far one of the route's scenarios got, in simulated seconds."""

    name: str
    kind: str
    triggered_s: float | None = None  # None: the ego never reached its trigger
    ended_s: float | None = None  # None: the route ended first
    actors: list[str] = field(default_factory=list)  # those spawned while it was built: model and place


@dataclass(frozen=True)
class AttemptResult:
    """An attempt's outcome, which is one of three.

    `scored`: the drive has a score, however bad. `missing`: the server or the harness failed, and the episode is
    retried. `refused`: the set-up is at fault, which no retry can fix, so the study stops.
    """

    outcome: Literal["scored", "missing", "refused"]
    reason: str = ""  # one line for the user; with `scored`, the exception of an agent that crashed
    record: dict[str, Any] | None = None  # our scorer's route record, in the leaderboard's layout
    official_record: dict[str, Any] | None = None  # the evaluator's own, where it drove
    disagreements: list[str] = field(default_factory=list)  # between those two, unexplained
    flags: list[str] = field(default_factory=list)  # warnings about a scored drive, such as a blank camera
    sensors: list[str] = field(default_factory=list)  # as the leaderboard lists them: carla_camera, ...
    ticks: int = 0
    facts: dict[str, Any] = field(default_factory=dict)  # what this arm really was: client, ego, weather
    seconds: dict[str, float] = field(default_factory=dict)  # wall time by heartbeat phase
    slot_s: float | None = None  # added by the host: how long the attempt held its slot
    gpu: str | None = None  # added by the host: the UUID of the slot's card
    score_so_far: float | None = None  # added by the host: the score earned when the machinery broke
    ending: EndingKind | None = None  # how the scored drive ended; format 1 has only the record's status
    events: list[Event] = field(default_factory=list)  # the record's infractions; empty in format 1
    signals: dict[str, int] = field(default_factory=dict)  # counts of lights and stop signs near the route
    scenarios: list[ScenarioOutcome] = field(default_factory=list)  # in the route's order

    @property
    def first_frames(self) -> list[FirstFrame]:
        return list(self.facts.get("first_frames", ()))

    @property
    def captured_frames(self) -> list[SavedFrame]:
        """One for each pose of `explain`'s frame capture."""
        return list(self.facts.get("frames", ()))

    @property
    def mirror(self) -> MirrorFacts:
        """Empty unless the episode was crossed."""
        facts: MirrorFacts = self.facts.get("mirror", {})
        return facts

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, {"format": FORMAT, **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> AttemptResult | None:
        """The attempt's result, or None if it never got that far."""
        try:
            fields = read_versioned(folder / FILE_NAME, FORMAT)
        except FileNotFoundError:
            return None
        events = [_event(**event) for event in fields.get("events", ())]
        scenarios = [ScenarioOutcome(**scenario) for scenario in fields.get("scenarios", ())]
        return cls(**{**fields, "events": events, "scenarios": scenarios})


def _event(kind: str, location: list[float], **fields: Any) -> Event:
    x, y, z = location
    return Event(Kind(kind), location=(x, y, z), **fields)
