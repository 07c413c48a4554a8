"""Screen generated scenario routes with an expert and a careless driver, and write the set of those that pass.

    python -m orchestrator.runtimes.netns python -m benchmarks.site_screening OUT MAP.xodr \\
        --ue4-python EXE --ue5-python EXE [--workers N]

Needs the checkouts garage and carla in $TEST_CHECKOUTS, and PDM-Lite's packages in both interpreters. Repeating the
command resumes it. The set goes to OUT/set, and does not depend on the number of workers. A route is kept if:

1. Where the kind is a hazard, a driver that ignores other road users has a lower infraction penalty with the
   scenario than without, leaving out minimum speed. It drives for 25 s on the 0.9.15 profile, at up to three
   speeds, on empty roads unless the kind needs traffic.
2. PDM-Lite completes it within 45 s, with the scenario triggered and no infraction but minimum speed, on both
   profiles, in official traffic with matching models, and with 0.10.0's steering curve undone.
"""

import argparse
import contextlib
import itertools
import os
import queue
import subprocess
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.arguments import absolute
from orchestrator.config.agent import hosted_agent
from orchestrator.config.agent_profile import resolve_profile
from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.engines import load_profile
from orchestrator.routes.matching import MatchedRoute
from orchestrator.routes.placing.balance import balanced
from orchestrator.routes.placing.proposals import Proposals
from orchestrator.routes.placing.scenario_set import scenario_set
from orchestrator.routes.scenario_kinds import published_kinds
from orchestrator.routes.site_groups import route_sites
from routekit.episode.file import Agent, Checkouts, Setup
from routekit.episode.result import AttemptResult
from routekit.events import Kind
from routekit.files import text_hash
from routekit.rules import LEADERBOARD_2_0, Limits
from tests.executor_ue5.drives import episode_of, planner
from tests.support import ROOT, checkout, standin

ROUTES = 120
SEEDS = range(42, 50)  # of the generator: each offers every place again, with other parameters
TRAFFIC_SEED = 1000  # no study's, unless it asks for a thousand seeds
CARELESS_TICKS, EXPERT_TICKS = 500, 900
CARELESS_MPS = (8.3, 6.0, 11.0)
GIVE_UP_AFTER = 6  # of a kind's routes in a row that the expert fails; one that never reaches it counts half
EVEN_UP_TO = 70  # routes, with kinds kept even. After that they get equal tries, which costs less.
BATCH = 10  # routes that are chosen before any of their results is known
ATTEMPTS = 2

NOT_HAZARDS = {"ControlLoss", "PriorityAtJunction"}  # no other road user gets in the ego's way
# Those that every checkout has, and that 0.10.0 can play.
KINDS = sorted(
    k for k, row in published_kinds().items() if not row.bench2drive and "bicycle" not in row.models
)
PRELOADED = (
    "torch",
    "torch.nn.functional",
    "cv2",
    "scipy.integrate",
    "scipy.interpolate",
    "shapely.geometry",
)
PRELOADED += ("networkx", "py_trees")
KEPT, HARMLESS, UNPLAYED = "kept", "harmless", "not played"


@dataclass(frozen=True, eq=False)
class Candidate:
    pair: MatchedRoute
    kind: str
    site: str

    @property
    def route(self):
        return self.pair.baseline.route


