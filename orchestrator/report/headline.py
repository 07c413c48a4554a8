"""The title of a summary, and its verdict in words."""

from collections import Counter

from orchestrator.analysis.inference import MIN_ROUTES
from orchestrator.report import wording
from orchestrator.report.wording import count, percent, points, routes_at, signed, span
from orchestrator.results.contrasts import Contrast, Difference, Interaction
from orchestrator.results.registration import ESTIMANDS
from orchestrator.results.summary import ArmSummary, Summary

BROKEN_DRIVES = "Counting the attempts that had stalled or been penalised when they broke"


def title(summary: Summary) -> str:
    return wording.title(summary.simulator, summary.rules, summary.stall_s)


def origin(summary: Summary) -> str:
    return wording.what_ran(
        {a.name: a.simulator for a in summary.arms},
        {a.name: a.harness for a in summary.arms},
        summary.stall_s,
    )


def heading(summary: Summary) -> str:
    if len(summary.arms) == 1:
        return "One arm only"
    if summary.main:
        return verdict(summary.main.difference)
    found = [contrast.difference for contrast in summary.contrasts]
    verdicts = Counter(one.verdict for one in found if one and one.verdict)
    if not verdicts:
        return "No verdict"
    different = verdicts["different"] + verdicts["different but within the margin"]
    interactions = sum(one.verdict == "different" for one in summary.interactions)
    places = [f"{different} of {len(found)} contrasts"] * bool(different)
    places += [count(interactions, "interaction")] * bool(interactions)
    if places:
        return f"Different in {' and '.join(places)}"
    return "Equivalent" if verdicts["equivalent"] == len(found) else "Inconclusive"


def verdict(difference: Difference | None) -> str:
    if difference is None or difference.verdict is None:
        return "No verdict"
    return f"{difference.verdict.capitalize()}{' (fragile)' * difference.fragile}"


def text(summary: Summary) -> str:
    if len(summary.arms) == 1:
        return _single_arm(summary.arms[0])
    if summary.main:
        return contrast_text(summary.main)
    shown = [c for c in summary.contrasts if c.difference and c.difference.verdict == "different"]
    sentences = [*map(contrast_text, shown), *map(_interaction_text, summary.interactions)]
    if not any(c.difference and c.difference.verdict for c in summary.contrasts):
        shared = any(c.difference.sites < c.difference.routes for c in summary.contrasts if c.difference)
        sentences.append(
            f"A verdict takes at least {MIN_ROUTES} {'sites' if shared else 'routes'} with whole pairs."
        )
    elif not shown:
        sentences.insert(0, "No contrast establishes a gap beyond the margin; see their intervals.")
    return " ".join(sentences)


def _single_arm(arm: ArmSummary) -> str:
    if arm.mean is None:
        return f"{arm.name} has no scored episode."
    second = arm.mean_with_broken_drives
    sentence = f"{arm.name} scores {arm.mean:.2f} over {routes_at(len(arm.routes), arm.sites)}"
    if second is not None:
        sentence += f". {BROKEN_DRIVES}, it scores {second:.2f}"
    if arm.low is not None:
        both = ", under both readings" * (second is not None)
        sentence += f" (95% interval for {ESTIMANDS['like']}{both}: {points(arm.low)} to {points(arm.high)})"
    return f"{sentence}."


def contrast_text(contrast: Contrast) -> str:
    if (found := contrast.difference) is None:
        return "No route has a scored episode with the same seed on both arms."
    gap = _gap(found.mean, "higher than", "lower than", "the same as")
    over = routes_at(found.routes, found.sites)
    sentence = f"{contrast.sides.candidate} scores {gap} {contrast.sides.baseline} over {over}"
    return f"{sentence}{_evidence(found)}. {_meaning(found)}".strip()


def _interaction_text(found: Interaction) -> str:
    (first, second), (before, after) = found.agents, found.engines
    gap = _gap(found.mean, "better than", "worse than", "the same as")
    conclusion = {
        None: "",
        "different": " The effect of the engine depends on the agent.",
        "inconclusive": " That is inconclusive.",
    }.get(found.verdict, f" That is within the margin of {found.margin:g} DS.")
    return f"Going from {before} to {after}, {second} fares {gap} {first}{_evidence(found)}.{conclusion}"


def _gap(mean: float, above: str, below: str, level: str) -> str:
    return f"{abs(mean):.1f} DS {above if mean > 0 else below}" if round(mean, 1) else level


def _evidence(found: Difference) -> str:
    second = found.mean_with_broken_drives
    words = "" if second is None else f". {BROKEN_DRIVES}, the difference is {signed(second)}"
    if found.verdict:
        claim = ESTIMANDS[found.estimand] + ", under both readings" * (second is not None)
        words += f" ({percent(found.level)} interval for {claim}: {span(found.interval(found.estimand))})"
    return words


def _meaning(found: Difference) -> str:
    margin, interval = f"the margin of {found.margin:g} DS", found.interval(found.estimand)
    if found.verdict is None or interval is None:
        return f"A verdict takes at least {MIN_ROUTES} {'sites' if found.sites < found.routes else 'routes'}."
    if found.verdict == "inconclusive":
        return (
            f"That shows neither a difference nor equivalence within {margin}; "
            f"these episodes can detect {interval.mde:.1f} DS."
        )
    return "" if found.verdict == "different" else f"The difference is within {margin}."
