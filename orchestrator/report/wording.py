"""A summary in words and figures, the same in the terminal and in every file."""

import unicodedata
from collections.abc import Iterator, Mapping

from orchestrator.analysis.bench2drive import BENCHMARK_ROUTES
from orchestrator.analysis.inference import MIN_ROUTES
from orchestrator.analysis.planning import Size
from orchestrator.analysis.summary import ROLES, Summary
from orchestrator.results.registration import ESTIMANDS

ABSENT = "-"
STAND_IN = "These scores are from the stand-in, not from CARLA: they say nothing of UE4 or UE5."
HARNESSES = {"leaderboard": "the official leaderboard", "executor": "the executor"}
SIMULATORS = {"standin": "on the stand-in", "carla": "on CARLA", "imported": "from result files"}
CAUSES = {
    "completion": "Route not completed",
    "collisions_vehicle": "Collision with a vehicle",
    "collisions_pedestrian": "Collision with a pedestrian",
    "collisions_layout": "Collision with the scenery",
    "red_light": "Red light",
    "stop_infraction": "Stop sign",
    "min_speed_infractions": "Slower than the traffic",
    "yield_emergency_vehicle_infractions": "Not yielding to an emergency vehicle",
    "scenario_timeouts": "Scenario timeout",
    "off_lane_and_other": "Off the lane, and other",
    "outside_route_lanes": "Off the lane",
    "route_dev": "Left the route",
    "vehicle_blocked": "Blocked",
    "route_timeout": "Timed out",
}
STOPS = {
    "earlier rules": "of its result under the rules that it was driven with",
    "difference": "it found a difference (early stops overstate it by 4 to 8%)",
    "equivalence": "the sides are equivalent",
    "futility": "a difference had become unlikely to show",
}


def printable(text: object) -> str:
    """One line, with control and text-direction characters shown as escapes instead of obeyed."""
    if str(text).isprintable():
        return str(text)
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char
        for char in str(text)
    )


def points(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.1f}"


def signed(value: float | None) -> str:
    return ABSENT if value is None else f"{value:+.1f}" if round(value, 1) else "0.0"


def percent(share: float) -> str:
    return f"{round(100 * share, 2):g}%"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def span(interval: Summary | None) -> str:
    return f"{signed(interval['low'])} to {signed(interval['high'])}" if interval else ABSENT


def roles(summary: Summary) -> list[str]:
    return [role for role in ROLES if summary["sides"][role] is not None]


def title(summary: Summary) -> str:
    return f"Driving Score {SIMULATORS[summary['simulator']]}, {summary['rules']} rules"


def origin(summary: Summary) -> str:
    return what_ran(
        summary["simulator"], {summary["sides"][r]: summary["harnesses"][r] for r in roles(summary)}
    )


def what_ran(simulator: str, harnesses: Mapping[str, str | None]) -> str:
    """It goes wherever a table goes, so that stand-in scores never pass for CARLA's."""
    drivers = [
        f"{HARNESSES.get(harness, harness)} on {side}" for side, harness in harnesses.items() if harness
    ]
    sentences = [STAND_IN] if simulator == "standin" else []
    return " ".join([*sentences, f"Harness: {', '.join(drivers)}."] if drivers else sentences)


def verdict_heading(summary: Summary) -> str:
    difference = summary["difference"]
    if difference is None or difference["verdict"] is None:
        return "No verdict" if summary["sides"]["candidate"] else "One side only"
    return f"{difference['verdict'].capitalize()}{' (fragile)' * difference['fragile']}"


def verdict_text(summary: Summary) -> str:
    difference, names = summary["difference"], summary["sides"]
    if names["candidate"] is None:
        total = summary["totals"]["baseline"]
        if total["mean"] is None:
            return f"{names['baseline']} has no scored episode."
        return f"{names['baseline']} scores {total['mean']:.2f} over {count(total['routes'], 'route')}."
    if difference is None:
        return "No route has a scored episode on both sides."
    mean, interval = difference["mean"], difference[difference["estimand"]]
    gap = f"{abs(mean):.1f} DS {'higher' if mean > 0 else 'lower'} than" if round(mean, 1) else "the same as"
    text = (
        f"{names['candidate']} scores {gap} {names['baseline']} over {count(difference['routes'], 'route')}"
    )
    if interval and difference["verdict"]:
        text += (
            f" ({percent(difference['level'])} interval for {ESTIMANDS[difference['estimand']]}: "
            f"{span(interval)})"
        )
    return f"{text}. {_meaning(difference)}".strip()


def _meaning(difference: Summary) -> str:
    margin = f"the margin of {difference['margin']:g} DS"
    if difference["verdict"] is None:
        return f"A verdict takes at least {MIN_ROUTES} routes."
    if difference["verdict"] == "inconclusive":
        mde = difference[difference["estimand"]]["mde"]
        return (
            f"That shows neither a difference nor equivalence within {margin}; "
            f"these runs can detect {mde:.1f} DS."
        )
    return "" if difference["verdict"] == "different" else f"The difference is within {margin}."


