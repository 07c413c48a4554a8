"""Two ways to talk to a stand-in: the real client library, and bare msgpack for what it would never send."""

import queue
import socket

import carla
import msgpack

from tests.support import client_of

STEP_S = 0.05
# Gridley's avenue runs along +x from x = 194 to 306. These are the eastbound lanes.
INNER_LANE_Y, OUTER_LANE_Y = 181.75, 185.25


def at(x, y=INNER_LANE_Y, z=0.0, **angles):
    return carla.Transform(carla.Location(x, y, z), carla.Rotation(**angles))


def mounted(x=0.0, z=0.0, **angles):
    return at(x, 0.0, z, **angles)


class Session:
    def __init__(self, port, town="Gridley"):
        self.client = client_of(port)
        settings = carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=STEP_S)
        self.client.get_world().apply_settings(settings)
        self.world = self.client.load_world(town, reset_settings=False)
        self.library = self.world.get_blueprint_library()
        self._sensors = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for sensor in self._sensors:
            sensor.stop()

    def spawn(self, pattern, transform, parent=None, **attributes):
        blueprint = min(self.library.filter(pattern), key=lambda each: each.id)
        for name, value in attributes.items():
            blueprint.set_attribute(name, str(value))
        return self.world.spawn_actor(blueprint, transform, attach_to=parent)

    def car(self, transform, **attributes):
        return self.spawn("vehicle.lincoln.*", transform, **attributes)

    def listen(self, name, transform, parent=None, **attributes):
        """A new sensor and the queue of its measurements, after the tick that passes while it connects."""
        sensor, measurements = self.spawn(f"sensor.{name}", transform, parent, **attributes), queue.Queue()
        sensor.listen(measurements.put)
        self._sensors.append(sensor)
        self.run(STEP_S)
        return sensor, measurements

    def measure(self, name, transform, parent=None, **attributes):
        _, measurements = self.listen(name, transform, parent, **attributes)
        self.run(STEP_S)
        return measurements.get(timeout=30)

    def run(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.world.tick()


class Wire:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self._replies = msgpack.Unpacker()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def ask(self, name, *arguments):
        """The reply's error and result."""
        self.socket.sendall(msgpack.packb([0, 1, name, [[False], *arguments]]))
        while (reply := next(self._replies, None)) is None:
            if not (data := self.socket.recv(1 << 20)):
                raise ConnectionResetError
            self._replies.feed(data)
        return reply[2:]

    def call(self, name, *arguments):
        error, ((_, *value),) = self.ask(name, *arguments)
        assert error is None
        return value[0] if value else None

    def spawn_ego(self, x=200.0):
        description = [0, "vehicle.lincoln.mkz_2020", [["role_name", 3, "hero"]]]
        return self.call("spawn_actor", description, [[x, INNER_LANE_Y, 0.0], [0.0, 0.0, 0.0]])[0]
