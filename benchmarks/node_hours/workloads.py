"""Published Bench2Drive runs as workloads, and the studies that are drawn from them."""

import itertools
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from statistics import median

import numpy as np
from scipy import optimize, special

from orchestrator.analysis.planning import Forecast
from orchestrator.analysis.sizing import register
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.results.episodes import Episode
from orchestrator.results.records import EpisodeScore, Record, parse_record
from orchestrator.results.registration import Registration
from routekit.rules import BENCH2DRIVE

DATA = Path(__file__).parents[3] / "shared/data/results/bench2drive"
FILES = {
    "TF++": "tfpp/merged.json",
    "TCP": "zoo/TCP-only-traj.json",
    "UniAD": "zoo/UniAD-Base.json",
    "VAD": "zoo/VAD.json",
}
HELD_OUT = "VAD"  # nothing may be tuned on it
TUNED_ON = tuple(name for name in FILES if name != HELD_OUT)

SERVER_START_S = 30.0
IMPORT_S = 10.0
CRASH_SHARE = 1 / 20
STALL_S = 20.0
ATTEMPTS = 3
POOL = 100  # routes of a study's route file
DESIGN = Design(stopping="sequential", target_ds=10)
EFFECT_DS = -DESIGN.target_ds
# What planning assumes of the difference between two arms' single runs of a route.
DIFFERENCE_SD = (Assumptions().effect_sd ** 2 + 2 * Assumptions().run_sd ** 2) ** 0.5


@dataclass(frozen=True)
class Drive:
    """A published episode."""

    record: Record
    score: EpisodeScore
    town: str
    load_s: float  # the town, the scenario and the agent's set-up, and the clean-up after it

    @classmethod
    def of(cls, record: Record, load_s: float) -> "Drive":
        return cls(record, parse_record(record), record["town_name"], load_s)


@dataclass(frozen=True)
class Workload:
    name: str
    drives: tuple[Drive, ...]

    @cached_property
    def scores(self) -> np.ndarray:
        return np.array([drive.score.ds for drive in self.drives])

    @cached_property
    def second_arms(self) -> dict[float, np.ndarray]:
        return {effect_ds: self._second_arm(effect_ds) for effect_ds in (EFFECT_DS, 0.0)}

    def _second_arm(self, effect_ds: float) -> np.ndarray:
        """Row i has the chances that, on the route of drive i, it repeats each of the published drives.

        Half is for that same drive and half for all alike. They are then tilted by the gap in score and by its
        square, until the differences have this mean and an SD of DIFFERENCE_SD.
        """
        count = len(self.drives)
        gaps = (self.scores[None, :] - self.scores[:, None]) / DIFFERENCE_SD
        untilted, mean = np.log(np.eye(count) + 1 / count), effect_ds / DIFFERENCE_SD

        def chances(tilt: np.ndarray) -> np.ndarray:
            return special.softmax(untilted + tilt[0] * gaps + tilt[1] * gaps**2, axis=1)

        def misses(tilt: np.ndarray) -> np.ndarray:
            moments = [(chances(tilt) * gaps**power).sum() / count for power in (1, 2)]
            return np.array(moments) - (mean, 1 + mean**2)

        found = optimize.root(misses, [0.0, 0.0])
        if not found.success:
            raise ValueError(
                f"{self.name}: its scores allow no differences with an SD of {DIFFERENCE_SD:.0f} DS"
            )
        return chances(found.x)

    def with_stall_limit(self, stall_s: float) -> "Workload":
        """Each stuck drive ends `stall_s` after its progress did. No score changes, and no other drive is cut.

        Records have no trace, so a stuck car is taken to have got as far as it did at the median pace of the
        agent's completed drives; a blocked one stood still from 60 s before its end at the latest.
        """
        completed = [drive.score for drive in self.drives if drive.score.ending == "completed"]
        s_per_m = median(score.game_s / score.route_length_m for score in completed)

        def limited(drive: Drive) -> Drive:
            score = drive.score
            if score.ending != "stuck":
                return drive
            moving_s = s_per_m * score.route_length_m * score.completion / 100
            if "blocked" in score.status:
                moving_s = score.game_s - BENCH2DRIVE.limits.blocked_s
            kept = min((moving_s + stall_s) / score.game_s, 1.0)
            durations = {"duration_game": kept * score.game_s, "duration_system": kept * score.wall_s}
            return Drive.of({**drive.record, "meta": drive.record["meta"] | durations}, drive.load_s)

        return replace(self, drives=tuple(map(limited, self.drives)))


