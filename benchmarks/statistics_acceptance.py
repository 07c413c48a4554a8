"""Error rates, coverage and power of the production statistics, over seeded simulated studies.

python -m benchmarks.statistics_acceptance     exits 1 if a figure misses its bound
python -m benchmarks.statistics_acceptance typical shared_sites     only these worlds and checks
"""

import bisect
import itertools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from benchmarks import worlds
from benchmarks.running_ahead import SimulatedDesign, durations
from benchmarks.worlds import World, identical_arms, with_effect
from orchestrator.analysis.bands import Band, bands, noise_band
from orchestrator.analysis.drift import ALARM_P, drift
from orchestrator.analysis.effects import family
from orchestrator.analysis.inference import ALPHA, MIN_ROUTES, Estimate, like_these_routes, on_these_routes
from orchestrator.analysis.looks import DecisionRule, early_stop, four_looks
from orchestrator.analysis.planning import Forecast
from orchestrator.analysis.sizing import SEQUENTIAL_RERUN_ROUTES
from orchestrator.config.design import DEFAULT_MARGIN_DS, Assumptions, Estimand, StudyShape
from orchestrator.results.comparison import ArmResults
from orchestrator.results.registration import EarlierResults, Look

STUDIES = 4000
DESIGNS = ((10, 3), (20, 3), (50, 3), (220, 1))
MOST_ROUTES = 130
FAMILIES = {"2 x 2": StudyShape(2, 2), "four checkpoints": StudyShape(4, 1)}
# Routes, seeds, and how many of the routes get a rerun. With one seed and no rerun there is no band.
BAND_DESIGNS = ((10, 2, 10), (10, 3, 0), (20, 3, 20), (50, 3, 0), (20, 1, 20), (62, 1, 10), (220, 1, 10))
ROUTES_A_BAND_FIGURE = 60_000
# The routes at each site. The second is one route of each kind on Town10HD, and the third Bench2Drive's 220.
SITE_SIZES = (
    (12, 10, 8, 8, 6, 6, 6, 5, 5, 5, *[4] * 4, *[3] * 6, *[2] * 5, *[1] * 5),
    (9, 7, 7, 6, 4, 3, 2, 2, 2, 1, 1, 1),
    (4, *[3] * 4, *[2] * 14, *[1] * 176),
)
SITE_SHARES = (0.0, 0.5, 1.0)
REUSED_ROUTES = 60  # of the first study, and added each time that it grows
SLOTS = (12, 32)


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def passes(self) -> bool:
        return self.low <= self.value <= self.high

    def __str__(self) -> str:
        bounds = [f">= {self.low:g}"] * math.isfinite(self.low) + [f"<= {self.high:g}"] * math.isfinite(
            self.high
        )
        return (
            f"{self.name:<84}{self.value:7.2f}  {', '.join(bounds):<16}{'' if self.passes else 'MISSED'}"
        ).rstrip()


def draw(world: World, routes: int, seeds: int, fresh: bool = False) -> worlds.Studies:
    return world.draw(np.random.default_rng([routes, seeds, *[1] * fresh]), STUDIES, routes, seeds)


def estimate(estimand: Estimand, scores: np.ndarray) -> Estimate:
    """One study's, from its scores by route, arm and seed."""
    if estimand == "these":
        found = on_these_routes(scores.swapaxes(0, 1).tolist())
    else:
        found = like_these_routes((scores[:, 1] - scores[:, 0]).mean(axis=1).tolist())
    assert found
    return found


def percent(events: Iterator[bool]) -> float:
    return 100 * fmean(events)


def covers(found: Estimate, truth: float, alpha: float = ALPHA) -> bool:
    low, high = found.interval(alpha)
    return low <= truth <= high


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


def at_sites(world: World, sizes: Sequence[int], share: float) -> np.ndarray:
    """Differences by study and route."""
    scores = worlds.draw_at_sites(world, np.random.default_rng(sizes), STUDIES, sizes, share)
    return np.diff(scores, axis=2)[..., 0, 0]


def last_looks(
    looks: Sequence[Look], deltas: np.ndarray, sites: Sequence[int]
) -> list[tuple[Estimate, float]]:
    """Each study's estimate and threshold at the look that stops it. Empty `sites` ignores them."""
    looks = [look for look in looks if not sites or len(set(sites[: look.routes])) >= MIN_ROUTES]
    stopped = []
    for study in deltas.tolist():
        for look in looks:
            found = like_these_routes(study[: look.routes], sites[: look.routes])
            if look is looks[-1] or early_stop([found], look, DEFAULT_MARGIN_DS):
                break
        assert found
        stopped.append((found, look.alpha))
    return stopped


def site_designs(sizes: Sequence[int]) -> Iterator[tuple[str, Sequence[Look], np.ndarray]]:
    """Each with its name, its looks and its order of the routes."""
    routes = sum(sizes)
    yield "fixed", [Look(routes, 1, ALPHA)], np.arange(routes)
    if sizes is SITE_SIZES[0]:
        looks, place_at_site = four_looks("like", routes, 1), np.concatenate([range(size) for size in sizes])
        yield "four looks, sites in turn", looks, np.argsort(place_at_site, kind="stable")
        yield "four looks, shuffled", looks, np.random.default_rng(0).permutation(routes)


