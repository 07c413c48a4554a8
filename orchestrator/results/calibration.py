"""A calibration's history.json and summary.json. Its panel is the fixed routes that each night drives."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from orchestrator.results.contrasts import Range, ResultModel
from orchestrator.results.settings import STALL_KEY
from routekit.errors import InputError
from routekit.files import write_atomically

FILE_NAME = "history.json"
BASELINE_NIGHTS = 10

Status = Literal["baseline", "quiet", "unconfirmed", "alarm", "untested"]
PanelScores = dict[str, dict[str, float]]  # by arm and route


class Conditions(BaseModel):
    """What a study's scores were driven under."""

    simulator: Literal["standin", "carla"]
    rules: str
    harnesses: dict[str, str]  # by arm
    panel: dict[str, str]  # each route's hash on each engine, by `route_key`
    conditions: dict[str, Any]  # agent, images, limits, GPU model, concurrency

    @property
    def stall_s(self) -> float | None:
        return self.conditions.get(STALL_KEY)

    def changed_since(self, earlier: "Conditions") -> list[str]:
        """The keys of `conditions` whose values are not the earlier ones."""
        now = {STALL_KEY: None, **self.conditions}
        return [key for key, value in now.items() if earlier.conditions.get(key) != value]


def route_key(arm: str, route_id: str) -> str:
    return f"{arm} route {route_id}"


class Night(BaseModel):
    study: str  # its folder, within the calibration's
    time: datetime
    status: Status
    scores: PanelScores
    missing: int  # episodes
    changed: list[str] = []  # the conditions that differ from the baseline's
    second_pass: PanelScores = {}


class CalibrationHistory(BaseModel):
    format: Literal[1] = 1
    terms: Conditions  # of the first night
    routes: list[str]
    nights: list[Night] = []

    @property
    def baseline(self) -> list[Night]:
        """The first nights. Later ones never join them: a rolling baseline would absorb slow drift."""
        return [night for night in self.nights if night.status == "baseline"]

    @property
    def has_baseline(self) -> bool:
        return len(self.baseline) >= BASELINE_NIGHTS

    @property
    def ordinary(self) -> list[Night]:
        """The nights with no alarm and no changed condition, from which the bands are computed."""
        return [night for night in self.nights if night.status != "alarm" and not night.changed]

    def write(self, folder: Path) -> None:
        write_atomically(folder / FILE_NAME, self.model_dump_json(indent=1))

    @classmethod
    def read(cls, folder: Path) -> "CalibrationHistory | None":
        path = folder / FILE_NAME
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValidationError as error:
            raise InputError(
                f"{path} is damaged, or is not a calibration history. "
                "Restore it, or start again with --new-baseline."
            ) from error


class Drift(ResultModel):
    """One arm's scores of one pass over the panel, tested against the baseline."""

    routes: int
    shift: float  # their mean minus the baseline's, in DS
    level_p: float  # for a move of the mean
    scatter_p: float  # for routes that moved either way

    @property
    def p(self) -> float:
        return min(self.level_p, self.scatter_p)


class PanelRoute(ResultModel):
    id: str
    tonight: float | None  # None if the episode is missing
    nights: int  # that its band is computed from
    band: Range | None  # where one more night's score would lie 95% of the time


class ArmCalibration(ResultModel):
    harness: str
    drift: Drift | None  # None if tonight was not tested
    second_pass: Drift | None
    baseline_mean: float | None
    nightly_means: list[float | None]  # one for each night
    mean_band: Range | None  # as a route's band, for the mean of the whole panel
    routes: list[PanelRoute]


class NightStatus(ResultModel):
    study: str
    time: datetime
    status: Status


class CalibrationSummary(ResultModel):
    """The last night against the baseline, with the bands as they now stand."""

    format: int = 1
    simulator: Literal["standin", "carla"]
    rules: str
    stall_s: float | None = None  # the stall limit, if there is one
    status: Status
    alarm: bool
    baseline_nights: int
    baseline_nights_needed: int = BASELINE_NIGHTS
    missing: int  # episodes
    changed: list[str]  # the conditions that differ from the baseline's
    sides: dict[str, ArmCalibration]  # by arm
    nights: list[NightStatus]

    @property
    def exit_status(self) -> int:
        """3 for an alarm, 1 if an episode is missing or the night could not be tested, else 0."""
        return 3 if self.alarm else int(self.missing > 0 or self.status == "untested")


def scores_by_route(nights: Iterable[Night], arm: str) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for night in nights:
        for route_id, score in night.scores.get(arm, {}).items():
            scores[route_id].append(score)
    return dict(scores)
