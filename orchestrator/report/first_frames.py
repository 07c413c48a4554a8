"""What the agent first saw in each episode, so that a dead renderer is seen and not just scored."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator.report.thumbnails import thumbnail_url
from orchestrator.results.comparison import Comparison, EpisodeResult
from routekit.agents.hosting.first_frames import FLAG_WORDS
from routekit.episode.result import AttemptResult

MAX_FRAMES = 600  # at about 2 kB each
SIZE_PX = (128, 96)


@dataclass(frozen=True)
class FirstFrame:
    arm: str
    episode: EpisodeResult
    camera: str
    fault: str | None  # blank or saturated
    address: str | None  # a data URL; None if the picture is gone


def first_frames(comparison: Comparison) -> list[FirstFrame]:
    """Of each episode's first camera, or of its faulty one. Faulty frames come first."""
    order = {route.id: place for place, route in enumerate(comparison.routes)}
    episodes = [
        (arm.name, episode)
        for arm in comparison.arms
        if arm.facts.get("first_frames")
        for episode in arm.episodes
    ]

    def place(episode: EpisodeResult) -> tuple[int, int, int]:
        return order.get(episode.route_id, len(order)), episode.seed, episode.repeat

    episodes.sort(key=lambda item: (not any(FLAG_WORDS in flag for flag in item[1].flags), place(item[1])))
    return list(
        itertools.islice((frame for arm, episode in episodes for frame in _frame(arm, episode)), MAX_FRAMES)
    )


def _frame(arm: str, episode: EpisodeResult) -> Iterator[FirstFrame]:
    result = AttemptResult.read(episode.folder) if episode.folder else None
    if not (episode.folder and result and result.first_frames):
        return
    saved = max(result.first_frames, key=lambda frame: frame["fault"] is not None)
    yield FirstFrame(arm, episode, saved["id"], saved["fault"], _thumbnail(episode.folder / saved["file"]))


def _thumbnail(file: Path) -> str | None:
    try:
        return thumbnail_url(file, SIZE_PX, "webp", quality=60)
    except OSError:
        return None
