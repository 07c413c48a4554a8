"""study.json: all that is needed to resume, report or re-score a study, apart from its attempts."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, JsonValue

from orchestrator.results.comparison import RouteInfo
from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.results.registration import RouteSeed
from orchestrator.results.settings import StudySettings
from orchestrator.study import FORMAT

# What must not change between episodes. The keys are the words that messages use.
Identity = dict[str, JsonValue]
REDRIVE_KEY = "redrive"  # the whole identity of a redrive's folder, whose value is its study


class ArmRecord(BaseModel):
    name: str
    agent: str
    engine: str
    harness: str
    facts: dict[str, JsonValue]  # what it was found to be before the first episode: client, server, images
    calibration_scores: dict[str, list[float]] = {}  # by route, for the noise bands


class ConfigFile(NamedTuple):
    path: str
    hash: str


class Manifest(BaseModel):
    format: int = FORMAT
    simulator: Literal["standin", "carla"]
    rules: str
    identity: Identity
    # As resolved, without secrets. It is not validated, because the files that it names may be gone.
    config: dict[str, JsonValue]
    attempts: int  # broken attempts after which an episode is missing
    settings: StudySettings
    arms: list[ArmRecord]  # the first agent on each engine, then the second; the first is the baseline
    routes: list[RouteInfo]
    route_seeds: list[RouteSeed]  # every arm drives each of these
    maps: dict[str, str]  # town to its OpenDRIVE file, within the study
    notes: list[str]  # sentences that belong with the table
    config_file: ConfigFile | None = None  # that the config was read from

    @property
    def episodes(self) -> list[Episode]:
        return episodes_of(self.route_seeds, [arm.name for arm in self.arms])

    @property
    def redrive_of(self) -> str | None:
        """The study's folder, if this is the manifest of a redrive."""
        return str(self.identity[REDRIVE_KEY]) if REDRIVE_KEY in self.identity else None

    @property
    def running_servers(self) -> dict[str, str]:
        """By engine: the address of a server that the user had started."""
        engines: Any = self.config["engines"]
        return {name: section["server"] for name, section in engines.items() if section.get("server")}

    @property
    def config_without_servers(self) -> dict[str, JsonValue]:
        """For all but a resume. Whatever listens at a stored address by now must not lose its town unasked."""
        engines: Any = self.config["engines"]
        return {**self.config, "engines": {name: {**each, "server": None} for name, each in engines.items()}}
