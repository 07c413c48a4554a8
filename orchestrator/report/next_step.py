"""The report's advice on what would settle a question that is still open."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from orchestrator.analysis.planning import Size
from orchestrator.analysis.settling import LargerStudy, is_open, larger_studies
from orchestrator.report import headline
from orchestrator.report.wording import count
from orchestrator.results.comparison import Comparison
from orchestrator.results.summary import Summary


@dataclass(frozen=True)
class Step:
    text: str
    command: str = ""


@dataclass(frozen=True)
class NextSteps:
    first: Step
    others: list[Step] = field(default_factory=list)


def next_steps(comparison: Comparison, summary: Summary) -> NextSteps | None:
    """None if nothing is open."""
    steps = list(_steps(comparison, summary))
    return NextSteps(steps[0], steps[1:]) if steps else None


def _steps(comparison: Comparison, summary: Summary) -> Iterator[Step]:
    found, registration = headline.differences(summary), summary.registration
    if registration and registration.stop is None:
        yield Step(
            "The study is unfinished, so this answer is provisional. To go on:",
            "orchestrator run --out STUDY",
        )
        return
    fragile = any(one.fragile for one in found)
    unscored = not found if summary.contrasts else summary.arms[0].mean is None
    if summary.missing and (fragile or unscored):
        missing = f"The answer depends on {count(len(summary.missing), 'episode')} without a score."
        if registration:
            yield Step(f"{missing} To try again:", "orchestrator run --out STUDY --retry-missing")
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
        yield from _larger(summary, studies, opening)
    elif unsettled:
        yield Step(f"{opening}No study of a practical size would settle it in this much noise.")


def _larger(summary: Summary, studies: Sequence[LargerStudy], opening: str) -> Iterator[Step]:
    if any(one.driving_score is not None for one in summary.bench2drive_results):
        studies = studies[::-1]  # a benchmark has no further routes
    for number, study in enumerate(studies):
        yield Step(opening * (not number) + _promise(summary, study), _command(summary, study))
    if summary.registration:
        yield Step(
            "Start a new study, with this one's other options in place of the dots: episodes that are added after "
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
        text += (
            f" If the true gap is the {gap_ds:.1f} DS measured here, {_size(summary, study, size)} would do."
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


def _command(summary: Summary, study: LargerStudy) -> str:
    if not (registration := summary.registration):
        return "orchestrator compare SOURCES --estimand these" * (study.estimand == "these")
    options = [f"--routes {study.size.routes}-routes.xml"] * (study.estimand == "like")
    options += [f"--seeds {study.size.seeds}"]
    options += [f"--set design.estimand={study.estimand}"] * (study.estimand != registration.estimand)
    options += ["--set design.stopping=fixed"] * (registration.stopping != "fixed")
    options += ["--set design.target_ds=null"] * (registration.target_ds is not None)
    return f"orchestrator run ... {' '.join(options)} --out NEW"
