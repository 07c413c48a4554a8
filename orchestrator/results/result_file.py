"""One result file, checked against the layout that all the evaluators share."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from orchestrator.results.provenance import Provenance
from orchestrator.results.records import EpisodeScore, Record, parse_record
from routekit.errors import InputError

MAX_BYTES = 64 * 2**20  # about 20,000 Bench2Drive records
MAX_VALUES = 4_000_000  # each costs far more memory than its bytes

Percent = Annotated[float, Field(ge=0, le=100.001)]


class NotResultsError(InputError):
    """Sound JSON of some other kind, such as a folder of results may hold beside them."""


class _Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Scores(_Model):
    score_route: Percent
    score_penalty: Annotated[float, Field(ge=0)]
    score_composed: Percent


class _Meta(_Model):
    route_length: Annotated[float, Field(ge=0)] = 0.0
    duration_game: float = 0.0
    duration_system: Annotated[float, Field(ge=0, le=1e9)] = 0.0


class _Record(_Model):
    route_id: str
    status: str
    infractions: dict[str, Annotated[list[str], Field(fail_fast=True)]]
    scores: _Scores
    meta: _Meta = _Meta()
    scenario_name: str | None = None
    save_name: str | None = None
    town_name: str | None = None
    carla_orchestrator: Annotated[Provenance | None, Field(exclude=True)] = None


class _Checkpoint(_Model):
    records: Annotated[list[_Record], Field(fail_fast=True)]
    progress: Annotated[list[Annotated[int, Field(ge=0, le=10**7)]], Field(fail_fast=True)] | None = None


@dataclass(frozen=True)
class FileRecord:
    path: Path
    record: Record
    provenance: Provenance | None  # only our own records have one

    @cached_property
    def score(self) -> EpisodeScore:
        return self.provenance.score(self.record) if self.provenance else parse_record(self.record)


@dataclass(frozen=True)
class ResultFile:
    path: Path
    records: list[FileRecord]
    unrecorded: int  # routes that the evaluator planned and never wrote a record of


def read_result_file(path: Path) -> ResultFile:
    data = _read_json(path)
    if not isinstance(data, dict) or "_checkpoint" not in data:
        raise NotResultsError(
            f'{path} is not a result file, as it has no "_checkpoint". '
            "Give the file that the evaluator wrote to --checkpoint, or a study's folder."
        )
    try:
        checkpoint = _Checkpoint.model_validate(data["_checkpoint"])
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, ("_checkpoint", *fault["loc"])))
        cause = "should be an object" if fault["type"] == "model_type" else fault["msg"].lower()
        raise InputError(
            f"{path}: {where!r:.100}: {cause}. Restore the file as the evaluator wrote it."
        ) from None
    planned = checkpoint.progress[-1] if checkpoint.progress else 0
    records = [
        FileRecord(path, record.model_dump(), record.carla_orchestrator) for record in checkpoint.records
    ]
    return ResultFile(path, records, max(planned - len(records), 0))


def _read_json(path: Path) -> Any:
    rewritten = "That happens when the evaluator is killed as it writes. Restore the file or move it away."
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{path} is larger than {MAX_BYTES >> 20} MiB. Give the shards that it was merged from."
            )
        with path.open("rb") as file:
            content = file.read(MAX_BYTES)
        if not content.strip():
            raise InputError(f"{path} is empty. {rewritten}")
        if sum(map(content.count, b",[{")) > MAX_VALUES:
            raise InputError(
                f"{path} holds over {MAX_VALUES:,} values. Give the evaluator's own result file."
            )
        return json.loads(content)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Give a result file, a folder of them or a study."
        ) from None
    except json.JSONDecodeError as error:
        text = error.doc.strip()
        if text.startswith("{") and text.count("{") > text.count("}"):
            raise InputError(f"{path} is cut off at line {error.lineno}. {rewritten}") from None
        raise InputError(
            f"{path} is not JSON ({error.msg}, line {error.lineno}). Give the evaluator's own result file."
        ) from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Give the evaluator's own result file, unpacked."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path} is nested too deeply, or has numbers too long, to be a result file. Give the evaluator's own."
        ) from None
