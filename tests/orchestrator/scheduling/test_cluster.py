import json
import os
import subprocess
import sys

import psutil
import pytest

from orchestrator.study.folder import StudyFolder
from tests.orchestrator.studies import SHORT, assert_two_agents_interact, scores, scores_of_run, summary_of
from tests.support import orchestrator, wait_until

STUDY = (*SHORT, "--route", "2", "--route", "3", "--route", "4")


def slurm_command(slurm, *command):
    return subprocess.run(command, env={**os.environ, **slurm}, capture_output=True, text=True).stdout


def test_slurm_gives_the_same_table_through_a_cancelled_job_a_requeued_one_and_a_lost_terminal(
    slurm, tmp_path
):
    config = "slots: 1\nslurm: {jobs: 2, gpus: 0, cpus: 1}\nagent: {env: {HUB_TOKEN: do-not-store-me}}\n"
    (tmp_path / "orchestrator.yaml").write_text(config)
    study = StudyFolder(tmp_path / "study")
    arguments = ("run", *STUDY, "--out", study.folder, "--json")
    command = [sys.executable, "-m", "orchestrator", *map(str, arguments)]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, **slurm}) as first:
        try:
            wait_until(lambda: len(list(study.attempts.under_way())) == 2 or first.poll() is not None)
            jobs = dict(
                line.split() for line in slurm_command(slurm, "squeue", "-h", "-o", "%N %i").splitlines()
            )
            assert set(jobs) == {"one", "two"}
            slurm_command(slurm, "scancel", jobs["one"])
            slurm_command(slurm, "scontrol", "requeue", jobs["two"])
        finally:
            first.kill()

    done = orchestrator(*arguments, cwd=tmp_path, env=slurm, timeout=600)

    assert "Reconnected" in done.stderr
    assert scores(summary_of(done)) == scores_of_run(*STUDY)
    outcomes = [
        json.loads(path.read_bytes())["outcome"] for path in study.folder.glob("episodes/**/result.json")
    ]
    assert outcomes.count("scored") == 10
    assert slurm_command(slurm, "squeue", "-h") == ""
    assert not [
        path for path in study.folder.rglob("*") if path.is_file() and b"do-not-store-me" in path.read_bytes()
    ]


def test_slurm_drives_two_agents_on_two_engines_and_stores_no_secret_of_a_server(slurm, tmp_path):
    engines = {"ue5": {"server_env": {"LICENSE_TOKEN": "do-not-store-me"}}}
    config = {"slurm": {"jobs": 2, "gpus": 0, "cpus": 1}, "slots": 1, "engines": engines, "out": "study"}
    assert_two_agents_interact(tmp_path, config, slurm)
    files = [path for path in (tmp_path / "study").rglob("*") if path.is_file()]
    assert any(path.suffix == ".pkl" for path in files)
    assert not [path for path in files if b"do-not-store-me" in path.read_bytes()]


def test_a_partition_that_slurm_lacks_is_bad_input(slurm, tmp_path):
    (tmp_path / "orchestrator.yaml").write_text("slurm: {partition: nowhere, gpus: 0, cpus: 1}\n")
    done = orchestrator("run", *SHORT, cwd=tmp_path, env=slurm)
    assert done.returncode == 2
    assert "nvalid partition" in done.stderr


def mount_helpers():
    return {process.pid for process in psutil.process_iter(["name"]) if "squashfuse" in process.info["name"]}


@pytest.mark.docker
def test_apptainer_gives_the_same_table(tmp_path, standin_sif):
    folder, before = tmp_path / "a study, née here", mount_helpers()
    folder.mkdir()
    (folder / "standin.sif").hardlink_to(standin_sif)
    images = "{server_image: standin.sif, client_image: standin.sif}"
    (folder / "orchestrator.yaml").write_text(
        f"simulator: standin\nengines: {{ue4: {images}, ue5: {images}}}\n"
    )
    done = orchestrator("run", *SHORT, "--runtime", "apptainer", "--json", cwd=folder)
    assert scores(summary_of(done)) == scores_of_run(*SHORT)
    assert mount_helpers() <= before


def test_apptainer_without_an_image_says_how_to_make_one(tmp_path):
    done = orchestrator("run", "--runtime", "apptainer", cwd=tmp_path)
    assert done.returncode == 2
    assert "apptainer build" in done.stderr
