"""What is read from the source of an agent's own evaluator."""

import shutil

import pytest

from routekit.episode.sensor_specs import CAMERA, DEPTH, GNSS, IMU, LIDAR
from routekit.errors import InputError
from tests.executor_ue5.drives import agent_file
from tests.forks import fork
from tests.orchestrator.config.agent_arms import arm_of
from tests.support import checkout

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_each_value_is_read_from_the_evaluator_in_the_agents_repository_without_running_it(tmp_path):
    suffix = "args.agent_config + '+' + save_name + '+' + str(args.gpu_rank)"
    evaluator = fork(tmp_path, rate=10.0, spacing=2, radius=70.0, config=suffix)
    arm = arm_of(agent_file(evaluator, ""))
    interface = arm.setup.agent.interface

    assert (arm.setup.tick_s, arm.profile["plan_spacing_m"], interface.config_suffix) == (0.1, 2, "+{name}+0")
    assert (interface.sensors.radius_m, interface.evaluator) == (70, str(evaluator))
    assert [interface.sensors.limits[kind] for kind in (CAMERA, DEPTH, LIDAR)] == [10, 2, 0]
    assert interface.sensors.attributes[DEPTH]["lens_circle_multiplier"] == "3.0"
    assert interface.sensors.attributes[GNSS] == {"noise_lat_stddev": "0.25", "noise_lat_bias": "0.0"}
    assert interface.import_folders == [str(evaluator), str(tmp_path)]
    assert arm.profile.notes == () and not (tmp_path / "was-run").exists()


def test_a_setting_that_depends_on_a_variable_follows_the_agents_env(tmp_path):
    fork(tmp_path)
    arm = arm_of(agent_file(tmp_path, ""), env={"COLLECTING": "1"})
    assert arm.setup.agent.interface.sensors.attributes[GNSS] == {"noise_lat_bias": "0.0"}


def test_an_evaluator_that_checks_no_sensor_sets_no_limit(tmp_path):
    fork(tmp_path, checks_sensors=False)
    rules = arm_of(agent_file(tmp_path, "")).setup.agent.interface.sensors
    assert rules.radius_m is None and set(rules.limits.values()) == {None}


def test_a_rate_that_only_a_run_could_tell_must_be_given(tmp_path):
    fork(tmp_path, rate="rate_from_somewhere()", lens="somewhere()")
    with pytest.raises(InputError, match=r"leaderboard_evaluator.py:\d+: .* set `agent.tick_hz`"):
        arm_of(agent_file(tmp_path, ""))
    notes = arm_of(agent_file(tmp_path, ""), tick_hz=10).profile.notes
    assert any("sensor.camera.rgb" in note and "could not be read" in note for note in notes)


def test_a_rate_that_cannot_be_driven_is_refused_at_its_line(tmp_path):
    fork(tmp_path, rate=1000.0)
    with pytest.raises(InputError, match=r"leaderboard_evaluator.py:7: .*tick_hz"):
        arm_of(agent_file(tmp_path, ""))


def test_limits_follow_a_wrapper_that_swaps_the_qualifiers_table_for_the_other():
    rules = arm_of(checkout("garage") / "team_code/autopilot.py").setup.agent.interface.sensors
    assert (rules.limits[CAMERA], rules.qualifier_limits[CAMERA]) == (4, 8)


def edited(tmp_path, file, *edits):
    """The agent in a copy of the official leaderboard, with each pair of old and new text applied to one file."""
    package = shutil.copytree(checkout("leaderboard/leaderboard"), tmp_path / "leaderboard/leaderboard")
    source = (package / file).read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    (package / file).write_text(source)
    return agent_file(tmp_path, "")


WRAPPER, EVALUATOR = "autoagents/agent_wrapper.py", "leaderboard_evaluator.py"

CHANNELS = "attributes['channels'] = str(64)"


@pytest.mark.parametrize(
    "edit",
    [
        "attributes['channels'] = str(sensor_spec.get('channels', 64))",
        "attributes['channels'] = str(sensor_spec['channels'] if 'channels' in sensor_spec else 64)",
        "attributes['channels'] = str(32 if sensor_spec['id'] == 'rear' else 64)",
    ],
)
def test_an_attribute_that_depends_on_the_sensor_is_not_guessed_and_the_others_are_kept(tmp_path, edit):
    file = edited(tmp_path, WRAPPER, (CHANNELS, edit), ("str(85)", "str(120)"))
    [note] = arm_of(file).profile.notes
    assert "has channels=64, because its own evaluator's could not be read" in note
    profile = arm_of(file, sensor_attributes={LIDAR: {"channels": 32}}).profile
    lidar = profile[f"sensor_attributes.{LIDAR}"]
    assert (lidar["channels"], lidar["range"], profile.notes) == ("32", "120", ())


