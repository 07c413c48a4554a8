"""What `explain --cross` found, in the same words in the terminal and in the report."""

from collections.abc import Iterator, Sequence

from rich.console import Console

from orchestrator.plural import count
from orchestrator.report import headline
from orchestrator.report.explanation import agent_name, print_title
from orchestrator.report.table import Column, Table, both_readings
from orchestrator.report.terminal import print_table, say
from orchestrator.report.wording import (
    ABSENT,
    CLAIMS,
    MOST_DS,
    capitalised,
    percent,
    points,
    routes_at,
    signed,
    span,
)
from orchestrator.results.cross import PARTS, Cross, Part, ShamPictures, ShamScores, Split
from orchestrator.results.explanation import Attribution, Engines, Explanation

TWO_PARTS = "Rendering is what the sensors show. The world is all else: physics, the car, traffic and lights."
HOW_THEY_ADD_UP = (
    "Each is averaged over the other, so they add up to the gap. "
    "The interaction is how much the effect of one depends on the other."
)
MIRROR = "The mirror is the second server, which draws the world for the agent's sensors."
LABELS = {"total": "The gap", "rendering": "Rendering", "world": "World", "interaction": "Interaction"}


def print_cross(explanation: Explanation, console: Console) -> None:
    print_title(title(explanation.sides), explanation, console)
    for agent in explanation.agents:
        if (cross := agent.cross) is None:
            continue
        console.print()
        say(console, sham_warning(cross), "yellow")
        say(console, sentence(agent, explanation), "bold")
        if cross.ran:
            for table in (parts_table(cross), *[types_table(cross, brief=True)] * (len(cross.types) > 1)):
                print_table(console, table.columns)
                say(console, table.legend, "dim")
            console.print()
            for remark in (*remarks(agent, cross, explanation), *sham_findings(cross)):
                say(console, remark)
        say(console, missing(cross), "yellow")


def title(engines: Engines) -> str:
    return f"Rendering or world: {engines.baseline} crossed with {engines.candidate}"


def sentence(agent: Attribution, explanation: Explanation) -> str:
    """The gap and its parts."""
    cross, engines, subject = agent.cross, explanation.sides, capitalised(agent_name(agent, explanation))
    assert cross
    if not cross.ran:
        return f"{subject} {cross.reason}."
    mean = cross.total.mean
    gap = f"{abs(mean):.1f} DS {'higher' if mean > 0 else 'lower'}" if round(mean, 1) else "the same"
    return (
        f"{subject} scores {gap} on {engines.candidate} {'than' if round(mean, 1) else 'as'} on "
        f"{engines.baseline}: rendering accounts for {_claim(cross.rendering)}, and the simulated world for "
        f"{_claim(cross.world)}."
    )


def _claim(part: Part) -> str:
    if part.shown:
        doubt = "fragile" * part.fragile
    else:
        doubt = "not established" if part.verdict in (None, "inconclusive") else "within the margin"
    return signed(part.mean) + f" ({doubt})" * bool(doubt)


def interval(part: Part, name: str) -> str:
    return span(part.interval(part.estimand), largest_possible(name))


def largest_possible(name: str) -> float:
    return 2 * MOST_DS if name == "interaction" else MOST_DS


def parts_table(split: Split) -> Table:
    found, total = [getattr(split, name) for name in PARTS], split.total
    columns = [
        Column("Part", [LABELS[name] for name in PARTS], numeric=False),
        Column("DS", list(map(both_readings, found))),
        Column("Interval", list(map(interval, found, PARTS))),
        Column("Verdict", [headline.verdict(part).lower() for part in found], numeric=False),
    ]
    legend = [
        f"{percent(total.level)} intervals for {CLAIMS[total.estimand]}, over "
        f"{routes_at(total.routes, total.sites)}.",
        TWO_PARTS,
        HOW_THEY_ADD_UP,
    ]
    if total.verdict is None:
        legend += [headline.too_few(total.sites < total.routes)]
    if any(part.mean_with_broken_drives is not None for part in found):
        legend += [f"{headline.BROKEN_DRIVES} gives the second figure; the intervals hold under both."]
    return Table(columns, " ".join(legend))


def types_table(split: Split, brief: bool = False) -> Table:
    def cell(part: Part, name: str) -> str:
        details = [interval(part, name)] * (part.low is not None)
        details += [headline.verdict(part).lower()] * (part.verdict is not None)
        return (
            both_readings(part) + "*" * part.shown + f" ({', '.join(details)})" * bool(details and not brief)
        )

    columns = [
        Column("Route type", [f"{row.type} ({row.total.routes})" for row in split.types], numeric=False),
        *(
            Column(LABELS[name], [cell(getattr(row, name), name) for row in split.types], numeric=False)
            for name in PARTS
        ),
    ]
    legend = (
        "Each type has its number of routes. * marks an effect that is established, by a "
        f"{percent(split.types[0].total.level)} interval, since the types share the error rate."
    )
    return Table(columns, legend)


