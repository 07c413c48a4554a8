"""What `explain` found, in the same words in the terminal and in the report."""

from collections.abc import Iterator, Sequence

from rich.console import Console

from orchestrator.report.terminal import say
from orchestrator.report.wording import ABSENT, count, signed
from orchestrator.results.explanation import FACTORS, Figures

STAND_IN = "These controls ran on the stand-in, not on CARLA: they say nothing of UE4 or UE5."
MANOEUVRES = {  # the title, and the figure that sums each up with its name and unit
    "pull_away": ("Pull-away", "acceleration_mps2", "acceleration", "m/s²"),
    "braking": ("Braking", "deceleration_mps2", "deceleration", "m/s²"),
    "steady_turn": ("Steady turn", "radius_m", "radius", "m"),
}
_OUT_OF_REACH = {
    "harness": "The study used one harness on both sides, so this is no part of its gap.",
    "rendering": "The agent has no camera, so this is no part of its gap.",
}


def print_explanation(explanation: Figures, console: Console) -> None:
    say(console, "What differs between {baseline} and {candidate}".format(**explanation["sides"]), "bold")
    say(console, STAND_IN if explanation["simulator"] == "standin" else "", "yellow")
    for name in FACTORS:
        console.print()
        say(console, heading(name, explanation), "bold")
        say(console, finding(name, explanation))
    console.print()
    say(console, "What this says about the agent", "bold")
    for sentence in (conclusion(explanation), correlation(explanation), missing(explanation)):
        say(console, sentence)


def heading(name: str, explanation: Figures) -> str:
    factor = explanation[name]
    state = "differs" if factor["differs"] else "no difference found" if factor["ran"] else "not measured"
    return f"{name.capitalize()}: {state}"


def finding(name: str, explanation: Figures) -> str:
    factor = explanation[name]
    describe = {"harness": _harness, "world": _world, "physics": _physics, "rendering": _rendering}[name]
    sentences = (
        [*describe(factor, explanation["sides"])]
        if factor["ran"]
        else [f"It did not run: {factor['reason']}."]
    )
    return " ".join([*sentences, *([] if factor["reaches_agent"] else [_OUT_OF_REACH[name]])])


def conclusion(explanation: Figures) -> str:
    gap, sides = explanation["gap"], explanation["sides"]
    differing = [name for name in FACTORS if explanation[name]["differs"]]
    if gap["mean"] is None:
        return "The study has no paired route, and so no gap to explain."
    interval = f" (interval {signed(gap['low'])} to {signed(gap['high'])})" if gap["low"] is not None else ""
    size = f"The agent's DS on {sides['candidate']} minus {sides['baseline']} is {signed(gap['mean'])}{interval}."
    if gap["shown"]:
        return " ".join([size, *_suspicion(explanation)])
    unsettled = gap["verdict"] in (None, "inconclusive")
    absent = "That does not establish a gap" if unsettled else "That is within the study's margin"
    if not differing:
        return f"{size} {absent}, and no control found a difference."
    verb = "differ" if len(differing) > 1 else "differs"
    return f"{size} {absent}, so nothing is blamed, although {_listed(differing)} {verb}."


def _suspicion(explanation: Figures) -> Iterator[str]:
    suspects = explanation["suspects"]
    if not suspects:
        yield "No control found a difference that could account for it."
    elif len(suspects) == 1:
        yield f"Of what was measured, only {suspects[0]} can account for it. That is by elimination, not proof."
    elif suspects == ["world", "physics"]:
        yield "Physics can account for it, and shows in the world control too, as would traffic or the map."
    else:
        yield f"Any of {_listed(suspects)} can account for it, and these controls cannot say how much each does."
    unknown = [
        name for name in FACTORS if not explanation[name]["ran"] and explanation[name]["reaches_agent"]
    ]
    if unknown:
        yield f"Not measured, and so not ruled out: {_listed(unknown)}."
    yield "No control covers lidar, radar, or the look of other road users."


def correlation(explanation: Figures) -> str:
    found, question = explanation["correlation"], "Does the look predict the score (exploratory)?"
    if found["reason"]:
        return f"{question} Not computed, as {found['reason']}."
    return (
        f"{question} Over {count(len(found['routes']), 'route')}, the rank correlation of KID with the DS "
        f"difference is {found['rho']:+.2f} (permutation p = {found['p']:.2g}). Noise in the scores shrinks it, "
        "and a route's look goes with its shape, so it neither proves nor rules out a cause."
    )


def missing(explanation: Figures) -> str:
    if not (lines := explanation["missing"]):
        return ""
    return (
        f"Missing, and left out: {count(len(lines), 'control episode')}; the first is {lines[0]}. "
        "--retry-missing tries them again."
    )


def figure(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.3g}"


def _harness(harness: Figures, sides: Figures) -> Iterator[str]:
    rows = harness["routes"]
    same = sum(row["outcome"] == "same" for row in rows)
    yield (
        f"On {sides['baseline']}, the reference driver gets the same score and infractions from the official evaluator "
        f"and from the executor on {same} of {count(len(rows), 'route')}."
    )
    for row in rows:
        if row["outcome"] != "same":
            meaning = "This gap is ours" if row["outcome"] == "differs" else "Two executor drives differ too"
            yield f"Route {row['id']}: {row['detail']}. {meaning}."


def _world(world: Figures, sides: Figures) -> Iterator[str]:
    ds, time = world["ds"], world["duration_s"]
    yield (
        f"Over {count(len(world['routes']), 'route')}, the camera-free reference driver scores "
        f"{ds['baseline']:.1f} in {time['baseline']:.1f} s on {sides['baseline']}, and "
        f"{ds['candidate']:.1f} in {time['candidate']:.1f} s on {sides['candidate']}. "
        f"A route's two drives are {ds['gap']:.1f} DS and {time['gap']:.1f} s apart on average, against "
        f"{ds['floor']:.1f} DS and {time['floor']:.1f} s for a rerun."
    )
    if world["differs"]:
        yield "That comes from physics, traffic or the map, not from pixels."


def _physics(physics: Figures, sides: Figures) -> Iterator[str]:
    yield (
        f"Under the same controls the cars get up to {physics['speed_gap_mps']:.1f} m/s and "
        f"{physics['path_gap_m']:.1f} m apart."
    )
    for row in physics["manoeuvres"]:
        title, key, quantity, unit = MANOEUVRES[row["name"]]
        if row["differs"]:
            values = (f"{figure(row[role][key])} {unit} on {name}" for role, name in sides.items())
            yield f"{title}: {quantity} {', '.join(values)}."
        if row["cut_by_contact"]:
            yield f"{title} counts only up to a contact after {row['seconds']:g} s."


def _rendering(rendering: Figures, sides: Figures) -> Iterator[str]:
    pixels, kid = rendering["pixels"], rendering["kid"]
    yield (
        f"At {count(rendering['frames'], 'matched pose')}, pixels are {pixels['gap']:.1f} levels of 255 apart on "
        f"average, against {pixels['floor']:.1f} for two captures on {sides['baseline']}."
    )
    if rendering["blank_poses"]:
        yield f"Left out for a blank frame: {count(rendering['blank_poses'], 'pose')}."
    if kid is None:
        yield f"No KID: {rendering['kid_reason']}."
        return
    yield (
        f"KID is {figure(kid['value'])} (95% interval {figure(kid['low'])} to {figure(kid['high'])}; same-engine "
        f"floor {figure(kid['floor'])}) with {kid['model']['name']}; other weights give other values."
    )


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
