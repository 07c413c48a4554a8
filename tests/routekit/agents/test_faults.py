"""Whose fault it is when the agent fails, and how the user is told."""

import errno
import shutil
import textwrap
from pathlib import Path
from types import SimpleNamespace

import carla
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from routekit.agents.hosting.faults import AgentCrashed, blame
from routekit.agents.hosting.first_frames import save_first_frames
from routekit.episode.sensor_specs import KINDS, SensorRules
from routekit.errors import BrokenAttempt, InputError
from routekit.trace import read_trace
from tests.executor_ue5.drives import agent_file, check, drive, episode_of, setup_of

POSE = dict.fromkeys(("x", "y", "z", "roll", "pitch", "yaw"), 0.0)
CAMERA = {**POSE, "type": "sensor.camera.rgb", "id": "front", "width": 8, "height": 8, "fov": 90}


class Waypoint:
    """The agent's own, like the next three."""


class CUDAPlanner:
    pass


class OutOfMemoryError(Exception):
    pass


class PlannerError(Exception):
    pass


def throw(error, cause=None):
    raise error from cause


@pytest.mark.parametrize(
    "step",
    [
        lambda: throw(RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")),
        lambda: throw(RuntimeError("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED")),
        lambda: throw(ValueError("the model failed"), MemoryError()),
        lambda: throw(OSError(errno.ENOSPC, "No space left on device")),
        lambda: throw(RuntimeError("time-out of 300000ms while waiting for the simulator, make sure ...")),
        lambda: carla.NoSuchClass,
        lambda: carla.VehicleControl().no_such_field,
    ],
)
@pytest.mark.parametrize("driving", [True, False])
def test_memory_gpu_disk_and_client_errors_are_never_a_score(step, driving):
    with pytest.raises(BrokenAttempt), blame(Path(__file__), "driving", driving):
        step()


@pytest.mark.parametrize(
    "step",
    [
        lambda: 1 / 0,
        lambda: {}["CUDA_VISIBLE_DEVICES"],
        lambda: [].no_such_method,
        lambda: Image.new("RGB", (2, 2)).shape,
        lambda: Waypoint().speed,
        lambda: Waypoint.speed,
        lambda: CUDAPlanner().speed,
        lambda: throw(OutOfMemoryError("the replay buffer has no entry")),
        lambda: throw(PlannerError("no path on the CUDA grid")),
        lambda: throw(SystemExit(0)),
        lambda: throw(RuntimeError("Expected all tensors on one device,\nfound cuda:0 and cpu")),
    ],
)
def test_the_agents_own_error_is_a_crash_while_driving_and_a_refusal_before(step):
    for driving, verdict in ((True, AgentCrashed), (False, InputError)):
        one_line = r"^\S+test_faults.py:\d+: \w+: [^\n]*$"
        with pytest.raises(verdict, match=one_line), blame(Path(__file__), "trying", driving):
            step()


@pytest.mark.parametrize(
    ("body", "head", "expected"),
    [
        ("", "import no_such_library", ":3: ModuleNotFoundError: No module named 'no_such_library'"),
        ("", "import leaderboard.utils.route_parser", "LEADERBOARD_ROOT"),
        ("def setup(self:", "", ":8: SyntaxError"),
        ("pass\n", "raise SystemExit('no weights')", ":3: SystemExit: no weights"),
        ("global get_entry_point; del get_entry_point", "", ": no get_entry_point()"),
        ("global get_entry_point; get_entry_point = lambda: 'Yours'", "", ":8: get_entry_point() returned"),
        (
            "def sensors(self): return [{'id': 'a', 'type': 'sensor.camera.depth'}]",
            "",
            ":8: invalid sensors()",
        ),
    ],
)
def test_a_broken_agent_file_is_found_by_the_check_with_its_line(tmp_path, body, head, expected):
    file = agent_file(tmp_path, body, head)
    error = check(setup_of(file), tmp_path / "check")["error"]
    assert error.startswith(str(file)) and expected in error


@pytest.mark.parametrize(
    ("owner", "verdict"),
    [(carla.Location(), BrokenAttempt), (Image.new("RGB", (2, 2)), AgentCrashed), (Waypoint(), AgentCrashed)],
)
def test_a_missing_attribute_is_traced_to_its_type_as_python_3_8_reports_it(owner, verdict):
    def step(value):
        raise AttributeError(f"'{type(value).__name__}' object has no attribute 'speed'")

    with pytest.raises(verdict), blame(Path(__file__), "driving", True):
        step(owner)


def test_any_error_while_our_scratch_folder_is_full_is_no_crash(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(BrokenAttempt, match="is full"), blame(Path(__file__), "driving", True):
        throw(RuntimeError("PytorchStreamWriter failed writing file data/0"))


def test_controls_that_are_no_numbers_are_flagged_and_driven_as_unreal_clamps_them(port, tmp_path):
    body = """
    calls = 0
    def run_step(self, data, t):
        self.calls += 1
        assert self.calls < 10
        nan = float('nan')
        return carla.VehicleControl(nan if self.calls > 2 else 0.5, -1e999 if self.calls > 4 else 0.0)
    """
    result = drive(episode_of(port, setup_of(agent_file(tmp_path, textwrap.dedent(body)))), tmp_path / "a")
    assert result.flags == [
        "the agent's throttle was nan, first on tick 3; driven as 1",
        "the agent's steer was -inf, first on tick 5; driven as -1",
    ]
    last = list(read_trace(tmp_path / "a").ticks())[-1].control
    assert (last.throttle, last.steer) == (1, -1)


def test_the_check_passes_an_agent_whose_sensors_need_its_set_up(tmp_path):
    file = agent_file(tmp_path / "mes modèles", "def sensors(self): return self.rig")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert "client" in check(setup_of(file), tmp_path / "check")["facts"]


def test_the_check_refuses_a_wrong_noisy_config_and_official_traffic_without_checkouts(tmp_path):
    assert "'lapse=3'" in check(setup_of("noisy", config="lapse=3"), tmp_path / "a")["error"]
    assert "LEADERBOARD_ROOT" in check(setup_of(traffic="official"), tmp_path / "b")["error"]


def test_a_crash_while_driving_keeps_the_score_so_far(port, tmp_path):
    body = "def run_step(self, data, t):\n    return carla.VehicleControl(throttle=1.0 / (t < 2))"
    file = agent_file(tmp_path, body)
    result = drive(episode_of(port, setup_of(file)), tmp_path / "attempt")
    assert result.record["status"] == "Failed - Agent crashed"
    assert 0 < result.record["scores"]["score_composed"] < 20
    assert result.reason == f"{file}:9: ZeroDivisionError: float division by zero"


@pytest.mark.parametrize(
    ("body", "outcome", "reason"),
    [
        ("def run_step(self, data, t): pass", "refused", ":8: run_step() returned NoneType"),
        ("def setup(self, config): open('weights.pt')", "refused", ":8: FileNotFoundError"),
        ("def run_step(self, data, t): raise MemoryError", "missing", ":8: MemoryError"),
    ],
)
def test_other_failures_leave_no_score(spare_port, tmp_path, body, outcome, reason):
    result = drive(episode_of(spare_port, setup_of(agent_file(tmp_path, body))), tmp_path / "attempt")
    assert (result.outcome, result.record) == (outcome, None) and reason in result.reason


@pytest.mark.parametrize(
    ("specs", "track", "fault"),
    [
        ([CAMERA, CAMERA], "SENSORS", "2 sensors have the id 'front'"),
        ([{**CAMERA, "id": str(n)} for n in range(9)], "SENSORS", "allows 8"),
        ([{**CAMERA, "id": str(n)} for n in range(5)], "SENSORS_QUALIFIER", "allows 4"),
        ([{**CAMERA, "z": 3.1}], "SENSORS", "`agent.sensor_radius_m: 4`"),
        ([{**CAMERA, "fov": None}], "SENSORS", "needs a number under 'fov'"),
        ([{"type": "sensor.opendrive_map", "id": "m", "reading_frequency": 1}], "SENSORS", "SENSORS forbids"),
        (None, "SENSORS", "must return a list"),
    ],
)
def test_sensor_lists_that_the_leaderboard_rejects_are_refused(specs, track, fault):
    assert fault in SensorRules().first_fault(specs, track)


VALUES = st.one_of(st.none(), st.floats(), st.text(max_size=3), st.sampled_from(list(KINDS)), st.just([]))


@given(st.dictionaries(st.sampled_from(list(CAMERA)), VALUES))
def test_any_damage_to_a_sensor_gets_an_answer_and_no_exception(damage):
    fault = SensorRules().first_fault([{**CAMERA, **damage}], "MAP")
    assert fault is None or (damage and fault.startswith(("sensor", "item", "it lists")))


def test_black_and_white_first_frames_are_flagged(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (900, 1600, 4), dtype=np.uint8)
    images = {"../ok": noise, "black": np.zeros_like(noise), "white": np.full_like(noise, 255)}
    saved = save_first_frames(images, tmp_path)
    assert [frame["fault"] for frame in saved] == [None, "blank", "saturated"]
    assert len(list((tmp_path / "first_frames").iterdir())) == 3
