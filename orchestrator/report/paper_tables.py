"""The tables that papers print, as rounded text for LaTeX, the terminal and the report alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from orchestrator.analysis.abilities import ABILITIES, TRAFFIC_SIGNS
from orchestrator.analysis.bench2drive import BENCHMARK_ROUTES
from orchestrator.report import departures
from orchestrator.report.wording import ABSENT, percent, points, routes_at
from orchestrator.results.leaderboard_1_0 import has_keypoint_lengths
from orchestrator.results.metrics import Ability, Bench2DriveResult, Measured, Metrics
from orchestrator.results.registration import ESTIMANDS
from orchestrator.results.summary import Summary
from routekit.events import Kind
from routekit.rules import BENCH2DRIVE


class Heading(NamedTuple):
    text: str
    over: str = ""  # what spans it and its neighbours that have the same


class Cell(NamedTuple):
    value: str
    interval: str = ""  # in brackets


class Row(NamedTuple):
    label: str
    routes: int
    cells: Sequence[Cell]
    is_difference: bool = False  # those follow the arms


@dataclass(frozen=True)
class PaperTable:
    name: str  # of its file
    caption: str  # one sentence
    corner: str  # the heading of the rows' labels
    headings: Sequence[Heading]
    rows: Sequence[Row]
    notes: Sequence[str]  # sentences that go under it
    shows_routes: bool = True  # false: every row has as many as the caption says


INFRACTIONS = {
    Kind.PEDESTRIAN: Heading("Pedestrian", "Collisions"),
    Kind.VEHICLE: Heading("Vehicle", "Collisions"),
    Kind.LAYOUT: Heading("Layout", "Collisions"),
    Kind.RED_LIGHT: Heading("Red light"),
    Kind.STOP_SIGN: Heading("Stop sign"),
    Kind.OUTSIDE_LANES: Heading("Off lane"),
    Kind.DEVIATION: Heading("Left route"),
    Kind.BLOCKED: Heading("Blocked"),
    Kind.EMERGENCY_VEHICLE: Heading("No yield"),
    Kind.ROUTE_TIMEOUT: Heading("Route", "Time-outs"),
    Kind.SCENARIO_TIMEOUT: Heading("Scenario", "Time-outs"),
    Kind.MIN_SPEED: Heading("Too slow"),
}
DESCRIPTIVE = "descriptive 95% intervals for routes like these, with no correction for multiple comparisons"
NO_INTERVALS = "There are too few routes for intervals."
TABLES = ("table", "infractions", "bench2drive", "abilities", "scenarios")  # their names
MINUS = "\N{MINUS SIGN}"
METRICS = {  # the short headings, and in words
    "DS": "Driving Score",
    "RC (%)": "Route completion",
    "IS": "Infraction score",
    "SR (%)": "Success rate",
    "Infractions/km": "Infractions/km",
}
KEY = "DS: Driving Score. RC: route completion. IS: infraction score. SR: success rate."


def paper_tables(summary: Summary) -> list[PaperTable]:
    """Those that the results have something for, the main one first."""
    makers = (metrics_table, infractions_table, benchmark_table, abilities_table, scenarios_table)
    return [table for make in makers if (table := make(summary))]


def metrics_table(summary: Summary) -> PaperTable | None:
    """None without a score."""
    if not (rows := _all_metrics(summary)):
        return None
    digits = _rate_digits([row.infractions_per_km for row in rows])
    scores = [row.infraction_score for row in rows]
    is_fine = any(one.high - one.low < 0.03 for one in scores if one.low is not None and one.high is not None)

    def cells(row: Metrics) -> Iterator[Cell]:
        signed = row.is_difference
        yield cell(row.driving_score, signed)
        yield cell(row.route_completion, signed)
        yield cell(row.infraction_score, signed, digits=3 if is_fine else 2)
        yield cell(row.success_rate, signed, scale=100)
        yield cell(row.infractions_per_km, signed, digits=digits)

    what = "Driving performance" + " and paired differences" * bool(summary.difference_metrics)
    return PaperTable(
        "table",
        caption(summary, what, ", with confidence intervals in brackets" * has_intervals(summary)),
        "Arm",
        list(map(Heading, METRICS)),
        [Row(row.name, row.routes, list(cells(row)), row.is_difference) for row in rows],
        [
            KEY,
            interval_note(summary),
            *_rate_note(summary),
            *_interaction_note(summary),
            *pairing_note(summary),
            *_second_readings(rows),
        ],
        shows_routes=_differ_in_routes(summary),
    )


def has_intervals(summary: Summary) -> bool:
    return any(row.driving_score.low is not None for row in _all_metrics(summary))


def interval_note(summary: Summary) -> str:
    """Which intervals are corrected for multiple comparisons."""
    if not has_intervals(summary):
        return NO_INTERVALS
    if not summary.difference_metrics:
        return f"Brackets hold {DESCRIPTIVE}."
    return f"{tested_intervals(summary)} All others are {DESCRIPTIVE}."


def tested_intervals(summary: Summary) -> str:
    """The sentence on the level and scope of the tested intervals. The summary must have a difference."""
    tested = [row.driving_score for row in summary.difference_metrics]
    claims = " or ".join(dict.fromkeys(ESTIMANDS[one.estimand] for one in tested))
    registration = summary.registration
    reasons = {
        f"{summary.tests} tests": summary.tests > 1,
        "interim looks": registration and len(registration.looks) > 1,
        "earlier analyses of reused episodes": registration
        and registration.earlier_results.alpha_divisor > 1,
    }
    corrected = " and ".join(reason for reason, holds in reasons.items() if holds)
    subject = "Each difference" if len(tested) > 1 else "The difference"
    return (
        f"{subject} in DS has its test's {percent(tested[0].level)} interval for {claims}"
        + f", corrected for {corrected}" * bool(corrected)
        + "."
    )


def _rate_note(summary: Summary) -> Iterator[str]:
    if summary.rules.startswith(("leaderboard-1.", "longest6")):
        yield (
            "Rates divide all infractions by all kilometres, as leaderboard 2 does; "
            "the totals in a leaderboard 1.0 file are computed otherwise."
        )
    if has_keypoint_lengths(summary.rules) and all(arm.harness is None for arm in summary.arms):
        yield "These files measure a route in straight lines between its keypoints, so the rates may be too high."


def _interaction_note(summary: Summary) -> Iterator[str]:
    if summary.interactions:
        yield "A row with two factors is an interaction: one agent's change between the engines minus the other's."


def pairing_note(summary: Summary) -> Iterator[str]:
    """Why a difference need not be that of its arms' rows."""
    if len(summary.arms) > 2 and (
        _differ_in_routes(summary) or any(arm.totals.missing for arm in summary.arms)
    ):
        yield "An arm's figures are over the episodes that all arms have, and a difference over those of its own arms."


