"""One study, one agent: through the real command."""

import json
import shutil
import sys

import pytest

from orchestrator.config.sections import SlurmConfig
from orchestrator.scheduling.slurm import job_parameters
from orchestrator.study import identity
from orchestrator.study.inputs import agent_digests
from orchestrator.version import __version__
from routekit import CLIENT_PACKAGES
from routekit.files import file_hash
from tests.orchestrator.study.readers import reader, write
from tests.support import ROOT, checkouts_section, wait_until

READS_EVERY_WAY = """
import lazy
from model import net
read_natively("ckpt/deep/last.ckpt")
subprocess.run(["cat", Path("ckpt/config.txt").read_text()], check=True)
os.environ["STOP_CONTROL"]
os.path.exists("override.yaml")
"""
GOOD = {
    "repo/model/net.py": "GOOD = 1",
    "team_code/lazy.py": "GOOD = 1",
    "ckpt/deep/last.ckpt": "good",
    "w.pth": "good",
}


@pytest.mark.parametrize("hosting", ["executor", "leaderboard", "bridge"])
def test_every_way_to_change_an_agent_is_named_before_a_server_starts(tmp_path, hosting):
    rig = reader(tmp_path, READS_EVERY_WAY)
    write(tmp_path, {**GOOD, "ckpt/config.txt": "w.pth"})
    rig.config["agent"] |= {"config": "ckpt", "python_path": ["repo"]}
    if hosting == "bridge":
        rig.config["agent"]["bridge"] = {"python": sys.executable}
    if hosting == "leaderboard":
        rig.config["checkouts"] = checkouts_section()
    rig.env["STOP_CONTROL"] = "good"
    assert rig.run().returncode == 0

    write(tmp_path, {name: text.replace("1", "0").replace("good", "bad!") for name, text in GOOD.items()})
    write(tmp_path, {"override.yaml": ""})
    rig.env["STOP_CONTROL"] = "bad"
    rig.script(faults=["vulkan"])
    refusal = rig.run("--seeds", "2")
    assert refusal.returncode == 2 and "Undo that to resume" in refusal.stderr
    assert f"the path {tmp_path / 'override.yaml'}: was absent, is now a file" in refusal.stderr
    for name in GOOD:
        assert f"the file {tmp_path / name}: was" in refusal.stderr
    assert "the variable STOP_CONTROL: was 'good', is now 'bad'" in refusal.stderr
    assert (tmp_path / "faults").read_text() == "vulkan\n", "no server took it"

    write(tmp_path, GOOD)
    (tmp_path / "override.yaml").unlink()
    rig.env["STOP_CONTROL"] = "good"
    rig.script()
    assert rig.run("--seeds", "2").returncode == 0
    assert rig.outcomes(1) == ["scored"]


def test_weights_and_a_checkpoint_that_appear_in_a_run_stop_it_before_the_next_drive(tmp_path):
    step = "if self.ticks == 2 and drives_so_far() == 1: hold()\nprint('driving')"
    rig = reader(tmp_path, "open('best.pth.tar').read(), os.listdir('ck')", step, seeds=2)
    write(tmp_path, {"best.pth.tar": "v1", "ck/model_0030.pth": "v1"})
    with rig.held() as run:
        write(tmp_path, {"best.pth.tar": "v2", "ck/model_0031.pth": "v2"})
        rig.release()
        output = run.communicate()[0]
    assert run.returncode == 2 and "best.pth.tar: was" in output and "now holds model_0031.pth" in output
    assert (rig.outcomes(0), rig.outcomes(1)) == (["scored"], ["refused"])
    assert "driving\n" not in (rig.attempts(1)[0] / "harness.log").read_text()
    write(tmp_path, {"best.pth.tar": "v1"})
    (tmp_path / "ck/model_0031.pth").unlink()
    assert rig.run().returncode == 0
    assert rig.outcomes(1) == ["refused", "scored"]


def test_a_changed_agents_score_does_not_survive_a_host_that_is_killed_before_it_looks(tmp_path):
    step = """
    if self.ticks == 3:
        if drives_so_far() == 2: hold()
        read_natively("late.pth")
    if drives_so_far() == 2: self.destroy = lambda: time.sleep(600)
    """
    rig = reader(tmp_path, step=step, seeds=2)
    write(tmp_path, {"late.pth": "v1"})
    with rig.held() as run:
        write(tmp_path, {"late.pth": "v2"})
        rig.release()
        [result] = wait_until(lambda: list(rig.study.glob("running/*/result.json")))
        run.kill()
    wait_until(lambda: not rig.processes())
    assert json.loads(result.read_text())["outcome"] == "scored"
    write(tmp_path, {"late.pth": "v1"})
    assert rig.run().returncode == 0
    assert rig.outcomes(1) == ["refused", "scored"]


def test_engines_must_agree_on_the_agents_own_files(tmp_path):
    rig = reader(
        tmp_path, "open('w.pth').read()", "if self.ticks == 2 and drives_so_far() == 1: hold()", engine="both"
    )
    write(tmp_path, {"w.pth": "v1"})
    with rig.held() as run:
        write(tmp_path, {"w.pth": "v2"})
        rig.release()
        assert "w.pth: was" in run.communicate()[0]
    assert sorted(rig.outcomes(arm="ue4") + rig.outcomes(arm="ue5")) == ["refused", "scored"]


