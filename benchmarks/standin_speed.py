"""The stand-in's own CPU time per job: python -m benchmarks.standin_speed [--map FILE.xodr]"""

import contextlib
import sys
import time

import carla
import psutil

from tests.carla_standin.clients import Session, mounted
from tests.support import CLIENT_VERSION, listening_standin

LIDAR = {"channels": 64, "range": 85, "points_per_second": 600_000}


def cpu_s(server):
    return sum(psutil.Process(server.pid).cpu_times()[:4])


@contextlib.contextmanager
def timed(server, job, count=1):
    before = cpu_s(server)
    yield
    print(f"{job:48} {(cpu_s(server) - before) / count * 1000:7.2f} ms")


def tick(session, count, *measurements):
    for _ in range(count):
        session.world.tick()
        for each in measurements:
            each.get(timeout=60)


def measure(server, port):
    print(f"{'start-up':48} {cpu_s(server) * 1000:7.2f} ms")
    watched = carla.Client("127.0.0.1", port).get_world()
    with timed(server, "a second of waiting, with a client", 3):
        time.sleep(3)
    session = Session(port, watched.get_map().name)
    with timed(server, "load_world", 30):
        for _ in range(30):
            session.world = session.client.reload_world(reset_settings=False)
    cars = [session.car(place) for place in session.world.get_map().get_spawn_points()[:70:7]]
    for car in cars:
        car.enable_constant_velocity(carla.Vector3D(0.02, 0, 0))  # so slowly that they stay in their lanes
    with timed(server, "a tick, 10 moving cars", 4000):
        tick(session, 4000)
    lidar, sweeps = session.listen("lidar.ray_cast", mounted(z=2.5), cars[0], **LIDAR)
    tick(session, 1, sweeps)
    with timed(server, "the same with the leaderboard's lidar", 50):
        tick(session, 50, sweeps)
    lidar.stop()
    mounts = [mounted(z=2.0, yaw=yaw) for yaw in range(0, 360, 60)]
    size = {"image_size_x": 1600, "image_size_y": 900}
    images = [session.listen("camera.rgb", mount, cars[0], **size)[1] for mount in mounts]
    tick(session, 1, *images)
    with timed(server, "the same with six 1600x900 cameras instead", 20):
        tick(session, 20, *images)
    print(f"{'memory':48} {psutil.Process(server.pid).memory_info().rss / 1e6:7.0f} MB")


if __name__ == "__main__":
    with listening_standin("--profile", CLIENT_VERSION, *sys.argv[1:]) as (server, port):
        measure(server, port)
