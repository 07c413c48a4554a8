"""The remote procedures that act on the simulator, under their names on the wire.

Each takes the simulator and the client's raw arguments. Its result is void if it is annotated `None`.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from carla_standin import wire
from carla_standin.actors import Actor, Body, Vehicle, VehicleControl, Walker
from carla_standin.errors import Refused
from carla_standin.faults import Kind
from carla_standin.geometry import ZERO, Pose
from carla_standin.signals import GREEN, RED, YELLOW, Light, Sign
from carla_standin.simulator import DEFAULT_SETTINGS, Simulator

Procedure = TypeVar("Procedure", bound=Callable[..., Any])
PROCEDURES: dict[str, Callable[..., Any]] = {}
VOID: set[str] = set()
HEAD_SHARE = 0.8  # of half a walker's height, from its middle

# Accepted, with no effect here.
IGNORED = (
    "add_actor_angular_impulse",
    "add_actor_force",
    "add_actor_impulse",
    "add_actor_torque",
    "draw_debug_shape",
    "enable_environment_objects",
    "load_map_layer",
    "set_actor_autopilot",  # the client's own Traffic Manager does the driving
    "set_actor_target_angular_velocity",
    "set_wheel_steer_direction",
    "show_vehicle_debug_telemetry",
    "stop_recorder",
    "unload_map_layer",
    "update_day_night_cycle",
    "update_lights_state",
)
# Lists of things that the stand-in has none of.
EMPTY = (
    "cast_ray",
    "get_all_level_BBs",
    "get_environment_objects",
    "get_names_of_all_objects",
    "get_required_files",
    "query_lights_state",
)
PROCEDURES.update({name: lambda *_: None for name in IGNORED} | {name: lambda *_: [] for name in EMPTY})
VOID.update(IGNORED)


def rpc(procedure: Procedure) -> Procedure:
    PROCEDURES[procedure.__name__] = procedure
    if procedure.__annotations__["return"] is None:
        VOID.add(procedure.__name__)
    return procedure


# The episode


@rpc
def version(sim: Simulator) -> str:
    return sim.profile.version


@rpc
def get_episode_info(sim: Simulator) -> list[Any]:
    return [sim.episode, [wire.token(wire.EPISODE_STREAM, sim.stream_port)]]


@rpc
def get_sensor_token(sim: Simulator, stream_id: Any) -> list[bytes]:
    if stream_id not in sim.streams:
        raise Refused(f"there is no stream {stream_id}")
    sim.streams[stream_id].expect_subscriber()
    return [wire.token(wire.read_integer(stream_id, 32), sim.stream_port)]


@rpc
def get_episode_settings(sim: Simulator) -> list[Any]:
    return sim.settings


@rpc
def set_episode_settings(sim: Simulator, settings: Any) -> int:
    sim.configure(wire.read_like(DEFAULT_SETTINGS, settings))
    return sim.frame


@rpc
def load_new_episode(sim: Simulator, map_name: Any, reset_settings: Any, _layers: Any) -> None:
    sim.load(wire.read_text(map_name).rpartition("/")[2] or sim.world.map_name)
    if reset_settings:
        sim.configure(DEFAULT_SETTINGS)


@rpc
def get_available_maps(sim: Simulator) -> list[str]:
    return [f"/Game/Carla/Maps/{name}" for name in sim.towns]


@rpc
def get_map_info(sim: Simulator) -> list[Any]:
    return [
        f"Carla/Maps/{sim.world.map_name}",
        [wire.transform(pose) for pose in sim.world.town.spawn_points],
    ]


@rpc
def get_map_data(sim: Simulator) -> str:
    return sim.world.town.opendrive


@rpc
def project_point(sim: Simulator, origin: Any, direction: Any, distance_m: Any) -> list[Any]:
    """Only the ground is found, and only by looking down."""
    x, y, z = wire.read_vector(origin)
    ground_m = sim.world.town.ground_m(x, y, z)
    is_hit = wire.read_vector(direction)[2] < 0 and z - ground_m <= distance_m
    return [is_hit, [(x, y, ground_m), wire.Label.ROAD]]


@rpc
def is_weather_enabled(sim: Simulator) -> bool:
    return sim.profile.has_weather


@rpc
def get_weather_parameters(sim: Simulator) -> list[float]:
    return sim.world.weather


@rpc
def set_weather_parameters(sim: Simulator, weather: Any) -> None:
    if sim.profile.has_weather:
        sim.world.weather = wire.read_like(sim.world.weather, weather)


@rpc
def start_recorder(sim: Simulator, _name: Any, _additional_data: Any) -> str:
    return "the stand-in records nothing"


# Actors


@rpc
def get_actor_definitions(sim: Simulator) -> list[Any]:
    return [each.definition(uid, sim.profile.wire_format) for uid, each in enumerate(sim.library.values(), 1)]


@rpc
def get_spectator(sim: Simulator) -> list[Any]:
    return sim.world.spectator.encoded(sim.profile.wire_format)


@rpc
def get_actors_by_id(sim: Simulator, actor_ids: Any) -> list[Any]:
    return [
        sim.world.actors[each].encoded(sim.profile.wire_format)
        for each in actor_ids
        if each in sim.world.actors
    ]


@rpc
def get_actor_bounding_box(sim: Simulator, actor_id: Any) -> list[Any]:
    """The 0.9.16 client asks for it, where the others keep the box that came with the actor.

    An actor that is gone gets an empty box, as a refusal would abort the Traffic Manager's thread.
    """
    actor, wire_format = sim.world.actors.get(actor_id), sim.profile.wire_format
    return actor.box(wire_format) if actor else wire_format.box(ZERO, ZERO, ZERO, 0)


@rpc
def get_actor_name(sim: Simulator, actor_id: Any) -> str:
    return f"{sim.world.find(actor_id, Actor).description.type_id}_{actor_id}"


@rpc
def get_actor_class_name(sim: Simulator, actor_id: Any) -> str:
    return type(sim.world.find(actor_id, Actor)).__name__


@rpc
def spawn_actor(sim: Simulator, description: Any, transform: Any) -> list[Any]:
    return spawn(sim, description, transform, None)


@rpc
def spawn_actor_with_parent(
    sim: Simulator, description: Any, transform: Any, parent_id: Any, _how: Any, *socket: Any
) -> list[Any]:
    if len(socket) != sim.profile.wire_format.has_sockets:
        raise TypeError("the arguments do not match this server's version")
    return spawn(sim, description, transform, parent_id)


def spawn(sim: Simulator, description: Any, transform: Any, parent_id: Any) -> list[Any]:
    _, type_id, attributes = description
    if type_id not in sim.library:
        raise Refused("Spawn failed because of invalid actor description")
    described = sim.library[type_id].described({name: wire.read_text(text) for name, _, text in attributes})
    parent = None if parent_id is None else sim.world.find(parent_id, Actor)
    return sim.spawn(described, wire.read_pose(transform), parent).encoded(sim.profile.wire_format)


@rpc
def destroy_actor(sim: Simulator, actor_id: Any) -> bool:
    sim.destroy(_movable(sim, actor_id))
    return True


@rpc
def set_actor_transform(sim: Simulator, actor_id: Any, transform: Any) -> None:
    _movable(sim, actor_id).place(wire.read_pose(transform))


@rpc
def set_actor_location(sim: Simulator, actor_id: Any, location: Any) -> None:
    actor = _movable(sim, actor_id)
    rotation = (actor.mount if actor.parent else actor.pose)[3:]
    actor.place(Pose(*wire.read_vector(location), *rotation))


@rpc
def set_actor_target_velocity(sim: Simulator, actor_id: Any, velocity: Any) -> None:
    body = sim.world.find(actor_id, Body)
    if body.can_move and body.has_physics:
        body.velocity = wire.read_vector(velocity)


@rpc
def set_actor_simulate_physics(sim: Simulator, actor_id: Any, enabled: Any) -> None:
    actor = sim.world.find(actor_id, Actor)
    if isinstance(actor, Body) and (actor.can_move or actor.is_light) and actor.has_physics != bool(enabled):
        actor.has_physics, actor.velocity, actor.yaw_rate_dps = bool(enabled), ZERO, 0.0


@rpc
def set_actor_enable_gravity(sim: Simulator, actor_id: Any, enabled: Any) -> None:
    sim.world.find(actor_id, Body).has_gravity = bool(enabled)


def _movable(sim: Simulator, actor_id: Any) -> Actor:
    actor = sim.world.find(actor_id, Actor)
    if isinstance(actor, Sign):
        raise Refused("lights and signs are part of the town")
    return actor


# Vehicles and walkers


@rpc
def apply_control_to_vehicle(sim: Simulator, actor_id: Any, control: Any) -> None:
    throttle, steer, brake, hand_brake, reverse, manual, gear = control
    sim.world.find(actor_id, Vehicle).control = VehicleControl(
        _clamped(throttle, 0.0),
        _clamped(steer, -1.0),
        _clamped(brake, 0.0),
        bool(hand_brake),
        bool(reverse),
        bool(manual),
        int(wire.read_number(gear)),
    )


def _clamped(value: Any, lowest: float) -> float:
    """Between `lowest` and 1. NaN becomes 1, as in Unreal's clamp, whose comparisons it fails."""
    return lowest if value < lowest else float(value) if value < 1.0 else 1.0


