"""Motion and contact, as a client sees them."""

import math

import carla
import pytest
from hypothesis import given
from hypothesis import strategies as st

from carla_standin.geometry import Footprint, Pose, overlap, turned
from tests.carla_standin.clients import OUTER_LANE_Y, Session, at, mounted
from tests.support import standin

FULL_THROTTLE = carla.VehicleControl(throttle=1.0)
angles = st.floats(-180, 180)
footprints = st.builds(
    lambda x, y, yaw, length, width: Footprint(x, y, *turned(1, 0, yaw), length, width),
    *(st.floats(-3, 3), st.floats(-3, 3), angles, st.floats(0.2, 3), st.floats(0.2, 3)),
)


@given(footprints, footprints)
def test_backing_out_by_the_overlap_parts_two_boxes(a, b):
    depth_m, nx, ny = overlap(a, b) or (0.0, 0.0, 0.0)
    assert overlap(a._replace(x=a.x - (depth_m + 1e-6) * nx, y=a.y - (depth_m + 1e-6) * ny), b) is None


@given(angles, angles, angles)
def test_axes_agree_with_the_client_library(pitch, yaw, roll):
    rotation = carla.Rotation(pitch, yaw, roll)
    theirs = rotation.get_forward_vector(), rotation.get_right_vector(), rotation.get_up_vector()
    for ours, vector in zip(Pose(0, 0, 0, pitch, yaw, roll).axes(), theirs, strict=True):
        assert ours == pytest.approx((vector.x, vector.y, vector.z), abs=1e-5)


def test_a_car_spawned_as_the_evaluator_does_has_landed_by_the_end_of_the_warm_up(session):
    car = session.car(at(200, z=0.7))
    session.run(0.5)
    assert (car.get_location().z, car.get_velocity().length()) == (0, 0)


def test_a_control_lasts_until_the_next_and_positive_steer_turns_right(session):
    car = session.car(at(200))
    car.apply_control(carla.VehicleControl(throttle=0.6, steer=0.4))
    session.run(2)
    assert car.get_velocity().length() > 3
    assert car.get_transform().rotation.yaw > 5
    car.apply_control(carla.VehicleControl(brake=1.0))
    session.run(1)
    assert car.get_velocity().length() == 0


def turn_deg(session, x, steer, seconds):
    car = session.car(at(x))
    car.enable_constant_velocity(carla.Vector3D(2, 0, 0))
    car.apply_control(carla.VehicleControl(steer=steer))
    session.run(seconds)
    return car.get_transform().rotation.yaw


@pytest.mark.parametrize(
    ("version", "ratio", "is_rate_limited"), [("0.9.15", 2, False), ("0.10.0", 4, True), ("1.0", 2, True)]
)
def test_only_0_10_0_squares_the_steering_and_chaos_limits_its_rate(version, ratio, is_rate_limited):
    with standin(f"--profile={version}") as port, Session(port) as session:
        assert turn_deg(session, 200, 0.4, 2) / turn_deg(session, 215, 0.2, 2) == pytest.approx(
            ratio, rel=0.1
        )
        first_ticks = turn_deg(session, 230, 0.2, 0.05), turn_deg(session, 245, 1.0, 0.05)
        assert (first_ticks[0] == first_ticks[1]) == is_rate_limited


@pytest.mark.parametrize(("version", "sleeps"), [("0.9.15", False), ("0.10.0", True)])
def test_on_0_10_0_a_car_that_stood_for_long_needs_a_push(version, sleeps):
    with standin(f"--profile={version}") as port, Session(port) as session:
        car = session.car(at(200))
        session.run(31)
        car.apply_control(FULL_THROTTLE)
        session.run(1)
        assert (car.get_velocity().length() == 0) == sleeps
        car.set_target_velocity(carla.Vector3D(0.09, 0, 0))
        session.run(1)
        assert car.get_velocity().length() > 3


def test_the_egos_control_misses_its_tick_unless_the_client_waits_for_a_call(session):
    ego, brakes = session.car(at(200), role_name="hero"), []
    for brake, then in ((0.25, lambda: None), (0.25, lambda: None), (0.5, session.world.get_weather)):
        ego.apply_control(carla.VehicleControl(brake=brake))
        then()
        session.world.tick()
        brakes.append(ego.get_control().brake)
    assert brakes == [0, 0.25, 0.5]