def _second_readings(rows: Sequence[Metrics]) -> Iterator[str]:
    found = [
        f"{number(second, row.is_difference)} for {row.name}"
        for row in rows
        if (second := row.driving_score_with_broken_drives) is not None
    ]
    if found:
        yield (
            "Counting the attempts that had stalled or been penalised when they broke, in place of their retries, "
            f"DS is {', '.join(found)}; its intervals cover both readings."
        )


def infractions_table(summary: Summary) -> PaperTable | None:
    """None if no infraction happened, or the distances are not known."""
    rows = [row for row in _all_metrics(summary) if row.per_km_by_kind]
    listed = [kind for kind in INFRACTIONS if rows and kind.value in rows[0].per_km_by_kind]
    if not (seen := [kind for kind in listed if any(row.per_km_by_kind[kind.value].value for row in rows)]):
        return None
    digits = _rate_digits([row.per_km_by_kind[kind.value] for row in rows for kind in seen])
    notes = [
        "Counts are over the distance driven: each route's length times its completion.",
        f"Brackets hold {DESCRIPTIVE}." if has_intervals(summary) else NO_INTERVALS,
        *_rate_note(summary),
        *pairing_note(summary),
    ]
    if _can_be_cut_short(summary):
        notes.append(
            "An episode that a cap on ticks or a stall limit ends is counted neither as blocked nor as a time-out."
        )
    if Kind.OUTSIDE_LANES in seen:
        notes.append("Off lane counts the episodes that left the lane, not the distance outside it.")
    if Kind.MIN_SPEED in seen:
        notes.append("Too slow is no part of the total, or of success.")
    if unseen := [" ".join(INFRACTIONS[kind]).strip().lower() for kind in listed if kind not in seen]:
        notes.append(f"Kinds that never occurred are left out: {', '.join(unseen)}.")
    return PaperTable(
        "infractions",
        caption(summary, "Infractions per kilometre by kind"),
        "Arm",
        [INFRACTIONS[kind] for kind in seen],
        [
            Row(
                row.name,
                row.routes,
                [cell(row.per_km_by_kind[kind.value], row.is_difference, digits=digits) for kind in seen],
                row.is_difference,
            )
            for row in rows
        ],
        notes,
        shows_routes=_differ_in_routes(summary),
    )