@rpc
def apply_control_to_walker(sim: Simulator, actor_id: Any, control: Any) -> None:
    direction, speed_mps, _jump = control
    walker = sim.world.find(actor_id, Walker)
    walker.direction, walker.speed_mps = wire.read_vector(direction), wire.read_number(speed_mps)


@rpc
def get_bones_transform(sim: Simulator, actor_id: Any) -> list[Any]:
    """The head alone. As on a real server, it is all that shows that a walker has fallen."""
    walker = sim.world.find(actor_id, Walker)
    head = Pose(z=walker.extent[2] * (HEAD_SHARE if walker in sim.world.bodies else -HEAD_SHARE))
    return [[["crl_Head__C", *map(wire.transform, (walker.pose.carrying(head), head, head))]]]


@rpc
def enable_actor_constant_velocity(sim: Simulator, actor_id: Any, local_velocity: Any) -> None:
    if Kind.NO_CONSTANT_VELOCITY not in sim.world.faults.active:
        sim.world.find(actor_id, Vehicle).constant_speed_mps = wire.read_vector(local_velocity)[0]


@rpc
def disable_actor_constant_velocity(sim: Simulator, actor_id: Any) -> None:
    sim.world.find(actor_id, Vehicle).constant_speed_mps = None


@rpc
def open_vehicle_door(sim: Simulator, actor_id: Any, door: Any) -> None:
    if Kind.STUCK_DOORS not in sim.world.faults.active:
        sim.world.find(actor_id, Vehicle).set_door(wire.read_integer(door, 8), is_open=True)


