"""Self-contained HTML pages. Each section of the report is a template of its own, and its plots are SVG."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from orchestrator.report import (
    cross,
    explanation,
    headline,
    remarks,
    scenarios,
    speeds,
    table,
    waits,
    wording,
)
from orchestrator.report.cause import cause
from orchestrator.report.colours import COLOURS, arm_classes
from orchestrator.report.explanation_figures import control_figures, cross_figures, read_explanations
from orchestrator.report.first_frames import first_frames
from orchestrator.report.moments import moments
from orchestrator.report.next_step import next_steps
from orchestrator.report.paper_tables import paper_tables, typeset_label
from orchestrator.report.paths import panels, roads_in
from orchestrator.report.plots import difference_axis
from orchestrator.report.route_order import by_interest, rows_by_interest, shown_routes
from orchestrator.results.comparison import Comparison
from orchestrator.results.cross import PARTS, Split
from orchestrator.results.summary import Summary
from orchestrator.version import __version__

SHORT_LIST = 30  # of routes; a longer one is sorted, and most of it is folded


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
        prose=_prose,
    )
    environment.globals.update(
        wording=wording,
        headline=headline,
        remarks=remarks,
        scenarios=scenarios,
        table=table,
        cross=cross,
        explanation=explanation,
        speeds=speeds,
        waits=waits,
        parts=PARTS,
        typeset_label=typeset_label,
        rows_by_interest=rows_by_interest,
        runs_of=_runs_of,
        short_list=SHORT_LIST,
        roles=("baseline", "candidate"),
        palette=COLOURS,
        version=__version__,
    )
    return environment


def _breakable(name: str) -> Markup:
    """Lets a long CamelCase name wrap between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[a-z])(?=[A-Z])", wording.printable(name)))


def _prose(sentence: str) -> Markup:
    """A sentence that the terminal prints too, with what is between backticks set as code."""
    pieces = re.split(r"`([^`]+)`", wording.printable(sentence))
    return Markup().join(
        Markup("<code>%s</code>") % piece if n % 2 else piece for n, piece in enumerate(pieces)
    )


def _runs_of(values: Iterable[str]) -> list[tuple[str, int]]:
    """Each value, with how often it comes in a row."""
    return [(value, len(list(run))) for value, run in itertools.groupby(values)]


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def prepare(map_files: Iterable[Path]) -> None:
    """Do the part of a report that needs no results, so that it can be done while they are driven."""
    for template in _environment().list_templates():
        _environment().get_template(template)
    for map_file in map_files:
        roads_in(map_file)


def report_html(comparison: Comparison, summary: Summary, folder: Path | None = None) -> str:
    """`folder` is the study's, where `explain` leaves its findings."""
    facts = {arm.name: flatten({**arm.facts, "harness": arm.harness}) for arm in summary.arms}
    lines = {
        key: [own.get(key, wording.ABSENT) for own in facts.values()] for own in facts.values() for key in own
    }
    settings = flatten(summary.settings.model_dump(exclude_none=True)) if summary.settings else {}
    explanations = read_explanations(folder, summary) if folder else []
    crossed = [
        cross_figures(found, agent, folder)
        for found in explanations
        for agent in found.agents
        if folder and agent.cross
    ]
    splits = [one.agent.cross for one in crossed if isinstance(one.agent.cross, Split)]
    routes = list(shown_routes(comparison, summary))
    return render(
        "report.html",
        summary=summary,
        contents=[],  # each section adds itself
        colours=arm_classes(arm.name for arm in summary.arms),
        cause=cause(summary, explanations),
        next_steps=next_steps(comparison, summary, folder.resolve().name if folder else "study"),
        axis=difference_axis(headline.differences(summary)),
        controls=[control_figures(found, folder) for found in explanations if folder and found.were_driven],
        crossed=crossed,
        cross_axis=difference_axis(getattr(split, name) for split in splits for name in PARTS),
        paper_tables=paper_tables(summary),
        route_order=by_interest(summary),
        speed_plots=speeds.speed_plots(routes),
        panels=panels(comparison, routes),
        moments=moments(comparison, summary),
        first_frames=first_frames(comparison),
        differing={key: values for key, values in lines.items() if len(set(values)) > 1},
        shared=settings | {key: values[0] for key, values in lines.items() if len(set(values)) == 1},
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
