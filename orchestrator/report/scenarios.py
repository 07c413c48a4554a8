"""What the report says of scenarios: those that never triggered, and the scores by kind."""

from collections import Counter
from collections.abc import Iterator, Sequence

from orchestrator.plural import count
from orchestrator.report.table import Column, Table
from orchestrator.report.wording import ABSENT, episode, points, signed
from orchestrator.results.contrasts import Contrast
from orchestrator.results.summary import ScenarioKind, Summary, Untriggered

NAMED_KINDS = 3


def warning(summary: Summary) -> str:
    """Of the scenarios that did not trigger on a completed route; empty without any."""
    if not (missed := [one for one in summary.untriggered if one.route_completed]):
        return ""
    routes = count(len({one.route for one in missed}), "route")
    return (
        f"Warning: {count(len(missed), 'scenario')} on {routes} never triggered although the ego completed the "
        f"route{_by_arm(summary, missed)}. Those scores count, but are of a road without that scenario. "
        f"{_first(missed)}"
    )


def remarks(summary: Summary) -> Iterator[str]:
    kinds = [kind for arm in summary.arms for kind in arm.scenario_kinds]
    if unreached := [one for one in summary.untriggered if not one.route_completed]:
        yield (
            f"The drive failed before it reached {len(unreached)} of "
            f"{count(sum(kind.planned for kind in kinds), 'scenario')}{_by_arm(summary, unreached)}. "
            f"{_first(unreached)}"
        )
    elif not summary.untriggered and (planned := sum(kind.planned for kind in kinds)):
        unknown = [arm.name for arm in summary.arms if arm.simulator == "imported"]
        yield (
            f"Every scenario triggered ({planned} of {planned})"
            + f"; the files of {', '.join(unknown)} do not record that" * bool(unknown)
            + "."
        )
    if len(summary.arms) == 1:
        scored = [kind for kind in kinds if kind.mean is not None]
        lowest = sorted((one for one in scored if one.mean != 100), key=lambda one: one.mean or 0)[
            :NAMED_KINDS
        ]
        if lowest and len(scored) > NAMED_KINDS:
            named = (f"{one.kind} {points(one.mean)} ({count(one.routes, 'route')})" for one in lowest)
            yield f"Of {len(scored)} kinds of scenario, these score lowest: {', '.join(named)}."


def largest_contributions(contrast: Contrast) -> Iterator[str]:
    groups = sorted(contrast.scenario_kinds, key=lambda group: -abs(group.contribution))
    largest = [group for group in groups[:NAMED_KINDS] if round(group.delta, 1)]
    if largest and len(groups) > NAMED_KINDS:
        named = (f"{one.name} {signed(one.delta)} ({count(one.routes, 'route')})" for one in largest)
        yield f"These kinds of scenario weigh most in the difference, though none was tested: {', '.join(named)}."


def _by_arm(summary: Summary, cases: Sequence[Untriggered]) -> str:
    counts = Counter(one.side for one in cases)
    each = ", ".join(f"{counts[arm.name]} on {arm.name}" for arm in summary.arms if counts[arm.name])
    return f" ({each})" if len(summary.arms) > 1 and len(cases) > 1 else ""


def _first(cases: Sequence[Untriggered]) -> str:
    return f"{'The first is' if len(cases) > 1 else 'It is'} {cases[0].name} of {episode(cases[0])}."


def triggers_table(summary: Summary) -> Table | None:
    """None without scenarios, and for other evaluators' files, which do not record what triggered."""

    def triggered(own: Sequence[ScenarioKind]) -> str:
        planned = sum(kind.planned for kind in own)
        return f"{sum(kind.triggered for kind in own)} of {planned}" if planned else ABSENT

    columns = [
        Column(arm.name, [triggered([kind]) for kind in arm.scenario_kinds], triggered(arm.scenario_kinds))
        for arm in summary.arms
        if any(kind.planned for kind in arm.scenario_kinds)
    ]
    kinds = Column("Kind", [kind.kind for kind in summary.arms[0].scenario_kinds], "All", numeric=False)
    legend = "These are the scenarios that triggered, in all scored episodes, reruns included."
    return Table([kinds, *columns], legend) if columns else None
