"""Whole episodes with the built-in agents."""

from dataclasses import replace

import carla
import pytest

from executor_ue5.weather import weather_along
from routekit.errors import BrokenAttempt
from routekit.routes.route import Weather
from routekit.routes.route_xml import read_routes
from routekit.rules import Limits
from routekit.trace import read_trace
from routekit.world import sensors
from routekit.world.night import is_night
from tests.executor_ue5.drives import (
    ROUTES,
    agent_file,
    drive,
    episode_of,
    seen_by_agent,
    setup_of,
    with_server,
)
from tests.support import PRIVATE_NETWORK, client_of, client_python


def path_of(folder):
    return [(tick.location, tick.control) for tick in read_trace(folder).ticks()]


@pytest.mark.parametrize("engine", ["ue4", "ue5"])
def test_reference_completes_every_shipped_route_without_an_infraction(ports, tmp_path, engine):
    for route in read_routes(ROUTES):
        record = drive(episode_of(ports[engine], route=route, engine=engine), tmp_path / route.id).record
        assert (record["status"], record["scores"]["score_composed"]) == ("Perfect", 100), record


def test_a_rerun_in_traffic_on_a_used_server_repeats_every_tick(port, tmp_path):
    episode = episode_of(port, setup_of("noisy", "seeded", config="lapses=3,seed=1"), stop_after_s=15)
    first, second = drive(episode, tmp_path / "a"), drive(episode, tmp_path / "b")
    assert path_of(tmp_path / "a") == path_of(tmp_path / "b")
    assert first.facts["traffic"] == second.facts["traffic"] and first.facts["traffic"]["spawned"] >= 4


def test_a_car_that_the_traffic_manager_removes_as_stuck_does_not_break_the_drive(spare_port, tmp_path):
    """It destroys the traffic's own handle, after the tick's snapshot; here the agent does, a car a tick."""
    body = """
        ticks = 0
        def run_step(self, data, time):
            self.ticks += 1
            cars = [car for car in Provider._carla_actor_pool.values() if car.is_alive][1:]
            if self.ticks >= 4 and cars:
                cars[0].destroy()
            return carla.VehicleControl()
    """
    head = "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider as Provider"
    setup = setup_of(agent_file(tmp_path, body, head), "seeded")
    result = drive(episode_of(spare_port, setup, stop_after_s=1), tmp_path / "attempt")
    assert (result.outcome, result.reason) == ("scored", "")


def test_both_clients_and_both_engines_get_the_same_traffic(ports, tmp_path):
    plans = [
        drive(
            episode_of(ports[engine], setup_of(traffic="seeded"), engine=engine, stop_after_s=0.2),
            tmp_path / engine,
            python=client_python(client),
        ).facts["traffic"]
        for engine, client in (("ue4", "0.9.15"), ("ue5", "0.10.0"))
    ]
    assert plans[0] == plans[1]


def test_a_degraded_noisy_agent_loses_points(port, tmp_path):
    setup = setup_of("noisy", config="lapses=100", limits=Limits(blocked_s=2))
    assert drive(episode_of(port, setup), tmp_path).record["scores"]["score_composed"] < 90


def test_the_tick_cap_ends_a_drive(port, tmp_path):
    result = drive(episode_of(port, setup_of(limits=Limits(max_ticks=40))), tmp_path)
    assert (result.record["status"], result.ticks) == ("Failed - TickRuntime", 40)


def test_a_missing_blueprint_is_refused_and_never_substituted(spare_port, tmp_path):
    result = drive(with_server(episode_of(spare_port), ego_blueprint="vehicle.lincoln.mk"), tmp_path)
    assert result.outcome == "refused" and "'vehicle.lincoln.mk'" in result.reason


LISTENING_PORTS = """
    def run_step(self, data, t):
        sockets = psutil.Process().net_connections('inet')
        before_s = time.process_time()
        time.sleep(0.2)
        cpu_s = time.process_time() - before_s
        keep(listening=[s.laddr.port for s in sockets if s.status == 'LISTEN'], cpu_s=cpu_s)
        return carla.VehicleControl()
"""


@pytest.mark.parametrize("client", ["0.9.15", "0.10.0"])
@pytest.mark.parametrize("private", [True, False])
def test_on_a_shared_network_the_traffic_manager_never_listens(port, tmp_path, client, private):
    if private and not PRIVATE_NETWORK:
        pytest.skip("needs a private network, to show that it would listen otherwise")
    setup = setup_of(agent_file(tmp_path, LISTENING_PORTS, "import psutil, time"), "seeded")
    episode = with_server(episode_of(port, setup, stop_after_s=0.05), private_network=private)
    drive(episode, tmp_path / "attempt", python=client_python(client))
    seen = seen_by_agent(tmp_path / "attempt")
    assert seen["listening"] == ([episode.server.traffic_manager_port] if private else [])
    assert seen["cpu_s"] < 0.05  # the acceptor does not spin on its dead socket


HEAD_LIGHTS = """
    def run_step(self, data, t):
        hero = Provider.get_hero_actor()
        self.states = [*getattr(self, 'states', []), int(hero.get_light_state())]
        keep(states=self.states, sun=Provider.get_world().get_weather().sun_altitude_angle)
        return carla.VehicleControl(throttle=1.0)
"""


def test_the_sun_sets_along_the_route_and_the_head_lights_come_on(port, tmp_path):
    head = "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider as Provider"
    weathers = (Weather(0, {"sun_altitude_angle": 20}), Weather(100, {"sun_altitude_angle": -90}))
    route = replace(read_routes(ROUTES)[0], weathers=weathers)
    episode = episode_of(port, setup_of(agent_file(tmp_path, HEAD_LIGHTS, head)), route, stop_after_s=3)
    result = drive(episode, tmp_path / "attempt")
    seen = seen_by_agent(tmp_path / "attempt")
    assert result.facts["weather"]["sun_altitude_angle"] == 20 and seen["sun"] < 15
    assert (seen["states"][1], seen["states"][-1]) == (0, 3)


def test_weather_is_blended_by_distance_and_two_near_misses_make_a_night():
    poses = [carla.Transform(carla.Location(x)) for x in (0, 25, 75, 100)]
    entries = [Weather(0, {"cloudiness": 0}), Weather(50, {"cloudiness": 80}), Weather(100, {})]
    assert [weather.cloudiness for weather in weather_along(entries, poses)] == [0, 40, 65, 50]
    assert not is_night(carla.WeatherParameters(sun_altitude_angle=20))
    assert is_night(carla.WeatherParameters(sun_altitude_angle=20, cloudiness=75))


def test_a_sensor_frame_that_never_comes_breaks_the_attempt(spare_port, monkeypatch):
    world = client_of(spare_port).get_world()
    world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
    ego = world.spawn_actor(
        world.get_blueprint_library().filter("vehicle.*")[0], world.get_map().get_spawn_points()[0]
    )
    rig = sensors.SensorRig(world, ego, [{"id": "gps", "type": "sensor.other.gnss", "x": 0, "y": 0, "z": 0}])
    rig.warm_up(world.tick)
    frame = world.tick()
    assert list(rig.read(frame, 0.05)) == ["gps"]
    monkeypatch.setattr(sensors, "FRAME_TIMEOUT_S", 0.05)
    with pytest.raises(BrokenAttempt, match=f"'gps' sent no data for frame {frame + 1}"):
        rig.read(frame + 1, 0.1)
    rig.close()
