"""Supervision where jobs run in Docker's containers."""

import json
import os

import pytest

from benchmarks.chaos import FAULTS, chaos
from orchestrator.runtimes.docker import STUDY_LABEL, connect
from orchestrator.study.folder import StudyFolder
from tests.orchestrator.node import Node
from tests.orchestrator.rig import Rig
from tests.support import needs_images, wait_until

pytestmark = pytest.mark.docker


def test_every_kind_of_fault_leaves_the_table_as_it_is_without_any_and_nothing_behind(tmp_path):
    needs_images()
    found = chaos(tmp_path, routes=2, seeds=2, faults=len(FAULTS), seed=0)
    assert found["tables_equal"], found
    assert found["scored"] == found["episodes"]
    assert found["faults"] == dict.fromkeys(FAULTS, 1)
    assert found["left"] == []


def test_doctor_checks_docker_and_each_pairs_own_client(tmp_path):
    needs_images()
    run = Rig(tmp_path, runtime="docker", engine="both", engines={}).command(
        "doctor", "--json", "--agent", "reference"
    )
    assert run.returncode == 0, run.stdout
    details = {check["name"]: check["detail"] for check in json.loads(run.stdout)["checks"]}
    assert {"Docker", "ue4 images", "ue5 images", "both lights"} <= set(details)
    assert "0.9.15 client" in details["ue4 agent"] and "0.10.0 client" in details["ue5 agent"]


def test_a_real_servers_container_keeps_its_images_user_and_gets_none_of_our_code(tmp_path):
    """The stand-in's image, with a launcher mounted into it, plays the official one."""
    needs_images()
    node = Node(tmp_path, runtime="docker", rendering=False)
    release, profile = node.release_folder, tmp_path / "profile.yaml"
    (release / "CarlaUE4.sh").write_text(
        '"$BOX_PYTHON" -m carla_standin --port "${3#*=}" --fault slow-start@2\n'
    )
    profile.write_text(profile.read_text().replace("/home/carla", str(release)))
    image = "carla-orchestrator/standin"
    node.config["agent"] = "reference"
    node.config["engines"] = {
        "ue4": {"server_image": image, "server_mounts": [str(release)], "profile": "profile.yaml"}
    }
    docker, label = connect(), {"label": f"{STUDY_LABEL}={StudyFolder(node.study).label}"}
    with node.running() as run:
        wait_until(lambda: len(docker.containers.list(filters=label)) == 2 or run.poll() is not None)
        users = {
            each.name[-6:]: each.attrs["Config"]["User"] for each in docker.containers.list(filters=label)
        }
        assert not list(node.scratch.glob("*/server/code/*"))
        assert run.wait() == 0, run.stdout.read()
    image_user = docker.images.get(image).attrs["Config"].get("User", "")
    assert users == {"server": image_user, "client": f"{os.getuid()}:{os.getgid()}"}
    assert node.summary()["simulator"] == "standin"
