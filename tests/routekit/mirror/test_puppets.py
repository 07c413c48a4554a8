"""The two ends of the mirror in one process, between two stand-ins."""

import json
import queue
import re
from types import SimpleNamespace

import carla
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekit.episode.engine import EngineTraits
from routekit.errors import BrokenAttempt, InputError
from routekit.mirror.heights import RoadHeights, surface_offset_m
from routekit.mirror.lights import TrafficLights
from routekit.mirror.models import counterparts
from routekit.mirror.puppets import Puppet, Puppets
from routekit.mirror.radar import with_velocities
from routekit.mirror.watcher import DoorLog, WorldWatcher
from routekit.world.client import find_blueprint, transform_of
from routekit.world.poses import pose_of
from routekit.world.towns import load_town
from tests.executor_ue5.drives import GRIDLEY, episode_of
from tests.routekit.mirror.drives import crossed
from tests.support import client_of

CAR = "vehicle.mini.cooper_s_2021"


class Pair:
    """The ue4 stand-in's world, with its puppets on the ue5 one."""

    def __init__(self, ports):
        self.episode = episode = crossed(episode_of(ports["ue4"]), ports["ue5"], "ue5")
        self.clients = client_of(ports["ue4"]), client_of(ports["ue5"])
        self.world, self.drawn = (
            load_town(client, "Gridley", EngineTraits(), 0.05) for client in self.clients
        )
        self.ego = self.spawn(episode.server.ego_blueprint, 0, role_name="hero")
        self.world.tick()
        self.drawn.tick()
        self.watcher = WorldWatcher(self.world, self.ego, EngineTraits(), DoorLog(), velocities=True)
        heights = RoadHeights(self.drawn.get_map(), None, (None, None))
        self.puppets = Puppets(self.clients[1], self.drawn, (episode.server, episode.renderer), heights)

    def spawn(self, model, index, up_m=0.0, **attributes):
        pose = transform_of(self.episode.dense_route[index])
        pose.location.z += up_m
        return self.world.spawn_actor(
            find_blueprint(self.world.get_blueprint_library(), model, **attributes), pose
        )

    def tick(self):
        self.watcher.before_tick()
        self.world.tick()
        changes = json.loads(json.dumps(self.watcher.changes()))
        self.puppets.apply(changes)
        self.drawn.tick()
        self.puppets.check(self.drawn.get_snapshot())
        return changes

    def puppet(self, actor):
        return self.puppets.by_id[actor.id].actor


@pytest.fixture
def pair(ports, monkeypatch):
    for name in ("open_door", "close_door"):  # so that DoorLog's change is undone
        monkeypatch.setattr(carla.Vehicle, name, getattr(carla.Vehicle, name))
    return Pair(ports)


def test_a_puppet_has_the_matching_model_and_colour_follows_its_original_and_leaves_with_it(pair):
    car = pair.spawn(CAR, 10, color="1,2,3")
    car.apply_control(carla.VehicleControl(throttle=1, steer=0.5))
    car.set_light_state(carla.VehicleLightState.Brake)
    assert [car.id, 35] in pair.tick()["wheel_angles"]
    for _ in range(5):
        changes = pair.tick()
    puppet = pair.puppet(car)
    assert (puppet.type_id, puppet.attributes["color"]) == ("vehicle.mini.cooper", "1,2,3")
    assert pose_of(puppet.get_transform()) == pose_of(car.get_transform())
    assert puppet.get_light_state() == carla.VehicleLightState.Brake
    assert [key for key, _ in changes["poses"]] == [car.id]  # the ego stands still
    car.destroy()
    pair.tick()
    assert [actor.type_id for actor in pair.drawn.get_actors().filter("vehicle.*")] == ["vehicle.lincoln.mkz"]


def test_a_door_opens_in_the_pictures_of_the_next_tick(pair):
    car = pair.spawn(CAR, 7)
    pair.tick()
    blueprint = find_blueprint(
        pair.drawn.get_blueprint_library(), "sensor.camera.rgb", image_size_x=80, image_size_y=60
    )
    camera = pair.drawn.spawn_actor(blueprint, carla.Transform(carla.Location(z=1)), pair.puppet(pair.ego))
    images = queue.SimpleQueue()
    camera.listen(lambda image: images.put(bytes(image.raw_data)))
    pair.tick()
    pictures = []
    for move in (car.close_door, car.open_door, car.close_door):
        move(carla.VehicleDoor.FL)
        pair.tick()
        pictures.append(images.get(timeout=60))
    camera.stop()
    assert pictures[0] == pictures[2] != pictures[1]


def test_actors_that_overlap_get_puppets_all_the_same(pair):
    car = pair.spawn(CAR, 10)
    car.set_simulate_physics(False)
    pair.ego.set_simulate_physics(False)
    car.set_transform(pair.ego.get_transform())
    pair.tick()
    assert pair.puppet(car).get_location() == pair.puppet(pair.ego).get_location()


def test_a_walker_gets_its_speed_and_lies_down_once_run_over(pair):
    walker = pair.spawn("walker.pedestrian.0015", 6, up_m=0.93, is_invincible="false")
    walker.apply_control(carla.WalkerControl(carla.Vector3D(1, 0, 0), 0.125))
    pair.ego.enable_constant_velocity(carla.Vector3D(10, 0, 0))
    pair.tick()
    puppet = pair.puppet(walker)
    assert (puppet.get_control().speed, puppet.get_transform().rotation.roll) == (0.125, 0)
    for _ in range(15):
        pair.tick()
    assert puppet.get_transform().rotation.roll == 90 and puppet.get_location().z < 0.3


