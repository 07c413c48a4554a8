"""Self-contained HTML pages. Each section of the report is a template of its own, and its plots are SVG."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from orchestrator import __version__
from orchestrator.analysis.summary import Summary
from orchestrator.report import wording
from orchestrator.report.first_frames import first_frames
from orchestrator.report.moments import moments
from orchestrator.report.paths import panels, roads_in
from orchestrator.report.table import BAND_SOURCES
from orchestrator.results.comparison import Comparison
from orchestrator.results.registration import ESTIMANDS

SECTIONS = (
    "verdict",
    "routes",
    "noise",
    "split",
    "explain",
    "paths",
    "moments",
    "first_frames",
    "exploratory",
    "attempts",
    "sides",
    "provenance",
)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("orchestrator.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else wording.printable(value),
    )
    environment.filters.update(
        points=wording.points, signed=wording.signed, percent=wording.percent, span=wording.span
    )
    environment.globals.update(wording=wording, flatten=flatten, version=__version__)
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def prepare(map_files: Iterable[Path]) -> None:
    """Do the part of a report that needs no results, so that it can be done while they are driven."""
    for template in _environment().list_templates():
        _environment().get_template(template)
    for map_file in map_files:
        roads_in(map_file)


def report_html(comparison: Comparison, summary: Summary, explained: Mapping[str, Any] | None = None) -> str:
    return render(
        "report.html",
        **{**summary, "summary": summary},
        sections=SECTIONS,
        explained=explained,
        roles=wording.roles(summary),
        estimands=ESTIMANDS,
        band_sources=BAND_SOURCES,
        axis=_axis(summary["difference"]) if summary["difference"] else None,
        panels=panels(comparison, summary),
        moments=moments(comparison, summary),
        first_frames=first_frames(comparison),
    )


def flatten(facts: Mapping[str, Any]) -> dict[str, str]:
    """Nested facts as one line each."""

    def entries(name: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, Mapping):
            for key, inner in value.items():
                yield from entries(f"{name} {str(key).replace('_', ' ')}".strip(), inner)
        elif isinstance(value, list | tuple):
            yield name, ", ".join(map(str, value)) or "none"
        else:
            yield name, "none" if value in (None, "") else str(value)

    return dict(entries("", facts))


def _axis(difference: Summary) -> list[int]:
    """Round ticks, symmetric about zero, that hold the margin and both intervals."""
    ends = [difference[name][end] for name in ESTIMANDS if difference[name] for end in ("low", "high")]
    reach = 1.05 * max(1, *map(abs, [difference["mean"], difference["margin"], *ends]))
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, math.ceil(reach)) if reach <= 5 * step)
    steps = math.ceil(reach / step)
    return [step * index for index in range(-steps, steps + 1)]
