"""Undoing an engine's steering curve and GNSS projection."""

import json
import math
import subprocess
from dataclasses import replace
from pathlib import Path

import carla
import pytest
from hypothesis import given
from hypothesis import strategies as st

from carla_standin.geodesy import mirrored_transverse_mercator
from orchestrator.config.engines import load_profile
from routekit.agents.hosting.engine_adapter import EngineAdapter
from routekit.agents.hosting.loading import LoadedAgent
from routekit.episode.engine import EngineTraits
from routekit.episode.validity import gnss_gap_m
from routekit.errors import InputError
from routekit.routes.gps import GeoReference, to_gps
from routekit.routes.route import Point
from tests.executor_ue5.drives import GRIDLEY, setup_of
from tests.support import ROOT, client_python

CONVERT = """
import carla, json, sys
from routekit.world.driving.gnss import GnssConverter
town = carla.Map("town", sys.stdin.read())
fix = town.transform_to_geolocation(carla.Location(*map(float, sys.argv[1:])))
reading = fix.latitude, fix.longitude
print(json.dumps([reading, GnssConverter(town).convert(*reading)]))
"""


@given(st.floats(-1, 1), st.floats(0.5, 3))
def test_the_steering_command_undoes_the_engines_curve(share, exponent):
    command = EngineTraits(steering_exponent=exponent).steering_command(share)
    assert math.copysign(abs(command) ** exponent, command) == pytest.approx(share)


@pytest.mark.parametrize(
    "traits", ["{steering_exponent: 0}", "{steering_exponent: .nan}", "{car_sleeps: true}"]
)
def test_a_bad_trait_is_bad_input(tmp_path, traits):
    (tmp_path / "mine.yaml").write_text(f"version: 0.10.0\ntraits: {traits}")
    with pytest.raises(InputError, match=r"mine.yaml.*traits"):
        load_profile(str(tmp_path / "mine.yaml"))


def test_a_bridged_agent_is_adapted_in_the_harness_and_not_again_in_its_own_process():
    traits = EngineTraits(steering_exponent=2, gnss_matches_plan=False)
    setup = replace(setup_of("mine.py", bridged=True), engine=traits, linear_steering=True)
    proxy = LoadedAgent(setup.agent, Path("proxy.py"), object)
    in_own_process = EngineAdapter(replace(proxy, settings=replace(setup.agent, bridged=False)), setup)
    control = in_own_process.control(carla.VehicleControl(0.5, 0.25, reverse=True))
    assert EngineAdapter(proxy, setup).control(control) == carla.VehicleControl(0.5, 0.5, reverse=True)
    readings = {"gps": (1, [0.001, 0.002, 0.0])}
    assert in_own_process.readings(readings, [{"id": "gps", "type": "sensor.other.gnss"}]) == readings


@pytest.mark.parametrize(("origin", "x", "y"), [((0, 0), -110, 140), ((49, 8), 7000, -6000)])
def test_0_9_16s_own_projection_is_the_stand_ins_and_converts_to_the_plans(origin, x, y):
    opendrive = GRIDLEY.read_text().replace("lat_0=0 +lon_0=0", "lat_0={} +lon_0={}".format(*origin))
    command = [client_python("0.9.16"), "-c", CONVERT, str(x), str(y)]
    reading, converted = json.loads(subprocess.check_output(command, input=opendrive, text=True, cwd=ROOT))
    plan = to_gps(GeoReference(*origin), Point(x, y, 0))
    assert gnss_gap_m(reading, mirrored_transverse_mercator(origin, x, y)) < 0.001
    assert gnss_gap_m(converted, (plan["lat"], plan["lon"])) < 0.001
