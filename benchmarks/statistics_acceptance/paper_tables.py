"""Coverage of the descriptive intervals in the paper's tables, through the code that fills those tables."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean

import numpy as np
from scipy import special

from benchmarks import worlds
from benchmarks.statistics_acceptance.figures import Figure
from benchmarks.statistics_acceptance.sites import SITE_SIZES
from orchestrator.analysis.metrics import Sample, mean_score, rate, success_rate
from orchestrator.results.metrics import Measured

STUDIES = 2000  # half as many as elsewhere, since each has twelve intervals
POPULATION, RUNS = 3000, 10  # a made-up world's routes, and the runs of each on each arm
LEAST_COVERAGE = 92.5
# The routes at each site, and the seeds. The routes of a site are more drives of one route, the worst case.
DESIGNS = (([1] * 10, 1), ([1] * 10, 3), ([1] * 30, 2), ([1] * 220, 1), (SITE_SIZES[1], 1))
COLUMNS = ("completion", "penalty", "success", "km", "infractions", "rare")  # then the Driving Score
FAULTS = (
    *("collisions_layout", "collisions_pedestrian", "collisions_vehicle", "outside_route_lanes", "red_light"),
    *("route_dev", "route_timeout", "stop_infraction", "vehicle_blocked"),
)


@cache
def population(name: str) -> np.ndarray:
    """By column, arm, route and run. The rare infraction is running a stop sign, or a red light in the real world."""
    runs = _interfuser() if name == "real" else _made_up(name)
    return np.array([*runs, runs[0] * runs[1]])


def _interfuser() -> np.ndarray:
    """With Epic and with Low rendering."""
    runs = np.zeros((len(COLUMNS), 2, 132, RUNS))
    with worlds.INTERFUSER.open() as file:
        for row in (row for row in csv.DictReader(file) if row["fps"] == "20"):
            completion, faults = float(row["rc"]), sum(int(row[kind]) for kind in FAULTS)
            km = float(row["length_m"]) / 1000 * completion / 100
            values = (
                completion,
                row["penalty"],
                completion >= 100 and not faults,
                km,
                faults,
                row["red_light"],
            )
            runs[:, 1 - int(row["high_quality"]), int(row["route"]), int(row["rep"])] = list(
                map(float, values)
            )
    return runs


def _made_up(name: str) -> np.ndarray:
    """The mishaps of `worlds.MadeUp`, on routes of many lengths. One collision brings on more."""
    rng, shape = np.random.default_rng(0), (2, POPULATION, RUNS)
    change = rng.normal(0.3, 1, (POPULATION, 1)) * np.array([-0.5, 0.5])[:, None, None]
    stuck, collided = (
        rng.random(shape) < special.ndtr(rng.normal(mean, sd, (POPULATION, 1)) + change)
        for mean, sd in zip(*worlds.AGENTS[name], strict=True)
    )
    completion = np.where(stuck, rng.uniform(10, 60, (POPULATION, 1)), 100)
    collisions, rare = (
        collided * rng.geometric(0.6, shape),
        rng.random(shape) < rng.beta(0.1, 5, (POPULATION, 1)),
    )
    faults = collisions + stuck + rare
    km = rng.lognormal(np.log(0.15), 0.5, (POPULATION, 1)) * completion / 100
    return np.array([completion, 0.6**collisions * 0.8**rare, faults == 0, km, faults, rare], dtype=float)


def figures_of(means: np.ndarray, sites: Sequence[int]) -> Iterator[tuple[str, Measured]]:
    """From means by column, arm and route."""
    for row, weights in (("second arm", [1]), ("difference", [-1, 1])):
        completion, penalty, success, km, infractions, rare, ds = means[:, -len(weights) :]
        sample = Sample(weights, sites, completion, penalty, success, km, {})
        yield f"Driving Score, {row}", mean_score(sample, ds, 100)
        yield f"route completion, {row}", mean_score(sample, completion, 100)
        yield f"infraction score, {row}", mean_score(sample, penalty, 1)
        yield f"success rate, {row}", success_rate(sample)
        yield f"infractions per km, {row}", rate(sample, infractions)
        yield f"a rare infraction per km, {row}", rate(sample, rare)


def paper_intervals(name: str) -> Iterator[Figure]:
    runs = population(name)
    truth = {label: found.value for label, found in figures_of(runs.mean(axis=-1), ())}
    for sizes, seeds in DESIGNS:
        rng, site_of = np.random.default_rng([len(sizes), seeds]), np.repeat(range(len(sizes)), sizes)
        sites, covered = site_of.tolist() if len(sizes) < len(site_of) else [], defaultdict(list)
        for _ in range(STUDIES):
            routes = rng.integers(runs.shape[2], size=len(sizes))[site_of, None]
            drawn = rng.integers(RUNS, size=(2, len(routes), seeds))
            for label, found in figures_of(runs[:, [[[0]], [[1]]], routes, drawn].mean(axis=-1), sites):
                assert found.low is not None and found.high is not None
                covered[label].append(found.low <= truth[label] <= found.high)
        design = f"{len(site_of)} routes" + f" at {len(sizes)} sites" * bool(sites) + f" x {seeds}"
        for label, events in covered.items():
            yield Figure(f"{design}: {label}: coverage %", 100 * fmean(events), LEAST_COVERAGE)
