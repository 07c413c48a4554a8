"""What an agent gets from its profile and the config, and how that enters the study's identity."""

import pytest

from orchestrator.config.agent_section import shipped_profiles
from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.study.identity import changed_settings, settings_identity
from orchestrator.workflows.new_study import seeding_notes
from routekit.episode.sensor_specs import CAMERA, LIDAR, SensorRules
from routekit.errors import InputError
from tests.executor_ue5.drives import agent_file
from tests.forks import fork
from tests.orchestrator.config.agent_arms import arm_of, official

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_a_key_replaces_the_evaluators_value_and_that_is_said(tmp_path):
    evaluator = fork(tmp_path, rate=10.0, spacing=2)
    arm = arm_of(agent_file(tmp_path, ""), tick_hz=20, plan_spacing_m=2)
    [note] = arm.profile.notes
    assert arm.setup.tick_s == 0.05
    assert (
        "tick_hz is 20" in note and f"gives 10 ({evaluator}/leaderboard/leaderboard_evaluator.py:7)" in note
    )


def test_a_profile_file_and_set_reach_every_item(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "based_on: bench2drive\ntick_hz: 10\nenv: {PLANNER_TYPE: only_traj}\n"
    )
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/config.yaml").write_text(f"agent: {agent_file(tmp_path, '')}\nengine: ue5")
    overrides = [
        "agent.profile=mine.yaml",
        "agent.config_suffix=",
        f"agent.sensor_limits.{CAMERA}=12",
        f"agent.sensor_attributes.{LIDAR}.rotation_frequency=20",
    ]
    [arm] = resolve_arms(load_config(tmp_path / "elsewhere/config.yaml", {"overrides": overrides})).values()
    interface = arm.setup.agent.interface
    assert (arm.setup.rules, arm.setup.tick_s, interface.config_suffix) == ("bench2drive", 0.1, "")
    assert interface.variables["PLANNER_TYPE"] == "only_traj" and interface.sensors.limits[CAMERA] == 12
    assert interface.sensors.attributes[LIDAR] == {
        **SensorRules().attributes[LIDAR],
        "rotation_frequency": "20",
    }


@pytest.mark.parametrize(
    ("section", "advice"),
    [
        ({"profile": "garage"}, ", ".join(shipped_profiles())),
        ({"sensor_limits": {"camera": 3}}, "those are sensor.camera.rgb"),
        ({"sensor_attributes": {CAMERA: {"gamma": "2,2"}}}, "should be a number"),
        ({"config_suffix": "+{route}"}, "only {name}"),
        ({"evaluator": "."}, "has no leaderboard/leaderboard_evaluator.py"),
    ],
)
def test_a_wrong_item_is_refused_with_advice(tmp_path, section, advice):
    with pytest.raises(InputError) as refusal:
        arm_of(agent_file(tmp_path, ""), **section)
    assert advice in str(refusal.value)


def test_an_agent_that_runs_in_its_repository_still_finds_a_config_that_was_named_from_elsewhere(tmp_path):
    (tmp_path / "weights").mkdir()
    arm = arm_of(
        agent_file(tmp_path / "garage", ""), profile="carla_garage", config={"agent_config": "weights"}
    )
    assert arm.setup.agent.config == str(tmp_path / "weights")


@pytest.mark.parametrize(
    ("profile", "folders"),
    [
        ("leaderboard", ("leaderboard",)),
        ("leaderboard", ("leaderboard21",)),
        ("bench2drive", ("b2d/leaderboard", "b2d/scenario_runner")),
        ("carla_garage", ("garage/leaderboard", "garage/scenario_runner")),
    ],
)
def test_each_shipped_profile_says_what_its_evaluator_says(tmp_path, profile, folders):
    found = arm_of(agent_file(tmp_path, ""), profile=profile, config=official(*folders)).profile
    assert sum(item.is_read for item in found.items.values()) >= 25 and found.notes == ()
    assert [key for key in found.changes if profile != "carla_garage" or "_limits" not in key] == []


def test_a_checkout_of_another_family_does_not_change_a_named_profile_in_silence(tmp_path):
    arm = arm_of(agent_file(tmp_path, ""), profile="bench2drive", config=official())
    [note] = arm.profile.notes
    assert arm.setup.agent.interface.plan_spacing_m == 50 and "is 50" in note and "has 200" in note


def test_an_empty_profile_file_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("# based_on: bench2drive\n")
    with pytest.raises(InputError, match=r"mine.yaml is empty"):
        arm_of(agent_file(tmp_path, ""), profile="mine.yaml")


def test_a_profile_files_variables_belong_to_the_identity_and_hold_no_secret(tmp_path):
    file = agent_file(tmp_path, "")
    (tmp_path / "mine.yaml").write_text("env: {PLANNER_TYPE: only_traj}")
    in_config = settings_identity([arm_of(file, env={"PLANNER_TYPE": "only_traj"})])
    assert settings_identity([arm_of(file, profile="mine.yaml")]) == in_config
    (tmp_path / "mine.yaml").write_text("env: {HF_TOKEN: hf_abcdefgh}")
    with pytest.raises(InputError, match=r"env.HF_TOKEN is a secret.*`agent.env`$"):
        arm_of(file, profile="mine.yaml")


def test_agents_whose_scenarios_draw_differently_are_said_to(tmp_path):
    agents = {"a": {"file": "reference"}, "b": {"file": "reference", "profile": "carla_garage"}}
    arms = resolve_arms(load_config(None, {"agents": agents, "engine": "ue5"}))
    [note] = seeding_notes(arms.values())
    assert "is set only for b," in note and not list(seeding_notes([arms["b"]]))


def test_an_item_that_went_back_to_its_profiles_value_has_changed(tmp_path):
    fork(tmp_path, rate=10.0)
    before = settings_identity([arm := arm_of(agent_file(tmp_path, ""))])
    assert changed_settings(before, [arm]) == ""
    fork(tmp_path, rate=20.0)
    assert "agent.tick_hz: was 10" in changed_settings(before, [arm_of(agent_file(tmp_path, ""))])
