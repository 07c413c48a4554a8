"""Episodes on servers whose steering, sleep, GNSS and timing are less kind than 0.9.15's."""

import itertools
import math
from dataclasses import replace

import pytest

from routekit.episode.result import AttemptResult
from routekit.episode.validity import gnss_gap_m
from routekit.rules import Limits
from routekit.trace import read_trace
from tests.carla_standin.clients import Wire
from tests.executor_ue5.drives import (
    agent_file,
    drive,
    episode_of,
    finish,
    official_checkouts,
    seen_by_agent,
    setup_of,
    start,
    with_traits,
)
from tests.support import client_python, standin

STEERS = """
    control = carla.VehicleControl(throttle=0.5, steer=-0.25)
    def run_step(self, data, time):
        return self.control
"""
WAITS_35_S = """
    def run_step(self, data, time):
        return carla.VehicleControl(throttle=0.6 * (time > 35), brake=float(time <= 35))
"""
READS_GNSS = """
    def sensors(self):
        return [{'type': 'sensor.other.gnss', 'id': 'gps', 'x': 0.0, 'y': 0.0, 'z': 0.0}]
    def run_step(self, data, time):
        keep(fix=data['gps'][1].tolist())
        return carla.VehicleControl()
"""


def ticks_of(folder):
    return list(read_trace(folder).ticks())


def widest_m(folder):
    return max(math.dist(tick.location[:2], tick.lane.centre[:2]) for tick in ticks_of(folder))


def test_reference_holds_its_lane_under_the_squared_law_only_by_the_profile(ports, tmp_path):
    episode = episode_of(ports["ue5"], engine="ue5")
    drive(episode, tmp_path / "told")
    drive(with_traits(episode, steering_exponent=1), tmp_path / "not told")
    assert widest_m(tmp_path / "told") < 0.7 * widest_m(tmp_path / "not told")


def test_linear_steering_changes_nothing_for_a_built_in_driver(ports, tmp_path):
    episode = episode_of(ports["ue5"], engine="ue5")
    drive(episode, tmp_path / "a")
    drive(replace(episode, setup=replace(episode.setup, linear_steering=True)), tmp_path / "b")
    first, second = ([tick.control for tick in ticks_of(tmp_path / name)] for name in "ab")
    assert first == second


@pytest.mark.parametrize(
    ("harness", "linear", "sent"),
    [("executor_ue5", False, -0.25), ("executor_ue5", True, -0.5), ("leaderboard_ue4", True, -0.5)],
)
def test_a_users_agent_meets_the_law_unless_steering_is_made_linear(tmp_path, harness, linear, sent):
    checkouts = official_checkouts() if harness == "leaderboard_ue4" else None
    setup = replace(setup_of(agent_file(tmp_path, STEERS), checkouts=checkouts), linear_steering=linear)
    with standin("--profile=0.10.0") as port:
        drive(episode_of(port, setup, engine="ue5", stop_after_s=0.5), tmp_path / "attempt", harness=harness)
    assert ticks_of(tmp_path / "attempt")[-1].control.steer == sent


def test_a_control_acts_on_the_very_next_tick(port, tmp_path):
    setup = setup_of(agent_file(tmp_path, STEERS))
    drive(episode_of(port, setup, stop_after_s=0.2), tmp_path / "attempt")
    assert [tick.control.throttle for tick in ticks_of(tmp_path / "attempt")[:2]] == [0, 0.5]


@pytest.mark.parametrize("harness", ["executor_ue5", "leaderboard_ue4"])
def test_an_ego_that_fell_asleep_is_nudged_once_and_drives_on(tmp_path, harness):
    checkouts = official_checkouts() if harness == "leaderboard_ue4" else None
    setup = setup_of(agent_file(tmp_path, WAITS_35_S), checkouts=checkouts)
    with standin("--profile=0.10.0") as port:
        episode = episode_of(port, setup, engine="ue5", stop_after_s=38)
        result = drive(episode, tmp_path / "attempt", harness=harness)
    assert result.facts["nudges"] == {"ego": 1, "traffic": 0}
    assert math.hypot(*ticks_of(tmp_path / "attempt")[-1].velocity) > 2


def test_an_ego_that_sleeps_against_its_profile_is_missing_and_not_blocked(tmp_path):
    setup = setup_of(agent_file(tmp_path, WAITS_35_S), limits=Limits(blocked_s=42))
    with standin("--profile=0.10.0") as port:
        episode = with_traits(episode_of(port, setup, engine="ue5"), cars_sleep=False)
        episode.write(tmp_path / "attempt")
        finish(start(tmp_path / "attempt"))
    result = AttemptResult.read(tmp_path / "attempt")
    assert (result.outcome, result.record) == ("missing", None) and "physics stall" in result.reason


def test_nudges_do_not_save_an_agent_with_too_little_throttle_from_being_blocked(ports, tmp_path):
    body = """
        def run_step(self, data, time):
            return carla.VehicleControl(throttle=0.1 * (time % 2 < 1.5))
    """
    setup = setup_of(agent_file(tmp_path, body), limits=Limits(blocked_s=10))
    result = drive(episode_of(ports["ue5"], setup, engine="ue5"), tmp_path / "attempt")
    assert result.facts["nudges"]["ego"] > 1
    assert result.record["status"] == "Failed - Agent got blocked" and result.ticks < 210


@pytest.mark.parametrize(("keeps_boot_town", "loads"), [(True, [False, True]), (False, [True, True])])
def test_only_a_new_server_keeps_the_town_that_it_booted_in(tmp_path, keeps_boot_town, loads):
    with standin("--profile=0.10.0") as port, Wire(port) as wire:
        episode = episode_of(port, setup_of(traffic="seeded"), engine="ue5", stop_after_s=10)
        worlds = [wire.call("get_episode_info")[0]]
        for name in "ab":
            result = drive(with_traits(episode, keeps_boot_town=keeps_boot_town), tmp_path / name)
            worlds.append(wire.call("get_episode_info")[0])
    assert [before != after for before, after in itertools.pairwise(worlds)] == loads
    first, second = ([(t.location, t.traffic_mps) for t in ticks_of(tmp_path / name)] for name in "ab")
    assert first == second
    assert result.facts["weather"] == "fixed"


def test_an_agent_on_0_9_16_reads_the_same_gnss_as_on_0_9_15(port, tmp_path):
    setup = setup_of(agent_file(tmp_path, READS_GNSS))
    drive(episode_of(port, setup, stop_after_s=0.05), tmp_path / "0.9.15")
    with standin("--profile=0.9.16") as newer:
        episode = episode_of(newer, setup, engine="0.9.16", stop_after_s=0.05)
        drive(episode, tmp_path / "0.9.16", python=client_python("0.9.16"))
        unconverted = with_traits(episode, gnss_matches_plan=True)
        assert "projections" in drive(unconverted, tmp_path / "raw", python=client_python("0.9.16")).reason
    old, new = (seen_by_agent(tmp_path / name)["fix"] for name in ("0.9.15", "0.9.16"))
    assert gnss_gap_m(old, new) < 2  # the evaluator's noise, 0.6 m on each axis, is mirrored too
    assert gnss_gap_m((0, old[1]), (0, new[1])) < 0.005


def test_no_traffic_manager_is_started_for_a_built_in_driver_in_an_empty_town(port, tmp_path):
    for traffic in ("none", "seeded"):
        drive(episode_of(port, setup_of(traffic=traffic), stop_after_s=0.05), tmp_path / traffic)
        assert ("InMemoryMap" in (tmp_path / traffic / "log").read_text()) == (traffic == "seeded")
