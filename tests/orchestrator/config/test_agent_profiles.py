"""What an agent will get: from the config, its own evaluator or its profile."""

import ast
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.config.agent_section import shipped_profiles
from orchestrator.config.loading import load_config
from orchestrator.config.python_source import UNKNOWN, SourceReader
from orchestrator.config.resolving import resolve_arms
from orchestrator.study.identity import changed_settings, settings_identity
from orchestrator.workflows.doctor.agents import agent_checks
from orchestrator.workflows.doctor.checklist import describe
from orchestrator.workflows.init_agent import agent_lines, find_agent
from orchestrator.workflows.new_study import seeding_notes
from routekit.episode.sensor_specs import CAMERA, DEPTH, GNSS, IMU, LIDAR, SensorRules
from routekit.errors import InputError
from tests.executor_ue5.drives import agent_file
from tests.forks import fork
from tests.support import checkout, orchestrator

ASKS = "FOLDER = os.environ.get('SAVE_PATH', None); SAVES = FOLDER is not None"


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arm_of(file, *overrides, config=None, **section):
    options = {
        "agent": {"file": file, **section},
        "engine": "ue5",
        "overrides": list(overrides),
        **(config or {}),
    }
    return resolve_arms(load_config(None, options))["ue5"]


def official(leaderboard="leaderboard", scenario_runner="scenario_runner"):
    folders = {"leaderboard": leaderboard, "scenario_runner": scenario_runner, "carla": "carla"}
    return {"checkouts": {key: checkout(name) for key, name in folders.items()}}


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


def test_a_key_replaces_the_evaluators_value_and_that_is_said(tmp_path):
    evaluator = fork(tmp_path, rate=10.0, spacing=2)
    arm = arm_of(agent_file(tmp_path, ""), tick_hz=20, plan_spacing_m=2)
    [note] = arm.profile.notes
    assert arm.setup.tick_s == 0.05
    assert (
        "tick_hz is 20" in note and f"gives 10 ({evaluator}/leaderboard/leaderboard_evaluator.py:7)" in note
    )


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


def test_a_version_1_evaluator_gives_its_profile_and_never_drives(tmp_path):
    evaluator = fork(tmp_path / "fork", version_1=True, spacing=50)
    real = {"simulator": "carla", "routes": "town10hd-10", "engine": "ue4"}
    options = {
        "agent": str(agent_file(tmp_path / "agent", "")),
        "checkouts": {"leaderboard": evaluator},
        **real,
    }
    [arm] = resolve_arms(load_config(None, options)).values()
    assert (arm.profile.name, arm.setup.rules) == ("leaderboard-1.0", "leaderboard-1.0")
    assert (arm.harness, arm.setup.checkouts, arm.setup.agent.interface.evaluator) == (
        "executor",
        None,
        str(evaluator),
    )


def test_a_clone_beside_the_agents_own_repository_is_not_its_evaluator(tmp_path):
    fork(tmp_path, rate=10.0)
    (tmp_path / "mine/.git").mkdir(parents=True)
    assert arm_of(agent_file(tmp_path / "mine", "")).profile.evaluator is None
    assert arm_of(agent_file(tmp_path / "mine", ""), evaluator=tmp_path).setup.tick_s == 0.1


@pytest.mark.parametrize("key", ["file", "option", "set"])
def test_an_agent_that_is_linked_into_an_evaluators_team_code_gets_that_evaluator(tmp_path, key):
    evaluator, file = fork(tmp_path / "bench", rate=10.0), agent_file(tmp_path / "zoo", "")
    (tmp_path / "zoo/.git").mkdir()
    (tmp_path / "bench/zoo").symlink_to(tmp_path / "zoo")
    (evaluator / "team_code").mkdir()
    (evaluator / "team_code" / file.name).symlink_to(file)
    link = find_agent("bench")
    options = {
        "file": {"agent": {"file": link}},
        "option": {"agent": link},
        "set": {"overrides": f"agent={link}"},
    }
    arm = resolve_arms(load_config(None, options[key]))["ue5"]
    assert (arm.agent.file, arm.profile.evaluator, arm.setup.tick_s) == (str(file), evaluator, 0.1)
    assert "  # tick_hz: 10" in agent_lines(link, None, False)
    (tmp_path / "linked.yaml").write_text(f"agent: {link}")
    [other] = load_config("linked.yaml", {"agent": str(file)}).agents.values()
    assert other.evaluator is None


def test_two_agents_of_different_forks_each_get_their_own(tmp_path):
    for name, rate in (("a", 10.0), ("b", 25.0)):
        fork(tmp_path / name, rate=rate)
    agents = {name: {"file": agent_file(tmp_path / name, "")} for name in "ab"}
    arms = resolve_arms(load_config(None, {"agents": agents, "engine": "ue5"}))
    identity = settings_identity(list(arms.values()))
    assert (identity["agents.a.tick_hz"], identity["agents.b.tick_hz"]) == (10, 25)


@pytest.mark.parametrize(
    ("head", "script", "is_set"),
    [
        (ASKS, None, False),
        ("COLLECTS = os.getenv('SAVE_PATH') is not None", None, False),
        ("COLLECTS = 'SAVE_PATH' in os.environ", None, False),
        (ASKS, "run_evaluation.sh", True),
        (ASKS, "data_collection.sh", False),
        ("FOLDER = os.environ.get('SAVE_PATH')", None, True),
        ("FOLDER = os.environ.get('SAVE_PATH', 'eval'); FOLDER is None", None, True),
        ("FOLDER = pathlib.Path(os.environ.get('SAVE_PATH'))", None, True),
        ("FOLDER = os.environ.get('SAVE_PATH') + 'eval'", None, True),
        ("FOLDER = os.environ['SAVE_PATH']", None, True),
    ],
)
def test_save_path_is_unset_for_an_agent_that_asks_for_it_and_whose_evaluator_has_none(
    tmp_path, head, script, is_set
):
    evaluator = fork(tmp_path)
    if script:
        (evaluator / script).write_text("export SAVE_PATH=data/eval\n")
    variables = arm_of(agent_file(tmp_path, "", head)).setup.agent.interface.variables
    assert (variables["SAVE_PATH"] is not None) == is_set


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


