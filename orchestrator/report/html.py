"""Self-contained HTML pages. Each section of the report is a template of its own, and its plots are SVG."""

import functools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from orchestrator.report import headline, remarks, scenarios, table, wording
from orchestrator.report.colours import COLOURS, arm_classes
from orchestrator.report.exports import ROLES
from orchestrator.report.first_frames import first_frames
from orchestrator.report.moments import moments
from orchestrator.report.paths import panels, roads_in
from orchestrator.results.comparison import Comparison
from orchestrator.results.contrasts import Difference
from orchestrator.results.registration import ESTIMANDS
from orchestrator.results.summary import Summary
from orchestrator.version import __version__

SECTIONS = (
    "verdict",
    "contrasts",
    "scenarios",
    "explain",
    "paths",
    "moments",
    "first_frames",
    "attempts",
    "arms",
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
        points=wording.points,
        signed=wording.signed,
        percent=wording.percent,
        span=wording.span,
        breakable=_breakable,
    )
    environment.globals.update(
        wording=wording,
        headline=headline,
        remarks=remarks,
        scenarios=scenarios,
        table=table,
        flatten=flatten,
        palette=COLOURS,
        version=__version__,
    )
    return environment


def _breakable(name: str) -> Markup:
    """Lets a long CamelCase name wrap between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[a-z])(?=[A-Z])", wording.printable(name)))


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def prepare(map_files: Iterable[Path]) -> None:
    """Do the part of a report that needs no results, so that it can be done while they are driven."""
    for template in _environment().list_templates():
        _environment().get_template(template)
    for map_file in map_files:
        roads_in(map_file)


def report_html(comparison: Comparison, summary: Summary, explained: Mapping[str, Any] | None = None) -> str:
    facts = {arm.name: flatten({**arm.facts, "harness": arm.harness}) for arm in summary.arms}
    lines = {
        key: [own.get(key, wording.ABSENT) for own in facts.values()] for own in facts.values() for key in own
    }
    settings = flatten(summary.settings.model_dump(exclude_none=True)) if summary.settings else {}
    differences = [found for _, found in table.labelled_effects(summary) if found]
    return render(
        "report.html",
        summary=summary,
        sections=SECTIONS,
        explained=explained,
        roles=ROLES,
        colours=arm_classes(arm.name for arm in summary.arms),
        differing={key: values for key, values in lines.items() if len(set(values)) > 1},
        shared=settings | {key: values[0] for key, values in lines.items() if len(set(values)) == 1},
        estimands=ESTIMANDS,
        axis=_axis(differences) if differences else None,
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


def _axis(differences: Sequence[Difference]) -> list[int]:
    """Round ticks, symmetric about zero, that hold the margin and all intervals."""
    ends = [
        end for one in differences for span in (one.like, one.these) if span for end in (span.low, span.high)
    ]
    reach = 1.05 * max(1, differences[0].margin, *map(abs, [*(one.mean for one in differences), *ends]))
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, math.ceil(reach)) if reach <= 5 * step)
    steps = math.ceil(reach / step)
    return [step * index for index in range(-steps, steps + 1)]
