"""What the agent first saw in each episode, so that a dead renderer is seen and not just scored."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator.analysis.summary import ROLES
from orchestrator.report.thumbnails import thumbnail_url
from orchestrator.results.comparison import Comparison, EpisodeResult
from routekit.agents.hosting.first_frames import FLAG_WORDS
from routekit.episode.result import AttemptResult

MAX_FRAMES = 600  # at about 2 kB each
SIZE_PX = (128, 96)


@dataclass(frozen=True)
class FirstFrame:
    role: str
    run: EpisodeResult
    camera: str
    fault: str | None  # blank or saturated
    address: str | None  # a data URL; None if the picture is gone


def first_frames(comparison: Comparison) -> list[FirstFrame]:
    """Of each episode's first camera, or of its faulty one. Faulty frames come first."""
    order = {route.id: place for place, route in enumerate(comparison.routes)}
    sides = zip(ROLES, comparison.sides, strict=False)
    runs = [(role, run) for role, side in sides if side.facts.get("first_frames") for run in side.runs]

    def place(run: EpisodeResult) -> tuple[int, int, int]:
        return order.get(run.route_id, len(order)), run.seed, run.repeat

    runs.sort(key=lambda item: (not any(FLAG_WORDS in flag for flag in item[1].flags), place(item[1])))
    return list(itertools.islice((frame for role, run in runs for frame in _frame(role, run)), MAX_FRAMES))


def _frame(role: str, run: EpisodeResult) -> Iterator[FirstFrame]:
    result = AttemptResult.read(run.folder) if run.folder else None
    if not (run.folder and result and result.facts.get("first_frames")):
        return
    saved = max(result.facts["first_frames"], key=lambda frame: frame["fault"] is not None)
    yield FirstFrame(role, run, saved["id"], saved["fault"], _thumbnail(run.folder / saved["file"]))


def _thumbnail(file: Path) -> str | None:
    try:
        return thumbnail_url(file, SIZE_PX, "webp", quality=60)
    except OSError:
        return None
