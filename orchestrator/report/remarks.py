"""The few sentences that a reader of the table must not miss."""

from collections.abc import Callable, Iterator

from orchestrator.analysis.inference import MIN_ROUTES
from orchestrator.analysis.planning import Size
from orchestrator.analysis.sizing import why_stricter
from orchestrator.config.design import Estimand
from orchestrator.plural import count
from orchestrator.report import departures, scenarios
from orchestrator.report.wording import CLAIMS, episode, routes_left_out, signed, span
from orchestrator.results.contrasts import Contrast, Difference
from orchestrator.results.summary import Summary

NOTABLE_GAP_DS = 1.0
STOPS = {
    "earlier rules": "of its result under the rules that it was driven with",
    "difference": "it found a difference (early stops overstate it by 4 to 8%)",
    "equivalence": "it found the scores equivalent",
    "futility": "a difference had become unlikely to show",
    "all settled": "each comparison had shown a difference or equivalence, or was unlikely to",
}


def remarks(summary: Summary) -> list[str]:
    return [*cautions(summary), *observations(summary)]


def cautions(summary: Summary) -> list[str]:
    """What limits the result, and belongs with it wherever it is quoted."""
    fragile = (
        f"Interaction of {' and '.join(found.agents)}: {sentence}"
        for found in summary.interactions
        for sentence in _fragility(found)
    )
    return [
        *_stop(summary),
        *_of_each_contrast(summary, _doubts),
        *fragile,
        *_breakages(summary),
        *_reuse(summary),
        *_own_limits(summary),
        *summary.notes,
    ]


def observations(summary: Summary) -> list[str]:
    """What else the study found."""
    return [
        *(_other_claim(summary.difference) if summary.difference else ()),
        *(scenarios.largest_contributions(summary.main) if summary.main else ()),
        *_of_each_contrast(summary, _details),
        *_bench2drive(summary),
        *_sites(summary),
        *scenarios.remarks(summary),
        *_noise(summary),
        *_power(summary),
    ]


def _own_limits(summary: Summary) -> Iterator[str]:
    if changes := departures.own_limits(summary):
        yield f"Unlike under the {summary.rules} rules, {changes}."


def _of_each_contrast(summary: Summary, sentences: Callable[[Contrast], Iterator[str]]) -> Iterator[str]:
    for contrast in summary.sections:
        prefix = "" if summary.main else f"{label(contrast)}: "
        yield from (prefix + sentence for sentence in sentences(contrast))


def label(contrast: Contrast) -> str:
    return " minus ".join(reversed(contrast.names))


def _other_claim(found: Difference) -> Iterator[str]:
    other: Estimand = "these" if found.estimand == "like" else "like"
    if found.these and found.sites >= MIN_ROUTES:
        yield f"For {CLAIMS[other]}, the difference is {span(found.interval(other))}."


def _doubts(contrast: Contrast) -> Iterator[str]:
    if found := contrast.difference:
        yield from _fragility(found)
        without = contrast.without_min_speed
        if without and abs(found.mean) >= NOTABLE_GAP_DS and without.mean / found.mean < 0.5:
            yield (
                "Most of this gap is the minimum-speed penalty, which compares the agent with the traffic around "
                f"it; without that penalty the difference is {signed(without.mean)}."
            )
    if contrast.half_pairs:
        yield (
            f"The comparison leaves out {count(contrast.half_pairs, 'scored episode')}, because the other side "
            "has no score for the same route and seed."
        )


def _details(contrast: Contrast) -> Iterator[str]:
    if flagged := contrast.flags.count:
        yield (
            f"On {count(flagged, 'route')} (*) the difference is larger than noise explains 95% of the time; "
            f"chance alone would do that on {contrast.flags.expected:.1f}."
        )
    if later := contrast.exploratory:
        text = (
            f"The table and the verdict leave out {count(later.episodes, 'exploratory episode')}, "
            "which the study had not planned when it began."
        )
        if pooled := later.difference:
            text += f" With them the difference is {signed(pooled.mean)} ({span(pooled.like)})."
        yield text


def _fragility(found: Difference) -> Iterator[str]:
    if found.fragile:
        other = next(other for other in found.what_if if other.verdict != found.verdict)
        yield f'The verdict is fragile: it turns "{other.verdict}" if {other.scenario}.'


def _sites(summary: Summary) -> Iterator[str]:
    if arm := next((arm for arm in summary.arms if arm.sites < len(arm.routes)), None):
        yield (
            f"The {len(arm.routes)} routes are at {count(arm.sites, 'site')}: their scenarios start on that many "
            f"pieces of road. Routes at one site may score alike, and intervals for {CLAIMS['like']} allow for that."
        )