def remarks(summary: Summary) -> list[str]:
    """The few sentences that a reader of the table must not miss."""
    return [
        *_evidence(summary),
        *_bench2drive(summary),
        *_breakages(summary),
        *_protocol(summary),
        *summary["notes"],
    ]


def _evidence(summary: Summary) -> Iterator[str]:
    difference = summary["difference"]
    if difference and difference["these"] and difference["routes"] >= MIN_ROUTES:
        other = "these" if difference["estimand"] == "like" else "like"
        yield f"For {ESTIMANDS[other]} the interval is {span(difference[other])}."
    for role in roles(summary):
        if noise := summary["noise"][role]:
            yield (
                f"Noise on {summary['sides'][role]}: SD {noise['sd']:.1f} between {noise['source']}; "
                f"{noise['flip_rate']:.0%} of pairs flip between stuck and not."
            )
    if flagged := summary["flags"]["count"]:
        yield (
            f"{count(flagged, 'route')} moved beyond the noise (*); "
            f"chance alone would flag {summary['flags']['expected']:.1f}."
        )


def _bench2drive(summary: Summary) -> Iterator[str]:
    for role in roles(summary) if summary["bench2drive"] else ():
        shown = [
            f"{name.replace('_', ' ')} {value * (1 if name == 'efficiency' else 100):.1f}%"
            for name, value in summary["bench2drive"][role].items()
            if value is not None
        ]
        if shown:
            yield f"{summary['sides'][role]}: {', '.join(shown)}."
    for role, headline in (summary["bench2drive_headline"] or {}).items():
        if headline is not None and (total := summary["totals"][role])["routes"] < BENCHMARK_ROUTES:
            yield (
                f"{summary['sides'][role]} averages {total['mean']:.2f} "
                f"over its {count(total['routes'], 'route')}; "
                f"Bench2Drive's headline, with the rest of {BENCHMARK_ROUTES} at 0, is {headline:.2f}."
            )


def _breakages(summary: Summary) -> Iterator[str]:
    if missing := summary["missing"]:
        first = missing[0]
        dropped = f", which leaves out {count(len(summary['unpaired']), 'route')}" * bool(summary["unpaired"])
        yield (
            f"Missing, and never counted as 0: {count(len(missing), 'episode')}{dropped}. "
            f"{'The first is' if len(missing) > 1 else 'It is'} {episode(first)}: "
            f"{first['reason'].rstrip('.')}."
        )
    difference = summary["difference"]
    if difference and difference["fragile"]:
        other = next(other for other in difference["what_if"] if other["verdict"] != difference["verdict"])
        yield f'The verdict is fragile: it turns "{other["verdict"]}" if {other["scenario"]}.'
    if disputes := summary["disagreements"]:
        yield (
            f"Our scorer and the official evaluator disagree (!) on {count(len(disputes), 'point')}, "
            f"first on {episode(disputes[0])}: {disputes[0]['reason'].rstrip('.')}."
        )
    for role in roles(summary):
        if crashes := summary["totals"][role]["endings"].get("agent crashed"):
            yield (
                f"The agent crashed in {count(crashes, 'episode')} on "
                f"{summary['sides'][role]}; those scores count."
            )
    if flags := summary["episode_flags"]:
        yield (
            f"Scored but worth a look: {count(len(flags), 'case')}, "
            f"first {episode(flags[0])}: {flags[0]['reason']}"
        )


def _protocol(summary: Summary) -> Iterator[str]:
    if registration := summary["registration"]:
        look = f"look {registration['look']} of {len(registration['looks'])}"
        if registration["stop"] is None:
            yield "The study is unfinished, so all of this is provisional; repeat its command to go on."
        elif registration["stop"] in STOPS:
            yield f"The study stopped at {look}, because {STOPS[registration['stop']]}."
        if registration["power"]:
            yield power_text(registration)
    if later := summary["exploratory"]:
        text = (
            "Exploratory, outside the registered sample and the table: "
            f"{count(later['episodes'], 'more episode')}."
        )
        if difference := later["difference"]:
            text += f" With them the difference is {signed(difference['mean'])} ({span(difference['like'])})."
        yield text


def power_text(registration: Summary) -> str:
    power, target = registration["power"], f"the target of {registration['target_ds']:g} DS"
    if power["adequate"]:
        return f"Power was adequate: the design detects {power['mde']:.1f} DS, within {target}."
    text = f"Power fell short: the design detects {power['mde']:.1f} DS, not {target}."
    if more := power["expansion"]:
        text += (
            f" The cheapest expansion is to {Size(more['routes'], more['seeds'])} "
            f"({count(more['added_episodes'], 'more episode')}, {more['added_gpu_hours']:.1f} GPU-hours)."
        )
    return text


def episode(label: Summary) -> str:
    rerun = f", rerun {label['repeat']}" * bool(label["repeat"])
    return f"route {label['route']}, seed {label['seed']}{rerun} on {label['side']}"
