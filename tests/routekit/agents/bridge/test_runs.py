"""Agents behind the bridge, through the real command with plain processes."""

import json
import sys

import pytest
import yaml

from routekit.trace import read_trace
from tests.executor_ue5.drives import agent_file
from tests.orchestrator.study.readers import reader
from tests.support import checkouts_section, orchestrator

SECRET = "hunter2-hunter2"
DRIVER = """
def sensors(self):
    mount = dict(x=0, y=0, z=2, roll=0, pitch=0, yaw=0)
    return [
        dict(mount, type="sensor.camera.rgb", id="eye", width=np.int64(64), height=48, fov=90, note=object()),
        dict(mount, type="sensor.lidar.ray_cast", id="lidar"),
        dict(mount, type="sensor.other.radar", id="radar", horizontal_fov=30, vertical_fov=30),
        dict(type="sensor.opendrive_map", id="map", reading_frequency=1),
        dict(type="sensor.speedometer", id="speed"),
    ]
def setup(self, config):
    self.track, self.seen = Track.MAP, []
def run_step(self, data, time_s):
    hero = Provider.get_hero_actor()
    kinds = {name: [str(getattr(v, "dtype", "")), np.ndim(v)] for name, (_, v) in data.items() if name != "map"}
    self.map = data["map"][1]["opendrive"][:40] if "map" in data else getattr(self, "map", None)
    state = [hero.get_location().x, Provider.get_velocity(hero), hero.get_control().throttle]
    self.seen.append([time_s, kinds, data["speed"][1]["speed"], hero.bounding_box.extent.x, *state])
    return carla.VehicleControl(throttle=0.7, steer=0.01 * data["speed"][1]["speed"])
def destroy(self):
    keep(steps=self.seen, map=self.map, plan=[[fix, way.name] for fix, way in self._global_plan])
"""
PROVIDER = "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider as Provider"


def run(folder, body, head="", python=sys.executable, out="study", **settings):
    agent = {"file": str(agent_file(folder, body, head)), "env": {"LICENCE": None}}
    config = {
        **{"engine": "ue5", "route_ids": ["0"], "seeds": 1, "reruns": 0, "traffic": "none", "attempts": 1},
        "agent": {**agent, "bridge": python and {"python": str(python)}},
        "limits": {"max_ticks": 30},
        **settings,
    }
    (folder / "orchestrator.yaml").write_text(yaml.safe_dump(config))
    return orchestrator("run", "--out", out, cwd=folder, env={"LICENCE": SECRET})


def attempt(folder, study="study"):
    (found,) = folder.glob(f"{study}/episodes/*/*/*/attempt-1")
    return found


def on_fifth_step(statement):
    """Its statement is on line 10."""
    lines = ("def run_step(self, data, time_s):", "if time_s > 0.22:", f"    {statement}")
    return "\n    ".join([*lines, "return carla.VehicleControl()"])


def official():
    return {
        "engine": "ue4",
        "checkouts": checkouts_section(),
    }


@pytest.fixture
def no_client(tmp_path):
    """This interpreter, as if it had no CARLA client."""
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/sitecustomize.py").write_text("import sys\nsys.modules['carla'] = None\n")
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{tmp_path}/hidden" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return python


@pytest.mark.parametrize("harness", [dict, official], ids=["executor", "leaderboard"])
def test_an_agent_with_no_client_sees_and_does_what_it_would_in_process(tmp_path, no_client, harness):
    drives = []
    for name, python in (("bridged", no_client), ("direct", None)):
        done = run(tmp_path, DRIVER, PROVIDER, python, name, **harness())
        assert done.returncode == 0, done.stderr
        folder = attempt(tmp_path, name)
        ticks = [tick[1:] for tick in read_trace(folder).ticks()]
        seen = json.loads((folder / "agent/seen.json").read_text())
        opendrive = seen.pop("map")
        assert harness is official or opendrive.startswith("<?xml")  # the evaluator does not wait for the map
        drives.append((seen, ticks))
    assert drives[0] == drives[1]
    assert len(drives[0][1]) == 30 and drives[0][0]["steps"][-1][2] > 1