def _can_be_cut_short(summary: Summary) -> bool:
    if settings := departures.settings_of(summary):
        return bool(settings.limits.max_ticks or summary.stall_s)
    return summary.rules.startswith(BENCH2DRIVE.name)


def benchmark_table(summary: Summary) -> PaperTable | None:
    """Bench2Drive's own figures beside ours. None unless an arm is meant as that benchmark."""
    ours = {row.name: row for row in summary.arm_metrics}
    if not (results := [own for own in summary.bench2drive_results if own.driving_score is not None]):
        return None

    def cells(own: Bench2DriveResult) -> list[Cell]:
        paired = ours.get(own.name)
        pairs = (
            (own.driving_score, own.success_rate),
            ((paired.driving_score.value, paired.success_rate.value) if paired else (None, None)),
        )
        return [
            Cell(number(value, digits=2, scale=scale))
            for both in pairs
            for value, scale in zip(both, (1, 100), strict=True)
        ]

    which = "paired" if len(summary.arms) > 1 else "scored"
    routes = summary.arm_metrics[0].routes if summary.arm_metrics else 0
    spans = (f"Over {BENCHMARK_ROUTES} routes", f"Over {routes} {which}")
    return PaperTable(
        "bench2drive",
        with_warnings(
            summary, "Driving Score (DS) and success rate (SR) as Bench2Drive reports them, beside ours"
        ),
        "Arm",
        [Heading(text, over) for over in spans for text in ("DS", "SR (%)")],
        [Row(own.name, own.routes, cells(own)) for own in results],
        [
            f"Bench2Drive divides by {BENCHMARK_ROUTES}: a route without a record counts 0, and the record of a "
            "crashed simulator counts as it stands. Ours leave both out. Routes are those with a record."
        ],
    )


def abilities_table(summary: Summary) -> PaperTable | None:
    """None if no route tests an ability."""
    results = [own for own in summary.bench2drive_results if own.abilities]
    if not (names := [name for name in ABILITIES if any(name in own.abilities for own in results)]):
        return None
    has_mean = any(own.mean for own in results)

    def cells(own: Bench2DriveResult) -> list[Cell]:
        return [_ability_cell(one) for one in (*map(own.abilities.get, names), *[own.mean] * has_mean)]

    sizes = [max(own.abilities[name].routes for own in results if name in own.abilities) for name in names]
    notes = [
        "Each arm is over all of its own records, unpaired.",
        f"From the left, the abilities have up to {', '.join(map(str, sizes))} routes.",
    ]
    if any(one.low is not None for own in results for one in own.abilities.values()):
        notes.append(f"Brackets hold {DESCRIPTIVE}.")
    if absent := [name.replace("_", " ") for name in ABILITIES if name not in names]:
        notes.append(f"No route tests {' or '.join(absent)}, so there is no mean.")
    if TRAFFIC_SIGNS in names:
        notes += _traffic_signs_notes(results)
    return PaperTable(
        "abilities",
        with_warnings(summary, "Bench2Drive's abilities, in percent of the routes that test each"),
        "Arm",
        [Heading(name.replace("_", " ")) for name in names] + [Heading("Mean")] * has_mean,
        [Row(own.name, own.routes, cells(own)) for own in results],
        notes,
    )


def _traffic_signs_notes(results: Sequence[Bench2DriveResult]) -> Iterator[str]:
    later = {own.name: own.traffic_signs_0_0_4 for own in results if own.traffic_signs_0_0_4}
    if any(one.value is None for one in later.values()):
        yield (
            "Traffic Signs asks whether a failed drive got past its first junction, which the records do not say; "
            "a range runs from the least to the most that they allow."
        )
    figures = ", ".join(f"{_ability_cell(one).value} for {name}" for name, one in later.items())
    yield f"Traffic Signs follows Bench2Drive 0.0.3; the formula of 0.0.4 gives {figures}."