def test_attributes_and_limits_are_followed_however_a_fork_sets_or_removes_them(tmp_path):
    file = edited(
        tmp_path,
        WRAPPER,
        (CHANNELS, "attributes.update({'channels': '16'}, upper_fov_too='1')"),
        ("attributes['noise_accel", "# attributes['noise_accel"),
        ("attributes['noise_gyro", "# attributes['noise_gyro"),
        ("ALLOWED_SENSORS =", f"SENSORS_LIMITS['{CAMERA}'] = 12\nALLOWED_SENSORS ="),
    )
    arm = arm_of(file)
    rules = arm.setup.agent.interface.sensors
    assert (rules.attributes[LIDAR]["channels"], rules.attributes[LIDAR]["upper_fov_too"]) == ("16", "1")
    assert (rules.attributes[IMU], rules.limits[CAMERA], arm.profile.notes) == ({}, 12, ())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("settings.tile_stream_distance = 650", "settings.fixed_delta_seconds = 0.1"),
        (
            "    crashed = leaderboard_evaluator.run",
            "    leaderboard_evaluator.frame_rate = 10\n    crashed = leaderboard_evaluator.run",
        ),
        ("fixed_delta_seconds = 1.0 / self.frame_rate", "**SETTINGS, frame_rate = None"),
    ],
)
def test_a_rate_that_is_set_in_two_places_or_out_of_sight_must_be_given(tmp_path, old, new):
    hidden = [("frame_rate = 20.0", "")] * ("**" in new)
    with pytest.raises(InputError, match=r"set `agent.tick_hz`"):
        arm_of(edited(tmp_path, EVALUATOR, (old, new), *hidden))


MANAGER = """
class ScenarioManager:
    def _tick_scenario(self):
        if self._timestamp_last_run < timestamp.elapsed_seconds:
            {step}
"""


@pytest.mark.parametrize(
    "skipping",
    [
        "if self.tick_count % 2: control = self._agent_wrapper()",
        "control = control if self.tick_count % 2 else self._agent()",
    ],
)
def test_a_rate_must_be_given_where_the_agent_is_stepped_on_only_some_ticks(tmp_path, skipping):
    manager, file = fork(tmp_path) / "leaderboard/scenarios/scenario_manager.py", agent_file(tmp_path, "")
    manager.parent.mkdir()
    manager.write_text(MANAGER.format(step="control = self._agent_wrapper()"))
    assert arm_of(file).setup.tick_s == 0.05
    manager.write_text(MANAGER.format(step=skipping))
    with pytest.raises(InputError, match=r"scenario_manager.py:5: .* set `agent.tick_hz`"):
        arm_of(file)
    assert arm_of(file, tick_hz=10).setup.tick_s == 0.1


def test_a_renamed_evaluator_class_is_read_with_its_seeding(tmp_path):
    seeding = ("self.traffic_manager.set_random_device_seed", "np.random.seed")
    arm = arm_of(edited(tmp_path, EVALUATOR, ("LeaderboardEvaluator", "Ours"), ("= 20.0", "= 10.0"), seeding))
    assert arm.setup.tick_s == 0.1 and arm.setup.agent.interface.seed_generators


@pytest.mark.parametrize(
    ("rate", "script"),
    [("args.hz", "python leaderboard_evaluator.py --hz=10"), ("float(os.getenv('HZ', 25))", "export HZ=10")],
)
def test_a_default_rate_is_not_trusted_where_a_launch_script_sets_another(tmp_path, rate, script):
    evaluator, file = fork(tmp_path, rate=rate), agent_file(tmp_path, "")
    (evaluator / "run.sh").write_text(f"# {script}")
    assert arm_of(file).setup.tick_s == 0.04
    (evaluator / "run.sh").write_text(script)
    with pytest.raises(InputError, match=r"set `agent.tick_hz`"):
        arm_of(file)


def test_a_variable_of_the_shell_counts_where_the_agent_inherits_it(tmp_path, monkeypatch):
    fork(tmp_path, rate="float(os.environ.get('HZ', 25))")
    monkeypatch.setenv("HZ", "10")
    file = agent_file(tmp_path, "")
    assert arm_of(file).setup.tick_s == 0.1
    assert arm_of(file, config={"runtime": "docker"}).setup.tick_s == 0.04
    with pytest.raises(InputError, match=r"set `agent.tick_hz`"):  # a secret must not reach the study
        arm_of(file, env={"HZ": None})
