"""Motion and contact: a kinematic bicycle for cars, and boxes that push each other apart."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from carla_standin.actors import HEDGE, Actor, Body, Vehicle, Walker
from carla_standin.geometry import ZERO, Overlap, Pose, Vector, overlap, wrapped
from carla_standin.profiles import Handling
from carla_standin.town import Town

GRAVITY_MPS2 = 9.81
HAND_BRAKE_MPS2 = 6.0
MASS_KG = 1700.0
LIGHT_MASS_KG = 70.0
KNOCK_DOWN_MPS = 1.0
WHEELBASE_SHARE = 0.585  # of a car's length
SINKING_MPS = 10.0
BURIED_M = 5.0  # scenarios keep actors in waiting deeper than this
# CARLA's BasicAgent overlooks a light that is exactly ahead, so no car may run exactly straight.
STEERING_PLAY = 0.004


class Contact(NamedTuple):
    body: Body
    other: Actor
    impulse: Vector
    knocks_down: bool = False  # the other knocks the body down


def drive(car: Vehicle, handling: Handling, step_s: float) -> None:
    throttle, steer, brake, hand_brake, reverse, _, _ = car.control
    x, y, z, _, yaw_deg, _ = car.pose
    vx, vy, vz = car.velocity
    yaw = math.radians(yaw_deg)
    cos, sin = math.cos(yaw), math.sin(yaw)

    steer = _steering(car, steer, handling, step_s)
    car.rested_s = 0.0 if vx or vy else car.rested_s + step_s
    if car.rested_s > handling.sleeps_after_s:
        throttle = 0.0

    speed = vx * cos + vy * sin + (-throttle if reverse else throttle) * handling.throttle_mps2 * step_s
    drag = handling.rolling_resistance_mps2 + 0.1 * abs(speed) + 0.002 * speed * speed
    slowing = drag + brake * handling.brake_mps2 + hand_brake * HAND_BRAKE_MPS2
    speed = math.copysign(max(abs(speed) - slowing * step_s, 0.0), speed)
    if car.constant_speed_mps is not None:
        speed = car.constant_speed_mps
    if not speed:
        car.velocity, car.yaw_rate_dps = (0.0, 0.0, vz), 0.0
        return

    car.odometer_m += abs(speed) * step_s
    steer += STEERING_PLAY * math.cos(car.odometer_m / 2)
    wheel_angle = math.radians(steer * handling.full_lock_deg / (1 + 0.015 * abs(speed)))
    sideways = speed * math.tan(wheel_angle) / 2  # of the centre, midway between the axles
    yaw_rate = sideways / (WHEELBASE_SHARE * car.extent[0])
    x, y = x + (speed * cos - sideways * sin) * step_s, y + (speed * sin + sideways * cos) * step_s
    yaw += yaw_rate * step_s
    cos, sin = math.cos(yaw), math.sin(yaw)
    car.pose = Pose(x, y, z, 0.0, wrapped(math.degrees(yaw)), 0.0)
    car.velocity = speed * cos - sideways * sin, speed * sin + sideways * cos, vz
    car.yaw_rate_dps = math.degrees(yaw_rate)


def _steering(car: Vehicle, command: float, handling: Handling, step_s: float) -> float:
    """The share of full lock that the wheels reach on this step."""
    change = command - car.steer
    rate = handling.steering_rise_per_s if change * car.steer >= 0 else handling.steering_fall_per_s
    car.steer = command if abs(change) <= rate * step_s else car.steer + math.copysign(rate * step_s, change)
    return math.copysign(abs(car.steer) ** handling.steering_exponent, car.steer)


def walk(walker: Walker, speed_mps: float, step_s: float) -> None:
    vx, vy = (component * speed_mps for component in walker.direction[:2])
    walker.velocity = vx, vy, walker.velocity[2]
    if vx or vy:
        x, y, z = walker.pose[:3]
        walker.pose = Pose(x + vx * step_s, y + vy * step_s, z, yaw=math.degrees(math.atan2(vy, vx)))


def fall(body: Body, ground_m: float, step_s: float) -> None:
    z, rest_z = body.pose.z, ground_m + body.extent[2] - body.centre[2]
    if z == rest_z or z < rest_z - BURIED_M or not body.has_gravity:
        return
    vx, vy, vz = body.velocity
    vz -= GRAVITY_MPS2 * step_s
    z += vz * step_s
    body.pose = body.pose._replace(z=max(z, rest_z))
    body.velocity = vx, vy, vz if z > rest_z else 0.0


def sink(body: Body, step_s: float) -> None:
    body.pose = body.pose._replace(z=body.pose.z - SINKING_MPS * step_s)
    body.velocity = *body.velocity[:2], -SINKING_MPS


def measure_acceleration(body: Body, step_s: float) -> None:
    (vx, vy, vz), (ux, uy, uz) = body.velocity, body.previous_velocity
    body.acceleration = (vx - ux) / step_s, (vy - uy) / step_s, (vz - uz) / step_s
    body.previous_velocity = body.velocity


def touching(a: Body, b: Body) -> Overlap | None:
    if abs(a.pose.z + a.centre[2] - b.pose.z - b.centre[2]) >= a.extent[2] + b.extent[2]:
        return None
    hits = (overlap(ours, theirs) for ours in a.footprints() for theirs in b.footprints())
    return max(filter(None, hits), default=None)


def step_aside(walker: Walker, others: list[Body]) -> None:
    """Unreal moves a new pawn out of what it grazes, and refuses only one that is deeper in."""
    for other in others:
        if (hit := touching(walker, other)) and hit.depth_m < 2 * walker.extent[0]:
            x, y, out_m = *walker.pose[:2], hit.depth_m + 0.001
            walker.place(walker.pose._replace(x=x - out_m * hit.nx, y=y - out_m * hit.ny))


def collide(bodies: list[Body], town: Town) -> list[Contact]:
    """Part whatever overlaps, and tell each side of it."""
    contacts = []
    for a, b in _close_pairs(bodies):
        if not ((a.has_physics or b.has_physics) and (hit := touching(a, b))):
            continue
        if isinstance(a, Vehicle) and b.is_light and b.has_physics:
            contacts += _shove(a, b, hit)
        elif isinstance(b, Vehicle) and a.is_light and a.has_physics:
            contacts += _shove(b, a, Overlap(hit.depth_m, -hit.nx, -hit.ny))
        else:
            impulse = _part(a, b, hit)
            contacts += [Contact(a, b, impulse), Contact(b, a, (-impulse[0], -impulse[1], 0.0))]
    for body in bodies:
        is_moving_car = isinstance(body, Vehicle) and body.velocity != ZERO
        if is_moving_car and (hit := town.hedge_overlap(body.footprint(), body.pose.z)):
            contacts.append(Contact(body, HEDGE, _part(body, HEDGE, hit)))
    return contacts


def _close_pairs(bodies: list[Body]) -> Iterator[tuple[Body, Body]]:
    """A sweep along x. Ties keep the order of spawning, so the outcome does not depend on actor ids."""
    ordered = sorted(bodies, key=lambda body: body.pose.x - body.radius_m)
    for index, a in enumerate(ordered, 1):
        right_edge = a.pose.x + a.radius_m
        while index < len(ordered) and (b := ordered[index]).pose.x - b.radius_m < right_edge:
            if abs(a.pose.y - b.pose.y) < a.radius_m + b.radius_m:
                yield a, b
            index += 1


def _shove(car: Vehicle, light: Body, hit: Overlap) -> list[Contact]:
    """A walker or a small prop gives way, and the car keeps its course."""
    depth_m, nx, ny = hit
    light.pose = light.pose._replace(x=light.pose.x + depth_m * nx, y=light.pose.y + depth_m * ny)
    car_mps, light_mps = (body.velocity[0] * nx + body.velocity[1] * ny for body in (car, light))
    impulse = LIGHT_MASS_KG * max(car_mps - light_mps, 0.0)
    falls = car_mps > KNOCK_DOWN_MPS and not light.description.attributes.get("is_invincible")
    return [
        Contact(car, light, (-impulse * nx, -impulse * ny, 0.0)),
        Contact(light, car, (impulse * nx, impulse * ny, 0.0), falls),
    ]


def _part(a: Actor, b: Actor, hit: Overlap) -> Vector:
    """An inelastic collision of equal masses, or of one mass with something fixed. Returns a's impulse."""
    depth_m, nx, ny = hit
    closing = max((a.velocity[0] - b.velocity[0]) * nx + (a.velocity[1] - b.velocity[1]) * ny, 0.0)
    share = 0.5 if a.has_physics and b.has_physics else 1.0
    for body, push in ((a, -share), (b, share)):
        if body.has_physics:
            x, y = body.pose[:2]
            vx, vy, vz = body.velocity
            body.pose = body.pose._replace(x=x + push * depth_m * nx, y=y + push * depth_m * ny)
            body.velocity = vx + push * closing * nx, vy + push * closing * ny, vz
    return -share * MASS_KG * closing * nx, -share * MASS_KG * closing * ny, 0.0
