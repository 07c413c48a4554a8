"""What scenarios use: the catalogues, doors, and things that a car knocks down."""

from pathlib import Path

import carla
import pytest
import yaml

import orchestrator
from carla_standin import blueprints
from carla_standin.profiles import PROFILES
from tests.carla_standin.clients import INNER_LANE_Y, at, mounted

FULL_THROTTLE = carla.VehicleControl(throttle=1.0)
ENGINE_FILES = sorted((Path(orchestrator.__file__).parent / "data/engines").glob("*.yaml"))
UE4, UE5 = (blueprints.library(PROFILES[version]) for version in ("0.9.15", "0.10.0"))


@pytest.mark.parametrize("file", ENGINE_FILES, ids=lambda file: file.stem)
def test_every_model_that_an_engine_profile_names_can_be_spawned(file):
    profile = yaml.safe_load(file.read_text())
    named = {name for names in profile["substitutions"].values() for name in names}
    assert named <= set(blueprints.library(PROFILES[profile["version"]]))


def test_unreal_5_lacks_the_leaderboards_own_props_and_has_a_longer_container():
    assert {"static.prop.busstoplb", "static.prop.haybalelb", "vehicle.audi.tt"} <= set(UE4) - set(UE5)
    assert UE5["static.prop.container"].extent[0] > 2.5 * UE4["static.prop.container"].extent[0]


@pytest.mark.parametrize(
    "wanted", [{"generation": 2}, {"special_type": "emergency"}, {"base_type": "bicycle"}]
)
def test_the_scenarios_filters_find_no_vehicle_on_unreal_5(wanted):
    def found(library):
        return [
            id for id, each in library.items() if "vehicle" in id and wanted.items() <= each.fixed.items()
        ]

    assert found(UE4)
    assert not found(UE5)


def drive_on(session, seconds=4):
    """A car that drove from x = 200 at full throttle, and the ids of what it hit."""
    car = session.car(at(200))
    _, collisions = session.listen("other.collision", mounted(), car)
    car.apply_control(FULL_THROTTLE)
    session.run(seconds)
    return car, {each.other_actor.id for each in list(collisions.queue)}


@pytest.mark.parametrize(
    ("opened", "closed", "is_hit"),
    [("FL", None, True), ("All", "FL", True), ("FR", None, False), ("FL", "All", False)],
)
def test_only_a_door_that_is_open_on_its_side_stops_a_passing_car(session, opened, closed, is_hit):
    parked = session.spawn("vehicle.dodge.charger*", at(212, INNER_LANE_Y + 2.4))
    parked.open_door(getattr(carla.VehicleDoor, opened))
    if closed:
        parked.close_door(getattr(carla.VehicleDoor, closed))
    _, hit = drive_on(session)
    assert hit == ({parked.id} if is_hit else set())


@pytest.mark.parametrize("has_physics", [True, False])
def test_a_cone_gives_way_only_with_physics(session, has_physics):
    cone = session.spawn("static.prop.constructioncone", at(210, z=0.1))
    cone.set_simulate_physics(has_physics)
    car, hit = drive_on(session)
    assert hit == {cone.id}
    assert (car.get_location().x > cone.get_location().x) == has_physics


def test_debris_has_a_size_but_is_driven_over(session):
    debris = session.spawn("static.prop.dirtdebris01", at(210))
    car, hit = drive_on(session)
    assert debris.bounding_box.extent.x > 0.5
    assert (hit, car.get_location().x > 215) == (set(), True)


def test_a_walker_that_is_run_over_lies_for_ten_seconds_and_is_then_gone(session):
    walker = session.spawn("walker.*", at(210, z=1.0), is_invincible="false")
    car, hit = drive_on(session)
    assert hit == {walker.id}
    assert car.get_location().x > walker.get_location().x + 5
    car.apply_control(carla.VehicleControl(brake=1.0))
    session.run(7)
    assert session.world.get_snapshot().has_actor(walker.id)
    session.run(2)
    assert not session.world.get_snapshot().has_actor(walker.id)


def test_a_walker_cannot_push_a_car(session):
    car = session.car(at(200))
    walker = session.spawn("walker.*", at(200, INNER_LANE_Y - 2, z=1.0), is_invincible="false")
    walker.apply_control(carla.WalkerControl(carla.Vector3D(0, 1, 0), speed=2.0))
    session.run(2)
    assert car.get_location() == at(200).location
    assert walker.get_location().y == pytest.approx(INNER_LANE_Y - 0.918 - 0.19, abs=0.01)


def test_a_walker_spawns_beside_a_prop_that_it_grazes_but_not_inside_it(session):
    half_length_m = session.spawn("static.prop.container", at(200)).bounding_box.extent.x
    with pytest.raises(RuntimeError):
        session.spawn("walker.*", at(200, z=1.0))
    walker = session.spawn("walker.*", at(200 + half_length_m + 0.1, z=1.0))
    session.run(0.05)
    assert walker.get_location().x == pytest.approx(200 + half_length_m + 0.19, abs=0.01)


def test_a_walker_fits_where_dynamic_object_crossing_puts_it_beside_a_food_cart(session):
    x = 200 + session.spawn("static.prop.foodcart", at(200, yaw=90)).bounding_box.extent.x + 0.5
    walker = session.spawn("walker.*", at(x, z=1.0))
    session.run(0.05)
    assert walker.get_location().x == pytest.approx(x, abs=0.001)
