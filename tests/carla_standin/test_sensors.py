"""What each sensor measures, decoded by the client library."""

import math

import carla
import numpy as np
import pytest

from carla_standin.profiles import LOOKS, PROFILES
from tests.carla_standin.clients import Session, at, mounted
from tests.support import CLIENT_VERSION, standin

LOOK = PROFILES[CLIENT_VERSION].look
SMALL = {"image_size_x": 200, "image_size_y": 100}


def rgb(image):
    return np.frombuffer(image.raw_data, np.uint8).reshape(image.height, image.width, 4)[..., 2::-1].copy()


def test_gnss_is_the_leaderboards_mercator(session):
    fix = session.measure("other.gnss", at(200, 100))
    assert math.radians(fix.longitude) * 6378137 == pytest.approx(200, abs=0.01)
    assert math.radians(fix.latitude) * 6378137 == pytest.approx(-100, abs=0.01)


def test_a_sensor_misses_the_frame_on_which_it_connects(session):
    _, fixes = session.listen("other.gnss", at(200))
    assert session.world.tick() == fixes.get(timeout=30).frame


def test_noise_follows_its_seed(session):
    fixes = [
        session.measure("other.gnss", at(200), noise_lat_stddev=5e-6, noise_seed=seed) for seed in (1, 1, 2)
    ]
    assert fixes[0].latitude == fixes[1].latitude != fixes[2].latitude


def test_imu_feels_gravity_and_acceleration_in_its_own_frame(session):
    car = session.car(at(178.25, 220, yaw=90))
    car.apply_control(carla.VehicleControl(throttle=1.0))
    imu = session.measure("other.imu", mounted(), car)
    assert imu.accelerometer.x == pytest.approx(car.get_acceleration().y, abs=0.01)
    assert imu.accelerometer.x > 3
    assert (imu.accelerometer.z, imu.compass) == pytest.approx((9.81, math.pi), abs=0.01)


def test_lidar_sweeps_half_a_turn_a_tick_and_sees_the_ground_and_the_car_ahead(session):
    car, ahead = session.car(at(200)), session.car(at(210))
    _, sweeps = session.listen("lidar.ray_cast", mounted(z=2.5), car, range=85, points_per_second=600_000)
    session.run(0.1)
    right, left = (
        np.frombuffer(bytes(sweeps.get(timeout=30).raw_data), "f4").reshape(-1, 4) for _ in range(2)
    )
    assert right[:, 1].min() > -1e-3
    assert left[:, 1].max() < 1e-3
    above_ground = right[right[:, 2] > -2.49]
    assert 0 < len(above_ground) < len(right) / 10
    assert above_ground[:, 0].min() == pytest.approx(10 - ahead.bounding_box.extent.x, abs=0.01)


def test_radar_measures_range_and_closing_speed(session):
    car, ahead = session.car(at(200)), session.car(at(220))
    car.enable_constant_velocity(carla.Vector3D(4, 0, 0))
    detections = session.measure("other.radar", mounted(z=0.7), car, horizontal_fov=1, vertical_fov=1)
    assert len(detections) == 75
    for detection in detections:
        assert detection.depth == pytest.approx(19.6 - ahead.bounding_box.extent.x, abs=0.05)
        assert detection.velocity == pytest.approx(-4, abs=0.01)


def test_a_sensor_tick_thins_the_measurements(session):
    _, fixes = session.listen("other.gnss", at(200), sensor_tick=0.2)
    session.run(0.5)
    assert np.diff([fixes.get(timeout=30).frame for _ in range(3)]).tolist() == [4, 4]


def test_the_camera_shows_sky_road_centre_line_and_the_car_ahead_in_perspective(session):
    car, ahead = session.car(at(200)), session.car(at(212), color="200,0,0")
    picture = rgb(session.measure("camera.rgb", mounted(z=2.0), car, **SMALL))
    assert (tuple(picture[0, 100]), tuple(picture[99, 100])) == (LOOK.sky, LOOK.road)
    # With a focal length of 100 pixels, the ground 5 m ahead is on row 90.
    assert np.flatnonzero((picture[90] == LOOK.yellow_paint).all(axis=1)).mean() == pytest.approx(65, abs=1.5)
    red_columns = np.flatnonzero(((picture[..., 0] > 100) & (picture[..., 1] == 0)).any(axis=0))
    extent = ahead.bounding_box.extent
    assert len(red_columns) == pytest.approx(100 * 2 * extent.y / (12 - extent.x), abs=2)


def test_a_camera_with_no_parent_follows_set_transform(session):
    camera, images = session.listen("camera.rgb", at(250, z=1.0, pitch=-90), **SMALL)
    session.run(0.05)
    camera.set_transform(at(250, 250, z=1.0, pitch=-90))
    session.run(0.05)
    assert (rgb(images.get(timeout=30)) == LOOK.road).all()
    assert (rgb(images.get(timeout=30)) == LOOK.verge).all()


def test_an_absurd_camera_is_refused_and_leaves_no_actor(session):
    with pytest.raises(RuntimeError):
        session.spawn("sensor.camera.rgb", at(200), image_size_x=100_000)
    session.run(0.05)
    assert not session.world.get_actors().filter("sensor.*")


def observe(*options):
    """A picture, and a car's speed after pulling away."""
    with standin(*options) as port, Session(port) as session:
        picture = rgb(session.measure("camera.rgb", at(290, z=2.0), **SMALL))
        car = session.car(at(200))
        car.apply_control(carla.VehicleControl(throttle=0.3))
        session.run(2)
        return picture, car.get_velocity().x


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("physics", ["0.9.15", "0.10.0"])
def test_look_and_physics_change_singly_and_are_all_that_the_profiles_differ_in(look, physics, baseline):
    picture, speed = observe("--profile=0.10.0", f"--look={look}", f"--physics={physics}")
    changed = (picture != baseline[0]).any(axis=2).mean()
    assert changed == 0 if look == "0.9.15" else changed > 0.9
    assert speed == baseline[1] if physics == "0.9.15" else speed < baseline[1] / 2


@pytest.fixture(scope="module")
def baseline():
    return observe("--profile=0.9.15")
