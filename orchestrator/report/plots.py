"""Axes and small line plots, as coordinates for the templates' SVG."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from orchestrator.report.ticks import round_ticks
from orchestrator.report.wording import largest_possible
from orchestrator.results.contrasts import Difference

WIDTH, HEIGHT = 240, 140  # of a plot's area, in SVG units

Series = Mapping[str, tuple[Sequence[float], Sequence[float]]]  # x and y, by CSS class


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]

    def place(self, value: float) -> float:
        """In percent of the axis' length. A value beyond an end is put at that end."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(100 * max(0, min(1, share)), 2)


@dataclass(frozen=True)
class Plot:
    caption: str
    x_ticks: list[tuple[float, float]]  # position and value
    y_ticks: list[tuple[float, float]]
    points: dict[str, list[tuple[float, float]]]
    size: tuple[int, int] = (WIDTH, HEIGHT)


def difference_axis(found: Iterable[Difference]) -> Axis:
    """One that holds the margin, and every mean and interval as far as it is possible."""
    values = [-1.0, 1.0]
    for one in found:
        ends = [
            end for interval in (one.like, one.these) if interval for end in (interval.low, interval.high)
        ]
        most = largest_possible(one)
        values += [max(-most, min(most, value)) for value in (-one.margin, one.margin, one.mean, *ends)]
    return Axis(round_ticks(values))


def line_plot(caption: str, series: Series) -> Plot:
    x, y = (Axis(round_ticks([value for both in series.values() for value in both[n]])) for n in (0, 1))

    def across(value: float) -> float:
        return round(WIDTH * x.place(value) / 100, 1)

    def down(value: float) -> float:
        return round(HEIGHT * (1 - y.place(value) / 100), 1)

    return Plot(
        caption,
        [(across(tick), tick) for tick in x.ticks],
        [(down(tick), tick) for tick in y.ticks],
        {name: list(zip(map(across, xs), map(down, ys), strict=True)) for name, (xs, ys) in series.items()},
    )
