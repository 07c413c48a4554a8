"""What `explain` found, in the same words in the terminal and in the report."""

from collections.abc import Iterator

from rich.console import Console

from orchestrator.plural import count
from orchestrator.report.terminal import say
from orchestrator.report.wording import ABSENT, CLAIMS, capitalised, listed, signed, span
from orchestrator.results.explanation import (
    FACTORS,
    Attribution,
    Engines,
    Explanation,
    Factor,
    HarnessControl,
    NotRun,
    PhysicsControl,
    RenderingControl,
    WorldControl,
)
from orchestrator.results.settings import stall_note

STAND_IN = "These episodes ran on the stand-in, not on CARLA: they say nothing of UE4 or UE5."
NOT_COVERED = "No control covers lidar, radar, or the look of other road users."
MEANINGS: dict[Factor, str] = {
    "harness": "the program that drives an episode: the official evaluator, or our own executor",
    "world": "all that is simulated: physics, the car, traffic, lights and the map",
    "physics": "how the car answers the same throttle, brake and steering",
    "rendering": "how the world looks to a camera",
}
MANOEUVRES = {  # the title, and the figure that sums each up with its name and unit
    "pull_away": ("Pull-away", "acceleration_mps2", "acceleration", "m/s²"),
    "braking": ("Braking", "deceleration_mps2", "deceleration", "m/s²"),
    "steady_turn": ("Steady turn", "radius_m", "radius", "m"),
}


def print_explanation(explanation: Explanation, console: Console) -> None:
    print_title(title(explanation.sides), explanation, console)
    for name in FACTORS:
        console.print()
        say(console, heading(name, explanation), "bold")
        say(console, finding(name, explanation))
    for agent in explanation.agents:
        console.print()
        say(console, f"What this says about {agent_name(agent, explanation)}", "bold")
        say(console, conclusion(agent, explanation))
        say(console, correlation(agent))
    say(console, missing(explanation))


def print_title(text: str, explanation: Explanation, console: Console) -> None:
    say(console, text, "bold")
    say(console, STAND_IN if explanation.simulator == "standin" else "", "yellow")
    say(console, stall_note(explanation.stall_s), "yellow")


def title(engines: Engines) -> str:
    return f"What differs between {engines.baseline} and {engines.candidate}"


def agent_name(agent: Attribution, explanation: Explanation) -> str:
    return f"agent {agent.agent}" if len(explanation.agents) > 1 else "the agent"


def heading(name: Factor, explanation: Explanation) -> str:
    control = explanation.factors[name]
    state = "differs" if control.differs else "no difference found" if control.ran else "not measured"
    return f"{name.capitalize()}: {state}"


def finding(name: Factor, explanation: Explanation) -> str:
    control, sentences = explanation.factors[name], list[str]()
    match control:
        case NotRun():
            sentences += [f"This control did not run: {control.reason}."]
        case HarnessControl():
            sentences += _harness(control, explanation.sides)
        case WorldControl():
            sentences += _world(control, explanation.sides)
        case PhysicsControl():
            sentences += _physics(control, explanation.sides)
        case RenderingControl():
            sentences += _rendering(control, explanation.sides)
    unaffected = [agent_name(agent, explanation) for agent in explanation.agents if name in agent.ruled_out]
    if name == "rendering":
        sentences += [
            f"{capitalised(agent)} has no camera, lidar or radar, so this is no part of its gap."
            for agent in unaffected
        ]
    elif unaffected:
        sentences += ["The study used one harness on both engines, so this is no part of its gap."]
    return " ".join(sentences)


def conclusion(agent: Attribution, explanation: Explanation) -> str:
    gap, engines, subject = agent.gap, explanation.sides, capitalised(agent_name(agent, explanation))
    differing = [name for name, control in explanation.factors.items() if control.differs]
    if gap.mean is None:
        return f"{subject} has no paired route, and so no gap to explain."
    bounds = None if gap.low is None or gap.high is None else (gap.low, gap.high)
    interval = f" ({span(bounds)} for {CLAIMS[gap.estimand]})" if bounds else ""
    size = f"{subject}'s DS on {engines.candidate} minus {engines.baseline} is {signed(gap.mean)}{interval}."
    if gap.shown:
        return " ".join([size, *suspects(agent, explanation), NOT_COVERED])
    unsettled = gap.verdict in (None, "inconclusive")
    absent = "That does not establish a gap" if unsettled else "That is within the study's margin"
    if not differing:
        return f"{size} {absent}, and no control found a difference."
    verb = "differ" if len(differing) > 1 else "differs"
    return f"{size} {absent}, so nothing is blamed, although {listed(differing)} {verb}."


