"""Whole crossed episodes, with the harness and the renderer in processes of their own."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from routekit.episode.heartbeat import last_beat
from routekit.episode.result import AttemptResult
from routekit.mirror import RENDERER_ENDED
from routekit.routes.route import Weather
from routekit.routes.route_xml import read_routes
from routekit.rules import Limits
from tests.conftest import PROFILES
from tests.executor_ue5.drives import (
    ROUTES,
    agent_file,
    episode_of,
    finish,
    official_checkouts,
    seen_by_agent,
    setup_of,
)
from tests.routekit.mirror.drives import AGENT, crossed, drive, outcome_of, readings, running, same_ticks
from tests.support import client_of, client_python, shared, standin, wait_until

EXACT = ("front", "rear", "lidar", "gnss", "imu", "speed")
TICKS = 45
NIGHT = {"sun_altitude_angle": -30.0}


@pytest.fixture(scope="module")
def twins():
    """The renderer sends one frame of each episode late, which must change nothing."""
    late = ("--fault", "always:late-frame")
    with standin() as world, standin(*late) as renderer:
        yield world, renderer


@pytest.fixture(scope="module")
def plain(twins, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return folder, drive(in_traffic(twins[0]), folder)


def in_traffic(port, **settings):
    return episode_of(port, setup_of(AGENT, "seeded", limits=Limits(max_ticks=TICKS), **settings))


@pytest.mark.parametrize(
    ("harness", "bridged"),
    [("executor_ue5", False), ("executor_ue5", True), ("leaderboard_ue4", False), ("leaderboard_ue4", True)],
)
def test_an_engine_mirrored_into_its_own_kind_gives_the_same_data_and_score(
    twins, plain, tmp_path, harness, bridged
):
    checkouts = official_checkouts() if harness == "leaderboard_ue4" else None
    episode = in_traffic(twins[0], checkouts=checkouts, bridged=bridged)
    result = drive(crossed(episode, twins[1], compares_frames=bridged), tmp_path, harness=harness)
    same = same_ticks(plain[0], tmp_path)
    assert {name: same[name] for name in EXACT} == dict.fromkeys(EXACT, TICKS)
    assert outcome_of(result) == outcome_of(plain[1]) and result.sensors == plain[1].sensors
    for ours, theirs in zip(readings(tmp_path), readings(plain[0]), strict=True):
        np.testing.assert_allclose(ours["radar"], theirs["radar"], atol=0.05)
    assert "mirror" not in plain[1].facts and result.facts["mirror"]["puppets"] > 1
    pairs = [(pair["tick"], pair["difference"]) for pair in result.facts["mirror"]["pairs"]]
    assert pairs == ([(0, 0.0), (40, 0.0)] if bridged else [])


@pytest.mark.parametrize("harness", ["executor_ue5", "leaderboard_ue4"])
def test_a_scenario_is_mirrored_exactly(tmp_path, harness):
    town, routes = shared("data/maps/Town10HD.xodr"), read_routes(shared("cases/scenarios/one-of-each.xml"))
    route = next(route for route in routes if route.scenarios[0].kind == "DynamicObjectCrossing")
    setup = setup_of(AGENT, checkouts=official_checkouts(), limits=Limits(max_ticks=120))
    with standin("--map", town) as world, standin("--map", town) as renderer:
        episode = episode_of(world, setup, route, town=town)
        alone = drive(episode, tmp_path / "plain", harness=harness)
        result = drive(crossed(episode, renderer), tmp_path / "sham", harness=harness)
    same = same_ticks(tmp_path / "plain", tmp_path / "sham")
    assert {name: same[name] for name in EXACT} == dict.fromkeys(EXACT, 120)
    assert outcome_of(result) == outcome_of(alone) and result.scenarios[0].triggered_s


@pytest.mark.parametrize(("world", "sensors"), [("ue4", "ue5"), ("ue5", "ue4")])
def test_the_pictures_and_the_weather_are_the_other_engines(ports, tmp_path, world, sensors):
    body = """
        def sensors(self):
            return [dict(type="sensor.camera.rgb", id="front", width=64, height=36, fov=90, x=0, y=0, z=2, roll=0, pitch=0, yaw=0)]
        def run_step(self, data, *_):
            lamps = CarlaDataProvider.get_hero_actor().get_light_state()
            keep(corner=data["front"][1][0, 0, 2::-1].tolist(), head_lights=bool(lamps))
            return carla.VehicleControl()
    """  # noqa: E501
    agent = agent_file(
        tmp_path, body, "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider"
    )
    route = replace(read_routes(ROUTES)[0], weathers=(Weather(0, NIGHT), Weather(100, NIGHT)))
    episode = episode_of(ports[world], setup_of(agent, "seeded"), route, world, stop_after_s=0.2)
    result = drive(
        crossed(episode, ports[sensors], sensors, compares_frames=True),
        tmp_path,
        python=client_python(PROFILES[world]),
        renderer_python=client_python(PROFILES[sensors]),
    )
    facts, seen = result.facts["mirror"], seen_by_agent(tmp_path)
    assert (result.facts["client"], facts["client"]) == (PROFILES[world], PROFILES[sensors])
    assert facts["models"][result.facts["ego"]] == facts["ego"] != result.facts["ego"]
    (pair,) = facts["pairs"]
    corners = {
        side: list(Image.open(tmp_path / pair[side]).getpixel((0, 0))) for side in ("world", "sensors")
    }
    assert seen["corner"] == corners["sensors"] != corners["world"] and pair["difference"] > 5
    if sensors == "ue4":
        assert result.facts["weather"]["sun_altitude_angle"] == -30 and seen["head_lights"]
        assert weather_on(ports["ue4"]).sun_altitude_angle == -30
    else:
        assert result.facts["weather"] == "fixed" and not seen["head_lights"]


def weather_on(port):

    return client_of(port).get_world().get_weather()


@pytest.mark.parametrize("harness", ["executor_ue5", "leaderboard_ue4"])
def test_a_renderer_that_dies_gives_a_missing_attempt(spare_port, tmp_path, harness):
    checkouts = official_checkouts() if harness == "leaderboard_ue4" else None
    with standin() as renderer:
        episode = crossed(episode_of(spare_port, setup_of(AGENT, checkouts=checkouts)), renderer)
        with running(episode, tmp_path, harness) as processes:
            wait_until(lambda: last_beat(tmp_path).ticks > 2)
            processes["renderer"].kill()
            assert finish(processes["harness"]) == 1
    result = AttemptResult.read(tmp_path)
    assert (result.outcome, result.reason, result.record) == ("missing", RENDERER_ENDED, None)


def test_a_light_that_will_not_switch_gives_a_missing_attempt(spare_port, tmp_path):
    with standin("--fault", "stubborn-lights") as renderer:
        result = drive(crossed(in_traffic(spare_port), renderer), tmp_path)
    assert result.outcome == "missing" and "cannot be mirrored: the rendering server shows" in result.reason


def test_an_agent_with_no_rendered_sensor_is_refused_before_it_drives(spare_port, twins, tmp_path):
    result = drive(crossed(episode_of(spare_port), twins[1]), tmp_path)
    assert (result.outcome, result.ticks) == ("refused", 0) and "no camera, lidar or radar" in result.reason
