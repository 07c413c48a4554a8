"""A crossed engine's slot: two servers, a harness and a renderer, any of which can fail."""

import re

from tests.gridley import TEXT
from tests.orchestrator.crossed import arm_facts, crossed_rig


def test_each_process_that_fails_costs_one_attempt_and_is_named(tmp_path):
    faults = ["segfault@20 profile=0.10.0", "healthy profile=0.9.15", "killed@20 profile=0.9.15"]
    faults += ["healthy profile=0.10.0", "freeze@20 profile=0.10.0"]
    rig = crossed_rig(tmp_path, faults, ["", "", "", "hold()"], attempts=5, timeouts={"tick_s": 3})
    with rig.held() as run:
        for renderer in rig.processes("routekit.mirror"):
            renderer.kill()
        rig.release()
        assert run.wait() == 0, run.stdout.read()
    *failed, scored = rig.results(arm="mixed")
    assert [(result["outcome"], result["reason"].partition(";")[0]) for result in failed] == [
        ("missing", "the rendering server (ue5) died: it crashed with signal 11"),
        ("missing", "the simulating server (ue4) died: it was ended by SIGKILL"),
        ("missing", "the rendering server (ue5) hung: it answers no call (timeouts.tick_s)"),
        ("missing", "the renderer's process was ended by SIGKILL"),
    ]
    assert scored["outcome"] == "scored" and scored["facts"]["mirror"]["ego"] == "vehicle.lincoln.mkz"
    first = rig.attempts(arm="mixed")[0]
    assert "Signal 11 caught" in (first / "render_server.log").read_text()
    assert "Signal 11 caught" not in (first / "server.log").read_text()
    assert (arm_facts(rig)["server"], arm_facts(rig)["render_server"]) == ("0.9.15", "0.10.0")
    rig.assert_nothing_is_left()


def test_a_renderer_without_a_client_library_is_refused_by_its_engines_key(tmp_path):
    rig = crossed_rig(tmp_path)
    (tmp_path / "python").write_text("#!/bin/sh\necho 'No module named carla'; exit 1\n")
    (tmp_path / "python").chmod(0o755)
    rig.config["engines"]["ue5"]["python"] = "./python"
    run = rig.run()
    assert run.returncode == 2 and "the renderer's process cannot start for mixed" in run.stderr
    assert "No module named carla" in run.stderr and "`engines.ue5.python`" in run.stderr
    rig.assert_nothing_is_left()


def test_servers_whose_lanes_differ_drive_nothing(tmp_path):
    moved = re.sub(
        r'(<geometry s="[^"]*" x=")([^"]*)', lambda match: f"{match[1]}{float(match[2]) + 1}", TEXT
    )
    (tmp_path / "Gridley.xodr").write_text(moved)
    rig = crossed_rig(tmp_path)
    rig.config["engines"]["ue5"] = {"server_args": [f"--map={tmp_path / 'Gridley.xodr'}"]}
    run = rig.run()
    assert run.returncode == 2 and "have different lanes in Gridley" in run.stderr
    assert rig.drives() == []
    rig.assert_nothing_is_left()
