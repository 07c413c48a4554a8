"""How often the intervals of `explain --cross` hold the truth, and its sham control raises a false alarm.

python -m benchmarks.split_coverage [WORLD...]     exits 1 if a figure misses its bound

In the made-up worlds, rendering and world each move the chance of a mishap, and interact because a score is bounded.
"Real" is InterFuser's own 2 x 2: Epic or Low rendering, at 20 or at 15 frames a second.
"""

import sys
from collections.abc import Iterator

import numpy as np

from benchmarks import worlds
from benchmarks.statistics_acceptance.figures import STUDIES, Figure, covers, percent
from orchestrator.analysis.cross import WEIGHTS
from orchestrator.analysis.inference import like_these_routes, on_these_routes
from orchestrator.analysis.sham import sham_scores
from orchestrator.results.cross import ShamRoute
from orchestrator.workflows.explain.cross_plan import SHAM_ROUTES

DESIGNS = ((10, 3), (20, 3), (50, 1))
CASES = {"both matter": (1.0, 0.5), "harmless look": (0.0, 1.0)}  # the shares of rendering and of the world
POPULATION = 400_000  # routes, for a made-up world's true mean


def draw(name: str, case: str, studies: int, routes: int, seeds: int) -> worlds.Studies:
    rng, world = np.random.default_rng([routes, seeds]), worlds.with_effect(name, -10)
    if isinstance(world, worlds.MadeUp):
        return world.draw_crossed(rng, studies, routes, seeds, CASES[case])
    harmless = not CASES[case][0]
    settings = [(fps, epic or harmless) for fps in (20, 15) for epic in (True, False)]
    runs = np.stack([worlds.interfuser()[setting] for setting in settings], axis=1)
    return worlds.Resampled(runs).draw(rng, studies, routes, seeds)


def coverage(name: str, case: str) -> Iterator[Figure]:
    population = draw(name, case, 1, POPULATION, 0).expected[0].mean(axis=0)
    for routes, seeds in DESIGNS:
        studies = draw(name, case, STUDIES, routes, seeds)
        by_arm = studies.scores.swapaxes(1, 2).tolist()
        for part, weights in WEIGHTS.items():
            label, truth = f"{name}, {case}, {routes}x{seeds}: {part}", float(population @ weights)
            like = map(like_these_routes, (studies.scores.mean(axis=3) @ weights).tolist())
            yield Figure(
                f"{label} ({truth:+.1f}), like %", percent(covers(one, truth) for one in like), low=93
            )
            if seeds > 1:
                these = (on_these_routes(scores, weights) for scores in by_arm)
                truths = studies.expected.mean(axis=1) @ weights
                yield Figure(f"{label}, these %", percent(map(covers, these, truths)), low=93)


def sham_alarms(name: str) -> Figure:
    scores = worlds.identical_arms(name).draw(np.random.default_rng(0), STUDIES, SHAM_ROUTES, 3).scores
    outcomes = (
        sham_scores(
            [ShamRoute(engine="", id="", plain=a, rerun=b, sham=c) for a, b, c in study.reshape(-1, 3)]
        ).outcome
        for study in scores
    )
    return Figure(
        f"{name}: a sham that does nothing moves the score %", percent(o == "moves" for o in outcomes), high=6
    )


def figures(name: str) -> Iterator[Figure]:
    for case in CASES:
        yield from coverage(name, case)
    yield sham_alarms(name)


if __name__ == "__main__":
    missed = 0
    for figure in (figure for name in sys.argv[1:] or worlds.NAMES for figure in figures(name)):
        print(figure, flush=True)
        missed += not figure.passes
    sys.exit(int(missed > 0))
