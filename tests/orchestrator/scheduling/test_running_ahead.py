"""No slot waits for a look or for a server, and a study that stops leaves nothing running."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import orchestrator
from orchestrator.scheduling import fitting, load, pool
from routekit.episode.engine import EngineTraits
from routekit.world.towns import load_town
from tests.orchestrator.node import Node
from tests.orchestrator.rig import Rig
from tests.support import ROOT, client_of, wait_until

# The first look, of two seeds on two routes, finds the arms equivalent.
SEQUENTIAL = {
    "engine": "both",
    "route_ids": ["0", "1"],
    "limits": {"max_ticks": 6},
    "design": {"stopping": "sequential", "estimand": "these", "target_ds": 25, "margin_ds": 100},
}
FIRST_LOOK = 8


@pytest.mark.parametrize("under_slurm", [False, True])
def test_slots_run_ahead_of_a_slow_episode_and_stop_when_its_look_stops_the_study(
    tmp_path, request, under_slurm
):
    script = ["hold()", *[""] * FIRST_LOOK, "(STAGE / 'ahead').touch(); time.sleep(500)"]
    where = {"slurm": {"jobs": 2, "gpus": 0, "cpus": 1}} if under_slurm else {"slots": 2}
    rig = Rig(tmp_path, agent=script, **SEQUENTIAL, **where)
    rig.env |= request.getfixturevalue("slurm") if under_slurm else {}
    with rig.held() as run:
        wait_until(lambda: (tmp_path / "ahead").exists() or run.poll() is not None)
        rig.release()
        output = run.communicate(timeout=120)[0]
    assert run.returncode == 0 and "kept but not counted: 1." in output, output
    summary = rig.summary()
    assert (summary["registration"]["look"], summary["registration"]["stop"]) == (1, "equivalence")
    assert len((rig.study / "episodes.csv").read_text().splitlines()) == 1 + FIRST_LOOK
    rig.assert_nothing_is_left()
    drives = rig.drives()
    assert len(drives) == FIRST_LOOK + 2
    if not under_slurm:
        assert rig.run().returncode == 0 and rig.drives() == drives


def test_a_spare_server_starts_during_a_drive_and_is_held_until_its_turn(tmp_path):
    node = Node(tmp_path, agent=["hold()"], rendering=False, seeds=2, spare_server=True)
    profile, python, calls = tmp_path / "profile.yaml", tmp_path / "python", tmp_path / "calls"
    profile.write_text(profile.read_text().replace("reuse_server: true", "reuse_server: false"))
    python.write_text(f'#!/bin/sh\necho "$*" >>"{calls}"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    node.config["engines"]["ue4"]["python"] = str(python)
    with node.held() as run:
        wait_until(lambda: "--hold" in calls.read_text())
        assert (len(node.drives()), len(node.launches())) == (1, 2)
        node.release()
        assert run.wait() == 0
    assert [node.outcomes(seed) for seed in (0, 1)] == [["scored"]] * 2
    node.assert_nothing_is_left()


def test_a_held_server_stands_still_and_still_counts_as_unused(spare_port):
    hold = [sys.executable, "-m", "routekit.world.probe", f"--port={spare_port}", "--timeout=60", "--hold"]
    subprocess.run(hold, check=True, cwd=ROOT)
    client, traits = client_of(spare_port), EngineTraits(keeps_boot_town=True)
    booted = client.get_world()
    assert booted.get_settings().synchronous_mode
    first, second = (load_town(client, "Gridley", traits, 0.05).id for _ in range(2))
    assert first == booted.id != second


def test_a_first_run_adds_a_slot_and_gives_it_back_when_gpu_memory_runs_out(tmp_path, monkeypatch, caplog):
    slow_down = "self.slow = STAGE / 'slow'; self.slow.touch()"
    node = Node(tmp_path, agent=[slow_down] * 2, free_gb=[80], slots=None, seeds=2, limits={"max_ticks": 400})
    slowly = "self.ticks += 1; time.sleep(0.3 * (hasattr(self, 'slow') and self.slow.exists()))"
    node.agent_file.write_text(node.agent_file.read_text().replace("self.ticks += 1", slowly))
    for name in ("PATH", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, node.env[name])
    monkeypatch.setattr(fitting, "MEASURE_S", 0.5)
    monkeypatch.setattr(fitting, "MOST_SLOTS_PER_CARD", 2)
    monkeypatch.setattr(fitting, "LEAST_GAIN", 0)
    monkeypatch.setattr(pool, "SAMPLE_S", 0)
    monkeypatch.setattr(load, "free_ram_gb", lambda: 500)
    monkeypatch.setattr(psutil, "cpu_percent", lambda percpu: [])
    with ThreadPoolExecutor(1) as thread:
        study = thread.submit(orchestrator.run, node.save())
        try:
            wait_until(lambda: len(node.drives()) == 2 or study.done())
            node.set_free_memory([1])
            wait_until(lambda: node.attempts(1) or study.done())
        finally:
            (tmp_path / "slow").unlink(missing_ok=True)
        study.result()
    assert [node.outcomes(seed) for seed in (0, 1)] == [["scored"], [None, "scored"]]
    assert caplog.text.count("Using one slot fewer: only 1.0 GB on") == 1
