"""How often a client with a Traffic Manager hangs on the stand-in, with and without repeating lost wake-ups.

Each attempt is a new process that loads a town, ticks and shuts down, in the evaluator's order. Many ticks an attempt
test the tick; few test the set-up and the clean-up. Run it with the client under test, in a private network:

python -m orchestrator.runtimes.netns PYTHON -m benchmarks.standin_deadlock [--plain] [--unpaced] [--ticks N]
"""

import argparse
import faulthandler
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections import Counter

import carla

from routekit.trace.model import TICK_S
from routekit.world.client import HOST, make_synchronous
from routekit.world.wake_ups import repeat_lost_wake_ups

PORT, MANAGER_PORT = 2000, 8000
HUNG_AFTER_S = 5.0
UNPACED = "from carla_standin.pacing import Pacing; Pacing.answered = lambda *_: None; "
SERVE = "from carla_standin.__main__ import main; main()"


def attempt(options, ticks, repeated):
    faulthandler.enable()  # shows where an attempt crashed, or hung and was aborted
    watch = None if options.plain else repeat_lost_wake_ups()
    client = carla.Client(HOST, PORT)
    make_synchronous(client.get_world(), TICK_S)
    manager = client.get_trafficmanager(MANAGER_PORT)
    manager.set_synchronous_mode(True)
    manager.set_hybrid_physics_mode(True)
    world = client.reload_world(reset_settings=False)
    make_synchronous(world, TICK_S)
    library = world.get_blueprint_library()
    ego = world.spawn_actor(library.find("vehicle.lincoln.mkz_2020"), world.get_map().get_spawn_points()[0])
    sensor = world.spawn_actor(library.find("sensor.other.collision"), carla.Transform(), ego)
    sensor.listen(lambda _: None)
    for _ in range(options.ticks):
        if options.settings:
            make_synchronous(world, TICK_S)
        else:
            world.tick()
        ticks.value += 1
    sensor.stop()
    sensor.destroy()
    world.tick()
    manager.shut_down()
    repeated.value += watch.repeated if watch else 0
    os._exit(0)


def outcome_of(process, ticks):
    seen = -1
    while process.is_alive() and seen < ticks.value:
        seen = ticks.value
        process.join(HUNG_AFTER_S)
    if process.is_alive():
        os.kill(process.pid, signal.SIGABRT)
        process.join()
        return "hung"
    return "crashed" if process.exitcode else "finished"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", action="store_true", help="the client library as it comes")
    parser.add_argument("--unpaced", action="store_true", help="the stand-in answers ticks at once")
    parser.add_argument("--settings", action="store_true", help="apply_settings in place of each tick")
    parser.add_argument("--ticks", type=int, default=5000, help="per attempt")
    parser.add_argument("--seconds", type=int, default=120)
    options = parser.parse_args()
    command = [sys.executable, "-c", UNPACED * options.unpaced + SERVE, f"--port={PORT}"]
    ticks, repeated = (multiprocessing.RawValue("q") for _ in range(2))
    outcomes, end = Counter(), time.monotonic() + options.seconds
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            while time.monotonic() < end:
                process = multiprocessing.Process(target=attempt, args=(options, ticks, repeated))
                process.start()
                outcomes[outcome_of(process, ticks)] += 1
        finally:
            server.kill()
    print(f"{ticks.value} ticks, {repeated.value} wake-ups repeated; attempts: {dict(outcomes)}")


if __name__ == "__main__":
    main()
