"""False positives and bias when episodes are reused, or driven ahead of a look."""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.running_ahead import SimulatedDesign, durations
from benchmarks.statistics_acceptance.figures import STUDIES, Figure, percent
from benchmarks.statistics_acceptance.sites import last_looks
from benchmarks.worlds import with_effect
from orchestrator.analysis.inference import ALPHA
from orchestrator.analysis.looks import four_looks
from orchestrator.results.registration import EarlierResults, Look

REUSED_ROUTES = 60  # of the first study, and added each time that it grows
SLOTS = (12, 32)


def differs(design: str, deltas: np.ndarray, seen: EarlierResults) -> np.ndarray:
    """Whether each study finds a difference, from its differences by route, tested as `run` would after reuse."""
    routes, divisor = deltas.shape[1], seen.alpha_divisor
    looks = four_looks("like", routes, 1, tests=divisor)
    stopped = last_looks([Look(routes, 1, ALPHA / divisor)] if design == "fixed" else looks, deltas, [])
    return np.array([one.p <= alpha for one, alpha in stopped])


def reuse(name: str) -> Iterator[Figure]:
    """Agents with equal means, so that every "different" is false. Also as if reuse left the test at 5%."""
    world, rng = with_effect(name, 0), np.random.default_rng(0)
    arms = world.draw_alike(rng, STUDIES, REUSED_ROUTES, 9, 1)[..., 0].transpose(2, 0, 1)  # arm, study, route
    further = np.diff(world.draw_alike(rng, STUDIES, 3 * REUSED_ROUTES, 2, 1)[..., 0])[..., 0]
    deltas, plain = np.hstack([arms[1] - arms[0], further]), EarlierResults()
    close = np.array([one.p < 0.2 for one, _ in last_looks([Look(REUSED_ROUTES, 1, ALPHA)], deltas, [])])
    for design in ("fixed", "four looks"):
        first, second = (differs(design, candidate - arms[0], plain) for candidate in arms[1:3])
        yield Figure(f"{design}, reused baseline: false positives %", 100 * second.mean(), high=6)
        yield Figure(f"{design}, reused baseline: the same, after a false one %", 100 * second[first].mean())
        for strict in (True, False):
            label, high = (design, 6) if strict else (f"{design}, left at 5%", math.inf)
            for agents in (2, 4, 8):
                best = arms[arms[:agents].mean(axis=2).argmax(axis=0), np.arange(STUDIES)]
                found = differs(design, arms[-1] - best, EarlierResults(0, agents) if strict else plain)
                yield Figure(
                    f"{label}, best of {agents} reused: false positives %", 100 * found.mean(), high=high
                )
            grown = [
                differs(design, deltas[:, : REUSED_ROUTES * (1 + times)], EarlierResults(times * strict))
                for times in (1, 2, 3)
            ]
            for times in (1, 3):
                rate = 100 * np.any([first, *grown[:times]], axis=0).mean()
                yield Figure(f"{label}, grown {times} times: any false verdict %", rate, high=high)
            rate = 100 * grown[0][close & ~first].mean()
            yield Figure(f"{label}, doubled only after a near miss: false positives %", rate, high=high)
    worst = np.argsort(arms[0], axis=1, kind="stable")[:, : REUSED_ROUTES // 3]
    found = differs("fixed", np.take_along_axis(arms[1] - arms[0], worst, axis=1), plain)
    yield Figure(
        "fixed, only the baseline's worst third of the routes: false positives %", 100 * found.mean()
    )


def running_ahead(name: str) -> Iterator[Figure]:
    """Stuck drives end last. A second agent then meets the stopped study's baseline; all have equal means."""
    design, rng = SimulatedDesign(REUSED_ROUTES), np.random.default_rng(1)
    scores = with_effect(name, 0).draw_alike(rng, STUDIES, REUSED_ROUTES, 3, 2)
    first, stored, again, second = (
        scores[:, :, :2, 0],
        scores[..., 0, 0],
        scores[..., 0, 1],
        scores[..., 2, 0],
    )
    seconds = durations(rng, first)
    for slots in SLOTS:
        studies = [design.drive(*study, slots) for study in zip(first, seconds, strict=True)]
        rate = percent(study.why == "difference" for study in studies)
        yield Figure(f"{slots} slots run ahead: false positives %", rate, high=6)
        for label, taken, high, most_ds in (
            ("its baseline reused", [study.counted for study in studies], 6, 0.15),
            ("were all that ended reused", [study.finished for study in studies], math.inf, math.inf),
        ):
            baseline = np.where(taken, stored, again)
            yield Figure(f"{slots} slots, {label}: episodes taken", float(np.sum(taken)) / STUDIES)
            bias = float((baseline - again).mean())
            yield Figure(f"{slots} slots, {label}: bias in DS", bias, -most_ds, most_ds)
            for then in ("fixed", "four looks"):
                rate = 100 * differs(then, second - baseline, EarlierResults()).mean()
                yield Figure(f"{slots} slots, {label}, {then}: false positives %", rate, high=high)
