"""The report's answer to "why?", as far as the study and `explain` show it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from orchestrator.report import cross, explanation, headline
from orchestrator.report.remarks import label
from orchestrator.report.wording import CAUSES, capitalised, listed, signed
from orchestrator.results.contrasts import Contrast
from orchestrator.results.cross import Split
from orchestrator.results.explanation import Attribution, Explanation
from orchestrator.results.summary import Summary


@dataclass(frozen=True)
class Cause:
    sentences: list[str]
    section: str  # the id of the one that has the details
    warnings: list[str] = field(default_factory=list)  # to be read first
    command: str = ""  # that would find the cause


def cause(summary: Summary, explanations: Sequence[Explanation]) -> Cause | None:
    """The best answer at hand: from crossed arms, else from controls, else from where the points went.

    None if there is no gap and no control.
    """
    agents = [(agent, found) for found in explanations for agent in found.agents]
    splits_first = sorted(agents, key=lambda pair: not isinstance(pair[0].cross, Split))
    crossed = [cross.sentence(agent, found) for agent, found in splits_first if agent.cross]
    if splits := [agent.cross for agent, _ in agents if isinstance(agent.cross, Split)]:
        warnings = dict.fromkeys(filter(None, map(cross.sham_warning, splits)))
        return Cause([*crossed, cross.TWO_PARTS], "cross", list(warnings))
    if blamed := [(agent, found) for agent, found in agents if found.were_driven and agent.gap.shown]:
        return Cause([*(_by_controls(*pair) for pair in blamed), *crossed], "explain")
    if crossed:  # each says why there is no split
        return Cause(crossed, "")
    if gaps := headline.established(summary):
        return _where_the_points_went(summary, gaps)
    if controlled := [found for found in explanations if found.were_driven]:
        return Cause(
            ["No gap between the engines is established.", *map(_differences, controlled)], "explain"
        )
    return None


def _differences(found: Explanation) -> str:
    differing = [name for name, control in found.factors.items() if control.differs]
    engines = f"{found.sides.baseline} and {found.sides.candidate}"
    if not differing:
        return f"Control drives without the agent found no difference between {engines}."
    return f"Control drives without the agent found that {engines} differ in {listed(differing)}."


def _by_controls(agent: Attribution, found: Explanation) -> str:
    whose = f"{capitalised(explanation.agent_name(agent, found))} has a gap of {signed(agent.gap.mean)} DS."
    return " ".join([whose, _differences(found), *explanation.suspects(agent, found)])


def _where_the_points_went(summary: Summary, gaps: Sequence[Contrast]) -> Cause:
    contrast = gaps[0]
    found = contrast.difference
    assert found
    part = max(contrast.parts, key=lambda one: one.contribution * found.mean)
    whole = "the gap" if summary.main else label(contrast)
    sentences = [
        f"The largest share of {whole}, {signed(part.contribution)} DS, is scored under "
        f"“{CAUSES[part.name].lower()}”. That is where the points went, which need not be the cause."
    ]
    section = "split" if summary.main else "contrasts"
    engines = {arm.name: arm.engine for arm in summary.arms}
    changed = [engines[gap.names[1]] for gap in gaps if len({engines[name] for name in gap.names}) > 1]
    if not (changed and summary.registration):
        return Cause(sentences, section)
    sentences.append("To test whether it is the rendering or the simulation, run this in the study's folder:")
    choice = f" --engine {shlex.quote(str(changed[0]))}" * (len(set(engines.values())) > 2)
    return Cause(sentences, section, command=f"orchestrator explain . --cross{choice}")