class Simulator:
    """One engine's stand-in and executor. Both are replaced after a failed attempt, as the host would."""

    def __init__(self, engine, python, town):
        self._engine, self._python, self._town = engine, python, town
        self._running, self._port = contextlib.ExitStack(), None

    def _start(self):
        server = standin("--map", self._town, "--profile", load_profile(self._engine).version)
        self._port = self._running.enter_context(server)
        environment = {
            **os.environ,
            "PYTHONPATH": str(ROOT),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [self._python, "-m", "benchmarks.fork_server", *PRELOADED]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._executor = self._running.enter_context(
            subprocess.Popen(command, env=environment, text=True, **pipes)
        )

    def stop(self):
        self._running.close()
        self._port = None

    def result(self, out, setup, route):
        """The stored result of this drive, or a new one. None if it failed every time."""
        what = self._engine, Path(setup.agent.source).name, setup.agent.config, setup.traffic, setup.limits
        key = text_hash(repr((*what, route.keypoints, route.scenarios)))[:16]
        for attempt in range(ATTEMPTS):
            folder = out / "drives" / f"{key}-{attempt}"
            if not (folder / "ended").exists():
                self._drive(folder, setup, route)
            result = AttemptResult.read(folder)
            if result and result.outcome == "refused":
                raise SystemExit(f"{folder}: {result.reason}")
            if result and result.outcome == "scored":
                return result
        return None

    def _drive(self, folder, setup, route):
        if self._port is None:
            self._start()
        episode_of(self._port, setup, route, self._engine, self._town, TRAFFIC_SEED).write(folder)
        print(folder, file=self._executor.stdin, flush=True)
        if int(self._executor.stdout.readline()):
            self.stop()
        (folder / "ended").touch()


class Screen:
    """Judges one candidate at a time, the cheapest drive first."""

    def __init__(self, options):
        self._out, garage = options.out, checkout("garage")
        self.engines = {
            "ue4": Simulator("ue4", options.ue4_python, options.map),
            "ue5": Simulator("ue5", options.ue5_python, options.map),
        }
        folders = garage / "leaderboard", garage / "scenario_runner", checkout("carla/PythonAPI/carla")
        checkouts = Checkouts(*map(str, folders))
        expert = AgentConfig(file=str(garage / "team_code/autopilot.py"), profile="carla_garage", track="MAP")
        self._expert = Setup(
            hosted_agent(expert, resolve_profile(expert, folders[0]), checkouts),
            checkouts,
            "official",
            LEADERBOARD_2_0.name,
            Limits(max_ticks=EXPERT_TICKS, min_stop_extent_m=0.5),
            linear_steering=True,
            match_models=True,
        )

    def verdict(self, candidate):
        if candidate.kind not in NOT_HAZARDS and (flaw := self._careless_flaw(candidate)):
            return flaw
        for name in ("ue5", "ue4"):
            result = self.engines[name].result(self._out, self._expert, candidate.route)
            if flaw := expert_flaw(result):
                return f"expert on {name}: {flaw}"
        return KEPT

    def _careless_flaw(self, candidate):
        for speed_mps in CARELESS_MPS:
            setup = replace(
                self._expert,
                agent=Agent(str(ROOT / "benchmarks/careless_agent.py"), str(speed_mps)),
                traffic="official" if published_kinds()[candidate.kind].needs_traffic else "none",
                limits=replace(self._expert.limits, max_ticks=CARELESS_TICKS),
            )
            played = self.engines["ue4"].result(self._out, setup, candidate.route)
            if played is None:
                return UNPLAYED
            if penalty(played) < 1:
                bare = self.engines["ue4"].result(self._out, setup, replace(candidate.route, scenarios=()))
                if bare and penalty(played) < penalty(bare):
                    return None
        return HARMLESS


def infractions(result):
    return [event for event in result.events if event.kind is not Kind.MIN_SPEED]


def penalty(result):
    return LEADERBOARD_2_0.penalty(infractions(result))


def expert_flaw(result):
    if result is None:
        return UNPLAYED
    if infractions(result):
        return infractions(result)[0].kind.value
    if result.ending != "completed":
        return result.ending
    return "never triggered" if any(scenario.triggered_s is None for scenario in result.scenarios) else None


def candidates_of(town, kinds):
    proposals = Proposals(town.stem, {"map": planner(town)})
    found = {}
    for seed, kind in itertools.product(SEEDS, KINDS):
        for pair in proposals.of(kind, seed):
            found.setdefault(repr(pair.baseline.route), (pair, kind))
    routes = [replace(pair.baseline.route, id=str(number)) for number, (pair, _) in enumerate(found.values())]
    sites = route_sites(routes)
    every = [Candidate(*entry, sites[route.id]) for entry, route in zip(found.values(), routes, strict=True)]
    return [candidate for candidate in every if candidate.kind in kinds]


def next_batch(candidates, verdicts):
    """From the kinds with the fewest routes, those at the sites with the fewest. A kind has a site only once."""
    kept = [candidate for candidate, verdict in verdicts.items() if verdict == KEPT]
    per_kind, taken = Counter(c.kind for c in kept), {(c.kind, c.site) for c in kept}
    load, in_a_row, misses = Counter(c.site for c in kept), Counter(), Counter()
    for candidate, verdict in verdicts.items():
        if verdict == KEPT:
            in_a_row[candidate.kind] = 0
            continue
        misses[candidate.kind, candidate.site] += 1
        in_a_row[candidate.kind] += 1 if verdict.startswith("expert") else 0.5
        if verdict.startswith("expert"):
            load[candidate.site] += 0.5
    untried = [
        c
        for c in candidates
        if c not in verdicts and (c.kind, c.site) not in taken and in_a_row[c.kind] < GIVE_UP_AFTER
    ]

    tries = Counter(c.kind for c in verdicts)

    def rank(c):
        if len(kept) >= EVEN_UP_TO:
            return tries[c.kind], misses[c.kind, c.site] + load[c.site] + c.pair.length_m // 30
        first = per_kind[c.kind] == 0  # a kind's first route owes nothing to the other kinds' results
        crowding = 0 if first else load[c.site]
        return per_kind[c.kind], misses[c.kind, c.site] + crowding, c.pair.length_m // 30

    batch = []
    while untried and len(batch) < min(BATCH, ROUTES - len(kept)):
        batch.append(min(untried, key=rank))
        load[batch[-1].site] += 1
        untried = [c for c in untried if c.kind != batch[-1].kind]
    return batch


def screen(candidates, options):
    """Each tried candidate's verdict, in the order of trying."""
    screens, idle, verdicts = [Screen(options) for _ in range(options.workers)], queue.SimpleQueue(), {}
    for one in screens:
        idle.put(one)

    def judge(candidate):
        one = idle.get()
        try:
            return one.verdict(candidate)
        finally:
            idle.put(one)

    with contextlib.ExitStack() as stack:
        for one in screens:
            for simulator in one.engines.values():
                stack.callback(simulator.stop)
        pool = stack.enter_context(ThreadPoolExecutor(options.workers))
        while batch := next_batch(candidates, verdicts):
            for candidate, verdict in zip(batch, pool.map(judge, batch), strict=True):
                verdicts[candidate] = verdict
                x, y, *_ = candidate.route.scenarios[0].trigger
                print(f"{candidate.kind} at {x}, {y}, {candidate.pair.length_m:.0f} m: {verdict}", flush=True)
    return verdicts


def tally(verdicts):
    by_kind = defaultdict(Counter)
    for candidate, verdict in verdicts.items():
        by_kind[candidate.kind][verdict] += 1
        by_kind["all"][verdict] += 1
    return {kind: dict(sorted(counts.items())) for kind, counts in sorted(by_kind.items())}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=absolute)
    parser.add_argument("map", type=absolute)
    parser.add_argument("--ue4-python", required=True)
    parser.add_argument("--ue5-python", required=True)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", default=KINDS, choices=KINDS, metavar="KIND")
    options = parser.parse_args()
    verdicts = screen(candidates_of(options.map, options.kinds), options)
    kept = [candidate.pair for candidate, verdict in verdicts.items() if verdict == KEPT]
    order = balanced([pair.baseline.route for pair in kept], len(kept))
    origin = {"screening": tally(verdicts)}
    for kind, counts in origin["screening"].items():
        print(f"{kind:<34}" + ", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
    if kept:
        route_set = scenario_set(
            [kept[position] for position in order], {"map": planner(options.map)}, origin
        )
        print(*route_set.write(options.out / "set", [], force=True), sep="\n")


if __name__ == "__main__":
    main()