def test_init_writes_a_config_from_the_repository(tmp_path):
    fork(tmp_path / "repository", version_1=True, rate=10.0, spacing=50)
    agent_file(tmp_path / "repository/leaderboard", "")
    assert orchestrator("init", "--agent", "repository", cwd=tmp_path).returncode == 0
    assert "# tick_hz: 10\n" in (tmp_path / "orchestrator.yaml").read_text()
    arm = resolve_arms(load_config(None))["ue5"]
    assert (arm.agent.profile, arm.agent.workdir, arm.setup.tick_s) == (
        "leaderboard-1.0",
        tmp_path / "repository",
        0.1,
    )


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


def test_limits_follow_a_wrapper_that_swaps_the_qualifiers_table_for_the_other():
    rules = arm_of(checkout("garage") / "team_code/autopilot.py").setup.agent.interface.sensors
    assert (rules.limits[CAMERA], rules.qualifier_limits[CAMERA]) == (4, 8)


def test_a_checkout_of_another_family_does_not_change_a_named_profile_in_silence(tmp_path):
    arm = arm_of(agent_file(tmp_path, ""), profile="bench2drive", config=official())
    [note] = arm.profile.notes
    assert arm.setup.agent.interface.plan_spacing_m == 50 and "is 50" in note and "has 200" in note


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


def test_an_empty_profile_file_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("# based_on: bench2drive\n")
    with pytest.raises(InputError, match=r"mine.yaml is empty"):
        arm_of(agent_file(tmp_path, ""), profile="mine.yaml")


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


def test_the_evaluator_that_holds_the_agent_is_its_own_and_a_doubtful_choice_is_said(tmp_path):
    (tmp_path / ".git").mkdir()
    fork(tmp_path, rate=25.0)
    inner = fork(tmp_path / "Bench2Drive", rate=10.0)
    (tmp_path / "leaderboard/leaderboard/leaderboard_evaluator_local.py").touch()
    inside = arm_of(agent_file(inner, "def setup(self, config, traffic_manager=None): pass")).profile
    assert (inside.evaluator, inside.repository, inside.notes) == (inner, inner.parent, ())
    [note] = arm_of(agent_file(tmp_path, "")).profile.notes
    assert f"has another, with a different tick_hz ({inner}/" in note
    assert arm_of(agent_file(tmp_path, ""), evaluator=inner).profile.notes == ()


def test_an_old_evaluator_in_the_repository_does_not_overrule_the_checkout_in_silence(tmp_path):
    fork(tmp_path, version_1=True, spacing=50)
    [note] = arm_of(agent_file(tmp_path, ""), config=official()).profile.notes
    assert "has the leaderboard-1.0 profile" in note and "set `agent.profile`" in note
    assert arm_of(agent_file(tmp_path, ""), profile="leaderboard-1.0", config=official()).profile.notes == ()


def test_naming_an_evaluator_elsewhere_exposes_no_folder_above_the_agent(tmp_path):
    arm = arm_of(agent_file(tmp_path / "home", ""), evaluator=fork(tmp_path / "fork", rate=10.0))
    assert (arm.setup.tick_s, arm.setup.agent.interface.import_folders) == (0.1, [])


def test_a_base_class_beside_the_agent_may_be_what_asks_for_save_path(tmp_path):
    fork(tmp_path)
    (tmp_path / "team_code").mkdir()
    (tmp_path / "team_code/expert.py").write_text(ASKS)
    (file := tmp_path / "team_code/mine.py").write_text("from team_code.expert import Expert")
    assert not arm_of(file).profile["save_path"]
    file.write_text("from team_code.expert import Expert; log = os.environ['SAVE_PATH']")
    assert arm_of(file).profile["save_path"]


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


def test_init_takes_the_agent_that_the_scripts_launch_and_finds_its_config_in_the_repository(tmp_path):
    evaluator = fork(tmp_path / "repository")
    file = agent_file(evaluator, "")
    shutil.copy(file, file.with_name("expert.py"))
    with pytest.raises(InputError, match="holds 2 agents"):
        find_agent("repository")
    (evaluator / "run_evaluation.sh").write_text("export TEAM_AGENT=team_code/my_agent.py # agent")
    assert find_agent("repository") == "repository/leaderboard/team_code/my_agent.py"
    assert any("workdir:" in line for line in agent_lines(str(file), "model.py+weights.pth", False))
    (tmp_path / "weights.pth").touch()
    assert not any("workdir:" in line for line in agent_lines(str(file), "model.py+weights.pth", False))


EXPRESSIONS = st.recursive(
    st.sampled_from(["0", "2", "0.5", "'a'", "None", "known", "unknown", "(2, 'a')"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {word} {{}})" for word in ("+", "-", "/", "==", "!=", "in", "and", "or")]
            + ["(not {})", "str({})", "int({})", "({} if {} else 2)"]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@given(EXPRESSIONS)
def test_a_value_that_is_read_is_the_one_that_python_computes(expression):
    reader = SourceReader({})
    reader.follow(ast.parse(f"known = 3\nresult = {expression}").body)
    if (value := reader.names["result"].value) is not UNKNOWN:
        for unknown in (0, "b"):
            computed = eval(expression.replace("(2, 'a')", "[2, 'a']"), {"known": 3, "unknown": unknown})
            assert value == computed
