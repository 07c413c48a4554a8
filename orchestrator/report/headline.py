"""The title of a summary, and its verdict in words."""

from collections import Counter
from collections.abc import Iterator

from orchestrator.analysis.inference import MIN_ROUTES
from orchestrator.report import wording
from orchestrator.report.wording import CLAIMS, largest_possible, percent, points, routes_at, signed, span
from orchestrator.results.contrasts import Contrast, Difference, Interaction
from orchestrator.results.summary import ArmSummary, Summary

BROKEN_DRIVES = "Counting the attempts that had stalled or been penalised when they broke"
NAMED_GAPS = 3  # with many arms, the largest are put into words and the table has the rest


def title(summary: Summary) -> str:
    return wording.title(summary.simulator, summary.rules, summary.stall_s)


def origin(summary: Summary) -> str:
    return wording.what_ran(
        {a.name: a.simulator for a in summary.arms},
        {a.name: a.harness for a in summary.arms},
        summary.stall_s,
    )


def not_official(summary: Summary) -> str:
    """`origin` without the harnesses."""
    return wording.what_ran({a.name: a.simulator for a in summary.arms}, {}, summary.stall_s)


def heading(summary: Summary) -> str:
    if len(summary.arms) == 1:
        return "Result"
    if summary.main:
        return verdict(summary.main.difference)
    verdicts = Counter(found.verdict for found in differences(summary))
    if not any(verdicts):
        return "No verdict"
    if different := verdicts["different"] + verdicts["different but within the margin"]:
        return f"Different in {different} of {summary.tests} comparisons"
    equivalent = [
        one for one in summary.contrasts if one.difference and one.difference.verdict == "equivalent"
    ]
    return "Equivalent" if len(equivalent) == len(summary.contrasts) else "Inconclusive"


def differences(summary: Summary) -> list[Difference]:
    """Every contrast and interaction that has a figure."""
    return [*(one.difference for one in summary.contrasts if one.difference), *summary.interactions]


def established(summary: Summary) -> list[Contrast]:
    """The contrasts that show a gap beyond the margin, the largest first."""
    gaps = [
        (abs(d.mean), one) for one in summary.contrasts if (d := one.difference) and d.verdict == "different"
    ]
    return [contrast for _, contrast in sorted(gaps, key=lambda pair: -pair[0])]


def verdict(difference: Difference | None) -> str:
    if difference is None or difference.verdict is None:
        return "No verdict"
    return f"{difference.verdict.capitalize()}{' (fragile)' * difference.fragile}"


def text(summary: Summary) -> str:
    return f"{finding(summary)} {evidence(summary)}".strip()


def finding(summary: Summary) -> str:
    """What was measured, in a sentence or a few."""
    if len(summary.arms) == 1:
        arm = summary.arms[0]
        if arm.mean is None:
            return f"{arm.name} has no scored episode."
        return f"{arm.name} scores {arm.mean:.2f} DS over {routes_at(len(arm.routes), arm.sites)}."
    return _contrast_finding(summary.main) if summary.main else " ".join(_findings_of_many(summary))


def evidence(summary: Summary) -> str:
    """How sure the finding is, and what follows from that."""
    if len(summary.arms) == 1:
        return " ".join(_single_arm_evidence(summary.arms[0]))
    if summary.main:
        return " ".join(_contrast_evidence(summary.difference)) if summary.difference else ""
    return " ".join(_evidence_of_many(summary))


def contrast_text(contrast: Contrast) -> str:
    found = contrast.difference
    return " ".join([_contrast_finding(contrast), *(_contrast_evidence(found) if found else ())])


def _single_arm_evidence(arm: ArmSummary) -> Iterator[str]:
    second = arm.mean_with_broken_drives
    if second is not None:
        yield f"{BROKEN_DRIVES}, it scores {second:.2f}."
    if arm.low is not None:
        yield (
            f"For {CLAIMS['like']}, its mean score is {points(arm.low)} to {points(arm.high)} "
            f"(95% confidence{', on either count' * (second is not None)})."
        )


def _contrast_finding(contrast: Contrast) -> str:
    if (found := contrast.difference) is None:
        return f"No route has a score with the same seed on both {' and '.join(contrast.names)}."
    return f"{_scores(contrast, found)} over {routes_at(found.routes, found.sites)}."


