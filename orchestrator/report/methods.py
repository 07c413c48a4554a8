"""The methods paragraph of a paper: what ran, what broke, and how it was analysed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from orchestrator.analysis.bench2drive import BENCHMARK_ROUTES
from orchestrator.analysis.inference import UNSEEN_FLIP_DS
from orchestrator.plural import count
from orchestrator.report.departures import own_limits, settings_of
from orchestrator.report.paper_tables import (
    NO_INTERVALS,
    has_intervals,
    pairing_note,
    rules_name,
    tested_intervals,
)
from orchestrator.report.wording import HARNESSES, listed, routes_at
from orchestrator.results import tick_rates
from orchestrator.results.settings import stall_note
from orchestrator.results.summary import ArmSummary, RegistrationStatus, Summary
from orchestrator.version import __version__

HASH_DIGITS = 12  # of a commit
TRAFFIC = {
    "none": "no background traffic",
    "official": "the evaluator's own background traffic",
    "seeded": "seeded background traffic",
}


def methods(summary: Summary) -> str:
    parts = (_arms, _design, _retries, _missing, _analysis, _intervals, _registration)
    return " ".join(sentence for part in parts for sentence in part(summary) if sentence)


def _arms(summary: Summary) -> Iterator[str]:
    recorded = (arm.facts.get("carla_orchestrator") for arm in summary.arms)  # of compared studies
    versions = [summary.settings.carla_orchestrator] if summary.settings else filter(None, recorded)
    driven_by = listed(sorted(set(map(str, versions)))) or __version__
    yield (
        f"Results were analysed with carla-orchestrator {__version__}"
        + f" and driven with {driven_by}" * (driven_by != __version__)
        + "."
    )
    alike = defaultdict(list)
    for arm in summary.arms:
        alike[_origin(arm)].append(arm.name)
    for origin, names in alike.items():
        yield f"The episodes of {listed(names)} {origin}."


def _origin(arm: ArmSummary) -> str:
    if arm.simulator == "imported":
        return "were read from result files, which do not record the simulator's version or the seeds"
    server = str(arm.facts.get("server", "of an unrecorded version"))
    where = (
        f"a CPU stand-in that imitates CARLA {server}" if arm.simulator == "standin" else f"CARLA {server}"
    )
    details = [f"client {arm.facts['client']}"] if "client" in arm.facts else []
    if tick_rates.FACT in arm.facts:
        details.append(f"{arm.facts[tick_rates.FACT]:g} Hz")
    if "render_server" in arm.facts:
        details.append(f"sensors rendered by {arm.facts['render_server']}")
    details += _checkouts(arm)
    harness = "the orchestrator's executor" if arm.harness == "executor" else HARNESSES.get(arm.harness or "")
    return (
        f"ran on {where}"
        + f" ({', '.join(details)})" * bool(details)
        + f", driven by {harness}" * bool(harness)
    )


def _checkouts(arm: ArmSummary) -> Iterator[str]:
    evaluator = arm.facts.get("evaluator")
    for name, revision in evaluator.items() if isinstance(evaluator, dict) else ():
        if not isinstance(revision, dict):
            continue
        if commit := revision.get("commit"):
            yield f"{name} commit {str(commit)[:HASH_DIGITS]}"
        elif source := revision.get("source"):  # a copy without its git history
            yield f"{name} source hash {str(source)[:HASH_DIGITS]}"


def _design(summary: Summary) -> Iterator[str]:
    if any(arm.simulator == "standin" for arm in summary.arms):
        yield "The stand-in is not CARLA, and its scores say nothing of UE4 or UE5."
    if not summary.arm_metrics:
        yield "No route has a score on every arm."
        return
    first = summary.arm_metrics[0]
    traffic = f" and {TRAFFIC[settings.traffic]}" if (settings := settings_of(summary)) else ""
    yield (
        f"Scores follow the {rules_name(summary.rules)} rules and cover {routes_at(first.routes, first.sites)}, "
        f"with {_seeds(summary)}{traffic}."
    )
    if limits := own_limits(summary):
        yield f"Unlike under those rules, {limits}."
    if any(arm.harness for arm in summary.arms):
        yield from (note.replace("`", "") for note in summary.notes)  # a study's notes say what it changed
    yield stall_note(summary.stall_s)
    if any(scores.reruns for own in summary.sections for row in own.routes for scores in row.arms):
        yield "Reruns of the first seed measured noise, and are in no mean."


def _seeds(summary: Summary) -> str:
    if any(arm.simulator == "imported" for arm in summary.arms):
        runs = sorted({round(row.episodes / row.routes, 1) for row in summary.arm_metrics})
        return (
            "one run a route"
            if runs == [1]
            else " to ".join(f"{n:g}" for n in sorted({runs[0], runs[-1]})) + " runs a route"
        )
    seeds = summary.arm_metrics[0].seeds
    if len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1:
        return f"seeds {seeds[0]} to {seeds[-1]}"
    return f"seed{'s' * (len(seeds) > 1)} {listed(list(map(str, seeds)))}"


def _by_arm(summary: Summary, numbers: Mapping[str, int]) -> str:
    each = ", ".join(f"{number} of {name}" for name, number in numbers.items() if number)
    return count(sum(numbers.values()), "episode") + f" ({each})" * (len(summary.arms) > 1)


def _retries(summary: Summary) -> Iterator[str]:
    retried = {arm.name: sum(one.side == arm.name for one in summary.retried) for arm in summary.arms}
    if summary.retried:
        yield f"A failure or an interruption led to a retry of {_by_arm(summary, retried)}."
    elif all(arm.simulator != "imported" for arm in summary.arms):
        yield "No episode was retried."
    if broken := sum(one.broken_drive is not None for one in summary.retried):
        yield (
            f"In {broken} of those the broken attempt was doing worse, and the Driving Score's intervals hold "
            "whichever attempt counts."
        )
    if summary.reused:
        yield f"We reused {_by_arm(summary, summary.reused)} from earlier studies."


def _missing(summary: Summary) -> Iterator[str]:
    missing = {arm.name: arm.totals.missing for arm in summary.arms}
    if any(missing.values()):
        partners = ", with their partners on the other arms," * (len(summary.arms) > 1)
        yield f"We have no score for {_by_arm(summary, missing)}; those are left out{partners} and not counted as 0."
        yield from pairing_note(summary)
    elif any(arm.simulator == "imported" for arm in summary.arms):
        yield "Every route that the files name has a score."  # they may have left others out
    else:
        yield "No episode is missing."
    if any(own.driving_score is not None for own in summary.bench2drive_results):
        yield f"Only Bench2Drive's own figures over {BENCHMARK_ROUTES} routes count a route without a record as 0."


def _analysis(summary: Summary) -> Iterator[str]:
    if not summary.arm_metrics:
        return
    clustered = any(row.sites < row.routes for row in summary.arm_metrics)
    yield (
        "Runs are averaged within a route, and the route is the unit of analysis"
        + "; variances are cluster-robust, since routes at one site may score alike" * clustered
        + "."
    )
    yield (
        "An episode succeeds if it completes its route with no infraction but slowness, and infractions per km "
        "divide all other infractions by the distance completed."
    )


def _intervals(summary: Summary) -> Iterator[str]:
    if not has_intervals(summary):
        yield NO_INTERVALS * bool(summary.arm_metrics)
        return
    yield (
        "An arm's intervals are Clopper-Pearson's, extended to bounded scores by the Bayesian bootstrap's moments, "
        "and Fay-Feuer's for infraction rates."
    )
    if paired := bool(summary.difference_metrics):
        yield (
            "Differences are paired by route, with Student's t intervals (Bonett-Price's for success, and by the "
            "delta method for rates); their standard errors allow for one unseen change of "
            f"{UNSEEN_FLIP_DS:g} points in a score, or one unseen infraction."
        )
        yield tested_intervals(summary)
        if any(row.driving_score.estimand == "these" for row in summary.difference_metrics):
            yield "An interval for exactly these routes rests on the variance between the runs of each route."
    yield f"{'All other' if paired else 'All'} intervals are descriptive, at 95% and uncorrected."


def _registration(summary: Summary) -> Iterator[str]:
    if (registration := summary.registration) is None:
        yield "This analysis was not registered in advance."
        return
    when = "before any new episode" if summary.reused else "before the first episode"
    margin = f", with an equivalence margin of {registration.margin_ds:g} DS," * (len(summary.arms) > 1)
    yield f"The design{margin} was registered {when} (SHA-256 {registration.sha256})."
    yield _stopping(registration)


def _stopping(registration: RegistrationStatus) -> str:
    if registration.stop is None:
        return "The study is unfinished, so all figures are provisional."
    if (looks := len(registration.looks)) > 1:
        return f"It was group-sequential, and ended at look {registration.look} of {looks}."
    return ""
