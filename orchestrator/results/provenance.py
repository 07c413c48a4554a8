"""What our route records say of their own origin, so that it follows them when they are copied or merged.

It lies under one extra key of each record, which the leaderboard's and Bench2Drive's tools pass through.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from orchestrator.results.comparison import BrokenDrive, EpisodeResult, FailedAttempt, RouteInfo, Simulator
from orchestrator.results.records import EpisodeScore, Infraction, Record
from orchestrator.results.settings import StudySettings
from routekit.episode.result import ScenarioOutcome
from routekit.events import EndingKind

KEY = "carla_orchestrator"


class ArmOrigin(BaseModel):
    """The conditions under which all of an arm's episodes were driven and scored."""

    simulator: Simulator
    rules: str
    agent: str
    engine: str
    harness: str
    settings: StudySettings
    facts: dict[str, JsonValue]  # found before the first episode: client, server, images, engine settings
    notes: list[str]


class Provenance(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    arm: ArmOrigin
    route: RouteInfo
    seed: int
    repeat: int
    ending: EndingKind
    infractions: list[Infraction]
    failures: list[FailedAttempt]
    broken_drive: BrokenDrive | None
    disagreements: list[str]
    flags: list[str]
    slot_s: float | None
    scenarios: list[ScenarioOutcome] = []
    reused: bool = False

    def score(self, record: Record) -> EpisodeScore:
        return EpisodeScore.of(record, self.ending, self.infractions)

    def episode(self, record: Record) -> EpisodeResult:
        return EpisodeResult(
            self.route.id,
            self.seed,
            self.repeat,
            self.score(record),
            self.failures,
            self.broken_drive,
            disagreements=self.disagreements,
            flags=self.flags,
            slot_s=self.slot_s,
            scenarios=self.scenarios,
            reused=self.reused,
        )


def with_provenance(episode: EpisodeResult, route: RouteInfo, arm: ArmOrigin) -> Record:
    """A scored episode's route record."""
    assert episode.record and episode.score
    provenance = Provenance(
        arm=arm,
        route=route,
        seed=episode.seed,
        repeat=episode.repeat,
        ending=episode.score.ending,
        infractions=list(episode.score.infractions),
        failures=list(episode.failures),
        broken_drive=episode.broken_drive,
        disagreements=list(episode.disagreements),
        flags=list(episode.flags),
        slot_s=episode.slot_s,
        scenarios=list(episode.scenarios),
        reused=episode.reused,
    )
    return {**episode.record, KEY: provenance.model_dump(mode="json")}
