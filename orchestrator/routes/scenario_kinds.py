"""The table of the published scenario kinds."""

import difflib
import functools
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from orchestrator.config import yaml_file

TABLE = Path(__file__).parents[1] / "data" / "scenario_kinds.yaml"

Form = Literal["number", "positive", "angle", "range", "place", "side", "side_or_right", "arm", "blueprint"]


class ScenarioKind(BaseModel, extra="forbid", frozen=True):
    """One kind's entry in scenario_kinds.yaml. The comments at the top of that file explain the fields."""

    models: list[str] = []
    parameters: dict[str, Form] = {}
    times_out: bool = False
    bench2drive: bool = False
    needs_traffic: bool = False


@functools.cache
def published_kinds() -> dict[str, ScenarioKind]:
    return {name: ScenarioKind(**row) for name, row in yaml_file.read_mapping(TABLE).items()}


def kinds_needing(groups: Collection[str]) -> list[str]:
    """The published kinds that take an actor from any of these substitution groups."""
    return [name for name, kind in published_kinds().items() if set(kind.models) & set(groups)]


def near_spelling(word: str, known: Collection[str], cutoff: float = 0.7) -> str | None:
    by_lower_case = {name.lower(): name for name in sorted(known)}
    close = difflib.get_close_matches(word.lower()[:100], by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[close[0]] if close else None