def shared_sites(name: str) -> Iterator[Figure]:
    """One seed a route, under the bounds of independent routes; and the same studies with the sites ignored."""
    balanced, worse = with_effect(name, 0), with_effect(name, -10)
    truth = worse.effect
    for sizes, share in itertools.product(SITE_SIZES, SITE_SHARES):
        null, changed = (at_sites(world, sizes, share) for world in (balanced, worse))
        for design, looks, order in site_designs(sizes):
            label = f"{sum(sizes)} routes at {len(sizes)} sites, share {share:g}, {design}"
            for sites in (np.repeat(range(len(sizes)), sizes)[order].tolist(), []):
                named = label if sites else f"{label}, ignored"
                high, low = (6, 92.5) if sites else (math.inf, -math.inf)
                rate = percent(one.p <= alpha for one, alpha in last_looks(looks, null[:, order], sites))
                yield Figure(f"{named}: false positives %", rate, high=high)
                found = last_looks(looks, changed[:, order], sites)
                yield Figure(f"{named}: coverage %", percent(covers(one, truth, a) for one, a in found), low)
                yield Figure(f"{named}: power %", percent(one.p <= alpha for one, alpha in found))


def unchanged_panels(name: str, runs: int) -> np.ndarray:
    """Scores by study, route and run. Real runs are not reused, and come from any of the 14 settings."""
    if name != "real":
        return draw(identical_arms(name), 20, runs).scores[:, :, 0]
    rng = np.random.default_rng(runs)
    settings = rng.choice(list(worlds.interfuser().values()), STUDIES)
    return np.array([rng.permutation(rng.choice(s, 20, replace=False), axis=1)[:, :runs] for s in settings])


def arm_bands(panel: np.ndarray, seeds: int, rerun_routes: int) -> list[Band]:
    """From scores by route and run. The run after the seeds is the first seed's rerun, on the first routes."""
    rows = dict(zip(map(str, range(len(panel))), panel.tolist(), strict=True))
    same_seed = {
        route: runs[:1] + runs[seeds : seeds + (int(route) < rerun_routes)] for route, runs in rows.items()
    }
    return [
        band for band in bands({route: runs[:seeds] for route, runs in rows.items()}, same_seed, {}) if band
    ]


def outside_noise_band(
    first: np.ndarray, second: np.ndarray, seeds: int, rerun_routes: int
) -> Iterator[bool]:
    deltas = (second - first)[:, :seeds].mean(axis=1).tolist()
    for delta, *both in zip(
        deltas, *(arm_bands(arm, seeds, rerun_routes) for arm in (first, second)), strict=True
    ):
        low, high = noise_band(*both)
        yield not low <= delta <= high


def bands_and_flags(name: str) -> Iterator[Figure]:
    for runs in (2, 3, 4):
        held, flagged, narrowest = [], [], math.inf
        for panel in unchanged_panels(name, 2 * runs):
            for band, further in zip(arm_bands(panel, runs, 0), panel[:, runs].tolist(), strict=True):
                held.append(band.low <= further <= band.high)
                narrowest = min(narrowest, band.high - band.low)
            flagged += outside_noise_band(panel[:, :runs], panel[:, runs:], runs, 0)
        yield Figure(f"band from {runs} runs: holds the next run %", 100 * fmean(held), low=94)
        yield Figure(f"band from {runs} runs: narrowest", narrowest, low=1)
        yield Figure(f"{runs} runs an arm: routes flagged with no change %", 100 * fmean(flagged), high=4)


def noise_bands(name: str) -> Iterator[Figure]:
    for routes, seeds, rerun_routes in BAND_DESIGNS:
        studies = draw(identical_arms(name), routes, seeds + 1).scores[: ROUTES_A_BAND_FIGURE // routes]
        rate = percent(
            out for s in studies for out in outside_noise_band(s[:, 0], s[:, 1], seeds, rerun_routes)
        )
        yield Figure(
            f"{routes}x{seeds}, {rerun_routes} reruns: routes outside their noise band %", rate, high=6
        )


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


def alarms(baselines: np.ndarray, nights: np.ndarray) -> Iterator[bool]:
    for seed, (baseline, night) in enumerate(zip(baselines, nights, strict=True)):
        names = list(map(str, range(len(night))))
        test = drift(
            dict(zip(names, baseline.tolist(), strict=True)), dict(zip(names, night, strict=True)), seed
        )
        yield test is not None and test.p <= ALARM_P


def drift_alarm(name: str) -> Iterator[Figure]:
    """A first pass of 20 routes. The real runs are ten, so there the baseline has nine nights."""
    panels = unchanged_panels(name, 11)
    yield Figure(
        "drift: false alarms a night %", percent(alarms(panels[..., :-1], panels[..., -1])), high=1.2
    )
    scores = draw(with_effect(name, -10), 20, 10).scores
    rate = percent(alarms(scores[:, :, 0], scores[:, :, 1, 0]))
    yield Figure("drift: -10 found on the first night %", rate, low=45 if name == "typical" else -math.inf)


CHECKS = (
    fixed_designs,
    equivalence,
    sequential_designs,
    planned_power,
    shared_sites,
    families,
    reuse,
    running_ahead,
    bands_and_flags,
    noise_bands,
    drift_alarm,
)


def main() -> int:
    missed, checks = 0, {check.__name__: check for check in CHECKS}
    if unknown := set(sys.argv[1:]) - {*worlds.NAMES, *checks}:
        sys.exit(f"{', '.join(unknown)}: should be among {', '.join([*worlds.NAMES, *checks])}")
    for name in [word for word in sys.argv[1:] if word not in checks] or worlds.NAMES:
        print(f"\n{name} world, {STUDIES} studies a figure")
        for check in [checks[word] for word in sys.argv[1:] if word in checks] or CHECKS:
            for figure in check(name):
                print(figure, flush=True)
                missed += not figure.passes
    print(
        f"\n{missed} missed"
        + ("" if "real" in worlds.NAMES else f"; no real world without {worlds.INTERFUSER}")
    )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
