"""The report's advice on what would settle a question that is still open."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from orchestrator.analysis.planning import Size
from orchestrator.analysis.settling import LargerStudy, is_open, larger_studies
from orchestrator.plural import count
from orchestrator.report import headline
from orchestrator.results.comparison import Comparison
from orchestrator.results.registration import Registration
from orchestrator.results.summary import Summary


@dataclass(frozen=True)
class Step:
    text: str
    command: str = ""


@dataclass(frozen=True)
class NextSteps:
    first: Step
    others: list[Step] = field(default_factory=list)


def next_steps(comparison: Comparison, summary: Summary, name: str = "study") -> NextSteps | None:
    """None if nothing is open. A study's commands are for its own folder, whose `name` a new study's is made from."""
    steps = list(_steps(comparison, summary, name))
    return NextSteps(steps[0], steps[1:]) if steps else None


def _steps(comparison: Comparison, summary: Summary, name: str) -> Iterator[Step]:
    found, registration = headline.differences(summary), summary.registration
    if registration and registration.stop is None:
        yield Step(
            "The study is unfinished, so this answer is provisional. To go on, run this in its folder:",
            "orchestrator run --out .",
        )
        return
    fragile = any(one.fragile for one in found)
    unscored = not found if summary.contrasts else summary.arms[0].mean is None
    if summary.missing and (fragile or unscored):
        missing = f"The answer depends on {count(len(summary.missing), 'episode')} without a score."
        if registration:
            yield Step(
                f"{missing} To try again, run this in the study's folder:",
                "orchestrator run --out . --retry-missing",
            )
        else:
            yield Step(f"{missing} Drive those again, and add their result files to the comparison.")
    elif fragile:
        yield Step(
            "The answer depends on how the attempts that broke are counted. "
            "Fix what broke them, which “Attempts and failures” lists, and run a new study."
        )
    studies = larger_studies(comparison, summary)
    unsettled = sum(map(is_open, found))
    opening = f"{unsettled} of the {summary.tests} comparisons {'is' if unsettled == 1 else 'are'} open. "
    opening *= unsettled < summary.tests
    if studies:
        yield from _larger(comparison, summary, studies, opening, name)
    elif unsettled:
        yield Step(f"{opening}No study of a practical size would settle it in this much noise.")


def _larger(
    comparison: Comparison, summary: Summary, studies: Sequence[LargerStudy], opening: str, name: str
) -> Iterator[Step]:
    if any(one.driving_score is not None for one in summary.bench2drive_results):
        studies = studies[::-1]  # a benchmark has no further routes
    for number, study in enumerate(studies):
        text = opening * (not number) + _promise(summary, study)
        if comparison.registration is None:
            yield Step(text + " Compare those with `--estimand these`." * (study.estimand == "these"))
        else:
            how = f"With {study.size.routes} routes in a file, run" if study.estimand == "like" else "Run"
            command = _command(comparison.registration, summary, study, name)
            yield Step(f"{text} {how} this in the study's folder:", command)
    if summary.registration:
        yield Step(
            "That starts a new study with this one's config, since episodes that are added after "
            "the result is known get no verdict. `orchestrator routes generate` makes more routes."
        )
    yield Step(
        "The sizes are estimated from the noise in these episodes, as `orchestrator plan --pilot` does it. With fewer "
        "than 30 routes, or only one seed, they are rough. They assume that no attempt breaks."
    )


def _promise(summary: Summary, study: LargerStudy) -> str:
    start = "For a claim about exactly these routes, about" if study.estimand == "these" else "About"
    text = (
        f"{start} {_size(summary, study, study.size)} would find a true gap of {study.target_ds:g} DS four times in "
        f"five or, if there is none, most likely show equivalence. That is {_cost(study)}."
    )
    if study.for_measured_gap:
        gap_ds, size = study.for_measured_gap
        several = sum(map(is_open, headline.differences(summary))) > 1
        subject = "the largest open gap is truly" if several else "the true gap is"
        text += (
            f" If {subject} the {gap_ds:.1f} DS measured here, {_size(summary, study, size)} would find it."
        )
    return text


def _size(summary: Summary, study: LargerStudy, size: Size) -> str:
    runs = count(size.seeds, "seed" if summary.registration else "run")
    if study.estimand == "these":
        return f"{runs} on each"
    apart = " at different sites" * any(arm.sites < len(arm.routes) for arm in summary.arms)
    return f"{size.routes} routes{apart} with {runs} each"


def _cost(study: LargerStudy) -> str:
    episodes = count(study.episodes, "episode")
    if (hours := study.slot_hours) is None:
        return episodes
    time = count(round(hours), "hour") if hours >= 1.5 else count(max(round(60 * hours), 1), "minute")
    return f"{episodes}, or {time} if driven one at a time"


def _command(registration: Registration, summary: Summary, study: LargerStudy, name: str) -> str:
    size, words = study.size, ["orchestrator", "run", "--config", "."]
    driven = list(dict.fromkeys(row.id for contrast in summary.contrasts for row in contrast.routes))
    if study.estimand == "like":
        words += ["--routes", f"{size.routes}-routes.xml"]
    elif len(driven) < len(registration.route_pool):
        words += [word for route_id in driven for word in ("--route", route_id)]
    words += ["--seeds", str(size.seeds)]
    words += ["--set", f"design.estimand={study.estimand}"] * (study.estimand != registration.estimand)
    words += ["--set", "design.stopping=fixed"] * (registration.stopping != "fixed")
    words += ["--set", "design.target_ds=null"] * (registration.target_ds is not None)
    return shlex.join([*words, "--out", f"../{name}-{size.routes}x{size.seeds}"])