def suspects(agent: Attribution, explanation: Explanation) -> Iterator[str]:
    """What can account for a gap that the study has established."""
    names = agent.suspects
    if not names:
        yield "No control found a difference that could account for it."
    elif len(names) == 1:
        yield f"Of what was measured, only {names[0]} can account for it. That is by elimination, not proof."
    elif names == ["world", "physics"]:
        yield "Physics can account for it, and shows in the world control too, as would traffic or the map."
    else:
        yield f"Any of {listed(names)} can account for it, and these controls cannot say how much each does."
        if "rendering" in names:
            yield (
                "`orchestrator explain --cross` has split the gap between rendering and the rest; see the report."
                if agent.cross and agent.cross.ran
                else "`orchestrator explain --cross` drives the agent to split the gap between rendering and the rest."
            )
    not_run = [name for name, control in explanation.factors.items() if not control.ran]
    if unknown := [name for name in not_run if name not in agent.ruled_out]:
        yield f"The controls did not measure {listed(unknown)}, so that is not ruled out."


def correlation(agent: Attribution) -> str:
    found, question = agent.correlation, "Does the look predict the score (exploratory)?"
    over = count(found.sites, "site") if found.sites else count(len(found.routes), "route")
    if found.reason:
        return f"{question} Not computed, as {found.reason}."
    return (
        f"{question} Over {over}, the rank correlation of KID with the DS "
        f"difference is {found.rho:+.2f} (permutation p = {found.p:.2g}). Noise in the scores shrinks it, "
        "and a route's look goes with its shape, so it neither proves nor rules out a cause."
    )


def missing(explanation: Explanation) -> str:
    if not (lines := explanation.missing):
        return ""
    return (
        f"There is no result for {count(len(lines), 'control episode')}; the first is {lines[0]}. "
        "--retry-missing tries them again."
    )


def figure(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.3g}"


def _harness(harness: HarnessControl, engines: Engines) -> Iterator[str]:
    same = sum(route.outcome == "same" for route in harness.routes)
    yield (
        f"On {harness.engine or engines.baseline}, the reference driver gets the same score and infractions from the "
        f"official evaluator and from the executor on {same} of {count(len(harness.routes), 'route')}."
    )
    for route in harness.routes:
        if route.outcome != "same":
            meaning = "This gap is ours" if route.outcome == "differs" else "Two executor drives differ too"
            yield f"Route {route.id}: {route.detail}. {meaning}."


def _world(world: WorldControl, engines: Engines) -> Iterator[str]:
    ds, time = world.ds, world.duration_s
    yield (
        f"Over {count(len(world.routes), 'route')}, the camera-free reference driver scores "
        f"{ds.baseline:.1f} in {time.baseline:.1f} s on {engines.baseline}, and "
        f"{ds.candidate:.1f} in {time.candidate:.1f} s on {engines.candidate}. "
        f"A route's two drives are {ds.gap:.1f} DS and {time.gap:.1f} s apart on average, against "
        f"{ds.floor:.1f} DS and {time.floor:.1f} s for a rerun."
    )
    if world.differs:
        yield "That comes from physics, traffic or the map, not from pixels."


def _physics(physics: PhysicsControl, engines: Engines) -> Iterator[str]:
    yield (
        f"Under the same controls the cars get up to {physics.speed_gap_mps:.1f} m/s and "
        f"{physics.path_gap_m:.1f} m apart."
    )
    for row in physics.manoeuvres:
        name, key, quantity, unit = MANOEUVRES[row.name]
        if row.differs:
            first, second = (figure(getattr(curves, key)) for curves in (row.baseline, row.candidate))
            yield f"{name}: {quantity} {first} {unit} on {engines.baseline}, {second} {unit} on {engines.candidate}."
        if row.cut_by_contact:
            yield f"{name} counts only up to a contact after {row.seconds:g} s."


def _rendering(rendering: RenderingControl, engines: Engines) -> Iterator[str]:
    pixels, kid = rendering.pixels, rendering.kid
    yield (
        f"At {count(rendering.frames, 'matched pose')}, pixels are {pixels.gap:.1f} levels of 255 apart on "
        f"average, against {pixels.floor:.1f} for two captures on {engines.baseline}."
    )
    if rendering.blank_poses:
        yield f"That leaves out {count(rendering.blank_poses, 'pose')} with a blank frame."
    if kid is None:
        yield f"No KID: {rendering.kid_reason}."
        return
    yield (
        f"KID is {figure(kid.value)} (95% interval {figure(kid.low)} to {figure(kid.high)}; same-engine "
        f"floor {figure(kid.floor)}) with {kid.model.name}; other weights give other values."
    )
