"""Faults that give other tools a score and no error."""

import json
import math

from routekit.trace import read_trace
from tests.orchestrator.rig import Rig
from tests.support import checkout


def path_of(attempt):
    return [tick.location for tick in read_trace(attempt).ticks()]


def with_camera(rig):
    rig.config["agent"]["env"]["SENSORS"] = "camera"
    return rig


def test_a_dropped_frame_is_retried_and_a_late_one_changes_nothing(tmp_path):
    faults = ["dropped-frame@25", "late-frame@25"]
    rig = with_camera(Rig(tmp_path, faults, reruns=1, timeouts={"tick_s": 5}))
    assert rig.run().returncode == 0
    assert rig.outcomes() == ["missing", "scored"]
    assert path_of(rig.attempts()[-1]) == path_of(rig.attempts("0-rerun-1")[-1])


def test_blank_frames_are_flagged_and_a_fall_through_the_map_is_never_scored(tmp_path):
    rig = with_camera(Rig(tmp_path, ["fall-through", "black-frames", "white-frames"], seeds=2))
    assert rig.run().returncode == 0
    assert rig.outcomes(0) == ["missing", "scored"]
    assert "fell through the map" in rig.results(0)[0]["reason"]
    flags = [flag["reason"] for flag in rig.summary()["episode_flags"]]
    assert len(flags) == 2 and all(flag.startswith("camera 'front' began with a") for flag in flags)
    assert "began with a" in (rig.study / "report.html").read_text()
    assert list(rig.attempts(1)[0].rglob("*.png"))


def test_a_slow_machine_gives_the_same_drive_in_traffic(tmp_path):
    dawdle = "self.run_step = lambda *a, step=self.run_step: time.sleep(os.urandom(1)[0] / 5000) or step(*a)"
    rig = Rig(tmp_path, agent=["", dawdle], traffic="seeded", reruns=1, limits={"max_ticks": 80})
    assert rig.run().returncode == 0
    quick, slow = rig.attempts()[-1], rig.attempts("0-rerun-1")[-1]
    assert json.loads((slow / "result.json").read_text())["seconds"]["agent"] > 1
    assert path_of(quick) == path_of(slow)
    speeds = [[tick.traffic_mps for tick in read_trace(attempt).ticks()] for attempt in (quick, slow)]
    assert speeds[0] == speeds[1] and any(speeds[0])


def test_the_camera_free_reference_shows_a_difference_in_steering_alone(tmp_path):
    rig = Rig(tmp_path, engine="both", limits={"max_ticks": 400})
    rig.config["agent"] = "reference"
    rig.config["engines"]["ue5"]["server_args"] = ["--physics", "0.9.15", "--fault", "weak-steering"]
    (tmp_path / "linear.yaml").write_text("version: 0.10.0\ntraits: {steering_exponent: 1}")
    rig.config["engines"]["ue5"]["profile"] = "linear.yaml"
    assert rig.run().returncode == 0
    gaps = list(map(math.dist, *(path_of(rig.attempts(arm=arm)[-1]) for arm in ("ue4", "ue5"))))
    assert max(gaps[:40]) < 0.05 < 0.2 < max(gaps), "alike on the straight, apart in the turn"


def test_an_unrelated_package_named_agents_is_found_out_before_any_launch(tmp_path):
    roots = {"leaderboard": str(checkout("leaderboard")), "scenario_runner": str(checkout("scenario_runner"))}
    decoy = tmp_path / "site" / "agents"
    (decoy / "navigation").mkdir(parents=True)
    (decoy / "__init__.py").touch()
    rig = Rig(tmp_path, ["vulkan"], checkouts={**roots, "carla": str(decoy.parent)})
    run = rig.run()
    assert run.returncode == 2 and "agents.navigation" in run.stderr
    assert (tmp_path / "faults").read_text() == "vulkan\n", "no server took it"
