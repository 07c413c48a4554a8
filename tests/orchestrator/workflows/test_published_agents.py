"""Agents in the forms that published ones take, run as a user would."""

import json

import pytest

from orchestrator.config.resolving import resolve_arms
from orchestrator.study.folder import StudyFolder
from orchestrator.workflows.explain.rebuild import stored_config
from tests.executor_ue5.drives import agent_file, check, setup_of
from tests.forks import fork
from tests.support import checkout, orchestrator

TELLS_ALL = """
    def setup(self, config):
        self.told = dict(config=config, times=[], save_path=os.environ.get('SAVE_PATH'))
    def sensors(self):
        pose = dict(x=0, y=0, z=30, roll=0, pitch=-90, yaw=0, width=16, height=16, fov=60)
        return [dict(id=kind, type='sensor.camera.' + kind, **pose) for kind in KINDS]
    def run_step(self, data, t):
        plan = [pose.location for pose, _ in self._global_plan_world_coord]
        actor = self.sensor_interface._sensors_objects['rgb']
        self.told['times'].append(t)
        self.told.update(gap=max(a.distance(b) for a, b in zip(plan, plan[1:])))
        self.told.update(lens=actor.attributes['lens_circle_multiplier'], far=len(getattr(self, 'far_plan', [])))
        self.told.update(pixels={kind: data[kind][1][8, 8].tolist() for kind in KINDS})
        print('TOLD', json.dumps(self.told), flush=True)
        return carla.VehicleControl()
"""


def run(folder, *settings, engine="ue5", env=None):
    settings = ("limits.max_ticks=3", "traffic=none", *settings)
    options = [word for setting in settings for word in ("--set", setting)]
    return orchestrator(
        *(
            "run",
            "--engine",
            engine,
            "--route",
            "4",
            "--seeds",
            "1",
            "--reruns",
            "0",
            "--out",
            "study",
            *options,
        ),
        cwd=folder,
        env=env,
    )


def told(folder, ran):
    """What the agent of each arm printed last."""
    assert ran.returncode == 0, ran.stderr
    logs = [file.read_text() for file in sorted(folder.glob("study/**/harness.log"))]
    return [json.loads(log.rpartition("TOLD ")[2].splitlines()[0]) for log in logs if "TOLD " in log]


@pytest.mark.parametrize("harness", ["executor", "leaderboard"])
def test_an_agent_gets_the_plan_sensors_rate_and_base_class_of_its_own_fork(tmp_path, harness):
    names = {
        "LEADERBOARD_ROOT": "leaderboard",
        "SCENARIO_RUNNER_ROOT": "scenario_runner",
        "CARLA_ROOT": "carla",
    }
    env = {key: str(checkout(name)) for key, name in names.items()} if harness == "leaderboard" else None
    evaluator = fork(tmp_path / "repository", version_1=True, rate=10.0, spacing=2, radius=70.0)
    (tmp_path / "repository/model.py").write_text("KINDS = ['rgb', 'depth']")
    file = agent_file(
        evaluator, TELLS_ALL, "from model import KINDS; import team_code; 'SAVE_PATH' in os.environ"
    )
    ran = run(
        tmp_path, f"agent.file={file}", "agent.config=weights", f"engines.ue5.harness={harness}", env=env
    )
    [seen] = told(tmp_path, ran)

    assert seen["times"][1] - seen["times"][0] == pytest.approx(0.1)
    assert seen["gap"] < 5 and seen["far"] > 2 and float(seen["lens"]) == 3
    assert (seen["config"], seen["save_path"]) == ("weights", None)
    blue, green, red, _ = seen["pixels"]["depth"]
    assert (red + 256 * green + 65536 * blue) / (2**24 - 1) * 1000 == pytest.approx(30, abs=2)


