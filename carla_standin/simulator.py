"""What outlives an episode: settings, counters and streams. It makes the frames."""

import itertools
import pkgutil
import struct
import time
from collections.abc import Callable, Mapping
from typing import Any

from carla_standin import blueprints, crashes, wire
from carla_standin.actors import Actor
from carla_standin.errors import Refused, SetupError
from carla_standin.faults import EpisodeFaults, FaultScript, Kind
from carla_standin.geometry import Pose
from carla_standin.profiles import Profile
from carla_standin.sensors import Collision, Sensor
from carla_standin.streams import Stream
from carla_standin.town import Town
from carla_standin.world import World

FREE_RUNNING_STEP_S = 1 / 60
DEFAULT_SETTINGS: list[Any] = [False, False, [False], True, 0.01, 10, 0.0, True, 3000.0, 2000.0, True]
LATE_FRAME_S = 0.5
COLLISION_HEAD_START_S = 0.005
# By name, so that NumPy and Pillow are imported only for the sensors that need them.
SENSOR_CLASSES = {
    "sensor.other.collision": "carla_standin.sensors:Collision",
    "sensor.other.gnss": "carla_standin.sensors:Gnss",
    "sensor.other.imu": "carla_standin.sensors:Imu",
    "sensor.other.radar": "carla_standin.ranging:Radar",
    "sensor.lidar.ray_cast": "carla_standin.ranging:Lidar",
    "sensor.camera.rgb": "carla_standin.camera:Camera",
    "sensor.camera.depth": "carla_standin.camera:DepthCamera",
    "sensor.camera.semantic_segmentation": "carla_standin.camera:SemanticCamera",
}


class Simulator:
    def __init__(
        self, profile: Profile, towns: Mapping[str, Callable[[], Town]], faults: FaultScript, stream_port: int
    ) -> None:
        """It boots on the first of the towns."""
        self.profile, self.towns, self.stream_port = profile, towns, stream_port
        self.library = blueprints.library(profile)
        self.frame = self.episode = 0
        self.episode_stream = Stream(replays_latest=True)
        self.streams = {wire.EPISODE_STREAM: self.episode_stream}  # a sensor's has its actor's id
        self._faults = faults
        self._sensors: dict[int, Sensor] = {}
        # Never reused, since clients cache what an id is.
        self._actor_ids = itertools.count(wire.EPISODE_STREAM + 1)
        self.configure(DEFAULT_SETTINGS)
        self.load(next(iter(towns)))
        self.advance()

    def configure(self, settings: list[Any]) -> None:
        step_s = wire.read_number(wire.read_optional(settings[2]) or FREE_RUNNING_STEP_S)
        if not 1e-6 <= step_s <= 10:
            raise Refused("fixed_delta_seconds must be between 0.000001 and 10")
        self.settings, self.is_synchronous = settings, settings[0]
        # Clients add up the 32-bit step that a frame carries; so does this clock.
        self.step_s = _float32(step_s)
        substeps, substep_s, most = settings[3:6]
        # Unreal drops the part of a step that its substeps do not cover, and the clock runs on.
        covered_s = max(wire.read_number(substep_s) * wire.read_number(most), 1e-6) if substeps else step_s
        self._physics_s = _float32(min(step_s, covered_s))

    def load(self, map_name: str) -> None:
        if map_name not in self.towns:
            raise Refused(f"map '{map_name}' not found; the stand-in has {', '.join(self.towns)}")
        try:
            town = self.towns[map_name]()
        except SetupError as error:  # its file has changed since the start
            raise Refused(str(error)) from None
        self.world = World(map_name, town, self.profile, self._actor_ids, EpisodeFaults(self._faults))
        for actor_id in self._sensors:
            del self.streams[actor_id]
        self._sensors.clear()
        self.episode += 1
        self.is_new_episode = True

    def spawn(self, description: blueprints.Description, pose: Pose, parent: Actor | None) -> Actor:
        actor = self.world.spawn(description, pose, parent)
        if description.type_id in SENSOR_CLASSES:
            try:
                self._sensors[actor.id] = pkgutil.resolve_name(SENSOR_CLASSES[description.type_id])(actor)
            except Refused:
                self.world.destroy(actor)
                raise
            self.streams[actor.id] = Stream()
            actor.token = wire.token(actor.id, self.stream_port)
        return actor

    def destroy(self, actor: Actor) -> None:
        self.world.destroy(actor)
        if self._sensors.pop(actor.id, None):
            del self.streams[actor.id]

    def advance(self, after_state: Callable[[], None] = lambda: None) -> None:
        """Make one frame and publish it: collisions, then the world's state, then the other sensors."""
        world = self.world
        touched = {(contact.body, contact.other) for contact in world.contacts}
        self.frame += 1
        world.step(self.step_s, self._physics_s)
        faults = world.faults.active
        crashes.on_tick(faults, self.profile)
        heard = [sensor for key, sensor in self._sensors.items() if self.streams[key].takes_frame()]
        is_reported = world.contacts and self._publish_sensors(heard, collisions=True)
        if is_reported and any((contact.body, contact.other) not in touched for contact in world.contacts):
            # Streams are separate sockets: only time puts the callback before the end of the tick.
            time.sleep(COLLISION_HEAD_START_S)
        self._publish_state()
        after_state()
        if Kind.LATE_FRAME in faults:
            time.sleep(LATE_FRAME_S)
        if Kind.DROPPED_FRAME not in faults:
            self._publish_sensors(heard, collisions=False)

    def _publish_state(self) -> None:
        world = self.world
        header = wire.EPISODE_HEADER.pack(self.episode, time.time(), self.step_s, self.is_new_episode)
        records = [actor.record() for actor in world.actors.values()]
        self.episode_stream.publish(
            wire.message(
                self.profile.wire_format.episode_type, self.frame, world.time_s, Pose(), header, *records
            )
        )
        self.is_new_episode = False

    def _publish_sensors(self, sensors: list[Sensor], collisions: bool) -> bool:
        """Whether anything was sent."""
        world, sent = self.world, False
        for sensor in sensors:
            stream = self.streams[sensor.actor.id]
            if isinstance(sensor, Collision) == collisions:
                for payload in sensor.payloads(world, self.step_s):
                    stream.publish(
                        wire.message(sensor.kind, self.frame, world.time_s, sensor.actor.pose, *payload)
                    )
                    sent = True
        return sent


def _float32(value: float) -> float:
    rounded: float = struct.unpack("f", struct.pack("f", value))[0]
    return rounded
