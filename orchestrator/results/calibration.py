"""A calibration folder's record of its nights."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from routekit.errors import InputError
from routekit.files import write_atomically

FILE_NAME = "history.json"
BASELINE_NIGHTS = 10

Status = Literal["baseline", "quiet", "unconfirmed", "alarm", "untested"]
PanelScores = dict[str, dict[str, float]]  # by side and route


class Conditions(BaseModel):
    """What a study's scores were driven under."""

    simulator: Literal["standin", "carla"]
    rules: str
    harnesses: dict[str, str]  # by side
    panel: dict[str, str]  # a hash for each side's each route
    conditions: dict[str, Any]  # agent, images, limits, GPU model, concurrency

    def changed_since(self, earlier: "Conditions") -> list[str]:
        """The conditions of these terms that the earlier ones did not share."""
        return [key for key, value in self.conditions.items() if earlier.conditions.get(key) != value]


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
    terms: Conditions
    routes: list[str]
    nights: list[Night] = []

    @property
    def baseline(self) -> list[Night]:
        """Frozen once it is full: a rolling baseline would absorb slow drift."""
        return [night for night in self.nights if night.status == "baseline"]

    @property
    def has_baseline(self) -> bool:
        return len(self.baseline) >= BASELINE_NIGHTS

    @property
    def ordinary(self) -> list[Night]:
        """The nights that the bands rest on."""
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
                f"{path}: damaged, or not a calibration history. "
                "Restore it, or start again with --new-baseline."
            ) from error


def scores_by_route(nights: Iterable[Night], arm: str) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for night in nights:
        for route_id, score in night.scores.get(arm, {}).items():
            scores[route_id].append(score)
    return dict(scores)