@rpc
def close_vehicle_door(sim: Simulator, actor_id: Any, door: Any) -> None:
    sim.world.find(actor_id, Vehicle).set_door(wire.read_integer(door, 8), is_open=False)


@rpc
def get_physics_control(sim: Simulator, actor_id: Any) -> list[Any]:
    return sim.world.find(actor_id, Vehicle).physics_control or sim.profile.physics_control


@rpc
def apply_physics_control(sim: Simulator, actor_id: Any, control: Any) -> None:
    """Stored and handed back; the handling does not change."""
    sim.world.find(actor_id, Vehicle).physics_control = wire.read_like(sim.profile.physics_control, control)


@rpc
def get_vehicle_light_state(sim: Simulator, actor_id: Any) -> list[int]:
    return [sim.world.find(actor_id, Vehicle).lamps]


@rpc
def set_vehicle_light_state(sim: Simulator, actor_id: Any, state: Any) -> None:
    (mask,) = state
    sim.world.find(actor_id, Vehicle).lamps = wire.read_integer(mask, 32)


@rpc
def get_vehicle_light_states(sim: Simulator) -> list[tuple[int, int]]:
    return [(body.id, body.lamps) for body in sim.world.bodies if isinstance(body, Vehicle)]


# Traffic lights


@rpc
def set_traffic_light_state(sim: Simulator, actor_id: Any, state: Any) -> None:
    if Kind.STUBBORN_LIGHTS not in sim.world.faults.active:
        sim.world.find(actor_id, Light).state = wire.LightState(state)


def _set_duration(stage: wire.LightState, sim: Simulator, actor_id: Any, duration_s: Any) -> None:
    # Scenarios hold a light with times far beyond any other number that a client sends.
    seconds = wire.read_number(min(duration_s, wire.LARGEST_NUMBER))
    sim.world.find(actor_id, Light).phase.durations_s[stage] = seconds


for _stage in (GREEN, YELLOW, RED):
    _name = f"set_traffic_light_{_stage.name.lower()}_time"
    PROCEDURES[_name] = functools.partial(_set_duration, _stage)
    VOID.add(_name)


@rpc
def freeze_all_traffic_lights(sim: Simulator, frozen: Any) -> None:
    for group in sim.world.signals.groups:
        group.frozen = bool(frozen)


@rpc
def reset_all_traffic_lights(sim: Simulator) -> None:
    for group in sim.world.signals.groups:
        group.reset()


@rpc
def reset_traffic_light_group(sim: Simulator, actor_id: Any) -> None:
    sim.world.find(actor_id, Light).group.reset()


@rpc
def get_group_traffic_lights(sim: Simulator, actor_id: Any) -> list[int]:
    return [light.id for phase in sim.world.find(actor_id, Light).group.phases for light in phase.lights]


@rpc
def get_light_boxes(sim: Simulator, actor_id: Any) -> list[Any]:
    head = sim.world.find(actor_id, Light).head
    return [sim.profile.wire_format.box(head[:3], Light.HEAD_EXTENT, head[3:], actor_id)]
