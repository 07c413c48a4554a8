"""A server that does not start costs no episode anything, and the user learns why."""

import contextlib
import itertools
import shutil
import socket

import pytest

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.scheduling.worker import Worker
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision import server
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.diagnosis import diagnose
from tests.orchestrator.node import A, B, Node
from tests.orchestrator.rig import Rig
from tests.support import ROOT


def test_failed_launches_are_retried_apart_from_episodes(tmp_path):
    rig = Rig(tmp_path, ["vulkan", "render-timeout@1", "slow-start@1"], attempts=1)
    run = rig.run()
    assert run.returncode == 0, run.stderr
    assert rig.outcomes() == ["scored"]
    assert "Vulkan" in run.stderr and "render thread never started" in run.stderr
    assert len(list((rig.study / "launches").iterdir())) == 2


@pytest.mark.parametrize(
    ("fault", "advice", "launches"),
    [("vulkan", "vulkaninfo", 4), ("root-user", "ordinary user", 1), ("permission-denied", "chmod", 1)],
)
def test_a_server_that_never_starts_ends_the_run_with_its_diagnosis_and_no_score(
    tmp_path, fault, advice, launches
):
    rig = Rig(tmp_path, [f"always:{fault}"])
    run = rig.run("--json")
    assert (run.returncode, run.stdout) == (1, "")
    assert advice in run.stderr.splitlines()[-1]
    assert len(list((rig.study / "launches").iterdir())) == launches
    assert rig.drives() == []
    rig.assert_nothing_is_left()


def test_a_server_that_stops_starting_leaves_its_episodes_to_a_later_run(tmp_path):
    rig = Rig(tmp_path, ["segfault@25", *["vulkan"] * 4])
    run = rig.run()
    assert run.returncode == 1 and "no slot is left for ue4" in run.stderr
    assert all(not route["baseline"]["runs"] for route in rig.summary()["routes"])
    assert rig.run().returncode == 0
    assert rig.outcomes() == ["missing", "scored"]


def test_a_server_that_answers_calls_but_streams_nothing_is_not_ready(tmp_path):
    rig = Rig(tmp_path, ["no-stream"], timeouts={"launch_s": 8})
    run = rig.run()
    assert run.returncode == 0, run.stderr
    assert "streaming port" in run.stderr
    assert rig.outcomes() == ["scored"]


def test_a_card_whose_renderer_never_starts_is_retired_and_its_work_moves(tmp_path):
    node = Node(tmp_path, free_gb=[12, 12], slots=2, seeds=2)
    node.fail("render-timeout@0", on=A)
    run = node.run()
    assert run.returncode == 0, run.stderr
    assert f"slot 1 (ue4 on {A}) is retired" in run.stderr
    assert [result["gpu"] for seed in (0, 1) for result in node.results(seed)] == [B, B]


def test_a_card_that_fails_route_after_route_is_retired_and_loses_no_episode(tmp_path):
    node = Node(tmp_path, free_gb=[12, 12], slots=2, route_ids=list("01234"))
    node.fail("segfault@2", on=A)
    node.script(agent=[f"os.environ['CUDA_VISIBLE_DEVICES'] == {B!r} and hold()"] * 6)
    with node.held() as run:
        assert any("is retired and its work moves" in line for line in run.stdout)
        node.script()
        node.release()
        assert run.wait() == 0
    assert all(node.results(route=route)[-1]["gpu"] == B for route in "01234")


def crash_the_probe(rig, times):
    """Python imports `sitecustomize` from the agent's path as it starts."""
    hook = rig.folder / "hook" / "sitecustomize.py"
    hook.parent.mkdir()
    hook.write_text(
        "import os, pathlib\n"
        "if 'routekit.world.probe' in open('/proc/self/cmdline').read():\n"
        "    count = pathlib.Path(os.environ['STAGE'], 'probes')\n"
        "    print(file=count.open('a'), flush=True)\n"
        f"    count.stat().st_size > {times} or os.kill(os.getpid(), 11)\n"
    )
    rig.config["agent"]["python_path"] = ["hook"]


def test_a_probe_that_crashes_once_costs_no_launch(tmp_path):
    rig = Rig(tmp_path)
    crash_the_probe(rig, times=1)
    assert rig.run().returncode == 0
    assert (tmp_path / "probes").read_text() == "\n\n" and not (rig.study / "launches").exists()


def test_a_probe_that_always_crashes_is_blamed_on_the_client(tmp_path):
    rig = Rig(tmp_path)
    crash_the_probe(rig, times=99)
    run = rig.run()
    assert run.returncode == 1 and "the CARLA client was ended by SIGSEGV" in run.stderr
    assert "server failed" not in run.stderr and "does not start" not in run.stderr


@pytest.mark.parametrize(("reuse", "launches"), [(True, 1), (False, 2)])
def test_the_survey_loads_one_town_on_a_server_that_cannot_reload_and_never_its_first(
    tmp_path, reuse, launches
):
    node = Node(tmp_path, rendering=False)
    profile, launcher = tmp_path / "profile.yaml", node.release_folder / "CarlaUE4.sh"
    profile.write_text(profile.read_text().replace("reuse_server: true", f"reuse_server: {reuse}"))
    for town in ("One", "Two"):
        shutil.copy(ROOT / "carla_standin/data/Gridley.xodr", node.release_folder / f"{town}.xodr")
    launcher.write_text(launcher.read_text().replace("--port", "--map One.xodr --map Two.xodr --port"))
    config = load_config(node.save())
    arms = resolve_arms(config)
    context = RunContext.of(config.execution, arms, StudyFolder(node.study))
    with contextlib.closing(Worker(context, 0, None, {"ue4"})) as worker:
        (facts,) = worker.query_facts(arms["ue4"], ("One", "Gridley", "Two", "Absent"))
        assert bool(node.processes("carla_standin")) == reuse, "an episode's load would be the second"
    assert sorted(facts.maps) == ["Gridley", "One", "Two"]
    assert len(node.launches()) == launches


@pytest.mark.parametrize("offset", range(server.PORTS_PER_SERVER))
def test_on_the_hosts_network_a_slot_avoids_any_port_that_is_taken(monkeypatch, offset):
    first = server.free_ports()
    with socket.create_server(("127.0.0.1", first + offset)):
        second = server.free_ports()
        draws = itertools.chain([first], itertools.repeat(second))
        monkeypatch.setattr(server.random, "randrange", lambda *_: next(draws))
        assert server.free_ports() == second


@pytest.mark.parametrize(
    ("log", "status", "killed_for_memory", "words"),
    [
        ("4.26.2\nDisabling core dumps.\nsh: 1: xdg-user-dir: not found\n", 1, False, "Vulkan"),
        ("bind: Address already in use\nSignal 11 caught.\n", 139, False, "ports is taken"),
        ("Vulkan device could not be created at the project's levels\n", 1, False, "gpu_request"),
        ("write: No space left on device\n", 1, False, "disk is full"),
        ("Disabling core dumps.\n", 137, True, "lack of memory"),
        ("Disabling core dumps.\n", 137, False, "SIGKILL"),
        ("libomp.so.5: cannot open shared object file\n", 127, False, "libomp.so.5"),
    ],
)
def test_a_servers_last_words_and_status_give_the_cause(log, status, killed_for_memory, words):
    assert words in str(diagnose(log, status, launching=True, out_of_memory=killed_for_memory))
