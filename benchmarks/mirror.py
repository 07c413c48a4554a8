"""Crossed episodes on the stand-in: are a sham's frames and scores the plain ones, what a tick costs, and memory.

    python -m orchestrator.runtimes.netns python -m benchmarks.mirror sham [Town10HD.xodr ROUTES.xml] [--kind K]...
    python -m orchestrator.runtimes.netns python -m benchmarks.mirror cost [--ticks N] [--rounds N]
    python -m orchestrator.runtimes.netns python -m benchmarks.mirror memory [--ticks N] [--width PX]

`sham` needs the official checkouts in $TEST_CHECKOUTS or beside the project.
"""

import argparse
import contextlib
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.arguments import absolute
from benchmarks.sensor_path import SPECS, STANDING
from routekit.episode.heartbeat import last_beat
from routekit.routes.route_xml import read_routes
from routekit.rules import Limits
from tests.executor_ue5.drives import GRIDLEY, agent_file, episode_of, official_checkouts, setup_of
from tests.routekit.mirror.drives import AGENT, crossed, drive, outcome_of, running, same_ticks
from tests.support import standin

WAYS = list(itertools.product(("executor_ue5", "leaderboard_ue4"), (False, True)))  # harness, bridged
SETTLED_TICKS = 5


def sham(options):
    """Each route plain and mirrored; the routes take the harnesses, with and without the bridge, in turn."""
    routes = [None] * len(WAYS)
    if options.routes:
        routes = read_routes(options.routes)
        routes = [route for route in routes if not options.kind or route.scenarios[0].kind in options.kind]
    failures = 0
    with standin("--map", options.map) as world, standin("--map", options.map) as renderer:
        for route, (harness, bridged) in zip(routes, itertools.cycle(WAYS)):
            traffic = "official" if route else "seeded"
            setup = setup_of(
                AGENT, traffic, official_checkouts(), Limits(max_ticks=options.ticks), bridged=bridged
            )
            episode = episode_of(world, setup, route, town=options.map)
            with tempfile.TemporaryDirectory() as scratch:
                folders = Path(scratch, "plain"), Path(scratch, "sham")
                plain = drive(episode, folders[0], harness=harness)
                mirrored = drive(crossed(episode, renderer), folders[1], harness=harness)
                assert plain.outcome == mirrored.outcome == "scored", (plain.reason, mirrored.reason)
                same = same_ticks(*folders)
            is_equal = outcome_of(plain) == outcome_of(mirrored)
            failures += not is_equal or any(same[name] != plain.ticks for name in ("front", "rear", "lidar"))
            print(
                route.scenarios[0].kind if route else "no scenario",
                harness + " bridged" * bridged,
                f"{mirrored.facts['mirror']['puppets']} puppets",
                f"{sum(each.triggered_s is not None for each in mirrored.scenarios)} triggered",
                f"events {[event.kind.value for event in mirrored.events]}",
                f"score {'equal' if is_equal else 'DIFFERS'}",
                f"identical of {plain.ticks} ticks: {dict(same)}",
                sep="; ",
                flush=True,
            )
    raise SystemExit(failures > 0)


@contextlib.contextmanager
def standing(specs, ticks, is_crossed):
    """An agent at rest in seeded traffic. Gives a function that waits for a tick, and all processes by role."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        agent = agent_file(folder, STANDING.format(specs=specs))
        setup = setup_of(agent, "seeded", limits=Limits(blocked_s=1e6, max_ticks=ticks + 500))
        episode = episode_of(stack.enter_context(standin()), setup)
        if is_crossed:
            episode = crossed(episode, stack.enter_context(standin()))
        servers = sorted(psutil.Process().children(), key=lambda process: process.create_time())
        clients = stack.enter_context(running(episode, folder))

        def reach(tick):
            while last_beat(folder).ticks < tick:
                assert clients["harness"].poll() is None, (folder / "log").read_text()[-2000:]
                time.sleep(0.003)

        processes = dict(zip(("world's server", "rendering server"), servers, strict=False))
        yield reach, processes | {role: psutil.Process(client.pid) for role, client in clients.items()}


def total(process, measure):
    """With its children: a harness forks, to record the agent's inputs."""
    return sum(map(measure, [process, *process.children(recursive=True)]))


def cpu_s(process):
    return sum(process.cpu_times()[:2])


def resident_mb(process):
    return process.memory_info().rss / 1e6


def tick_ms(ticks, is_crossed):
    """Wall time, and the CPU time of each process."""
    with standing(SPECS[:6], ticks, is_crossed) as (reach, processes):
        clocks = []
        for tick in (SETTLED_TICKS, SETTLED_TICKS + ticks):
            reach(tick)
            wall_s, used_s = time.perf_counter(), {role: total(one, cpu_s) for role, one in processes.items()}
            clocks.append({"wall": wall_s, "all CPU": sum(used_s.values()), **used_s})
    return {name: 1000 * (clocks[1][name] - clocks[0][name]) / ticks for name in clocks[0]}


def cost(options):
    rounds = [[tick_ms(options.ticks, way) for way in (False, True)] for _ in range(options.rounds)]
    print(f"{f'ms a tick, median of {options.rounds}':<26}{'plain':>9}{'crossed':>9}")
    for name in rounds[0][1]:
        plain, mirrored = (np.array([each[way].get(name, 0.0) for each in rounds]) for way in (0, 1))
        line = f"{name:<26}{np.median(plain):>9.1f}{np.median(mirrored):>9.1f}"
        if name in ("wall", "all CPU"):
            ratios = mirrored / plain
            line += f"  {np.median(ratios):.2f}x ({ratios.min():.2f} to {ratios.max():.2f})"
        print(line)


def memory(options):
    """Resident memory counts the shared blocks in each process that has touched them."""
    specs = [{**spec, "width": options.width, "height": options.width * 9 // 16} for spec in SPECS]
    with standing(specs, options.ticks, True) as (reach, processes):
        for tick in range(options.ticks // 5, options.ticks + 1, options.ticks // 5):
            reach(tick)
            sizes = (f"{role} {total(one, resident_mb):.1f} MB" for role, one in processes.items())
            print(f"tick {tick}:", ", ".join(sizes), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands, parts = parser.add_subparsers(required=True), {}
    for part, ticks in ((sham, 200), (cost, 40), (memory, 5000)):
        parts[part] = commands.add_parser(part.__name__)
        parts[part].add_argument("--ticks", type=int, default=ticks)
        parts[part].set_defaults(run=part)
    parts[sham].add_argument("map", nargs="?", type=absolute, default=GRIDLEY)
    parts[sham].add_argument("routes", nargs="?", type=Path)
    parts[sham].add_argument("--kind", action="append", help="only the routes with this kind of scenario")
    parts[cost].add_argument("--rounds", type=int, default=3)
    parts[memory].add_argument("--width", type=int, default=160, help="of each of the six cameras")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