def arms_table(split: Split, engines: Engines) -> Table:
    baseline, candidate = engines.baseline, engines.candidate
    headings = {
        "baseline": baseline,
        "other_rendering": f"{baseline} drawn by {candidate}",
        "other_world": f"{candidate} drawn by {baseline}",
        "candidate": candidate,
    }
    columns = [
        Column("Route", [row.id for row in split.routes], "Mean", numeric=False),
        Column("Type", [row.type or ABSENT for row in split.routes], numeric=False),
    ]
    for name, heading in headings.items():
        cells = [points(getattr(row, name)) for row in split.routes]
        columns.append(Column(heading, cells, points(getattr(split.arms, name))))
    for name in ("rendering", "world"):
        cells = [signed(getattr(row, name)) for row in split.routes]
        columns.append(Column(LABELS[name], cells, signed(getattr(split, name).mean)))
    return Table(columns, "Driving Scores, over the seeds that all four arms scored on.")


def remarks(agent: Attribution, split: Split, explanation: Explanation) -> Iterator[str]:
    arms, engines = split.arms, explanation.sides
    meaning = (
        "The two interact, so neither part holds by itself"
        if split.interaction.shown
        else "The interaction is the second figure minus the first"
    )
    yield (
        f"The pictures of {engines.candidate} change the score by {signed(arms.other_rendering - arms.baseline)} "
        f"in the world of {engines.baseline}, and by {signed(arms.candidate - arms.other_world)} in its own. "
        f"{meaning}."
    )
    if steering := split.steering:
        curve = steering.curve
        bounds = f"; for {CLAIMS[curve.estimand]}, that is {interval(curve, 'world')}" * (
            curve.low is not None
        )
        yield (
            f"With the pictures of {engines.baseline}, the world changes the score by "
            f"{signed(steering.world.mean)}. Of that, the steering curve of {steering.engine} accounts for "
            f"{_claim(steering.curve)}{bounds}. `engines.{steering.engine}.linear_steering` undoes the curve."
        )
    if "harness" not in agent.ruled_out:
        yield "The study's two arms have different harnesses. Each stays with its world, and counts towards that part."
    if agent.gap.mean is not None and signed(agent.gap.mean) != signed(split.total.mean):
        yield (
            f"The study's own gap is {signed(agent.gap.mean)}: it has routes or seeds that the crossed arms lack. "
            "If it has grown, repeat `orchestrator explain --cross`."
        )
    if split.flags:
        yield f"Added episodes are worth a look in {count(len(split.flags), 'case')}; the first is {split.flags[0]}."
    if split.retried:
        yield f"An attempt broke and was driven again in {count(split.retried, 'added episode')}."


def sham_warning(cross: Cross) -> str:
    """What must be said before any split; empty if the sham control found nothing."""
    if not cross.ran:
        return ""
    scores, pictures = cross.sham.scores, [each for each in cross.sham.pictures if each.moves]
    if cross.sham.moves:
        evidence = [_sham_scores(scores)] if scores and scores.outcome == "moves" else []
        evidence += map(_sham_pictures, pictures)
        return " ".join(["The mirror itself is a cause, so this split may be wrong.", MIRROR, *evidence])
    if scores is None:
        return f"The sham control has no result, so the mirror itself is not ruled out as a cause. {MIRROR}"
    if scores.outcome == "unclear":
        return f"The mirror itself may be a cause. {MIRROR} {_sham_scores(scores)} On so few routes that can be chance."
    return ""


def sham_findings(split: Split) -> Sequence[str]:
    """All that the sham control measured, unless `sham_warning` has said it."""
    sham, warning = split.sham, sham_warning(split)
    found = [*([_sham_scores(sham.scores)] if sham.scores else []), *map(_sham_pictures, sham.pictures)]
    lead = ["The sham control finds no effect of the mirror beyond that of a rerun."] * (not warning)
    found = [each for each in found if each not in warning]
    return [" ".join([*lead, *found])] if found else []


def _sham_scores(scores: ShamScores) -> str:
    return (
        f"In {count(len(scores.routes), 'episode')}, mirroring an engine into its own kind moves the score by "
        f"{scores.gap:.1f} DS on average, and a rerun by {scores.floor:.1f} (p = {scores.p:.2g})."
    )


def _sham_pictures(pictures: ShamPictures) -> str:
    return (
        f"On {pictures.engine}, {count(pictures.pairs, 'mirrored frame')} differ from the originals by "
        f"{pictures.gap:.1f} levels of 255, and a rerun's by {pictures.floor:.1f}."
    )


def missing(cross: Cross) -> str:
    if not cross.missing:
        return ""
    return (
        f"There is no score for {count(len(cross.missing), 'added episode')}, so the split leaves out that "
        "route and seed. The first is "
        f"{cross.missing[0]}. --retry-missing tries them again."
    )