@pytest.mark.parametrize(
    ("statement", "outcome", "reason", "logged"),
    [
        (
            "raise KeyError(os.environ['LICENCE'])",
            "scored",
            "my_agent.py:10: KeyError: '[secret]'",
            "Traceback",
        ),
        ("raise RuntimeError('CUDA out of memory')", "missing", "machinery failed at", "Traceback"),
        ("import ctypes; ctypes.string_at(0)", "missing", "process was ended by SIGSEGV", "Segmentation"),
        ("os.fork() or __import__('time').sleep(999); os.abort()", "missing", "ended by SIGABRT", "Aborted"),
        ("__import__('time').sleep(999)", "missing", "no control in 15 s (timeouts.agent_s)", "Timeout"),
    ],
    ids=["crash", "out of memory", "segfault", "death that leaves a worker", "stall"],
)
def test_an_agent_that_fails_ends_the_episode_with_its_traceback(
    tmp_path, statement, outcome, reason, logged
):
    run(tmp_path, on_fifth_step(statement), timeouts={"agent_s": 15 if logged == "Timeout" else 200})
    folder = attempt(tmp_path)
    result, log = json.loads((folder / "result.json").read_text()), (folder / "agent.log").read_text()
    assert result["outcome"] == outcome and reason in result["reason"]
    assert logged in log and 'my_agent.py", line 10' in log
    assert len(read_trace(folder, partial=True)) <= 4
    assert not any(SECRET.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_the_official_evaluator_hears_of_a_crash_behind_the_bridge(tmp_path):
    assert run(tmp_path, on_fifth_step("1 / 0"), **official()).returncode == 0
    result = json.loads((attempt(tmp_path) / "result.json").read_text())
    assert result["record"]["status"] == result["official_record"]["status"] == "Failed - Agent crashed"


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        (
            "with __import__('contextlib').suppress(Exception): Provider.get_world().get_actors()",
            "world.get_actors",
        ),
        ("Provider.get_hero_actor().get_traffic_light()", "hero_actor.get_traffic_light"),
        ("carla.Client('127.0.0.1', 2000)", "carla.Client"),
    ],
)
def test_an_agent_that_reaches_for_the_live_world_is_told_so(tmp_path, statement, named):
    done = run(tmp_path, on_fifth_step(statement), PROVIDER)
    assert done.returncode == 2
    assert f"my_agent.py:10: the agent uses {named}, which needs the live world" in done.stderr


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ("import absent_library", "my_agent.py:3: ModuleNotFoundError"),
        ("carla.WeatherParameters.ClearNoon", "my_agent.py:3: carla.WeatherParameters is not among"),
        ("os.abort()", "the agent's process cannot start: it was ended by SIGABRT"),
    ],
)
def test_a_failed_import_is_found_before_any_episode(tmp_path, no_client, head, cause):
    done = run(tmp_path, "", head, no_client)
    assert done.returncode == 2 and cause in done.stderr
    assert not (tmp_path / "study/episodes").exists()


def test_an_absent_interpreter_or_image_is_bad_input(tmp_path):
    done = run(tmp_path, "", python="/absent/python")
    assert done.returncode == 2 and "/absent/python" in done.stderr and "agent.bridge" in done.stderr
    done = run(tmp_path, "", runtime="apptainer")
    assert done.returncode == 2 and "needs the agent's `image`" in done.stderr


def test_a_study_does_not_resume_with_changed_code_behind_the_bridge(tmp_path):
    assert run(tmp_path, "").returncode == 0
    done = run(tmp_path, "", "CHANGED = True")
    assert done.returncode == 2 and "my_agent.py: was" in done.stderr


def test_a_control_that_is_no_number_is_flagged_behind_the_bridge_too(tmp_path):
    rig = reader(tmp_path, step="if self.ticks > 2: return carla.VehicleControl(brake=float('nan'))")
    rig.config["agent"]["bridge"] = {"python": sys.executable}
    assert rig.run().returncode == 0
    assert rig.results()[0]["flags"] == ["the agent's brake was nan, first on tick 3; driven as 1"]
