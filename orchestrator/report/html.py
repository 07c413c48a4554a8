"""Self-contained HTML pages. Each section of the report is a template of its own, and its plots are SVG."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import jinja2
from markupsafe import Markup

from orchestrator import __version__
from orchestrator.analysis.summary import Summary
from orchestrator.comparison import Comparison
from orchestrator.registration import ESTIMANDS
from orchestrator.report import wording
from orchestrator.report.first_frames import first_frames
from orchestrator.report.moments import moments
from orchestrator.report.paths import panels
from orchestrator.report.table import BAND_SOURCES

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


def render(template: str, **context: Any) -> str:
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
    return environment.get_template(template).render(context)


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
