"""The report's section on `explain`: its figures, plots and sample frames."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.analysis.attribution import explanation_of
from orchestrator.report import cross
from orchestrator.report import explanation as words
from orchestrator.report.cross_section import cross_sections
from orchestrator.report.thumbnails import thumbnail_url
from orchestrator.report.ticks import round_ticks
from orchestrator.results.explanation import (
    Controls,
    Correlation,
    Explanation,
    Manoeuvre,
    SamplePose,
    file_names,
    read_crosses,
)
from orchestrator.results.summary import Summary

WIDTH, HEIGHT = 240, 140  # of a plot's area, in SVG units
_THUMBNAIL_PX = (480, 480)

Series = Mapping[str, tuple[Sequence[float], Sequence[float]]]  # x and y, by CSS class


@dataclass(frozen=True)
class Plot:
    caption: str
    x_ticks: list[tuple[float, float]]  # position and value
    y_ticks: list[tuple[float, float]]
    points: dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Section:
    """The explanation of one candidate engine, with its pictures."""

    found: Explanation
    replays: list[Plot]
    scatters: dict[str, Plot | None]  # by agent
    samples: list[SamplePose]  # with data URLs in place of the frames' paths


def explanation_section(folder: Path, summary: Summary) -> dict[str, object] | None:
    """The template's context. None if the study's only contrast has no difference to explain."""
    if summary.main and summary.difference is None:
        return None
    found = list(_explanations(folder, summary))
    return {
        "sections": [_section(each, folder) for each in found if each.were_driven],
        "crossed": list(cross_sections(found, folder)),
        "words": words,
        "cross_words": cross,
        "size": (WIDTH, HEIGHT),
    }


def _explanations(folder: Path, summary: Summary) -> Iterator[Explanation]:
    """One for each engine that `explain` has run on. The study may have grown, so the conclusions are drawn anew."""
    for name in file_names(list(dict.fromkeys(arm.engine for arm in summary.arms if arm.engine))).values():
        if (folder / name).exists():
            yield explanation_of(Controls.read(folder / name), summary, read_crosses(folder / name))


def _section(found: Explanation, folder: Path) -> Section:
    return Section(
        found,
        _replays(found.physics.manoeuvres) if found.physics.ran else [],
        {agent.agent: _scatter(agent.correlation) for agent in found.agents},
        list(_thumbnails(found.rendering.samples, folder)) if found.rendering.ran else [],
    )


def _thumbnails(samples: Sequence[SamplePose], folder: Path) -> Iterator[SamplePose]:
    for sample in samples:
        with contextlib.suppress(OSError):  # frames are large, and get deleted
            frames = {"baseline": folder / sample.baseline, "candidate": folder / sample.candidate}
            urls = {role: thumbnail_url(frame, _THUMBNAIL_PX, "jpeg", 85) for role, frame in frames.items()}
            yield sample.model_copy(update=urls)


def _replays(manoeuvres: Sequence[Manoeuvre]) -> list[Plot]:
    speeds, paths = [], []
    for row in manoeuvres:
        title, curves = words.MANOEUVRES[row.name][0], {"baseline": row.baseline, "candidate": row.candidate}
        speed = {role: (each.time_s, each.speed_mps) for role, each in curves.items()}
        speeds.append(_plot(f"{title}: speed (m/s) over time (s)", speed))
        if row.name == "steady_turn":
            path = {role: (each.ahead_m, [-right for right in each.right_m]) for role, each in curves.items()}
            paths.append(_plot(f"{title}: metres to the left over metres ahead", path))
        else:
            path = {role: (each.time_s, each.ahead_m) for role, each in curves.items()}
            paths.append(_plot(f"{title}: metres ahead over time (s)", path))
    return [*speeds, *paths]


def _scatter(correlation: Correlation) -> Plot | None:
    if correlation.reason:
        return None
    dots = [row.kid for row in correlation.routes], [row.delta for row in correlation.routes]
    return _plot("DS difference over KID, a dot for each route", {"dots": dots})


def _plot(caption: str, series: Series) -> Plot:
    x_ticks, y_ticks = (
        round_ticks([value for both in series.values() for value in both[axis]]) for axis in (0, 1)
    )

    def across(x: float) -> float:
        return round(WIDTH * (x - x_ticks[0]) / (x_ticks[-1] - x_ticks[0]), 1)

    def down(y: float) -> float:
        return round(HEIGHT * (y_ticks[-1] - y) / (y_ticks[-1] - y_ticks[0]), 1)

    return Plot(
        caption,
        [(across(x), x) for x in x_ticks],
        [(down(y), y) for y in y_ticks],
        {name: list(zip(map(across, xs), map(down, ys), strict=True)) for name, (xs, ys) in series.items()},
    )
