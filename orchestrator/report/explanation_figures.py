"""The report's figures of `explain` and `explain --cross`: plots, and pairs of frames."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.analysis.attribution import explanation_of
from orchestrator.report.explanation import MANOEUVRES
from orchestrator.report.plots import Plot, line_plot
from orchestrator.report.thumbnails import thumbnail_url
from orchestrator.results.cross import FramePair, Split
from orchestrator.results.explanation import (
    Attribution,
    Controls,
    Correlation,
    Explanation,
    Manoeuvre,
    file_names,
    read_crosses,
)
from orchestrator.results.summary import Summary

_THUMBNAIL_PX = (480, 480)


@dataclass(frozen=True)
class TwoFrames:
    """One view, as two servers drew it."""

    caption: str
    pictures: list[tuple[str, str]]  # a description and a data URL for each


@dataclass(frozen=True)
class ControlFigures:
    """The figures of the controls that compare one engine with the baseline."""

    found: Explanation
    replays: list[Plot]
    scatters: dict[str, Plot | None]  # by agent
    frames: list[TwoFrames]


@dataclass(frozen=True)
class CrossFigures:
    """Of one agent's crossed arms."""

    found: Explanation
    agent: Attribution
    frames: list[TwoFrames]
    sham_frames: list[TwoFrames]  # of the engines whose pictures the mirror changes


def read_explanations(folder: Path, summary: Summary) -> list[Explanation]:
    """One for each engine that `explain` has run on. The study may have grown, so the conclusions are drawn anew."""
    if summary.main and summary.difference is None:
        return []
    engines = list(dict.fromkeys(arm.engine for arm in summary.arms if arm.engine))
    files = [folder / name for name in file_names(engines).values()]
    return [explanation_of(Controls.read(f), summary, read_crosses(f)) for f in files if f.exists()]


def control_figures(found: Explanation, folder: Path) -> ControlFigures:
    engines = (found.sides.baseline, found.sides.candidate)
    frames = [
        pair
        for one in (found.rendering.samples if found.rendering.ran else ())
        for pair in _two_frames(
            one.route,
            f"pose {one.pose}, {one.pixel_gap:.1f} levels of 255 apart",
            engines,
            (folder / one.baseline, folder / one.candidate),
        )
    ]
    replays = _replays(found.physics.manoeuvres) if found.physics.ran else []
    return ControlFigures(found, replays, {a.agent: _scatter(a.correlation) for a in found.agents}, frames)


def cross_figures(found: Explanation, agent: Attribution, folder: Path) -> CrossFigures:
    def shown(pair: FramePair, *drawn_by: str) -> Iterator[TwoFrames]:
        when = f"after tick {pair.tick}" if pair.tick else "at the start"
        return _two_frames(pair.route, when, drawn_by, (folder / pair.first, folder / pair.second))

    if not isinstance(split := agent.cross, Split):
        return CrossFigures(found, agent, [], [])
    moved = [(each.sample, each.engine) for each in split.sham.pictures if each.moves and each.sample]
    return CrossFigures(
        found,
        agent,
        [two for pair in split.frames for two in shown(pair, found.sides.baseline, found.sides.candidate)],
        [two for pair, engine in moved for two in shown(pair, engine, "its mirror")],
    )


def _two_frames(route: str, when: str, drawn_by: Sequence[str], files: Sequence[Path]) -> Iterator[TwoFrames]:
    with contextlib.suppress(OSError):  # frames are large, and get deleted
        yield TwoFrames(
            f"Route {route}, {when}: drawn by {drawn_by[0]} on the left, and by {drawn_by[1]} on the right",
            [
                (f"{server} on route {route}", thumbnail_url(file, _THUMBNAIL_PX, "jpeg", 85))
                for server, file in zip(drawn_by, files, strict=True)
            ],
        )


def _replays(manoeuvres: Sequence[Manoeuvre]) -> list[Plot]:
    speeds, paths = [], []
    for row in manoeuvres:
        title, curves = MANOEUVRES[row.name][0], {"baseline": row.baseline, "candidate": row.candidate}
        speed = {role: (each.time_s, each.speed_mps) for role, each in curves.items()}
        speeds.append(line_plot(f"{title}: speed (m/s) over time (s)", speed))
        if row.name == "steady_turn":
            path = {role: (each.ahead_m, [-right for right in each.right_m]) for role, each in curves.items()}
            paths.append(line_plot(f"{title}: metres to the left over metres ahead", path))
        else:
            path = {role: (each.time_s, each.ahead_m) for role, each in curves.items()}
            paths.append(line_plot(f"{title}: metres ahead over time (s)", path))
    return [*speeds, *paths]


def _scatter(correlation: Correlation) -> Plot | None:
    if correlation.reason:
        return None
    dots = [row.kid for row in correlation.routes], [row.delta for row in correlation.routes]
    return line_plot("DS difference over KID, a dot for each route", {"dots": dots})