def test_what_the_agent_never_read_or_wrote_itself_blocks_nothing_nor_do_a_new_shell_and_a_move(tmp_path):
    setup = """
    for file in glob.glob("ck/*.pth"): open(file).read()
    count = Path("ck/count.pth")
    count.write_text(str(int(count.read_text()) + 1) if count.exists() else "1")
    import sqlite3, tempfile
    with sqlite3.connect("runs.db") as db: db.execute(f"create table t{drives_so_far()} (x)")
    tempfile.mkstemp(), dict(os.environ), os.environ.copy(), [os.environ[name] for name in os.environ]
    for name in "SAVE_PATH ROUTES TMPDIR CUDA_VISIBLE_DEVICES SLURM_JOB_NAME HF_TOKEN DB_URL WORK_DIR".split():
        os.getenv(name)
    """
    first, second = tmp_path / "first", tmp_path / "second"
    rig = reader(first, setup)
    rig.config["engines"] = {}
    rig.config["agent"]["config"] = "ck"
    write(first, {"ck/model.pth": "w", "ck/events.out.tfevents.17.node": "1", "runs.db": ""})
    rig.env |= {"HF_TOKEN": "hunter2-old", "DB_URL": "db://me:hunter2-old@host", "WORK_DIR": str(first)}
    assert rig.run().returncode == 0
    shutil.move(first, second)
    write(
        second,
        {
            "ck/events.out.tfevents.17.node": "12",
            "ck/events.out.tfevents.18.node": "",
            "team_code/notes.py": "",
        },
    )
    rig.folder, rig.study = second, second / "study"
    rig.env = {
        name: value.replace("hunter2-old", "hunter2-new").replace(str(first), str(second))
        for name, value in rig.env.items()
    } | {"SLURM_JOB_NAME": "other", "WINDOW": "7"}
    done = rig.run("--seeds", "3")
    assert done.returncode == 0, done.stderr
    assert (second / "ck/count.pth").read_text() == "3"
    assert not [path for path in rig.study.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_the_attempts_restore_a_removed_record_and_give_the_digests_of_the_agents_own_inputs(tmp_path):
    rig = reader(tmp_path, "open('w.pth'), open('drives'), os.getenv('SPEED'), os.getenv('HF_TOKEN')")
    write(tmp_path, {"w.pth": "v1", "drives": ""})
    rig.env |= {"SPEED": "1", "HF_TOKEN": "hunter2-old"}
    assert rig.run().returncode == 0
    agent = json.loads((rig.study / "study.json").read_text())["arms"][0]["agent"]
    digests = agent_digests(rig.study, agent)
    assert set(digests) == {"file <agent>/agent.py", "file <workdir>/w.pth", "module agent", "variable SPEED"}
    assert digests["file <workdir>/w.pth"] == file_hash(tmp_path / "w.pth")[:12]
    written = (rig.study / "inputs/written.jsonl").read_text()
    shutil.rmtree(rig.study / "inputs")
    assert agent_digests(rig.study, agent) == digests and agent_digests(rig.study, "nobody") == {}
    write(tmp_path, {"w.pth": "v2"})
    refusal = rig.run("--seeds", "2")
    assert refusal.returncode == 2 and "w.pth: was" in refusal.stderr
    assert (
        "<workdir>/drives" in written
        and "<workdir>/drives" in (rig.study / "inputs/written.jsonl").read_text()
    )


def test_a_format_1_study_has_no_digests(tmp_path):
    (tmp_path / "study.json").write_text('{"format": 1}')
    assert agent_digests(tmp_path, "agent") == {}


def test_another_release_or_other_client_code_is_refused(tmp_path):
    rig = reader(tmp_path)
    assert rig.run().returncode == 0
    manifest = json.loads((rig.study / "study.json").read_text())
    manifest["identity"] |= {identity.VERSION_KEY: "0.0.1", identity.CODE_KEY: "older"}
    (rig.study / "study.json").write_text(json.dumps(manifest))
    refusal = rig.run().stderr
    assert f"was 0.0.1, is now {__version__}" in refusal and "client code: was older" in refusal


@pytest.mark.parametrize(
    "file", ["routekit/scorer.py", "executor_ue5/harness.py", "leaderboard_ue4/harness.py"]
)
def test_the_digest_of_our_code_follows_its_content_and_not_its_place(tmp_path, monkeypatch, file):
    installed = identity.client_code_digest()
    for package in CLIENT_PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package)
    monkeypatch.setattr(identity, "package_folder", tmp_path.joinpath)
    assert identity.client_code_digest() == installed
    (tmp_path / file).write_text("")
    assert identity.client_code_digest() != installed


def test_slurm_gives_srun_its_cores_and_a_real_server_its_memory():
    def memory(real, **settings):
        return job_parameters(SlurmConfig(**settings), real, [])["additional_parameters"].get("mem")

    assert job_parameters(SlurmConfig(cpus=12), True, [])["srun_args"] == ["--cpus-per-task=12"]
    assert (memory(True), memory(False), memory(True, memory_gb=8)) == ("32768M", None, "8192M")
    assert memory(True, options={"mem-per-cpu": "4G"}) is None