def test_0_9_15_reports_no_collision_with_an_invincible_walker():
    with standin("--profile=0.9.15") as port, Session(port) as session:
        car = session.car(at(200))
        session.spawn("walker.*", at(204, z=1.0))
        behind_it = session.spawn("walker.*", at(210, z=1.0), is_invincible="false")
        _, collisions = session.listen("other.collision", mounted(), car)
        car.apply_control(FULL_THROTTLE)
        session.run(2)
        next(w for w in session.world.get_actors().filter("walker.*") if w.id != behind_it.id).destroy()
        session.run(4)
        assert collisions.get(timeout=30).other_actor.id == behind_it.id


def test_a_nan_control_is_clamped_to_one(session):
    car = session.car(at(200))
    car.apply_control(carla.VehicleControl(throttle=1.0, steer=math.nan))
    session.run(1)
    assert car.get_transform().rotation.yaw > 1
    assert car.get_control().steer == 1


def test_a_car_without_physics_stays_where_it_is_put(session):
    car = session.car(at(200))
    car.set_simulate_physics(False)
    car.apply_control(FULL_THROTTLE)
    car.set_transform(at(210, z=-50))
    session.run(1)
    assert car.get_location() == at(210, z=-50).location


def test_spawning_on_top_of_a_car_fails_but_beside_it_works(session):
    session.car(at(200))
    with pytest.raises(RuntimeError):
        session.car(at(203))
    assert session.car(at(200, OUTER_LANE_Y)).id


def test_a_walker_walks_at_the_commanded_speed(session):
    walker = session.spawn("walker.*", at(200, z=1.0))
    walker.apply_control(carla.WalkerControl(carla.Vector3D(0, 1, 0), speed=1.5))
    session.run(2)
    assert walker.get_location().y - at(200).location.y == pytest.approx(3.0, abs=1e-3)


@pytest.mark.parametrize(
    ("pattern", "z"), [("vehicle.mini.*", 0), ("walker.*", 1), ("static.prop.container", 0)]
)
def test_driving_into_an_actor_reports_that_actor(session, pattern, z):
    car, obstacle = session.car(at(200)), session.spawn(pattern, at(210, z=z))
    _, collisions = session.listen("other.collision", mounted(), car)
    car.apply_control(FULL_THROTTLE)
    session.run(3)
    collision = collisions.get(timeout=30)
    assert (collision.actor.id, collision.other_actor.id) == (car.id, obstacle.id)
    assert collision.normal_impulse.x < 0


def test_a_prop_blocks_the_way(session):
    car = session.car(at(200))
    prop = session.spawn("static.prop.container", at(210))
    car.apply_control(FULL_THROTTLE)
    session.run(5)
    reach_m = prop.bounding_box.extent.x + car.bounding_box.extent.x
    assert car.get_location().x == pytest.approx(210 - reach_m, abs=0.05)


def test_leaving_the_road_ends_at_scenery_with_id_zero(session):
    car = session.car(at(250, yaw=90))
    _, collisions = session.listen("other.collision", mounted(), car)
    car.apply_control(FULL_THROTTLE)
    session.run(4)
    other = collisions.get(timeout=30).other_actor
    assert (other.id, other.type_id) == (0, "static.vegetation")
    assert car.get_location().y + car.bounding_box.extent.x == pytest.approx(180 + 7 + 2 + 3, abs=0.1)


@pytest.mark.parametrize(("step_s", "moved_m"), [(0.05, 0.5), (0.1, 1.0), (0.2, 1.0)])
def test_physics_covers_no_more_of_a_tick_than_its_substeps(session, step_s, moved_m):
    car = session.car(at(200))
    car.enable_constant_velocity(carla.Vector3D(10, 0, 0))
    session.world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=step_s))
    before = car.get_location()
    session.world.tick()
    assert car.get_location().distance(before) == pytest.approx(moved_m, abs=0.01)