def _noise(summary: Summary) -> Iterator[str]:
    """For each arm once, from the first contrast that has it."""
    sentences: dict[str, str] = {}
    for contrast in summary.sections:
        between_seeds = dict(contrast.each(contrast.seed_noise))
        for name, noise in contrast.each(contrast.noise):
            kinds = {one.source: one.sd for one in (between_seeds.get(name), noise) if one}
            spreads = " and ".join(f"{sd:.1f} between {source}" for source, sd in kinds.items())
            flips = sum(row.arms[contrast.names.index(name)].flips for row in contrast.routes)
            stuck = f" On {count(flips, 'route')}, the car got stuck in some episodes but not in all."
            sentences.setdefault(
                name,
                f"On {name}, a route's score has a standard deviation of {spreads}.{stuck * bool(flips)}",
            )
    yield from sentences.values()


def _bench2drive(summary: Summary) -> Iterator[str]:
    """For each arm once, from the first contrast that has it."""
    sentences: dict[str, str] = {}
    for contrast in summary.sections:
        where = "that have a value" if summary.main else f"that have a value in {label(contrast)}"
        for name, figures in contrast.each(contrast.bench2drive) if contrast.bench2drive else ():
            shown = [
                f"{what} is {scale * value:.1f}%"
                for what, value, scale in (
                    ("efficiency", figures.efficiency, 1),
                    ("smoothness", figures.smoothness, 100),
                )
                if value is not None
            ]
            if shown:
                sentences.setdefault(
                    name, f"On {name}, Bench2Drive's {' and its '.join(shown)} over the routes {where}."
                )
    yield from sentences.values()


def _breakages(summary: Summary) -> Iterator[str]:
    if missing := summary.missing:
        unpaired = {route.id for contrast in summary.sections for route in contrast.unpaired}
        dropped = f", which leaves out {count(len(unpaired), 'route')}" * bool(unpaired)
        yield (
            f"There is no score for {count(len(missing), 'episode')}{dropped}; a missing score never counts as 0. "
            f"{'The first is' if len(missing) > 1 else 'It is'} {episode(missing[0])}: "
            f"{missing[0].reason.rstrip('.')}."
        )
    if retried := summary.retried:
        bad = [one for one in retried if one.broken_drive]
        first = (bad or retried)[0]
        worse = f"; in {len(bad)} of them it was doing worse than the one that counts" * bool(bad)
        yield (
            f"An attempt broke and was driven again in {count(len(retried), 'episode')}{worse}. "
            f"The first is {episode(first)}: {first.reason.rstrip('.')}."
        )
    if disputes := summary.disagreements:
        yield (
            f"Our scorer and the official evaluator disagree (!) on {count(len(disputes), 'point')}, "
            f"first on {episode(disputes[0])}: {disputes[0].reason.rstrip('.')}."
        )
    for arm in summary.arms:
        if crashes := arm.totals.endings.get("agent crashed"):
            yield f"The agent crashed in {count(crashes, 'episode')} on {arm.name}; those scores count."
    if flags := summary.episode_flags:
        which = f"{len(flags)} warnings, of which the first is" if len(flags) > 1 else "a warning"
        yield (
            f"The scores count, but come with {which} for {episode(flags[0])}: {flags[0].reason.rstrip('.')}."
        )


def _stop(summary: Summary) -> Iterator[str]:
    if not (registration := summary.registration):
        return
    if registration.stop is None:
        yield "The study is unfinished, so all of this is provisional; repeat its command to go on."
    elif registration.stop in STOPS:
        look = f"look {registration.look} of its {len(registration.looks)} planned looks at the results"
        yield f"The study stopped early, at {look}, because {STOPS[registration.stop]}."


def _reuse(summary: Summary) -> Iterator[str]:
    if not summary.reused:
        return
    registration = summary.registration
    sources = [each for each in registration.earlier_data if each.scored] if registration else []
    arms = ", ".join(f"{count(number, 'episode')} of {arm}" for arm, number in summary.reused.items())
    origin = f" from {', '.join(each.study for each in sources)}" * bool(sources)
    yield (
        f"This study reuses {arms}{origin}. "
        "Studies that share episodes share their luck, and do not confirm each other."
    )
    if registration and (stricter := why_stricter(registration.earlier_results)):
        yield stricter.strip()
    for source in sources:
        if source.routes_left_out:
            yield routes_left_out(source.routes_left_out, source.study)
        if summary.settings and list(source.gpus) != summary.settings.gpus:
            yield f"{source.study} had other GPUs or drivers: {'; '.join(source.gpus) or 'none'}."


def _power(summary: Summary) -> Iterator[str]:
    registration = summary.registration
    if not (registration and (power := registration.power) and registration.target_ds):
        return
    text = (
        f"The study was {'large enough' if power.adequate else 'too small'} for its target of "
        f"{registration.target_ds:g} DS: its design finds a true difference of {power.mde:.1f} DS four times in five."
    )
    if more := power.expansion:
        text += (
            f" The cheapest study that reaches the target has {Size(more.routes, more.seeds)} "
            f"({count(more.added_episodes, 'more episode')}, {more.added_gpu_hours:.1f} GPU-hours). "
            "A study grown with --reuse tests more strictly, and needs more."
        )
    yield text
