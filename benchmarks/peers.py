"""`orchestrator run` beside the official evaluator: same stand-in, routes, agent and official traffic.

    python -m orchestrator.runtimes.netns python -m benchmarks.peers CHECKOUTS Town10HD.xodr [WORK ...]

WORK is any of episode, study, scenarios, slow and crashes; the default is all five. Both sides run on --python, which
needs the 0.9.15 client and, for scenarios, Python 3.8: on later ones the plain evaluator cannot read them.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.arguments import absolute
from benchmarks.plain_evaluator import AGENT, Outcome, checkout_variables, evaluate
from orchestrator.config.engines import package_folder
from routekit.routes.route_xml import read_routes, routes_xml
from tests.support import orchestrator

HARNESSES = ("leaderboard", "executor")
ROUTE_SETS = package_folder("orchestrator") / "data" / "routes"
PEERS_WAIT_S = 60
CRASH_LIMIT_S = 600  # the peer's restart loop is cut off here, so its ratio is a lower bound


@dataclass
class Bench:
    checkouts: Path
    town: Path
    python: str
    harnesses: list
    seeds: int
    count: int | None

    def routes(self, name="town10hd-20"):
        return read_routes(ROUTE_SETS / name / "routes.xml")[: self.count]

    def ours(self, harness, routes, seeds=1, slots=1, *, env=None, server_args=()):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "routes.xml").write_text(routes_xml(routes))
            config = {"engines": {"ue4": {"python": self.python, "server_args": list(server_args)}}}
            Path(folder, "orchestrator.yaml").write_text(json.dumps(config))
            started = time.monotonic()
            done = orchestrator(
                *("run", "--engine=ue4", "--routes=routes.xml", f"--map={self.town}", f"--agent={AGENT}"),
                *("--traffic=official", f"--harness={harness}", f"--seeds={seeds}", "--reruns=0"),
                *(f"--slots={slots}", "--out=study", "--json"),
                cwd=folder,
                env={**checkout_variables(self.checkouts), **(env or {})},
                timeout=3600,
            )
            seconds = time.monotonic() - started
            assert done.returncode == 0, done.stderr
            scores = {row["id"]: row["baseline"]["runs"] for row in json.loads(done.stdout)["routes"]}
            outcome = Outcome(seconds, scores)
            for file in Path(folder).glob("study/episodes/**/result.json"):
                if record := json.loads(file.read_bytes())["record"]:
                    outcome.add_times(record)
        return outcome

    def peer(self, routes, repetitions=1, *, env=None, **options):
        return evaluate(
            self.checkouts, self.town, routes, repetitions, python=self.python, env=env or {}, **options
        )

    def split_in_two(self, routes, **options):
        with ThreadPoolExecutor() as pool:
            halves = list(pool.map(lambda half: self.peer(routes[half::2], self.seeds, **options), (0, 1)))
        return joined(halves, max)


def joined(outcomes, seconds):
    return Outcome(
        seconds([each.seconds for each in outcomes]),
        {route: runs for outcome in outcomes for route, runs in outcome.scores.items()},
        all(each.finished for each in outcomes),
        sum(each.simulated_s for each in outcomes),
        sum(each.driving_s for each in outcomes),
    )


def show(work, ours, peer):
    pairs = [
        (route, *pair)
        for route, runs in peer.scores.items()
        for pair in zip(runs, ours.scores[route], strict=False)
    ]
    differing = [f"; route {route}: {mine:g}, {theirs:g}" for route, theirs, mine in pairs if theirs != mine]
    over = "" if peer.finished else "over "
    print(
        f"| {work} | {ours.seconds:.1f} s | {over}{peer.seconds:.1f} s | {over}{peer.seconds / ours.seconds:.2f}x "
        f"| {ours.simulated_s:.0f}, {peer.simulated_s:.0f} | {ours.driving_s:.1f}, {peer.driving_s:.1f} "
        f"| {len(pairs) - len(differing)} of {len(pairs)}{''.join(differing)} |",
        flush=True,
    )


def episode(bench):
    """The mean over five routes, each from the command's start to its result."""
    singles = [[route] for route in bench.routes()[:5]]
    peer = joined([bench.peer(one) for one in singles], statistics.mean)
    for harness in bench.harnesses:
        show(
            f"One episode, {harness}",
            joined([bench.ours(harness, one) for one in singles], statistics.mean),
            peer,
        )


def study(bench, route_set="town10hd-20"):
    routes = bench.routes(route_set)
    peer = bench.split_in_two(routes)
    for harness in bench.harnesses:
        work = f"{len(routes)} routes of {route_set} x {bench.seeds} on two slots, {harness}"
        show(work, bench.ours(harness, routes, bench.seeds, 2), peer)


def scenarios(bench):
    study(bench, "town10hd-scenarios-30")


def slow(bench):
    """Six routes, one of them stuck. The runners mostly sleep, so they run side by side."""
    routes = bench.routes()[:6]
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
        ours = bench.ours(
            "leaderboard", bench.routes(), bench.seeds, 2, server_args=[f"--fault-file={faults}"]
        )
        faults.write_text(script)
        peer = bench.split_in_two(
            bench.routes(), server_args=[f"--fault-file={faults}"], limit_s=CRASH_LIMIT_S
        )
    peer.scores = {route: runs for route, runs in peer.scores.items() if len(runs) == bench.seeds}
    show("A study with every tenth episode killing its server", ours, peer)


def main():
    works = {work.__name__: work for work in (episode, study, scenarios, slow, crashes)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("checkouts", "town"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("works", nargs="*", metavar="WORK")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--harness", dest="harnesses", nargs="+", choices=HARNESSES, default=HARNESSES)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--count", type=int, help="only the first so many routes")
    options = vars(parser.parse_args())
    chosen = [works[name] for name in options.pop("works") or works]
    bench = Bench(**options)
    bench.peer(bench.routes()[:1])  # fills its bytecode cache
    print("| Work | Ours | Peer | Ratio | Simulated s | Wall s in drives | Equal scores |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for work in chosen:
        work(bench)


if __name__ == "__main__":
    main()