def test_a_leaderboard_1_agent_needs_no_checkout_and_keys_do_the_rest(tmp_path):
    head = "import team_code; KINDS = ['rgb', 'semantic_segmentation']"
    file = agent_file(tmp_path / "repository", TELLS_ALL, head)
    settings = [
        f"agent.file={file}",
        "agent.config=weights",
        "agent.profile=leaderboard-1.0",
        "agent.save_path=no",
    ]
    settings += ["agent.sensor_radius_m=30", "agent.sensor_limits.sensor.camera.semantic_segmentation=1"]
    [seen] = told(tmp_path, run(tmp_path, *settings))
    assert 48 < seen["gap"] < 54 and (seen["config"], seen["save_path"]) == ("weights", None)
    assert seen["pixels"]["semantic_segmentation"][2] in (1, 14, 24)  # the road, its lines, or the ego


def test_a_study_remembers_a_version_1_checkout_that_only_the_environment_named(tmp_path):
    evaluator = fork(tmp_path / "fork", version_1=True, rate=10.0)
    file = agent_file(tmp_path / "elsewhere/mine", "def run_step(self, *_): return carla.VehicleControl()")
    ran = run(tmp_path, f"agent.file={file}", env={"LEADERBOARD_ROOT": str(evaluator)})
    assert ran.returncode == 0, ran.stderr
    study = StudyFolder(tmp_path / "study")
    [arm] = resolve_arms(stored_config(study, study.manifest(), {})).values()
    assert (arm.profile.name, arm.setup.tick_s) == ("leaderboard-1.0", 0.1)


@pytest.mark.docker
def test_in_docker_an_agent_can_add_files_to_its_repository_and_change_none(tmp_path):
    repository = fork(tmp_path / "repository", version_1=True).parent
    (repository / "weights").write_text("1")
    (tmp_path / "private").write_text("2")
    (repository / "link").symlink_to(tmp_path / "private")
    (repository / "latest").symlink_to("weights")
    body = """
        def setup(self, config):
            os.makedirs('log/today')
            open('log/today/steps', 'w').write('3')
            os.remove('latest')
            open('latest', 'w').write('4')
            print('TOLD', json.dumps([open('weights').read(), os.access('weights', os.W_OK), os.path.exists('link')]))
        def run_step(self, *_): return carla.VehicleControl()
    """
    file = agent_file(repository / "leaderboard", body)
    before = sorted(repository.rglob("*"))
    ran = run(tmp_path, f"agent.file={file}", "agent.workdir=repository", "runtime=docker")
    assert told(tmp_path, ran) == [["1", False, False]] and sorted(repository.rglob("*")) == before
    latest, log = sorted(tmp_path.glob("study/agent-home/ue5/working-folder/*/*"))
    assert ((log / "today/steps").read_text(), latest.read_text()) == ("3", "4")


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_worker_can_import_the_agent_without_checkouts(tmp_path, method):
    body = f"""
        @staticmethod
        def halve(value):
            return value / 2
        def setup(self, config):
            with multiprocessing.get_context('{method}').Pool(1) as pool:
                print('TOLD', pool.apply_async(self.halve, (0.8,)).get(timeout=120), flush=True)
    """
    file = agent_file(tmp_path, body, "import multiprocessing; carla.libcarla")
    file = file.rename(file.with_name("json.py" if method == "spawn" else "my_agent.py"))
    assert told(tmp_path, run(tmp_path, f"agent.file={file}")) == [0.4]


@pytest.mark.parametrize(
    ("head", "remedy"),
    [
        ("import team_code.tuning", "team_code is in {folder}, so add that folder to `agent.python_path`"),
        ("import vendored", "vendored is in {folder}/model, so add"),
        ("import {folder.name}.model", "is in {folder.parent}, so add"),
        ("import nowhere_at_all", "install it in the environment"),
        ("from numpy import no_such_name", "use the version that the agent asks for"),
        ("import leaderboard.scenarios", "point LEADERBOARD_ROOT"),
        ("os.environ['COLLECTION_SHARD']", "under `agent.env`, or set `agent.save_path: false`"),
    ],
)
def test_a_failed_import_names_the_right_remedy(tmp_path, head, remedy):
    (tmp_path / "model/vendored").mkdir(parents=True)
    (tmp_path / "model/vendored/__init__.py").touch()
    error = check(setup_of(agent_file(tmp_path, "", head.format(folder=tmp_path))), tmp_path / "check")[
        "error"
    ]
    assert remedy.format(folder=tmp_path) in error
