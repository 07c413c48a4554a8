"""Coverage, false positives and power of the fixed and the sequential design, for two arms."""

import bisect
import math
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.statistics_acceptance.figures import STUDIES, Figure, covers, draw, estimate, percent
from benchmarks.worlds import identical_arms, with_effect
from orchestrator.analysis.inference import ALPHA
from orchestrator.analysis.looks import early_stop, four_looks
from orchestrator.analysis.planning import Forecast
from orchestrator.analysis.sizing import SEQUENTIAL_RERUN_ROUTES
from orchestrator.config.design import DEFAULT_MARGIN_DS, Assumptions, Estimand
from orchestrator.results.registration import Look

DESIGNS = ((10, 3), (20, 3), (50, 3), (220, 1))
MOST_ROUTES = 130


def fixed_designs(name: str) -> Iterator[Figure]:
    same, balanced, worse = identical_arms(name), with_effect(name, 0), with_effect(name, -10)
    truth = worse.effect
    for routes, seeds in DESIGNS:
        size = f"{routes}x{seeds}"
        for label, world in (("identical arms", same), ("effects that average 0", balanced)):
            rate = percent(estimate("like", s).p <= ALPHA for s in draw(world, routes, seeds).scores)
            yield Figure(f"{size} like: false positives, {label} %", rate, high=6)
        studies = draw(worse, routes, seeds)
        found = [estimate("like", scores) for scores in studies.scores]
        yield Figure(f"{size} like: coverage %", percent(covers(one, truth) for one in found), low=92.5)
        if name == "typical" and (power := {10: 20, 20: 56, 50: 93}.get(routes)):
            yield Figure(
                f"{size} like: power at -10 %", percent(f.p <= ALPHA for f in found), power - 3, power + 3
            )
        if seeds > 1:
            rate = percent(estimate("these", s).p <= ALPHA for s in draw(same, routes, seeds).scores)
            yield Figure(f"{size} these: false positives %", rate, high=6)
            pairs = zip(studies.scores, studies.effects.mean(axis=1), strict=True)
            yield Figure(
                f"{size} these: coverage %", percent(covers(estimate("these", s), t) for s, t in pairs), 94
            )


def equivalence(name: str) -> Iterator[Figure]:
    """Every study's scores are shifted so that its own truth lies exactly on the margin."""
    world = with_effect(name, -10 if name == "real" else -DEFAULT_MARGIN_DS)
    for routes, seeds in DESIGNS:
        studies = draw(world, routes, seeds)
        truths: dict[Estimand, np.ndarray] = {"like": np.full(STUDIES, world.effect)}
        if seeds > 1:
            truths["these"] = studies.effects.mean(axis=1)
        for estimand, truth in truths.items():
            moved = studies.scores - np.multiply.outer(truth + DEFAULT_MARGIN_DS, [[[0], [1]]])
            verdicts = (estimate(estimand, scores).verdict(DEFAULT_MARGIN_DS) for scores in moved)
            rate = percent(verdict not in ("different", "inconclusive") for verdict in verdicts)
            yield Figure(f"{routes}x{seeds} {estimand}: equivalence claimed on the margin %", rate, high=6.5)


def played(estimand: Estimand, looks: Sequence[Look], studies: np.ndarray) -> tuple[float, float]:
    """The percentage of studies that find a difference, and their mean number of episodes."""
    found = episodes = 0
    for scores in studies:
        for look in looks:
            stop = early_stop(
                [estimate(estimand, scores[: look.routes, :, : look.seeds])], look, DEFAULT_MARGIN_DS
            )
            if stop:
                break
        found += stop == "difference"
        episodes += 2 * look.routes * look.seeds
    return 100 * found / len(studies), episodes / len(studies)


def sequential_designs(name: str) -> Iterator[Figure]:
    """For their costs, each design gets the fewest routes that give it 80% power at about -10."""
    same, balanced, worse = (
        draw(world, MOST_ROUTES, 3).scores
        for world in (identical_arms(name), with_effect(name, 0), with_effect(name, -10))
    )
    sizes = range(MOST_ROUTES)
    fixed = bisect.bisect_left(sizes, 80, 10, key=lambda n: played("like", [Look(n, 3, ALPHA)], worse)[0])
    routes = bisect.bisect_left(
        sizes, 80, 40, key=lambda n: played("like", four_looks("like", n, 1), worse)[0]
    )
    one_seed = bisect.bisect_left(sizes, 80, 10, key=lambda n: played("like", [Look(n, 1, ALPHA)], worse)[0])
    looks = four_looks("like", routes, 1)
    _, episodes = played("like", looks, draw(with_effect(name, -10), MOST_ROUTES, 1, fresh=True).scores)
    reruns = 2 * SEQUENTIAL_RERUN_ROUTES
    yield Figure(f"four looks, up to {routes} routes: mean episodes", episodes)
    yield Figure("fixed design with one seed: episodes", 2 * one_seed)
    share = episodes / (6 * fixed)
    yield Figure(
        f"four looks: share of the fixed {fixed}x3 design", share, high=0.5 if name == "real" else math.inf
    )
    yield Figure("four looks: share, with only its own reruns counted", (episodes + reruns) / (6 * fixed))
    yield Figure("four looks: share, with both designs' reruns counted", (episodes + reruns) / (8 * fixed))
    for label, null in (("identical arms", same), ("effects that average 0", balanced)):
        yield Figure(f"four looks: false positives, {label} %", played("like", looks, null)[0], high=6)
    rate, _ = played("these", four_looks("these", 20, 8), draw(identical_arms(name), 20, 8).scores)
    yield Figure("four looks over seeds, these: false positives %", rate, high=6)
    if name == "typical":
        power, episodes = played("like", four_looks("like", 68, 1), worse)
        yield Figure("four looks, up to 68 routes: power %", power, low=78)
        yield Figure("four looks, up to 68 routes: mean episodes at -10", episodes, high=106)
        episodes = played("like", four_looks("like", 68, 1), balanced)[1]
        yield Figure("four looks, up to 68 routes: mean episodes at 0", episodes, high=101)


def planned_power(name: str) -> Iterator[Figure]:
    """`plan` gets the world's two SDs and its effect as the target, and promises 80%."""
    world = with_effect(name, -10)
    many = world.draw(np.random.default_rng(0), 1, 100_000, 1)
    noise = many.scores[..., 0] - many.expected
    assumptions = Assumptions(run_sd=float(noise.std()), effect_sd=float(many.effects.std()))
    for design, sequential in (("fixed", False), ("four looks", True)):
        size = Forecast("like", assumptions, sequential).cheapest(abs(world.effect))
        assert size
        routes, seeds = size.routes, size.seeds
        looks = four_looks("like", routes, seeds) if sequential else [Look(routes, seeds, ALPHA)]
        power, _ = played("like", looks, draw(world, routes, seeds).scores)
        yield Figure(f"{design}, planned as {size}: power %", power, low=78)
