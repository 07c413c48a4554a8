"""`orchestrator run` beside the official evaluator: same stand-in, routes, agent and official traffic.

    python -m orchestrator.runtimes.netns python -m benchmarks.peers CHECKOUTS MAP.xodr [WORK ...]

Needs the 0.9.15 client. WORK is any of episode, study, slow and crashes; the default is all four.
"""

import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.plain_evaluator import AGENT, Outcome, checkout_variables, evaluate
from routekit.routes.route_xml import read_routes, routes_xml
from tests.support import orchestrator

HARNESSES = ("leaderboard", "executor")
SEEDS = 3
PEERS_WAIT_S = 60
CRASH_LIMIT_S = 600  # the peer's restart loop is cut off here, so its ratio is a lower bound


@dataclass
class Bench:
    checkouts: Path
    town: Path
    routes: list

    def ours(self, harness, routes, seeds=1, slots=1, *, env=None, server_args=()):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "routes.xml").write_text(routes_xml(routes))
            config = {"engines": {"ue4": {"server_args": list(server_args)}}}
            Path(folder, "orchestrator.yaml").write_text(json.dumps(config))
            started = time.monotonic()
            done = orchestrator(
                *("run", "--engine=ue4", "--routes=routes.xml", f"--map={self.town}", f"--agent={AGENT}"),
                *("--traffic=official", f"--harness={harness}", f"--seeds={seeds}", "--reruns=0"),
                *(f"--slots={slots}", "--json"),
                cwd=folder,
                env={**checkout_variables(self.checkouts), **(env or {})},
                timeout=3600,
            )
            seconds = time.monotonic() - started
        assert done.returncode == 0, done.stderr
        return Outcome(
            seconds, {row["id"]: row["baseline"]["runs"] for row in json.loads(done.stdout)["routes"]}
        )

    def peer(self, routes, repetitions=1, *, env=None, **options):
        return evaluate(self.checkouts, self.town, routes, repetitions, env=env or {}, **options)

    def split_in_two(self, **options):
        with ThreadPoolExecutor() as pool:
            halves = list(pool.map(lambda half: self.peer(self.routes[half::2], SEEDS, **options), (0, 1)))
        return joined(halves, max)


def joined(outcomes, seconds):
    scores = {route: runs for outcome in outcomes for route, runs in outcome.scores.items()}
    return Outcome(
        seconds([each.seconds for each in outcomes]), scores, all(each.finished for each in outcomes)
    )


def show(work, ours, peer):
    pairs = [
        pair for route, runs in peer.scores.items() for pair in zip(runs, ours.scores[route], strict=False)
    ]
    equal = sum(theirs == mine for theirs, mine in pairs)
    over = "" if peer.finished else "over "
    print(
        f"| {work} | {ours.seconds:.1f} s | {over}{peer.seconds:.1f} s | {over}{peer.seconds / ours.seconds:.2f}x "
        f"| {equal} of {len(pairs)} |",
        flush=True,
    )


def episode(bench):
    """The mean over five routes, each from the command's start to its result."""
    bench.peer(bench.routes[:1])  # fills its bytecode cache
    singles = [[route] for route in bench.routes[:5]]
    peer = joined([bench.peer(one) for one in singles], statistics.mean)
    for harness in HARNESSES:
        show(
            f"One episode, {harness}",
            joined([bench.ours(harness, one) for one in singles], statistics.mean),
            peer,
        )


def study(bench):
    peer = bench.split_in_two()
    for harness in HARNESSES:
        show(f"20 routes x 3 on two slots, {harness}", bench.ours(harness, bench.routes, SEEDS, 2), peer)


def slow(bench):
    """Six routes, one of them stuck. The runners mostly sleep, so they run side by side."""
    routes = bench.routes[:6]
    env = {"LOAD_S": "20", "TICK_S": "0.05", "STUCK_AT": str(routes[2].keypoints[0].x)}
    with ThreadPoolExecutor(2 + len(routes)) as pool:
        ours = pool.submit(bench.ours, "leaderboard", routes, env=env)
        single = pool.submit(bench.peer, routes, env=env)
        jobs = list(pool.map(lambda route: bench.peer([route], env=env, wait_s=PEERS_WAIT_S), routes))
    show("Slow agent, against one evaluator", ours.result(), single.result())
    show(f"Slow agent, against a job a route that waits {PEERS_WAIT_S} s", ours.result(), joined(jobs, sum))


def crashes(bench):
    with tempfile.TemporaryDirectory() as folder:
        faults = Path(folder, "faults")
        script = ("healthy\n" * 9 + "segfault@100\n") * 6
        faults.write_text(script)
        ours = bench.ours("leaderboard", bench.routes, SEEDS, 2, server_args=[f"--fault-file={faults}"])
        faults.write_text(script)
        peer = bench.split_in_two(server_args=[f"--fault-file={faults}"], limit_s=CRASH_LIMIT_S)
    peer.scores = {route: runs for route, runs in peer.scores.items() if len(runs) == SEEDS}
    show("The same, with every tenth episode killing its server", ours, peer)


def main(checkouts, town, *names):
    works = {work.__name__: work for work in (episode, study, slow, crashes)}
    with tempfile.TemporaryDirectory() as folder:
        done = orchestrator("routes", "generate", "--map", town, "--seed", "7", "--out", folder)
        assert done.returncode == 0, done.stderr
        bench = Bench(
            Path(checkouts).resolve(), Path(town).resolve(), read_routes(Path(folder, "routes.xml"))
        )
    print(f"| {bench.town.stem} | Ours | Peer | Ratio | Equal scores |\n|---|--:|--:|--:|--:|")
    for name in names or works:
        works[name](bench)


if __name__ == "__main__":
    main(*sys.argv[1:])
