"""When a sensor measures, and the sensors that need no arrays: collision, GNSS and IMU."""

import math
import random

import msgpack

from carla_standin.actors import Actor
from carla_standin.faults import Kind
from carla_standin.physics import GRAVITY_MPS2
from carla_standin.wire import SensorType
from carla_standin.world import World

Payload = tuple[bytes, ...]  # in parts, so that an image is copied only once


class Sensor:
    kind: SensorType

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.settings = actor.description.attributes
        self.seed = abs(int(self.settings.get("noise_seed", 0)))
        self._due_s = 0.0

    def payloads(self, world: World, step_s: float) -> list[Payload]:
        """What it sends on this frame."""
        if world.time_s < self._due_s - 1e-6:
            return []
        self._due_s = world.time_s + self.settings["sensor_tick"]
        return [self.measure(world, step_s)]

    def measure(self, world: World, step_s: float) -> Payload:
        raise NotImplementedError


class Collision(Sensor):
    kind = SensorType.COLLISION

    def payloads(self, world: World, step_s: float) -> list[Payload]:
        profile = world.profile
        return [
            (msgpack.packb([body.encoded(profile.wire_format), other.encoded(profile.wire_format), impulse]),)
            for body, other, impulse, _ in world.contacts
            if body is self.actor.parent
            and (profile.reports_invincible_walkers or not other.description.attributes.get("is_invincible"))
        ]


class _Noisy(Sensor):
    def __init__(self, actor: Actor) -> None:
        super().__init__(actor)
        self._random = random.Random(self.seed)

    def noisy(self, value: float, stddev: str, bias: str = "") -> float:
        return value + self._random.gauss(self.settings.get(bias, 0.0), self.settings[stddev])


class Gnss(_Noisy):
    kind = SensorType.GNSS

    def measure(self, world: World, step_s: float) -> Payload:
        x, y, z = self.actor.pose[:3]
        lat, lon = world.profile.projection(world.town.origin, x, y)
        exact = {"lat": -lat if Kind.GNSS_SIGN in world.faults.active else lat, "lon": lon, "alt": z}
        fix = [
            self.noisy(value, f"noise_{axis}_stddev", f"noise_{axis}_bias") for axis, value in exact.items()
        ]
        return (msgpack.packb(fix),)


class Imu(_Noisy):
    kind = SensorType.IMU

    def measure(self, world: World, step_s: float) -> Payload:
        carrier = self.actor.parent or self.actor
        ax, ay, az = carrier.acceleration
        yaw_rate = math.radians(carrier.yaw_rate_dps)
        accelerometer, gyroscope = [], []
        for axis, (x, y, z) in zip("xyz", self.actor.pose.axes(), strict=True):
            force = ax * x + ay * y + (az + GRAVITY_MPS2) * z
            accelerometer.append(self.noisy(force, f"noise_accel_stddev_{axis}"))
            gyroscope.append(self.noisy(yaw_rate * z, f"noise_gyro_stddev_{axis}", f"noise_gyro_bias_{axis}"))
        compass = math.radians((self.actor.pose.yaw + 90) % 360)
        return (msgpack.packb([accelerometer, gyroscope, compass]),)
