"""All figures of one contrast, or of a single arm in the same shape."""

from collections.abc import Sequence

from pydantic import JsonValue

from orchestrator.analysis import bench2drive, breakdown
from orchestrator.analysis.abilities import over_220_routes, recorded_score
from orchestrator.analysis.bands import CHANCE_FLAG_RATE
from orchestrator.analysis.differences import difference, mean_difference
from orchestrator.analysis.effects import Effect, estimate, estimate_both_readings
from orchestrator.analysis.inference import ALPHA
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.noise import rerun_noise, seed_noise, variance_components
from orchestrator.analysis.pairing import Pairing, pair
from orchestrator.analysis.route_table import route_rows
from orchestrator.analysis.totals import totals
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from orchestrator.results.contrasts import (
    Bench2DriveFigures,
    ByRole,
    Contrast,
    Exploratory,
    FlagCount,
    MeanDifference,
    RepeatNoise,
    Totals,
)
from orchestrator.results.penalties import is_priced, score_at_any_speed
from routekit.events import Kind
from routekit.rules import BENCH2DRIVE


def contrast(
    arms: Sequence[ArmResults], counted: Comparison, everything: Comparison, rule: DecisionRule
) -> Contrast:
    """`arms` are one or two of `counted`, the registered sample. `everything` also has later episodes."""
    pairing, rules = pair(arms, counted.routes), counted.rules
    rows, paired = route_rows(pairing), bool(pairing.deltas)
    arm_totals = list(map(totals, arms, pairing.cells))
    between_seeds = [seed_noise(cells, pairing.routes) for cells in pairing.cells]
    noise = [
        rerun_noise(cells, pairing.routes) or seeds
        for cells, seeds in zip(pairing.cells, between_seeds, strict=True)
    ]
    is_bench2drive = rules.startswith(BENCH2DRIVE.name)
    headlines = [over_220_routes(arm, counted, recorded_score) for arm in arms]
    has_headline = any(score is not None for score in headlines)
    return Contrast(
        sides=ByRole[str].of([arm.name for arm in arms]),
        harnesses=ByRole[str | None].of([arm.harness for arm in arms]),
        difference=difference(Effect(arms), counted.routes, rule) if paired else None,
        routes=rows,
        unpaired=pairing.unpaired,
        half_pairs=sum(own.scored for own in arm_totals) - sum(len(c.episodes) for c in pairing.all_cells),
        totals=ByRole[Totals].of(arm_totals),
        bench2drive=ByRole[Bench2DriveFigures].of(bench2drive.figures(pairing)) if is_bench2drive else None,
        bench2drive_headline=ByRole[float | None].of(headlines) if has_headline else None,
        noise=ByRole[RepeatNoise | None].of(noise),
        seed_noise=ByRole[RepeatNoise | None].of(between_seeds),
        variance=variance_components(pairing),
        flags=FlagCount(
            count=sum(row.flagged for row in rows),
            expected=CHANCE_FLAG_RATE * sum(row.noise_band is not None for row in rows),
        ),
        parts=breakdown.by_cause(pairing, rules) if paired else [],
        strata=breakdown.by_stratum(pairing) if paired else [],
        types=breakdown.by_type(pairing) if paired else [],
        scenario_kinds=breakdown.by_scenario_kind(pairing) if paired else [],
        without_min_speed=_without_min_speed(pairing, rules, rule.alpha) if paired else None,
        facts=ByRole[dict[str, JsonValue]].of([dict(arm.facts) for arm in arms]),
        exploratory=_exploratory(arms, everything),
    )


def _without_min_speed(pairing: Pairing, rules: str, alpha: float) -> MeanDifference | None:
    def read(episode: EpisodeResult) -> float | None:
        return score_at_any_speed(episode.score, rules) if episode.score else None

    if not is_priced(Kind.MIN_SPEED, rules):
        return None
    return mean_difference(estimate(Effect(pairing.arms), pairing.routes, read), alpha)


def _exploratory(counted: Sequence[ArmResults], everything: Comparison) -> Exploratory | None:
    def scored(arms: Sequence[ArmResults]) -> int:
        return sum(episode.score is not None for arm in arms for episode in arm.episodes)

    whole = [arm for own in counted for arm in everything.arms if arm.name == own.name]
    if not (added := scored(whole) - scored(counted)):
        return None
    found = estimate_both_readings(Effect(whole), everything.routes) if len(whole) > 1 else None
    return Exploratory(
        episodes=added,
        difference=mean_difference(found, ALPHA) if found else None,
        routes=route_rows(pair(whole, everything.routes)),
    )
