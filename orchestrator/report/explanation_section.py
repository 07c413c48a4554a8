"""The report's section on `explain`: its figures, plots and sample frames."""

import contextlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.analysis.attribution import attribute
from orchestrator.report import explanation as words
from orchestrator.report.exports import ROLES
from orchestrator.report.thumbnails import thumbnail_url
from orchestrator.results.contrasts import Contrast
from orchestrator.results.explanation import FACTORS, FILE_NAME, Figures
from routekit.errors import InputError

WIDTH, HEIGHT = 240, 140  # of a plot's area, in SVG units
_THUMBNAIL_PX = (480, 480)

Series = Mapping[str, tuple[Sequence[float], Sequence[float]]]  # x and y, by CSS class


@dataclass(frozen=True)
class Plot:
    caption: str
    x_ticks: list[tuple[float, float]]  # position and value
    y_ticks: list[tuple[float, float]]
    points: dict[str, list[tuple[float, float]]]


def explanation_section(folder: Path, contrast: Contrast | None) -> dict[str, Any] | None:
    """None until `explain` has run there. A study may have grown since, so the conclusion is drawn anew."""
    path = folder / FILE_NAME
    if not path.exists() or contrast is None or contrast.difference is None:
        return None
    try:
        found = attribute(json.loads(path.read_bytes()), contrast)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged; delete it, or run `orchestrator explain` again") from error
    return {
        "found": found,
        "words": words,
        "factors": FACTORS,
        "size": (WIDTH, HEIGHT),
        "replays": _replays(found["physics"].get("manoeuvres", [])),
        "scatter": _scatter(found["correlation"]),
        "samples": list(_pairs(found["rendering"].get("samples", []), folder)),
    }


def _pairs(samples: Sequence[Figures], folder: Path) -> Iterator[Figures]:
    for sample in samples:
        with contextlib.suppress(OSError):  # frames are large, and get deleted
            urls = {role: thumbnail_url(folder / sample[role], _THUMBNAIL_PX, "jpeg", 85) for role in ROLES}
            yield {**sample, **urls}


def _replays(manoeuvres: Sequence[Figures]) -> list[Plot]:
    speeds, paths = [], []
    for row in manoeuvres:
        title = words.MANOEUVRES[row["name"]][0]

        def series(x: str, y: str, sign: int = 1, row: Figures = row) -> Series:
            return {role: (row[role][x], [sign * value for value in row[role][y]]) for role in ROLES}

        speeds.append(_plot(f"{title}: speed (m/s) over time (s)", series("time_s", "speed_mps")))
        if row["name"] == "steady_turn":
            paths.append(
                _plot(f"{title}: metres to the left over metres ahead", series("ahead_m", "right_m", -1))
            )
        else:
            paths.append(_plot(f"{title}: metres ahead over time (s)", series("time_s", "ahead_m")))
    return [*speeds, *paths]


def _scatter(correlation: Figures) -> Plot | None:
    if correlation["reason"]:
        return None
    kids, deltas = ([row[key] for row in correlation["routes"]] for key in ("kid", "delta"))
    return _plot("DS difference over KID, a dot for each route", {"dots": (kids, deltas)})


def _plot(caption: str, series: Series) -> Plot:
    x_ticks, y_ticks = (
        _ticks([value for both in series.values() for value in both[axis]]) for axis in (0, 1)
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


def _ticks(values: Sequence[float]) -> list[float]:
    """Two or more round values that hold these and zero."""
    low, high = min(0, *values), max(0, *values)
    rough = (high - low or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step + 0.05)  # a hair below zero is not worth a row
    return [step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)]
