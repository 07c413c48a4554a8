"""How often the Traffic Manager hangs on the stand-in, with and without its pacing.

Run it with the client under test, in a private network:
python -m orchestrator.runtimes.netns python benchmarks/standin_deadlock.py [--unpaced] [--seconds N]
"""

import argparse
import multiprocessing
import subprocess
import sys
import time

PORT, MANAGER_PORT = 2000, 8000
HUNG_AFTER_S = 5.0
UNPACED = "from carla_standin.pacing import Pacing; Pacing.answered = lambda *_: None; "
SERVE = "from carla_standin.__main__ import main; main()"


def tick_forever(ticks):
    import carla

    client = carla.Client("127.0.0.1", PORT)
    client.get_world().apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
    world = client.reload_world(reset_settings=False)
    client.get_trafficmanager(MANAGER_PORT).set_synchronous_mode(True)
    model = world.get_blueprint_library().find("vehicle.lincoln.mkz_2020")
    for place in world.get_map().get_spawn_points()[:20:10]:
        world.spawn_actor(model, place).set_autopilot(True, MANAGER_PORT)
    while True:
        world.tick()
        ticks.value += 1


def count_hangs(ticks, end):
    hangs = 0
    while time.monotonic() < end:
        client = multiprocessing.Process(target=tick_forever, args=(ticks,))
        client.start()
        seen = -1
        while seen < ticks.value and time.monotonic() < end:
            seen = ticks.value
            time.sleep(HUNG_AFTER_S)
        hangs += ticks.value == seen
        client.kill()
        client.join()
    return hangs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unpaced", action="store_true")
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    command = [sys.executable, "-c", UNPACED * options.unpaced + SERVE, f"--port={PORT}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            ticks = multiprocessing.RawValue("q")
            hangs = count_hangs(ticks, time.monotonic() + options.seconds)
            print(f"{hangs} hangs in {ticks.value} ticks")
        finally:
            server.kill()
