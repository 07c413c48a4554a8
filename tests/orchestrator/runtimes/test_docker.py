import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from orchestrator.runtimes.docker import STUDY_LABEL, connect, gpu_options
from orchestrator.study.folder import StudyFolder
from tests.orchestrator.studies import SHORT, assert_two_agents_interact, scores, scores_of_run, summary_of
from tests.support import ROOT, checkout_variables, needs, orchestrator, shared, wait_until


def containers(study):
    return connect().containers.list(
        True, filters={"label": f"{STUDY_LABEL}={study.label}"}, ignore_removed=True
    )


def clients(study):
    return {arm.name: arm.facts["client"] for arm in study.manifest().arms}


@pytest.mark.docker
def test_each_of_three_engines_runs_its_own_real_client_and_gives_the_table_of_plain_processes(tmp_path):
    study = StudyFolder(tmp_path / "étude 1")
    summary = summary_of(
        orchestrator(
            "run",
            "--engine",
            "both",
            "--engine",
            "0.9.16",
            "--runtime",
            "docker",
            *SHORT,
            "--out",
            study.folder,
            "--json",
        )
    )
    assert summary["simulator"] == "standin"
    assert clients(study) == {"ue4": "0.9.15", "ue5": "0.10.0", "0.9.16": "0.9.16"}
    assert [contrast["sides"]["candidate"] for contrast in summary["contrasts"]] == ["ue5", "0.9.16"]
    assert scores(summary["contrasts"][0]).keys() == scores_of_run(*SHORT).keys()
    assert min(arm["mean"] for arm in summary["arms"]) > 90
    assert {path.stat().st_uid for path in study.folder.rglob("*")} == {os.getuid()}
    assert containers(study) == []


@pytest.mark.docker
def test_docker_drives_two_agents_on_two_engines(tmp_path):
    assert_two_agents_interact(tmp_path, {"runtime": "docker"})


@pytest.mark.docker
def test_containers_expose_nothing_and_ctrl_c_leaves_none(tmp_path):
    study = StudyFolder(tmp_path / "study")
    agent = tmp_path / "code" / "agent.py"
    agent.parent.mkdir()
    agent.write_text("from routekit.agents.reference import *\n")
    command = [
        sys.executable,
        "-m",
        "orchestrator",
        "run",
        "--runtime",
        "docker",
        "--agent",
        agent,
        "--out",
        study.folder,
    ]
    with subprocess.Popen(command) as run:
        try:
            wait_until(lambda: list(study.folder.glob("episodes/**/result.json")) or run.poll() is not None)
            seen = [container.attrs for container in containers(study)]
        finally:
            run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    assert containers(study) == []
    assert len(seen) >= 2
    for attributes in seen:
        host = attributes["HostConfig"]
        assert not host["Privileged"] and not host["PortBindings"]
        assert host["NetworkMode"] == "none" or host["NetworkMode"].startswith("container:")
        if attributes["Name"].endswith("client"):
            assert {mount["Source"]: mount["RW"] for mount in attributes["Mounts"]}[
                str(agent.parent)
            ] is False


@pytest.mark.docker
def test_the_official_evaluator_drives_town10hd_in_its_container(tmp_path):
    done = orchestrator(
        *("run", "--runtime", "docker", "--agent", "reference", "--seeds", "1", "--reruns", "0", "--json"),
        *(
            "--map",
            shared("data/maps/Town10HD.xodr"),
            "--routes",
            shared("cases/sound.xml"),
            "--out",
            tmp_path,
        ),
        env=checkout_variables(),
    )
    for route, (ue4, ue5) in scores(summary_of(done)).items():
        result = json.loads(max(tmp_path.glob(f"episodes/ue4/route-{route}/*/*/result.json")).read_bytes())
        assert ue4 == [result["official_record"]["scores"]["score_composed"]]
        assert ue5[0] > 0


@pytest.mark.docker
def test_a_missing_image_is_bad_input(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text(
        "runtime: docker\nengines: {ue5: {client_image: my-agent:absent}}\n"
    )
    done = orchestrator("run", cwd=tmp_path)
    assert done.returncode == 2
    assert "my-agent:absent" in done.stderr


@pytest.mark.docker
def test_compose_up_does_the_same_job(tmp_path):
    needs(
        subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0,
        "Docker Compose",
    )
    (tmp_path / "orchestrator.yaml").write_text("agent: reference\nroute_ids: [0, 1]\nseeds: 1\nreruns: 0\n")
    (tmp_path / "compose.yaml").write_text(orchestrator("compose", cwd=tmp_path).stdout)
    (tmp_path / "studies").mkdir()
    if os.geteuid() == 0:
        shutil.chown(tmp_path, 4321, 4321)
        shutil.chown(tmp_path / "studies", 4321, 4321)
    compose = ["docker", "compose", "--project-name", f"test-{StudyFolder(tmp_path).label}"]
    try:
        up = subprocess.run([*compose, "up"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    finally:
        subprocess.run([*compose, "down", "--volumes", "--timeout", "1"], cwd=tmp_path, capture_output=True)
    study = StudyFolder(tmp_path / "studies" / "compose")
    assert (study.folder / "summary.json").exists(), up.stdout + up.stderr
    assert clients(study) == {"ue4": "0.9.15", "ue5": "0.10.0"}
    in_docker = scores_of_run(*SHORT, "--runtime", "docker")
    assert scores(json.loads((study.folder / "summary.json").read_bytes())) == in_docker
    assert {path.stat().st_uid for path in study.folder.rglob("*")} == {(tmp_path / "studies").stat().st_uid}


def test_the_shipped_compose_file_is_the_translation_of_the_default_config(tmp_path):
    assert (ROOT / "compose" / "compose.yaml").read_text() == orchestrator("compose", cwd=tmp_path).stdout


def test_a_compose_file_holds_no_secret_and_asks_for_a_gpu_for_real_servers(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text(
        f"simulator: carla\nharness: executor\nroutes: {ROOT}/configs/town10hd-10/routes.xml\n"
        "agent: {env: {HUB_TOKEN: do-not-store-me, PASSED_ON: null}}\n"
        "engines: {ue5: {server_env: {LICENCE_KEY: do-not-store-me}}}\n"
    )
    text = orchestrator("compose", cwd=tmp_path, env={"PASSED_ON": "do-not-store-me"}).stdout
    assert "do-not-store-me" not in text and "${LICENCE_KEY" in text
    assert "${PASSED_ON" in text and "${UE5_GPU:-0}" in text and "carlasim/carla:0.10.0" in text


@pytest.mark.parametrize("form", ["gpus", "runtime", "cdi"])
def test_a_gpu_request_names_one_card_and_enables_graphics(form):
    options = gpu_options("GPU-abc", form)
    assert options["environment"] == {
        "NVIDIA_DRIVER_CAPABILITIES": "all",
        "NVIDIA_VISIBLE_DEVICES": "GPU-abc",
    }
    ids = [request["DeviceIDs"] for request in options.get("device_requests", [])]
    assert ids == {"gpus": [["GPU-abc"]], "cdi": [["nvidia.com/gpu=GPU-abc"]], "runtime": []}[form]
