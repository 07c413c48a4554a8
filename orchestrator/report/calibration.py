"""A calibration's summary in the terminal, and as a page with its trend."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from orchestrator.analysis.drift import MIN_ROUTES
from orchestrator.plural import count
from orchestrator.report import wording
from orchestrator.report.colours import arm_classes
from orchestrator.report.html import render
from orchestrator.report.table import Column
from orchestrator.report.terminal import print_table, say
from orchestrator.results.calibration import CalibrationSummary
from routekit.files import write_atomically, write_json

LEGEND = "A usual range holds 95% of nights like the earlier ones: of that route's score, or of the mean."
HEADINGS = {
    "baseline": "Not tested",
    "untested": "Not tested",
    "quiet": "No drift found",
    "unconfirmed": "Not confirmed",
    "alarm": "Drift alarm",
}
MEANINGS = {
    "untested": f"Too few routes were scored. It takes more than half of them, and at least {MIN_ROUTES}.",
    "quiet": "Tonight is like the baseline's nights. A small drift can take several nights to show.",
    "unconfirmed": "Tonight was unlike the baseline's nights, but a second pass was like them.",
    "alarm": "Tonight was unlike the baseline's nights, and a second pass did not clear it.",
}


def write_calibration(summary: CalibrationSummary, folder: Path) -> None:
    write_json(folder / "summary.json", summary.model_dump(mode="json"))
    page = render(
        "calibration.html",
        **dict(summary),
        title=_title(summary),
        origin=_origin(summary),
        heading=HEADINGS[summary.status],
        meaning=_meaning(summary),
        remarks=list(_remarks(summary)),
        columns=_columns(summary),
        legend=LEGEND,
        colours=arm_classes(summary.sides),
    )
    write_atomically(folder / "report.html", page)


def print_calibration(summary: CalibrationSummary, console: Console) -> None:
    say(console, _title(summary), "bold")
    say(console, _origin(summary), "yellow" if summary.simulator == "standin" else "")
    print_table(console, _columns(summary))
    say(console, LEGEND, "dim")
    console.print()
    say(console, f"{HEADINGS[summary.status]}: {_meaning(summary)}", "bold")
    for remark in _remarks(summary):
        say(console, remark)


def _title(summary: CalibrationSummary) -> str:
    title = wording.title(summary.simulator, summary.rules, summary.stall_s)
    return f"Calibration night {len(summary.nights)}: {title}"


def _origin(summary: CalibrationSummary) -> str:
    harnesses = {name: arm.harness for name, arm in summary.sides.items()}
    return wording.what_ran(dict.fromkeys(summary.sides, summary.simulator), harnesses, summary.stall_s)


def _meaning(summary: CalibrationSummary) -> str:
    if summary.status != "baseline":
        return MEANINGS[summary.status]
    have, need = summary.baseline_nights, summary.baseline_nights_needed
    if have < need:
        return (
            f"The baseline has {have} of its {need} nights, so drift cannot be seen yet; "
            "--baseline drives the rest."
        )
    return f"The baseline now has its {need} nights and is frozen. The next night is the first to be tested."


def _remarks(summary: CalibrationSummary) -> Iterator[str]:
    for name, arm in summary.sides.items():
        for when, test in {"tonight": arm.drift, "on the second pass": arm.second_pass}.items():
            if test:
                yield (
                    f"{name} {when}: {wording.signed(test.shift)} DS from the baseline "
                    f"(p = {test.level_p:.3f} for the level, {test.scatter_p:.3f} for the scatter)."
                )
    if summary.changed:
        yield (
            f"Changed since the baseline: {', '.join(summary.changed)}. "
            "If that was meant, use --new-baseline."
        )
    if summary.missing:
        folder = summary.nights[-1].study
        yield (f"Missing, and never counted as 0: {count(summary.missing, 'episode')}; see {folder}.")


def _columns(summary: CalibrationSummary) -> list[Column]:
    routes = next(iter(summary.sides.values())).routes
    columns = [Column("Route", [route.id for route in routes], "Mean", numeric=False)]
    for name, arm in summary.sides.items():
        scores = [wording.points(route.tonight) for route in arm.routes]
        columns.append(Column(name, scores, wording.points(arm.nightly_means[-1])))
        columns.append(
            Column(
                "Usual range",
                [wording.brackets(route.band) for route in arm.routes],
                wording.brackets(arm.mean_band),
            )
        )
    return columns