def _scores(contrast: Contrast, found: Difference) -> str:
    gap = _gap(found.mean, "higher than", "lower than", "the same as")
    return f"{contrast.sides.candidate} scores {gap} {contrast.sides.baseline}"


def _gap(mean: float, above: str, below: str, level: str) -> str:
    return f"{abs(mean):.1f} DS {above if mean > 0 else below}" if round(mean, 1) else level


def _contrast_evidence(found: Difference) -> Iterator[str]:
    second, interval = found.mean_with_broken_drives, found.interval(found.estimand)
    if second is not None:
        yield f"{BROKEN_DRIVES}, the difference is {signed(second)}."
    if found.verdict is None or interval is None:
        yield too_few(found.sites < found.routes)
        return
    yield (
        f"For {CLAIMS[found.estimand]}, the difference is {span(interval)} "
        f"({percent(found.level)} confidence{', on either count' * (second is not None)})."
    )
    margin = f"{found.margin:g} DS, the margin below which scores count as the same"
    match found.verdict:
        case "different":
            yield "That excludes 0, so the gap is more than noise."
        case "different but within the margin":
            yield f"That excludes 0, so the gap is more than noise, but it is under {margin}."
        case "equivalent":
            yield f"Any gap is under {margin}."
        case _:
            yield f"There may be no gap, or one of more than {margin}."
    if (
        found.verdict not in ("different", "inconclusive")
        and max(-interval.low, interval.high) > found.margin
    ):
        yield "Each end of the margin has a one-sided test, which the interval may reach a little beyond."


def too_few(routes_share_sites: bool) -> str:
    if routes_share_sites:
        return f"A verdict takes at least {MIN_ROUTES} sites: different pieces of road on which a scenario starts."
    return f"A verdict takes at least {MIN_ROUTES} routes."


def _findings_of_many(summary: Summary) -> Iterator[str]:
    gaps, found = established(summary), differences(summary)
    crossed = [one for one in summary.interactions if one.verdict == "different"]
    for number, contrast in enumerate(gaps[:NAMED_GAPS]):
        assert contrast.difference
        yield f"{_scores(contrast, contrast.difference)}{_bounds(contrast.difference, with_claim=not number)}."
    if not gaps:
        if scored := [arm for arm in summary.arms if arm.mean is not None]:
            lowest, highest = (pick(scored, key=lambda arm: arm.mean or 0) for pick in (min, max))
            yield (
                f"The mean scores run from {points(lowest.mean)} ({lowest.name}) "
                f"to {points(highest.mean)} ({highest.name})."
            )
        else:
            yield "No route has a score with the same seed on every arm."
        if any(one.verdict for one in found) and not crossed:
            yield f"No comparison shows a gap of more than {found[0].margin:g} DS."
    if crossed:
        largest = max(crossed, key=lambda one: abs(one.mean))
        yield f"{_fares(largest)}, so the effect of the engine depends on the agent."


def _evidence_of_many(summary: Summary) -> Iterator[str]:
    found = differences(summary)
    if not any(one.verdict for one in found):
        yield too_few(any(one.sites < one.routes for one in found))
        return
    if len(summary.interactions) == 1:
        [one] = summary.interactions
        if one.verdict == "inconclusive":
            yield f"{_fares(one)}, which leaves open whether the effect of the engine depends on the agent."
        elif one.verdict not in (None, "different"):
            yield f"{_fares(one)}: the engine affects both alike, to within {one.margin:g} DS."
    claims = " or ".join(dict.fromkeys(CLAIMS[one.estimand] for one in found))
    yield (
        f"Each range is where the difference lies for {claims}, with {percent(found[0].level)} confidence. "
        f"That is above 95%, to allow for making {summary.tests} comparisons at once."
    )
    if any(one.mean_with_broken_drives is not None for one in found):
        yield "The ranges also hold if the attempts that had stalled or been penalised when they broke are counted."


def _fares(found: Interaction) -> str:
    (first, second), (before, after) = found.agents, found.engines
    gap = _gap(found.mean, "better than", "worse than", "the same as")
    return f"Going from {before} to {after}, {second} fares {gap} {first}{_bounds(found)}"


def _bounds(found: Difference, with_claim: bool = False) -> str:
    claim = f" for {CLAIMS[found.estimand]}" * with_claim
    return f" ({span(found.interval(found.estimand), largest_possible(found))}{claim}{'; fragile' * found.fragile})"
