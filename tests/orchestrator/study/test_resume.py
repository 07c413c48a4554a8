"""However a run ends, nothing is lost, doubled, mixed or left running."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from orchestrator.study.folder import StudyFolder
from tests.orchestrator.rig import Rig
from tests.support import ROOT, wait_until


def test_ctrl_c_leaves_nothing_keeps_finished_episodes_and_spares_another_study(tmp_path):
    ours = Rig(tmp_path / "ours", agent=["", "detach_a_child(); hold()"], seeds=2, attempts=1)
    theirs = Rig(tmp_path / "theirs", agent=["hold()"], attempts=1)
    theirs.env["TMPDIR"] = str(tmp_path)
    with theirs.held() as their_run:
        with ours.held() as run:
            for _ in ("a press", "an impatient second one"):
                os.killpg(run.pid, signal.SIGINT)
                time.sleep(0.02)
            output = run.communicate()[0]
        assert run.returncode == 130
        assert "to resume, run `orchestrator run --out" in output and "Traceback" not in output
        ours.assert_nothing_is_left()
        theirs.release()
        assert their_run.wait() == 0
    assert ours.run().returncode == 0
    assert (ours.outcomes(0), ours.outcomes(1)) == (["scored"], [None, "scored"])


def test_after_kill_9_the_slots_end_by_themselves_and_a_saved_result_is_not_driven_again(tmp_path):
    rig = Rig(tmp_path, agent=["hold()", "", "finally:hold()"], seeds=3, attempts=1)
    for _ in ("in the first episode", "between a result and its clean-up"):
        with rig.held() as run:
            run.kill()
            wait_until(lambda: not rig.processes())
    assert "Stopped" in rig.command("status", "study").stdout
    assert rig.run().returncode == 0
    assert [rig.outcomes(seed) for seed in range(3)] == [[None, "scored"], ["scored"], ["scored"]]
    assert len(rig.drives()) == 4
    rig.assert_nothing_is_left()


def test_a_running_study_shows_its_status_and_admits_no_second_writer(tmp_path):
    rig = Rig(tmp_path, agent=["", "hold()"], seeds=3)
    with rig.held() as run:
        status = json.loads(rig.command("status", "study", "--json").stdout)
        assert status["running"]
        assert status["sides"] == {"ue4": {"scored": 1, "missing": 0, "to_do": 2, "failed_attempts": 0}}
        (drive,) = status["under_way"]
        assert (drive["episode"], drive["ticks"], drive["phase"]) == ("ue4 route 0 seed 1", 5, "agent")
        assert drive["speed"] > 0 and 0 <= drive["completion"] < 10
        wait_until(lambda: " left." in rig.command("status", "study").stdout)
        for second in (rig.run(), rig.command("clean", "study")):
            assert second.returncode == 2 and "another orchestrator" in second.stderr
        rig.release()
        assert run.wait() == 0
    assert rig.command("status", "study").stdout.startswith("Finished (stand-in)")
    assert len(rig.drives()) == 3


def test_clean_removes_only_its_own_studys_leftovers(tmp_path):
    ours = Rig(tmp_path / "ours", agent=["detach_a_child(); hold()"])
    theirs = Rig(tmp_path / "theirs", agent=["hold()"], attempts=1)
    theirs.env["TMPDIR"] = str(ours.scratch)
    with theirs.held() as their_run:
        with ours.held() as run:
            run.send_signal(signal.SIGSTOP)
            # As when the kernel runs out of memory; the reaper would end the child.
            for process in ours.processes():
                if any(word.endswith("reaper.py") for word in process.info["cmdline"]):
                    process.kill()
            run.kill()
            wait_until(lambda: not ours.processes("executor_ue5"))
            assert ours.processes("sleep")
        removed = ours.command("clean", "study").stdout
        assert "Removed process" in removed and removed.count("Removed folder") == 1
        assert ours.command("clean", "study").stdout == "Nothing was left.\n"
        theirs.release()
        assert their_run.wait() == 0
    ours.assert_nothing_is_left()


def test_a_study_that_is_still_starting_says_so_and_can_be_cleaned_after_a_kill(tmp_path):
    rig = Rig(tmp_path, ["slow-start@600"])
    with rig.running() as run:
        wait_until(lambda: rig.processes("carla_standin"))
        assert rig.command("status", "study").stdout.startswith("Starting")
        run.kill()
    assert "Removed folder" in rig.command("clean", "study").stdout
    rig.assert_nothing_is_left()


def test_an_agent_that_is_edited_while_the_study_runs_drives_no_episode(tmp_path):
    rig = Rig(tmp_path, agent=["hold()"], seeds=3)
    original = rig.agent_file.read_text()
    with rig.held() as run:
        rig.agent_file.write_text(original.replace("0.8", "0.4"))
        rig.release()
        assert f"changed while the study ran (the file {rig.agent_file}: was" in run.communicate()[0]
        assert run.returncode == 2
    rig.agent_file.write_text(original)
    assert rig.run().returncode == 0
    assert len(rig.drives()) == 3
    assert len(set(rig.summary()["routes"][0]["baseline"]["runs"])) == 1


def test_a_start_with_no_score_does_not_count_against_the_mended_agent(tmp_path):
    rig = Rig(tmp_path, agent=["fail(RuntimeError('CUDA out of memory'))"] * 2, attempts=1, seeds=2)
    assert rig.run().returncode == 1
    rig.agent_file.write_text(rig.agent_file.read_text() + "# a smaller batch\n")
    assert rig.run("--seeds", "1").returncode == 0
    assert rig.outcomes() == ["scored"]
    assert [file.name for file in rig.study.glob("results/ue4/*.json")] == ["seed-0.json"]
    assert len(list(rig.study.glob("set-aside/*/episodes/ue4/*/*/attempt-1"))) == 2


def test_a_fresh_start_keeps_no_result_files_of_the_earlier_try(tmp_path):
    for kind in ("results", "bench2drive"):
        (tmp_path / kind / "old-arm").mkdir(parents=True)
    aside = StudyFolder(tmp_path).set_aside()
    assert not list(tmp_path.glob("*/old-arm")) and len(list(aside.glob("*/old-arm"))) == 2


def test_a_changed_route_or_setting_is_refused_with_what_changed(tmp_path):
    rig = Rig(tmp_path, routes="routes.xml")
    routes = tmp_path / "routes.xml"
    shutil.copy(ROOT / "orchestrator/data/routes.xml", routes)
    assert rig.run().returncode == 0
    before = (rig.study / "study.json").read_bytes()

    setting = rig.run("--traffic", "seeded")
    assert setting.returncode == 2 and "traffic: was none, is now seeded" in setting.stderr
    routes.write_text(routes.read_text().replace('y="269.0"', 'y="272.0"'))
    route = rig.run()
    assert route.returncode == 2 and "ue4 route 0: was" in route.stderr
    rig.config["engines"]["ue4"]["server_env"] = {"QUALITY": "low"}
    assert "ue4 server_env.QUALITY: was not set, is now low" in rig.run().stderr
    assert (rig.study / "study.json").read_bytes() == before
    assert len(rig.drives()) == 1


def test_a_damaged_result_is_named_and_its_remedy_drives_only_that_episode_again(tmp_path):
    rig = Rig(tmp_path, seeds=2)
    assert rig.run().returncode == 0
    result = rig.attempts(1)[0] / "result.json"
    for damaged in (b"", result.read_bytes()[:200]):
        result.write_bytes(damaged)
        refusal = rig.command("status", "study")
        assert refusal.returncode == 2 and f"{result.relative_to(tmp_path)} is damaged" in refusal.stderr
    result.unlink()
    rig.attempts(0)[0].rename(rig.attempts(0)[0].with_name("attempt-2"))  # as if a failed one was deleted
    assert rig.run().returncode == 0
    assert (rig.outcomes(0), rig.outcomes(1)) == (["scored"], [None, "scored"])


@pytest.mark.parametrize("manifest", [None, "", "[]", '{"format": 1}'])
def test_status_refuses_what_is_not_a_study(tmp_path, manifest):
    rig = Rig(tmp_path)
    if manifest is not None:
        (tmp_path / "study.json").write_text(manifest)
    refusal = rig.command("status", ".")
    assert refusal.returncode == 2 and "study.json" in refusal.stderr


def test_status_imports_nothing_heavy():
    code = "import sys, orchestrator.cli, orchestrator.study.status; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "docker"} & set(modules)
