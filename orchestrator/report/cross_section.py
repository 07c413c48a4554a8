"""The report's pictures of `explain --cross`: the gap and its parts as bars, and the frames of both renderers."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.report.thumbnails import thumbnail_url
from orchestrator.report.ticks import round_ticks
from orchestrator.results.contrasts import Range
from orchestrator.results.cross import PARTS, FramePair, Part, Split
from orchestrator.results.explanation import Attribution, Explanation

_THUMBNAIL_PX = (400, 400)


@dataclass(frozen=True)
class Bar:
    """Places are in percent of the plot's width."""

    name: str
    span: Range  # between 0 and the part's mean
    interval: Range | None  # cut off at the ends of the axis


@dataclass(frozen=True)
class CrossSection:
    """One agent's split between two engines. Its frames have data URLs in place of paths."""

    found: Explanation
    agent: Attribution
    anchor: str
    ticks: list[tuple[float, float]] = field(default_factory=list)  # place and value
    bars: list[Bar] = field(default_factory=list)
    frames: list[FramePair] = field(default_factory=list)
    sham_frames: list[tuple[str, FramePair]] = field(
        default_factory=list
    )  # of the engines whose pictures move


def cross_sections(explanations: Iterable[Explanation], folder: Path) -> Iterator[CrossSection]:
    crossed = [(found, agent) for found in explanations for agent in found.agents if agent.cross]
    splits = [agent.cross for _, agent in crossed if isinstance(agent.cross, Split)]
    ticks = _axis([getattr(split, name) for split in splits for name in PARTS])
    for number, (found, agent) in enumerate(crossed, 1):
        anchor, split = "cross" + f"-{number}" * (number > 1), agent.cross
        if not isinstance(split, Split):
            yield CrossSection(found, agent, anchor)
            continue
        moved = [(each.engine, each.sample) for each in split.sham.pictures if each.moves and each.sample]
        yield CrossSection(
            found,
            agent,
            anchor,
            [(_place(tick, ticks), tick) for tick in ticks],
            [_bar(name, getattr(split, name), ticks) for name in PARTS],
            [shown for pair in split.frames for shown in _embedded(pair, folder)],
            [(engine, shown) for engine, pair in moved for shown in _embedded(pair, folder)],
        )


def _axis(parts: Sequence[Part]) -> list[float]:
    """One for all agents. An interval from a few routes can reach far beyond any possible score, and is cut."""
    ends = [max(-100, min(100, end)) for part in parts for end in (part.low, part.high) if end is not None]
    return round_ticks([-1, 1, *ends, *(part.mean for part in parts)])


def _place(value: float, ticks: Sequence[float]) -> float:
    return round(100 * max(0, min(1, (value - ticks[0]) / (ticks[-1] - ticks[0]))), 2)


def _bar(name: str, part: Part, ticks: Sequence[float]) -> Bar:
    span = _place(min(0, part.mean), ticks), _place(max(0, part.mean), ticks)
    if part.low is None or part.high is None:
        return Bar(name, span, None)
    return Bar(name, span, (_place(part.low, ticks), _place(part.high, ticks)))


def _embedded(pair: FramePair, folder: Path) -> Iterator[FramePair]:
    with contextlib.suppress(OSError):  # attempts' folders get deleted
        files = {"first": pair.first, "second": pair.second}
        yield pair.model_copy(
            update={
                key: thumbnail_url(folder / file, _THUMBNAIL_PX, "jpeg", 85) for key, file in files.items()
            }
        )
