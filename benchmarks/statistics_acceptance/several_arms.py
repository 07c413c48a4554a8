"""False verdicts over all contrasts and interactions of a study with several arms."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from benchmarks.statistics_acceptance.designs import DESIGNS
from benchmarks.statistics_acceptance.figures import STUDIES, Figure
from benchmarks.worlds import identical_arms, with_effect
from orchestrator.analysis.effects import family
from orchestrator.analysis.inference import Estimate, like_these_routes, on_these_routes
from orchestrator.analysis.looks import DecisionRule, early_stop, four_looks
from orchestrator.config.design import DEFAULT_MARGIN_DS, Estimand, StudyShape
from orchestrator.results.comparison import ArmResults
from orchestrator.results.registration import Look

FAMILIES = {"2 x 2": StudyShape(2, 2), "four checkpoints": StudyShape(4, 1)}


def family_estimator(shape: StudyShape, estimand: Estimand) -> Callable[[np.ndarray], list[Estimate | None]]:
    """Gives the estimate of every contrast and interaction, from scores by route, arm and seed."""
    places = itertools.product(map(str, range(shape.agents)), map(str, range(shape.engines)))
    arms = [ArmResults(str(index), *place, "standin", []) for index, place in enumerate(places)]
    effects = [([int(arm.name) for arm in effect.arms], effect.weights) for effect in family(arms)]

    def estimates(scores: np.ndarray) -> list[Estimate | None]:
        if estimand == "these":
            by_arm = scores.swapaxes(0, 1).tolist()
            return [on_these_routes([by_arm[i] for i in indices], weights) for indices, weights in effects]
        means = scores.mean(axis=2)
        return [like_these_routes((means[:, indices] @ weights).tolist()) for indices, weights in effects]

    return estimates


def any_false_verdict(
    shape: StudyShape, estimand: Estimand, looks: Sequence[Look], studies: np.ndarray
) -> float:
    """The percentage of studies that end by calling any contrast or interaction different."""
    estimator, wrong = family_estimator(shape, estimand), 0
    for scores in studies:
        for look in looks:
            found = estimator(scores[: look.routes, :, : look.seeds])
            if look is looks[-1] or early_stop(found, look, DEFAULT_MARGIN_DS):
                break
        wrong += any(one is not None and one.p <= look.alpha for one in found)
    return 100 * wrong / len(studies)


def families(name: str) -> Iterator[Figure]:
    for nulls, world in (
        ("identical arms", identical_arms(name)),
        ("effects that average 0", with_effect(name, 0)),
    ):
        for label, shape in FAMILIES.items():
            alpha = DecisionRule().shared_among(shape.tests).alpha
            designs: list[tuple[str, Estimand, Sequence[Look]]] = [
                *((f"{routes}x{seeds}", "like", [Look(routes, seeds, alpha)]) for routes, seeds in DESIGNS),
                ("four looks", "like", four_looks("like", 92, 1, tests=shape.tests)),
            ]
            if nulls == "identical arms":  # for these routes, effects that average 0 elsewhere are no error
                designs.append(("20x3", "these", [Look(20, 3, alpha)]))
                designs.append(("four looks", "these", four_looks("these", 10, 8, tests=shape.tests)))
            for size, estimand, looks in designs:
                routes, seeds = looks[-1].routes, looks[-1].seeds
                rng = np.random.default_rng([routes, seeds, shape.tests])
                rate = any_false_verdict(
                    shape, estimand, looks, world.draw_alike(rng, STUDIES, routes, shape.arms, seeds)
                )
                yield Figure(f"{label}, {size} {estimand}: any false verdict, {nulls} %", rate, high=6)
