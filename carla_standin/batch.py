"""`apply_batch`: commands by number, each with its own outcome."""

from typing import Any

from carla_standin import rpcs, wire
from carla_standin.errors import Refused
from carla_standin.simulator import Simulator

SPAWN, VEHICLE_LIGHTS = 0, 18
COMMANDS = {
    1: "destroy_actor",
    2: "apply_control_to_vehicle",
    4: "apply_control_to_walker",
    5: "apply_physics_control",
    6: "set_actor_transform",
    8: "set_actor_target_velocity",
    9: "set_actor_target_angular_velocity",
    10: "add_actor_impulse",
    11: "add_actor_force",
    12: "add_actor_angular_impulse",
    13: "add_actor_torque",
    14: "set_actor_simulate_physics",
    15: "set_actor_enable_gravity",
    16: "set_actor_autopilot",
    17: "show_vehicle_debug_telemetry",
    VEHICLE_LIGHTS: "set_vehicle_light_state",
    19: "set_actor_location",
    21: "set_traffic_light_state",
}


def apply(sim: Simulator, command: Any, spawned_id: int | None = None) -> list[Any]:
    """The outcome of one command. One that follows a spawn acts on the new actor."""
    ((number, fields),) = command
    try:
        if number == SPAWN and spawned_id is None:
            return [[1, _spawn(sim, *fields)]]
        if number not in COMMANDS:
            raise Refused(f"the stand-in has no batch command {number}")
        actor_id, *values = fields
        actor_id = spawned_id or actor_id
        rpcs.PROCEDURES[COMMANDS[number]](sim, actor_id, *([values] if number == VEHICLE_LIGHTS else values))
    except (Refused, ValueError) as refusal:
        return [[0, [str(refusal)]]]
    return [[1, actor_id]]


def _spawn(sim: Simulator, description: Any, transform: Any, parent: Any, *rest: Any) -> int:
    (follow_ups,) = rest[2:] if sim.profile.wire_format.has_sockets else rest
    actor_id: int = rpcs.spawn(sim, description, transform, wire.read_optional(parent))[0]
    for command in follow_ups:
        apply(sim, command, actor_id)
    return actor_id
