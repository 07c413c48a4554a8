import os
import shutil
import subprocess

import pytest

from orchestrator.runtimes.slot_spec import STANDIN_IMAGE
from orchestrator.study.locks import wait_for_lock
from tests.orchestrator.slurm_cluster import slurm_cluster
from tests.support import PRIVATE_NETWORK, needs


@pytest.fixture
def slurm(tmp_path_factory):
    """A real Slurm with two nodes, in the suite's private network. Gives the variables that reach it."""
    needs(shutil.which("slurmctld") and os.geteuid() == 0 and PRIVATE_NETWORK, "Slurm, run as root")
    with slurm_cluster(tmp_path_factory.mktemp("slurm")) as variables:
        yield variables


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_allocation(monkeypatch):
    """The developer's own GPU allocation must not choose the cards under test."""
    for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def standin_sif(tmp_path_factory):
    """The stand-in's image for Apptainer, built once for all of pytest's workers."""
    needs(shutil.which("apptainer"), "Apptainer")
    base = tmp_path_factory.getbasetemp()
    image = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "standin.sif"
    with wait_for_lock(image.with_suffix(".lock")):
        if not image.exists():
            build = [
                "apptainer",
                "--silent",
                "build",
                "--disable-cache",
                "--mksquashfs-args=-noD -noF",
                image,
            ]
            subprocess.run([*build, f"docker-daemon://{STANDIN_IMAGE}:latest"], check=True)
    return image
