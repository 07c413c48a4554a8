"""The few sentences that a reader of the table must not miss."""

from collections.abc import Iterator

from orchestrator.analysis.bench2drive import BENCHMARK_ROUTES
from orchestrator.analysis.inference import MIN_ROUTES
from orchestrator.analysis.planning import Size
from orchestrator.analysis.sizing import why_stricter
from orchestrator.report import scenarios
from orchestrator.report.wording import count, episode, routes_left_out, signed, span
from orchestrator.results.contrasts import Contrast, Difference
from orchestrator.results.registration import ESTIMANDS
from orchestrator.results.summary import Power, Summary

NOTABLE_GAP_DS = 1.0
STOPS = {
    "earlier rules": "of its result under the rules that it was driven with",
    "difference": "it found a difference (early stops overstate it by 4 to 8%)",
    "equivalence": "the arms are equivalent",
    "futility": "a difference had become unlikely to show",
    "all settled": "each contrast and interaction was different, equivalent or unlikely to show a difference",
}


def remarks(summary: Summary) -> list[str]:
    def of_each_contrast() -> Iterator[str]:
        for contrast in summary.sections:
            prefix = "" if summary.main else f"{label(contrast)}: "
            for sentence in _about(contrast, alone=summary.main is not None):
                yield prefix + sentence

    fragile = (
        f"Interaction of {' and '.join(found.agents)}: {sentence}"
        for found in summary.interactions
        for sentence in _fragility(found)
    )
    return [
        *of_each_contrast(),
        *fragile,
        *_sites(summary),
        *scenarios.remarks(summary),
        *_noise(summary),
        *_breakages(summary),
        *_protocol(summary),
        *_reuse(summary),
        *summary.notes,
    ]


def label(contrast: Contrast) -> str:
    return " minus ".join(reversed(contrast.names))


def _about(contrast: Contrast, alone: bool) -> Iterator[str]:
    if found := contrast.difference:
        if alone and found.these and found.sites >= MIN_ROUTES:
            yield (
                f"For {ESTIMANDS['these']} the interval is {span(found.these)}."
                if found.estimand == "like"
                else f"For {ESTIMANDS['like']} the interval is {span(found.like)}."
            )
        without = contrast.without_min_speed
        if without and abs(found.mean) >= NOTABLE_GAP_DS and without.mean / found.mean < 0.5:
            yield (
                "Most of this gap is the minimum-speed penalty, which compares the agent with each arm's own "
                f"traffic; without it the difference is {signed(without.mean)}."
            )
        yield from _fragility(found)
    if alone:
        yield from scenarios.largest_contributions(contrast)
    if flagged := contrast.flags.count:
        yield (
            f"{count(flagged, 'route')} outside the noise band (*); "
            f"chance alone would put {contrast.flags.expected:.1f} there."
        )
    if contrast.half_pairs:
        left_out = count(contrast.half_pairs, "scored episode")
        yield f"Left out, because the other arm has no score for that route and seed: {left_out}."
    yield from _bench2drive(contrast)
    if later := contrast.exploratory:
        text = f"Exploratory, outside the registered sample and the table: {count(later.episodes, 'more episode')}."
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
            f"pieces of road. Routes at one site may score alike, and intervals for {ESTIMANDS['like']} allow for that."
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
            stuck = f"{count(flips, 'route')} of {len(contrast.routes)} stuck in some episodes but not all"
            sentences.setdefault(name, f"Noise on {name}: SD {spreads}; {stuck}.")
    yield from sentences.values()


def _bench2drive(contrast: Contrast) -> Iterator[str]:
    for name, figures in contrast.each(contrast.bench2drive) if contrast.bench2drive else ():
        shown = [
            f"{key.replace('_', ' ')} {value * (1 if key == 'efficiency' else 100):.1f}%"
            for key, value in figures
            if value is not None
        ]
        if shown:
            yield f"{name}: {', '.join(shown)}."
    totals = dict(contrast.each(contrast.totals))
    for name, headline in (
        contrast.each(contrast.bench2drive_headline) if contrast.bench2drive_headline else ()
    ):
        if (own := totals[name]).routes < BENCHMARK_ROUTES:
            yield (
                f"{name} averages {own.mean:.2f} over its {count(own.routes, 'route')}; "
                f"Bench2Drive's headline, with the rest of {BENCHMARK_ROUTES} at 0, is {headline:.2f}."
            )


def _breakages(summary: Summary) -> Iterator[str]:
    if missing := summary.missing:
        unpaired = {route.id for contrast in summary.sections for route in contrast.unpaired}
        dropped = f", which leaves out {count(len(unpaired), 'route')}" * bool(unpaired)
        yield (
            f"Missing, and never counted as 0: {count(len(missing), 'episode')}{dropped}. "
            f"{'The first is' if len(missing) > 1 else 'It is'} {episode(missing[0])}: "
            f"{missing[0].reason.rstrip('.')}."
        )
    if retried := summary.retried:
        bad = [one for one in retried if one.broken_drive]
        first = (bad or retried)[0]
        worse = f", {len(bad)} of them after an attempt that was doing worse" * bool(bad)
        yield (
            f"Retried: {count(len(retried), 'episode')}{worse}. "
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
        yield f"Scored but worth a look: {count(len(flags), 'case')}, first {episode(flags[0])}: {flags[0].reason}"


def _protocol(summary: Summary) -> Iterator[str]:
    if not (registration := summary.registration):
        return
    if registration.stop is None:
        yield "The study is unfinished, so all of this is provisional; repeat its command to go on."
    elif registration.stop in STOPS:
        look = f"look {registration.look} of {len(registration.looks)}"
        yield f"The study stopped at {look}, because {STOPS[registration.stop]}."
    if registration.power and registration.target_ds:
        yield _power(registration.power, registration.target_ds)


def _reuse(summary: Summary) -> Iterator[str]:
    if not summary.reused:
        return
    registration = summary.registration
    sources = [each for each in registration.earlier_data if each.scored] if registration else []
    arms = ", ".join(f"{count(number, 'episode')} of {arm}" for arm, number in summary.reused.items())
    origin = f" from {', '.join(each.study for each in sources)}" * bool(sources)
    yield f"Reused{origin}: {arms}. Studies that share episodes share their luck, and do not confirm each other."
    if registration and (stricter := why_stricter(registration.earlier_results)):
        yield stricter.strip()
    for source in sources:
        if source.routes_left_out:
            yield routes_left_out(source.routes_left_out, source.study)
        if summary.settings and list(source.gpus) != summary.settings.gpus:
            yield f"{source.study} had other GPUs or drivers: {'; '.join(source.gpus) or 'none'}."


def _power(power: Power, target_ds: float) -> str:
    target = f"the target of {target_ds:g} DS"
    if power.adequate:
        return f"Power was adequate: the design detects {power.mde:.1f} DS, within {target}."
    text = f"Power fell short: the design detects {power.mde:.1f} DS, not {target}."
    if more := power.expansion:
        text += (
            f" The cheapest expansion is to {Size(more.routes, more.seeds)} "
            f"({count(more.added_episodes, 'more episode')}, {more.added_gpu_hours:.1f} GPU-hours). "
            "A study grown with --reuse tests more strictly, and needs more."
        )
    return text