@cache
def load(name: str) -> Workload:
    records = json.loads((DATA / FILES[name]).read_bytes())["_checkpoint"]["records"]
    records = [record for record in records if record["meta"]["duration_system"] > 0]
    loads = load_times(records)
    return Workload(name, tuple(Drive.of(record, loads[record["town_name"]]) for record in records))


def load_times(records: list[Record]) -> dict[str, float]:
    """By town: the median time from a route's start to the next one's, less its drive.

    A record's `save_name` ends with its start, and a merged file lists each shard's records last to first.
    """

    def start(record: Record) -> float:
        return datetime.strptime(f"2024_{record['save_name'][-14:]}", "%Y_%m_%d_%H_%M_%S").timestamp()

    gaps = defaultdict(list)
    for later, record in itertools.pairwise(records):
        if 0 < (gap_s := start(later) - start(record) - record["meta"]["duration_system"]) < 900:
            gaps[record["town_name"]].append(gap_s)  # outside that range, a shard ended or was restarted
    overall = median(itertools.chain(*gaps.values()))
    return {record["town_name"]: median(gaps[record["town_name"]] or [overall]) for record in records}


def route_ids(count: int = POOL) -> list[str]:
    return [str(number) for number in range(count)]


@cache
def registration_for(sequential: bool, reruns: int) -> Registration:
    """What `orchestrator run` registers for two arms. The fixed design is the peer's."""
    design, routes = (DESIGN, POOL) if sequential else (Design(), fixed_routes())
    return register(
        design, Assumptions(), StudyShape(), dict.fromkeys(route_ids(routes), ""), 1, reruns, ATTEMPTS
    )


@cache
def fixed_routes() -> int:
    """As many as have 80% power with one seed, under the assumptions that size the sequential design."""
    return Forecast("like", Assumptions()).cheapest(DESIGN.target_ds, POOL).routes


class Draw:
    """What each episode of a study would come to, whoever runs it and whenever.

    Its routes are drawn from the workload with replacement. The first arm drives them as published; each other
    arm is modelled. So is each rerun, with no true difference from its episode.
    """

    def __init__(self, workload: Workload, number: int, arms: tuple[str, ...], effect_ds: float = EFFECT_DS):
        self._drives, self._chosen, self._crashes = workload.drives, {}, {}
        rng = np.random.default_rng([number, effect_ds == 0])
        self._routes = rng.integers(len(workload.drives), size=POOL)

        def again(drives: np.ndarray, effect_ds: float) -> np.ndarray:
            thresholds = workload.second_arms[effect_ds][drives].cumsum(axis=1)[:, :-1]
            return (thresholds < rng.random((POOL, 1))).sum(axis=1)

        for place, arm in enumerate(arms):
            first = again(self._routes, effect_ds) if place else self._routes
            self._chosen[arm] = first, again(first, 0.0)
            self._crashes[arm] = rng.random((POOL, 2, ATTEMPTS)) / CRASH_SHARE

    def route(self, route_id: str) -> Drive:
        """The published drive that gives the route its town, its length and its time to load."""
        return self._drives[self._routes[int(route_id)]]

    def score(self, episode: Episode) -> EpisodeScore:
        return self.drive(episode).score

    def drive(self, episode: Episode) -> Drive:
        return self._drives[self._chosen[episode.arm][episode.repeat][int(episode.route_id)]]

    def crash_at(self, episode: Episode, attempt: int) -> float | None:
        """The share of the drive after which the server crashes in that attempt, from 0, if it does."""
        share = float(self._crashes[episode.arm][int(episode.route_id), episode.repeat, attempt])
        return share if share < 1 else None

    def attempt_s(self, episode: Episode, attempt: int) -> float:
        """Loading and driving, until the end or the crash."""
        crash_at = self.crash_at(episode, attempt)
        driven = 1.0 if crash_at is None else crash_at
        return self.route(episode.route_id).load_s + driven * self.score(episode).wall_s
