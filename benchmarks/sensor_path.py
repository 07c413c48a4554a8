"""Six 1600x900 cameras and a lidar: the executor's sensor path beside the official wrapper's, and its memory.

    python -m orchestrator.runtimes.netns python -m benchmarks.sensor_path [--ticks N] [--memory-ticks N]

The comparison needs the official checkouts in $TEST_CHECKOUTS or beside the project.
"""

import argparse
import os
import sys
import tempfile
import time
import timeit
from pathlib import Path
from types import SimpleNamespace

import carla
import psutil

from routekit.episode.heartbeat import last_beat
from routekit.rules import Limits
from routekit.world.sensors import SensorRig
from routekit.world.upstream import data_provider, game_time, provide_modules
from tests.executor_ue5.drives import agent_file, episode_of, official_checkouts, setup_of, start
from tests.support import standin

POSE = {"x": 0.0, "y": 0.0, "z": 1.6, "roll": 0.0, "pitch": 0.0, "yaw": 0.0}
CAMERA = {**POSE, "type": "sensor.camera.rgb", "width": 1600, "height": 900, "fov": 70}
SPECS = [
    *({**CAMERA, "id": f"camera{n}", "yaw": 60.0 * n} for n in range(6)),
    {**POSE, "type": "sensor.lidar.ray_cast", "id": "lidar"},
]

# The body of an agent that stands still. It keeps its last frames, as agents with a history do.
STANDING = """
def sensors(self): return {specs!r}
def run_step(self, data, time_s):
    self.history = [data, *getattr(self, "history", [])[:1]]
    return carla.VehicleControl()
"""


def official_path(world, ego):
    from leaderboard.autoagents.agent_wrapper import AgentWrapper
    from leaderboard.envs.sensor_interface import SensorInterface

    agent = SimpleNamespace(sensors=lambda: SPECS, sensor_interface=SensorInterface())
    wrapper = AgentWrapper(agent)
    wrapper.setup_sensors(ego)
    return agent.sensor_interface.get_data, wrapper.cleanup


def executor_path(world, ego):
    """Ends in the checkout's own SensorInterface too, as it does for a user with checkouts."""
    from leaderboard.envs.sensor_interface import SensorInterface

    rig, interface = SensorRig(world, ego, SPECS), SensorInterface()
    for spec in SPECS:
        interface.register_sensor(spec["id"], spec["type"], rig.actors[spec["id"]])

    def read(frame):
        for name, payload in rig.read(frame, game_time().get_time()).items():
            interface.update_sensor(name, payload, frame)
        return interface.get_data(frame)

    return read, rig.close


def bare_socket(world, ego):
    """The client library's own share, which no Python code can avoid: the data is received and dropped."""
    rig = SensorRig(world, ego, SPECS)

    def read(frame):
        for _ in SPECS:
            rig._arrivals.get()

    return read, rig.close


def measure(path, world, ego, ticks):
    """Milliseconds a tick: this process's CPU outside `world.tick`, which spins, and wall time in all."""
    read, close = path(world, ego)
    for _ in range(10):
        read(world.tick())
    spun_s, cpu_s, wall_s = 0.0, time.process_time(), time.perf_counter()
    for _ in range(ticks):
        before_s = time.thread_time()
        frame = world.tick()
        spun_s += time.thread_time() - before_s
        read(frame)
    cpu_s, wall_s = time.process_time() - cpu_s - spun_s, time.perf_counter() - wall_s
    close()
    return 1000 * cpu_s / ticks, 1000 * wall_s / ticks


def replay(world, ego, ticks):
    """CPU milliseconds a tick from the client's callbacks to the agent's dict, on one frame's real data."""
    from leaderboard.envs.sensor_interface import CallBack, SensorInterface

    rig, theirs, ours = SensorRig(world, ego, SPECS), SensorInterface(), SensorInterface()
    frame = world.tick()
    arrivals = [rig._arrivals.get() for _ in SPECS]
    callbacks = {spec["id"]: CallBack(spec["id"], spec["type"], None, theirs) for spec in SPECS}
    for spec in SPECS:
        ours.register_sensor(spec["id"], spec["type"], None)

    def official():
        for name, measurement in arrivals:
            callbacks[name](measurement)
        theirs.get_data(frame)

    def executor():
        for arrival in arrivals:
            rig._arrive(*arrival)
        for name, payload in rig.read(frame, 0.0).items():
            ours.update_sensor(name, payload, frame)
        ours.get_data(frame)

    spent = [min(timeit.repeat(path, timer=time.thread_time, number=ticks)) for path in (official, executor)]
    rig.close()
    return [1000 * seconds / ticks for seconds in spent]


def compare(port, ticks):
    provide_modules(official_checkouts())
    client = carla.Client("127.0.0.1", port)
    world = client.get_world()
    world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
    data_provider().set_world(world)
    car = world.get_blueprint_library().filter("vehicle.*")[0]
    ego = world.spawn_actor(car, world.get_map().get_spawn_points()[0])
    paths = (official_path, executor_path, bare_socket)
    rounds = [[measure(path, world, ego, ticks) for path in paths] for _ in range(3)]
    best = [tuple(map(min, zip(*column, strict=True))) for column in zip(*rounds, strict=True)]
    print(f"{'ms a tick, best of 3':<22}{'client CPU':>12}{'wall':>8}")
    for path, (cpu_ms, wall_ms) in zip(paths, best, strict=True):
        print(f"{path.__name__:<22}{cpu_ms:>12.1f}{wall_ms:>8.1f}")
    print(f"{'official / executor':<22}{best[0][0] / best[1][0]:>11.1f}x{best[0][1] / best[1][1]:>7.1f}x")
    official_ms, executor_ms = replay(world, ego, ticks)
    print(
        f"callback to agent: official {official_ms:.2f} ms, executor {executor_ms:.2f} ms, "
        f"{official_ms / executor_ms:.0f}x"
    )


def watch_memory(port, ticks):
    """A whole episode, trace included, with an agent that stands still in seeded traffic."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        agent = agent_file(folder, f"def sensors(self): return {SPECS!r}")
        setup = setup_of(agent, "seeded", limits=Limits(blocked_s=1e6, max_ticks=ticks + 50))
        episode_of(port, setup).write(folder)
        harness = start(folder)
        for mark in range(ticks // 5, ticks + 1, ticks // 5):
            while last_beat(folder).ticks < mark:
                assert harness.poll() is None, (folder / "log").read_text()[-2000:]
                time.sleep(0.05)
            print(f"tick {mark}: {psutil.Process(harness.pid).memory_info().rss / 1e6:.0f} MB", flush=True)
        harness.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=60)
    parser.add_argument("--memory-ticks", type=int, default=5000)
    options = parser.parse_args()
    if options.memory_ticks:
        with standin() as port:
            watch_memory(port, options.memory_ticks)
    if options.ticks:
        with standin() as port:
            compare(port, options.ticks)
    sys.stdout.flush()
    os._exit(0)  # the client can abort while the interpreter shuts down


if __name__ == "__main__":
    main()
