"""A crossed engine's slot under each runtime and under Slurm, and what it takes of a node."""

import json

import pytest
import yaml

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.config.sections import SlurmConfig
from orchestrator.runtimes.apptainer import ApptainerRuntime
from orchestrator.runtimes.slot_spec import slot_spec
from orchestrator.scheduling.slurm import job_parameters
from orchestrator.study.folder import StudyFolder
from orchestrator.workflows.compose import compose_job
from routekit.errors import InputError
from tests.orchestrator.crossed import MIXED, arm_facts, crossed_rig
from tests.orchestrator.node import A, Node
from tests.orchestrator.runtimes.test_docker import containers
from tests.orchestrator.scheduling.test_gpus import cards_of
from tests.support import needs_images


def crossed_node(folder, free_gb=(40,), sensors="once", **settings):
    """Its engine `once` is the same release, with a server that drives one episode only."""
    node = Node(folder, free_gb, engine="mixed", **settings)
    profile = (folder / "profile.yaml").read_text().replace("reuse_server: true", "reuse_server: false")
    (folder / "once.yaml").write_text(profile)
    engines = node.config["engines"]
    engines |= {"once": {**engines["ue4"], "profile": "once.yaml"}, "mixed": {**MIXED, "sensors": sensors}}
    node.config["agent"]["env"]["SENSORS"] = "camera"
    return node


def test_only_the_rendering_server_gets_the_card_and_each_is_reused_as_its_profile_says(tmp_path):
    node = crossed_node(tmp_path, seeds=2)
    run = node.run()
    assert run.returncode == 0, run.stderr
    launches = sorted((words[0], words[-1]) for words in map(str.split, node.launches()))
    assert launches[:-1] == [("-RenderOffScreen", "-graphicsadapter=0")] * 2
    assert launches[-1][0] == "-nullrhi" and "graphicsadapter" not in launches[-1][1]
    node.assert_nothing_is_left()

    node.config["engines"]["once"]["server_args"] = ["-quality-level=Low"]
    refusal = node.run()
    assert refusal.returncode == 2 and "mixed rendering server_args: was" in refusal.stderr


@pytest.mark.parametrize(
    ("sensors", "ram_gb", "slots"), [("once", 500, 4), ("ue4", 500, 2), ("once", 59, 2), ("ue4", 55, 1)]
)
def test_both_servers_count_towards_ram_and_those_that_render_towards_gpu_memory(
    tmp_path, monkeypatch, sensors, ram_gb, slots
):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    node = crossed_node(tmp_path, sensors=sensors, slots=None)
    node.config["agent"]["vram_gb"] = 0
    assert cards_of(node, monkeypatch, ram_gb) == [A] * slots


def test_compose_gives_each_server_its_own_client_and_the_renderer_nothing_of_the_agents(tmp_path):
    rig = crossed_rig(tmp_path, simulator="carla", routes="town10hd-20", route_ids=[], harness="executor")
    rig.config["gpu_request"] = "runtime"
    rig.config["engines"]["ue5"]["server_env"] = {"LICENSE_TOKEN": "do-not-store"}
    text = compose_job(rig.save(), "run")
    services = yaml.safe_load(text)["services"]
    assert {name: (each["image"], "runtime" in each) for name, each in services.items()} == {
        "mixed-server": ("carlasim/carla:0.9.15", False),
        "mixed-client": ("carla-orchestrator/client-ue4", True),
        "mixed-render_server": ("carlasim/carla:0.10.0", True),
        "mixed-render_client": ("carla-orchestrator/client-ue5", False),
        "orchestrator": ("carla-orchestrator/standin", False),
    }
    server, client = services["mixed-render_server"], services["mixed-render_client"]
    assert server["network_mode"] == client["network_mode"] == "service:mixed-client"
    assert "LICENSE_TOKEN" in server["environment"] and "do-not-store" not in text
    assert "STAGE" not in client["environment"] and "user" not in server


def test_apptainer_treats_the_second_server_as_a_server_and_names_the_image_that_is_lacking(
    tmp_path, monkeypatch
):
    """A program in Apptainer's place notes how it was called."""
    node = crossed_node(tmp_path, runtime="apptainer")
    (tmp_path / "any.sif").touch()
    node.config["engines"]["ue4"] |= {"server_image": "any.sif", "client_image": "any.sif"}
    node.config["engines"]["once"]["server_image"] = "any.sif"
    program = node.release_folder / "apptainer"
    program.write_text('#!/bin/bash\necho "$*" >"$(dirname "${@: -1}")/call"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", node.env["PATH"])
    config = load_config(node.save())
    spec = slot_spec(resolve_arms(config)["mixed"], config.execution, node.study).on_gpu(A)
    with pytest.raises(InputError, match=r"engines\.once\.client_image: .* is not an Apptainer image"):
        ApptainerRuntime("test").digests(spec)
    for role in spec.containers:
        (node.scratch / role).mkdir()
    with ApptainerRuntime("test").open(spec, node.scratch):
        pass
    calls = {role: (node.scratch / role / "call").read_text() for role in spec.containers}
    assert {role for role, call in calls.items() if "--nv" in call} == {"render_server", "client"}
    assert {role for role, call in calls.items() if "hostfs" in call} == {"render_server", "server"}


@pytest.mark.docker
def test_under_docker_each_server_is_spoken_to_by_its_own_client_library(tmp_path):
    needs_images()
    rig = crossed_rig(tmp_path, runtime="docker")
    rig.config["engines"] = {"mixed": MIXED}
    rig.config["agent"] = {"file": "puppet.py", "env": {"STAGE": "/slot-tmp", "SENSORS": "camera"}}
    rig.agent_file.write_text(rig.agent_file.read_text().replace("= next_line()", '= ""'))
    smoke = rig.command("smoke", "--json")
    assert smoke.returncode == 0, smoke.stdout + smoke.stderr
    report = json.loads(smoke.stdout)
    details = {check["name"]: check["detail"] for check in report["engines"]["mixed"]["checks"]}
    assert "0.9.15 client" in details["imports"] and details["server"] == "version 0.9.15"
    assert details["renderer"] == "version 0.10.0, with the 0.10.0 client"
    assert details["mirror"].startswith("actors copied: 1,")
    assert containers(StudyFolder(tmp_path / report["folder"])) == []


def test_slurm_drives_it_and_stores_no_secret_of_the_rendering_server(slurm, tmp_path):
    rig = crossed_rig(tmp_path, slurm={"jobs": 1, "gpus": 0, "cpus": 1})
    rig.env |= slurm
    rig.config["engines"]["ue5"]["server_env"] = {"LICENSE_TOKEN": "do-not-store"}
    run = rig.run()
    assert run.returncode == 0, run.stderr
    assert rig.outcomes(arm="mixed") == ["scored"] and arm_facts(rig)["render_server"] == "0.10.0"
    files = [path for path in rig.study.rglob("*") if path.is_file()]
    assert any(path.suffix == ".pkl" for path in files)
    assert not [path for path in files if b"do-not-store" in path.read_bytes()]


def test_a_slurm_job_asks_for_the_memory_of_two_servers():
    assert job_parameters(SlurmConfig(), 2, [])["additional_parameters"]["mem"] == "65536M"
