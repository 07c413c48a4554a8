"""The paper's figure: each arm's Driving Score over its routes' scores, then the paired differences.

It is as wide as one column of a two-column page. Rows are told apart by their labels, never by colour.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from orchestrator.report.drawing import Dot, Drawing, Line, Shape, Text, text_width
from orchestrator.report.paper_tables import (
    MINUS,
    caption,
    cell,
    has_intervals,
    pairing_note,
    tested_intervals,
    typeset_label,
)
from orchestrator.report.ticks import round_ticks
from orchestrator.results.metrics import Metrics
from orchestrator.results.summary import Summary

WIDTH, MARGIN = 237.0, 11.0
FONT, LINE = 7.5, 9.5
ROUTES_HEIGHT, PLAIN_HEIGHT = 14.0, 6.0  # of a row's plot, with and without its routes
BIN_DS = 2.5
INK, BLUE, GREY, PALE = "#1a1a1a", "#0b66a3", "#a6a6a6", "#e6e6e6"


def figure(summary: Summary) -> Drawing | None:
    """None without a score."""
    if not summary.arm_metrics:
        return None
    page = _Page()
    if standins := sum(arm.simulator == "standin" for arm in summary.arms):
        page.write(
            f"{'Scores' if standins == len(summary.arms) else 'Some scores are'} from a CPU stand-in, not from CARLA"
        )
        page.y += LINE / 2
    page.ticks, routes = range(0, 101, 20), {arm.name: arm.routes for arm in summary.arms}
    for row in summary.arm_metrics:
        page.row(row, ROUTES_HEIGHT, page.routes(routes[row.name].values()))
    page.axis("Driving Score")
    if differences := summary.difference_metrics:
        margin, scores = _margin(summary), [row.driving_score for row in differences]
        ends = [end for one in scores for end in (one.value, one.low, one.high) if end is not None]
        page.ticks = round_ticks([-margin, margin, *ends])
        page.y += LINE
        for row in differences:
            page.row(row, PLAIN_HEIGHT + 2, page.margin(margin))
        page.axis("Paired difference in Driving Score")
    return Drawing(WIDTH, page.y + 3, page.shapes, figure_caption(summary))


def figure_caption(summary: Summary) -> str:
    sentences = [
        caption(summary, "Driving Score"),
        "Grey bars are histograms of the routes' scores; dots are means"
        + ", with descriptive 95% intervals" * has_intervals(summary)
        + ".",
    ]
    if summary.difference_metrics:
        sentences += [tested_intervals(summary)] * has_intervals(summary)
        sentences += [
            f"The shaded band is the equivalence margin of {_margin(summary):g} DS.",
            *pairing_note(summary),
        ]
    return " ".join(sentences)


def _margin(summary: Summary) -> float:
    return next(one.difference.margin for one in summary.contrasts if one.difference)


class _Page:
    """Filled from the top down. `y` is the lower edge of what it holds, and `ticks` are those of the open plot."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self.ticks: Sequence[float] = (0, 1)
        self.y = 0.0

    def x(self, value: float) -> float:
        return MARGIN + (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]) * (WIDTH - 2 * MARGIN)

    def write(self, text: str, width: float = WIDTH - 2 * MARGIN) -> None:
        for line in _wrapped(text, width):
            self.y += LINE
            self.shapes.append(Text((MARGIN, self.y), line, FONT, INK))

    def row(self, row: Metrics, height: float, background: Iterable[Shape]) -> None:
        """The label and the figures, and under them the plot. `background` is drawn once `y` is its lower edge."""
        score = row.driving_score
        figures = " ".join(cell(score, row.is_difference)).strip().replace("-", MINUS)
        self.y += 3
        self.write(typeset_label(row.name, row.is_difference), WIDTH - 3 * MARGIN - text_width(figures, FONT))
        self.shapes.append(Text((WIDTH - MARGIN, self.y), figures, FONT, INK, "end"))
        self.y += height + 3.5
        self.shapes += background
        middle = self.y - (PLAIN_HEIGHT / 2 + 1 if row.is_difference else 0)
        if score.low is not None and score.high is not None:
            self.shapes.append(Line((self.x(score.low), middle), (self.x(score.high), middle), 1.5, BLUE))
        self.shapes.append(Dot((self.x(score.value), middle), 5, BLUE))
        self.y += 0 if row.is_difference else 2

    def routes(self, scores: Iterable[float]) -> Iterator[Shape]:
        """A histogram that stands on the row's lower edge."""
        bins = Counter(min(math.floor(score / BIN_DS), round(100 / BIN_DS) - 1) for score in scores)
        width = self.x(BIN_DS) - self.x(0) - 0.6
        for number, routes in sorted(bins.items()):
            x, height = self.x((number + 0.5) * BIN_DS), max(ROUTES_HEIGHT * routes / max(bins.values()), 0.8)
            yield Line((x, self.y), (x, self.y - height), round(width, 2), GREY)
        yield Line((self.x(0), self.y), (self.x(100), self.y), 0.3, GREY)

    def margin(self, margin_ds: float) -> Iterator[Shape]:
        height = PLAIN_HEIGHT + 2
        middle = self.y - height / 2
        yield Line((self.x(-margin_ds), middle), (self.x(margin_ds), middle), height, PALE)
        yield Line((self.x(0), self.y - height), (self.x(0), self.y), 0.6, INK)

    def axis(self, title: str) -> None:
        self.y += 4
        self.shapes.append(Line((MARGIN, self.y), (WIDTH - MARGIN, self.y), 0.6, INK))
        for tick in self.ticks:
            x, label = self.x(tick), f"{tick:g}".replace("-", MINUS)
            self.shapes += [
                Line((x, self.y - 0.3), (x, self.y + 2.5), 0.6, INK),
                Text((x, self.y + LINE + 1), label, FONT, INK, "middle"),
            ]
        self.y += 2 * LINE + 2
        self.shapes.append(Text((WIDTH / 2, self.y), title, FONT, INK, "middle"))


def _wrapped(text: str, width: float) -> Iterator[str]:
    """At spaces where it can."""
    while text_width(text, FONT) > width:
        fits = next(
            length for length in range(1, len(text) + 1) if text_width(text[: length + 1], FONT) > width
        )
        end = text.rfind(" ", 1, fits + 1) + 1 or fits
        yield text[:end].rstrip()
        text = text[end:]
    yield text