def test_a_model_of_another_size_is_noted(pair):
    pair.spawn("static.prop.busstop", 20)
    pair.tick()
    assert (
        "static.prop.busstop measures 3.9 x 1.9 x 2.7 m, and is drawn at 1.9 x 3.9 x 2.7 m"
        in pair.puppets.losses
    )


def test_a_model_that_the_renderer_lacks_breaks_the_attempt(pair):
    pair.spawn("vehicle.bh.crossbike", 10)
    with pytest.raises(
        BrokenAttempt, match="crossbike cannot be mirrored: the rendering engine has no such model"
    ):
        pair.tick()


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda puppet: puppet.destroy(), "removed its puppet"),
        (
            lambda puppet: puppet.set_location(puppet.get_location() + carla.Location(z=2)),
            "is 2.0 m from where",
        ),
    ],
)
def test_a_puppet_that_is_not_where_it_was_put_breaks_the_attempt(pair, mishap, cause):
    pair.tick()
    mishap(pair.drawn.get_actor(pair.puppet(pair.ego).id))
    with pytest.raises(BrokenAttempt, match=cause):
        pair.tick()


def test_traffic_lights_follow_by_opendrive_id_and_one_in_sight_must_be_on_both_servers(pair):
    def states(world):
        return {
            light.get_opendrive_id(): light.state for light in world.get_actors().filter("*traffic_light")
        }

    places, route = pair.watcher.light_places(), pair.episode.dense_route
    lights = TrafficLights(pair.drawn, places[::-1], route)
    pair.world.get_actors().filter("*traffic_light")[3].set_state(carla.TrafficLightState.Yellow)
    lights.apply(pair.tick()["traffic_lights"])
    pair.drawn.tick()
    assert (
        states(pair.drawn) == states(pair.world)
        and carla.TrafficLightState.Yellow in states(pair.drawn).values()
    )
    TrafficLights(pair.drawn, [*places, ("far", (9e3, 0, 0))], route)
    with pytest.raises(
        BrokenAttempt, match="only the simulating server has one with the OpenDRIVE id 'near'"
    ):
        TrafficLights(pair.drawn, [*places, ("near", route[5][:3])], route)
    with pytest.raises(BrokenAttempt, match="only the rendering server"):
        TrafficLights(pair.drawn, [], route)


def test_the_lift_is_the_difference_of_the_lanes_plus_that_of_the_meshes(pair):
    town, route = pair.world.get_map(), pair.episode.dense_route
    raised = carla.Map(
        "raised", GRIDLEY.read_text().replace('<elevation s="0" a="0"', '<elevation s="0" a="1.5"')
    )
    assert surface_offset_m(pair.world, town, route) == pytest.approx(0, abs=1e-4)
    assert surface_offset_m(pair.world, raised, route) == pytest.approx(-1.5)
    heights = RoadHeights(raised, town, (0.25, 0.05))
    heights.check_route(route)
    assert heights.lift_m(route[10][:6]) == heights.largest_m == pytest.approx(1.7)


def test_maps_whose_lanes_differ_are_refused():
    text = GRIDLEY.read_text()
    moved = re.sub(r' ([xy])="([-\d.]+)"', lambda axis: f' {axis[1]}="{float(axis[2]) + 1}"', text)
    heights = RoadHeights(carla.Map("moved", moved), carla.Map("own", text), (None, None))
    with pytest.raises(InputError, match="the two servers' maps differ"):
        heights.check_route(episode_of(0).dense_route)


def test_models_are_matched_by_their_place_in_the_profiles():
    ue4, ue5 = (episode_of(0, engine=engine).server for engine in ("ue4", "ue5"))
    assert counterparts(ue5, ue4)["vehicle.nissan.patrol"] == "vehicle.nissan.patrol_2021"
    assert counterparts(ue4, ue5)["vehicle.ford.ambulance"] == "vehicle.ambulance.ford"
    assert all(ours == theirs for ours, theirs in counterparts(ue4, ue4).items())


@given(st.floats(-180, 180), st.floats(-180, 180), st.floats(-20, 20), st.floats(-20, 20))
def test_a_radar_gets_the_targets_speed_less_its_own_along_each_ray(yaw, target_yaw, own_mps, target_mps):
    radar = carla.Transform(carla.Location(50, -20, 1), carla.Rotation(yaw=yaw))
    ahead = np.array([np.cos(np.radians(yaw)), np.sin(np.radians(yaw)), 0])
    box = carla.BoundingBox(carla.Location(z=0.75), carla.Vector3D(2, 1, 0.75))
    place = carla.Transform(
        carla.Location(*(np.array([50, -20, 0]) + 10 * ahead)), carla.Rotation(yaw=target_yaw)
    )
    car = Puppet(SimpleNamespace(bounding_box=box), place, tuple(target_mps * ahead))
    down = -np.arctan(0.1)
    on_car, on_wall, on_road_under_car = (9.1, 0, 0, 0), (30, 0, np.pi / 3, 0), (np.hypot(10, 1), down, 0, 0)
    detections = np.array([on_car, on_wall, on_road_under_car], np.float32)
    mended = with_velocities(detections, radar, own_mps * ahead, [car])
    np.testing.assert_array_equal(mended[:, :3], detections[:, :3])
    np.testing.assert_allclose(
        mended[:, 3], [target_mps - own_mps, -own_mps / 2, -own_mps * np.cos(down)], atol=1e-3
    )