def _ability_cell(ability: Ability | None) -> Cell:
    if ability is None:
        return Cell(ABSENT)
    value = " to ".join(dict.fromkeys(number(end, digits=2, scale=100) for end in ability.possible))
    ends = [number(end, scale=100) for end in (ability.low, ability.high) if end is not None]
    return Cell(value, f"[{', '.join(ends)}]" if ends else "")


def scenarios_table(summary: Summary) -> PaperTable | None:
    """None without scenarios."""
    arms = [arm for arm in summary.arms if arm.mean is not None]
    rows = [
        Row(
            own[0].kind,
            own[0].routes,
            [
                Cell(text)
                for kind in own
                for text in (points(kind.mean), number(kind.success_rate, digits=0, scale=100))
            ],
        )
        for own in zip(*(arm.scenario_kinds for arm in arms), strict=True)
        if own[0].routes
    ]
    if not rows:
        return None
    notes = ["A kind has few routes, so these figures describe the episodes and test nothing."]
    if sum(row.routes for row in rows) > len(arms[0].routes):
        notes.append("A route with several kinds counts under each.")
    return PaperTable(
        "scenarios",
        caption(summary, "Driving Score (DS) and success rate (SR, in percent) by kind of scenario"),
        "Scenario",
        [Heading(text, arm.name) for arm in arms for text in ("DS", "SR")],
        rows,
        notes,
    )


def caption(summary: Summary, what: str, more: str = "") -> str:
    """One sentence about the routes that the arms' means are over."""
    where = "".join(f" on {routes_at(row.routes, row.sites)}" for row in summary.arm_metrics[:1])
    return with_warnings(summary, f"{what}{where} under the {rules_name(summary.rules)} rules{more}")


def rules_name(rules: str) -> str:
    """As prose spells it."""
    return rules.replace("bench2drive", "Bench2Drive").replace("longest6", "Longest6").replace("-", " ")


def with_warnings(summary: Summary, start: str) -> str:
    """`start` as a sentence, followed by any warning: stand-in scores, unofficial conditions, an unfinished study."""
    standins = [arm.name for arm in summary.arms if arm.simulator == "standin"]
    whose = "all scores" if len(standins) == len(summary.arms) else f"the scores of {', '.join(standins)}"
    warnings = [f"{whose} are from a CPU stand-in, not from CARLA"] * bool(standins)
    if summary.stall_s is not None:
        warnings.append(f"a stall limit of {summary.stall_s:g} s makes the scores unofficial")
    if limits := departures.own_limits(summary):
        warnings.append(f"unlike under the official rules, {limits}")
    warnings += filter(None, [departures.dropped_scenarios(summary)])
    if summary.registration and summary.registration.stop is None:
        warnings.append("the study is unfinished")
    return f"{'; '.join([start, *warnings])}."


def typeset_label(label: str, is_difference: bool) -> str:
    """With the true signs for minus and times."""
    return (
        label.replace(" - ", f" {MINUS} ").replace(") x (", ") \N{MULTIPLICATION SIGN} (")
        if is_difference
        else label
    )


def cell(found: Measured | None, signed: bool = False, digits: int = 1, scale: float = 1) -> Cell:
    if found is None:
        return Cell(ABSENT)
    value, low, high = (number(one, signed, digits, scale) for one in (found.value, found.low, found.high))
    return Cell(value, "" if found.low is None else f"[{low}, {high}]")


def number(value: float | None, signed: bool = False, digits: int = 1, scale: float = 1) -> str:
    """Zero has no sign."""
    if value is None:
        return ABSENT
    rounded = round(value * scale, digits) or 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{digits}f}"


def _rate_digits(rates: Sequence[Measured | None]) -> int:
    """Long routes have few infractions a kilometre."""
    return 3 if 0 < max((rate.value for rate in rates if rate), default=0) < 1 else 2


def _differ_in_routes(summary: Summary) -> bool:
    return not summary.arm_metrics or len({row.routes for row in _all_metrics(summary)}) > 1


def _all_metrics(summary: Summary) -> list[Metrics]:
    return [*summary.arm_metrics, *summary.difference_metrics]
