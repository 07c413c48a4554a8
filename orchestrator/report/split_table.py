"""The paper's table of what `explain --cross` found."""

from collections.abc import Sequence

from orchestrator.report import cross
from orchestrator.report.paper_tables import Cell, Heading, PaperTable, Row, cell, with_warnings
from orchestrator.report.wording import percent
from orchestrator.results.cross import PARTS, Part, Split
from orchestrator.results.explanation import Explanation
from orchestrator.results.metrics import Measured
from orchestrator.results.registration import ESTIMANDS
from orchestrator.results.summary import Summary

NAME = "split"


def split_table(summary: Summary, explanations: Sequence[Explanation]) -> PaperTable | None:
    """A row for each agent and pair of engines that was crossed. None without any."""
    splits = {
        f"{agent.agent}: {found.sides.candidate} - {found.sides.baseline}": agent.cross
        for found in explanations
        for agent in found.agents
        if isinstance(agent.cross, Split)
    }
    if not splits:
        return None
    totals = [split.total for split in splits.values()]
    scopes = dict.fromkeys(f"{percent(one.level)} intervals for {ESTIMANDS[one.estimand]}" for one in totals)
    notes = [
        "The agent also drove in each engine's world with the other's pictures.",
        cross.TWO_PARTS,
        cross.HOW_THEY_ADD_UP,
        f"Brackets hold {' or '.join(scopes)}; the four columns are not corrected for one another.",
    ]
    if any(one.mean_with_broken_drives is not None for one in totals):
        notes.append(
            "They also hold if the attempts that had stalled or been penalised when they broke count."
        )
    notes += [
        f"{label}: {warning}" for label, split in splits.items() if (warning := cross.sham_warning(split))
    ]
    return PaperTable(
        NAME,
        with_warnings(
            summary, "The gap in Driving Score between engines, split into rendering and the world"
        ),
        "Agent",
        [Heading(cross.LABELS[name]) for name in PARTS],
        [
            Row(
                label, split.total.routes, [_cell(getattr(split, name)) for name in PARTS], is_difference=True
            )
            for label, split in splits.items()
        ],
        notes,
    )


def _cell(part: Part) -> Cell:
    return cell(Measured(value=part.mean, low=part.low, high=part.high), signed=True)
