"""The methods paragraph of a paper: what ran, what broke, and how it was analysed."""

from collections import defaultdict
from collections.abc import Iterator

from orchestrator.report.paper_tables import rules_name, tested_intervals
from orchestrator.report.wording import HARNESSES, count, listed, routes_at
from orchestrator.results import tick_rates
from orchestrator.results.settings import StudySettings, stall_note
from orchestrator.results.summary import ArmSummary, RegistrationStatus, Summary
from orchestrator.version import __version__
from routekit.rules import RULES

HASH_DIGITS = 12  # of a commit
TRAFFIC = {
    "none": "no background traffic",
    "official": "the evaluator's own background traffic",
    "seeded": "seeded background traffic",
}


def methods(summary: Summary) -> str:
    parts = (_arms, _design, _breakages, _analysis, _registration)
    return " ".join(sentence for part in parts for sentence in part(summary) if sentence)


def _arms(summary: Summary) -> Iterator[str]:
    driven_by = summary.settings.carla_orchestrator if summary.settings else __version__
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
        if isinstance(revision, dict) and revision.get("commit"):
            yield f"{name} commit {str(revision['commit'])[:HASH_DIGITS]}"


def _design(summary: Summary) -> Iterator[str]:
    if any(arm.simulator == "standin" for arm in summary.arms):
        yield "The stand-in is not CARLA, and its scores say nothing of UE4 or UE5."
    if not summary.arm_metrics:
        yield "No route has a score on every arm."
        return
    first = summary.arm_metrics[0]
    traffic = f" and {TRAFFIC[summary.settings.traffic]}" if summary.settings else ""
    yield (
        f"Scores follow the {rules_name(summary.rules)} rules and cover {routes_at(first.routes, first.sites)}, "
        f"with {_seeds(summary)}{traffic}."
    )
    if summary.settings:
        yield _own_limits(summary.settings, summary.rules)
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


def _own_limits(settings: StudySettings, rules: str) -> str:
    own, usual = settings.limits, RULES[rules].limits
    changes = {
        f"a standstill of {own.blocked_s:g} s ended an episode": own.blocked_s != usual.blocked_s,
        f"episodes had {own.max_ticks or 'unlimited'} ticks": own.max_ticks != usual.max_ticks,
        f"stop signs' triggers were widened to {own.min_stop_extent_m:g} m": (
            own.min_stop_extent_m != usual.min_stop_extent_m
        ),
    }
    said = [change for change, holds in changes.items() if holds]
    return f"Unlike under those rules, {listed(said)}." if said else ""


def _breakages(summary: Summary) -> Iterator[str]:
    def by_arm(numbers: dict[str, int]) -> str:
        each = ", ".join(f"{number} of {name}" for name, number in numbers.items() if number)
        return count(sum(numbers.values()), "episode") + f" ({each})" * (len(summary.arms) > 1)

    retried = {arm.name: sum(one.side == arm.name for one in summary.retried) for arm in summary.arms}
    missing = {arm.name: arm.totals.missing for arm in summary.arms}
    if summary.retried:
        yield f"A failure of the simulator or harness led to a retry of {by_arm(retried)}."
    elif all(arm.simulator != "imported" for arm in summary.arms):
        yield "No episode was retried."
    if broken := sum(one.broken_drive is not None for one in summary.retried):
        yield (
            f"In {broken} of those the broken attempt was doing worse, and the Driving Score's intervals hold "
            "whichever attempt counts."
        )
    if any(missing.values()):
        partners = ", with their partners on the other arms" * (len(summary.arms) > 1)
        yield f"We have no score for {by_arm(missing)}; those are left out{partners}, and never counted as 0."
    else:
        yield "No episode is missing."
    if summary.reused:
        yield f"We reused {by_arm(summary.reused)} from earlier studies."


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
    paired = bool(summary.difference_metrics)
    yield (
        "An arm's intervals are Clopper-Pearson's, extended to bounded scores by the Bayesian bootstrap's moments, "
        "and Fay-Feuer's for infraction rates"
        + "; differences are paired by route, with Student's t intervals (Bonett-Price's for success)"
        * paired
        + "."
    )
    if paired:
        yield tested_intervals(summary)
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
