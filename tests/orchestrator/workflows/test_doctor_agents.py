"""What `doctor` says an agent will get."""

import pytest

from orchestrator.workflows.doctor.agents import agent_checks
from orchestrator.workflows.doctor.checklist import describe
from tests.executor_ue5.drives import agent_file
from tests.forks import fork
from tests.orchestrator.config.agent_arms import arm_of

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_doctor_names_where_each_value_came_from(tmp_path):
    fork(tmp_path, rate=10.0)
    arm = arm_of(agent_file(tmp_path, ""), sensor_radius_m=40, env={"HF_TOKEN": "hf_abcdefgh", "LAB": "ours"})
    said = {check.name: check.detail for check in agent_checks(arm, "") if check.status == "ok"}
    assert said["tick_hz"] == "10 (leaderboard/leaderboard_evaluator.py:7)"
    assert said["sensor_radius_m"] == "40 (the config's agent.sensor_radius_m)"
    assert said["hero_access"] == "false (the leaderboard profile)"
    assert "lens_circle_multiplier=3.0" in said["camera.rgb"]
    assert said["variables"].endswith("HF_TOKEN (from the config), LAB (from the config)")


def test_doctor_wraps_a_sensors_attributes_and_loses_none(tmp_path):
    [lidar] = [check for check in agent_checks(arm_of(agent_file(tmp_path, "")), "") if "lidar" in check.name]
    lines = describe(lidar)
    assert max(map(len, lines)) <= 120 < len(lidar.detail)
    assert " ".join(lines).split()[2:] == lidar.detail.split()
