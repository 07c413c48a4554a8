"""Broken machinery is retried and never scored; bad driving is scored and never retried."""

import json
import signal
from pathlib import Path

import pytest

from routekit.routes.route_xml import read_routes
from tests.orchestrator.rig import Rig
from tests.support import PRIVATE_NETWORK, ROOT


def log_of(process):
    return Path(f"/proc/{process.pid}/fd/1").readlink().name


def test_each_way_of_dying_costs_one_retry_with_the_same_seed_and_gets_its_diagnosis(tmp_path):
    faults = ["healthy", "segfault@25", "out-of-memory@25", "healthy", "killed@25", "freeze@25"]
    rig = Rig(tmp_path, faults, seeds=3, timeouts={"tick_s": 3})
    run = rig.run()
    assert run.returncode == 0, run.stderr
    assert rig.outcomes(0) == ["scored"]
    assert rig.outcomes(1) == rig.outcomes(2) == ["missing", "missing", "scored"]
    reasons = [result["reason"] for seed in (1, 2) for result in rig.results(seed)[:2]]
    for reason, words in zip(
        reasons, ["signal 11", "out of GPU memory", "SIGKILL", "no tick in 3 s"], strict=True
    ):
        assert words in reason
    assert "Signal 11 caught" in (rig.attempts(1)[0] / "server.log").read_text()
    seeds = {
        json.loads((attempt / "episode.json").read_text())["traffic_seed"] for attempt in rig.attempts(1)
    }
    assert len(seeds) == 1
    assert len(set(rig.summary()["routes"][0]["baseline"]["runs"])) == 1
    assert len({process for process, _ in rig.drives()}) == 7, "each attempt has a client process of its own"
    rig.assert_nothing_is_left()


def test_a_route_that_always_kills_its_server_is_missing_and_retried_only_on_request(tmp_path):
    start = read_routes(ROOT / "orchestrator/data/routes.xml")[1].keypoints[0]
    fault = f"always:segfault@25 near={start.x},{start.y} profile=0.10.0"
    rig = Rig(tmp_path, [fault], engine="both", route_ids=["0", "1"], attempts=2)
    assert rig.run().returncode == 1
    summary = rig.summary()
    assert [route["id"] for route in summary["unpaired"]] == ["1"]
    assert "signal 11" in summary["unpaired"][0]["reason"]
    assert json.loads(rig.command("status", "study", "--json").stdout)["sides"]["ue5"] == {
        "scored": 1,
        "missing": 1,
        "to_do": 0,
        "failed_attempts": 2,
    }

    rig.script()
    again = rig.run()
    assert again.returncode == 1 and "--retry-missing" in again.stderr
    assert rig.outcomes(route="1", arm="ue5") == ["missing", "missing"]
    assert rig.run("--retry-missing").returncode == 0
    assert rig.outcomes(route="1", arm="ue5") == ["missing", "missing", "scored"]


def test_a_node_on_which_everything_fails_stops_before_it_spoils_every_episode(tmp_path):
    rig = Rig(tmp_path, agent=["fail(RuntimeError('CUDA error: no device'))"] * 7, seeds=7, attempts=1)
    run = rig.run()
    assert run.returncode == 1
    assert "6 episodes in a row failed" in run.stderr and "no device" in run.stderr.splitlines()[-1]
    assert rig.attempts(6) == []


def test_a_client_that_aborts_before_its_result_is_retried_and_one_that_aborts_after_is_not(tmp_path):
    while_saving = "os.replace = Path.replace = lambda *_: os.abort()"
    rig = Rig(tmp_path, agent=["os.abort()", while_saving, "finally:os.abort()", "hold()"], seeds=2)
    with rig.held() as run:
        (server,) = rig.processes("carla_standin")
        assert log_of(server) == "server-4.log", "no server outlives an unclean client"
        rig.release()
        assert run.wait() == 0
    assert rig.outcomes(0) == ["missing", "missing", "scored"]
    assert "the client was ended by SIGABRT" in rig.results(0)[0]["reason"]


def test_the_agents_broken_machinery_is_missing_but_its_own_bug_is_a_result(tmp_path):
    agent = ["fail(RuntimeError('CUDA out of memory'))", "fail(OSError(28, 'No space'))", "1 / 0"]
    rig = Rig(tmp_path, agent=agent)
    assert rig.run().returncode == 0
    assert rig.outcomes() == ["missing", "missing", "scored"]
    assert rig.results()[-1]["record"]["status"] == "Failed - Agent crashed"


def test_a_streak_of_agent_crashes_pauses_the_study_until_the_command_is_repeated(tmp_path):
    rig = Rig(tmp_path, agent=["1 / 0"] * 5, seeds=6)
    paused = rig.run()
    assert paused.returncode == 1
    assert "paused" in paused.stderr and "ZeroDivisionError" in paused.stderr
    assert rig.attempts(5) == []
    assert rig.run().returncode == 0
    assert len(rig.drives()) == 6


def test_a_slow_agent_is_never_killed_but_one_that_never_answers_is(tmp_path):
    rig = Rig(tmp_path, agent=["hold()", "time.sleep(4)"], timeouts={"tick_s": 2, "agent_s": 8})
    assert rig.run().returncode == 0
    assert rig.outcomes() == ["missing", "scored"]
    assert "the agent returned no control in 8 s" in rig.results()[0]["reason"]


def test_a_server_that_freezes_during_the_agents_step_is_not_taken_for_a_slow_agent(tmp_path):
    rig = Rig(tmp_path, agent=["hold(); call_the_server()"], timeouts={"tick_s": 2})
    with rig.held() as run:
        rig.processes("carla_standin")[0].suspend()
        rig.release()
        assert run.wait(100) == 0
    assert rig.outcomes() == ["missing", "scored"]
    assert "the server hung" in rig.results()[0]["reason"]


@pytest.mark.parametrize("victim", ["carla_standin", "job_runner.sh"])
def test_a_dead_server_or_job_runner_ends_a_client_that_is_asleep_and_ignores_sigterm(tmp_path, victim):
    deaf = f"__import__('signal').signal({signal.SIGTERM:d}, __import__('signal').SIG_IGN); hold()"
    rig = Rig(tmp_path, agent=[deaf])
    with rig.held() as run:
        (server,) = rig.processes("carla_standin")
        (server if victim == "carla_standin" else server.parent().parent()).kill()
        assert run.wait(100) == 0
    assert rig.outcomes() == ["missing", "scored"]
    rig.assert_nothing_is_left()


@pytest.mark.skipif(not PRIVATE_NETWORK, reason="needs user namespaces")
def test_a_full_disk_stops_the_study_before_it_uses_up_any_attempt(tmp_path):
    rig = Rig(tmp_path)
    rig.study.mkdir()
    small_disk = 'mount -t tmpfs -o size=5m none study; "$@"; echo "status $?"; ls study'
    with rig.running(["unshare", "--map-root-user", "--mount", "sh", "-c", small_disk, "-"]) as run:
        output = run.communicate()[0]
    assert "the disk is full" in output and "status 1" in output
    assert "episodes" not in output.splitlines()


def test_a_clean_server_is_reused(tmp_path):
    rig = Rig(tmp_path, agent=["", "", "hold()"], seeds=3)
    with rig.held() as run:
        (server,) = rig.processes("carla_standin")
        assert log_of(server) == "server-1.log"
        run.terminate()
        run.wait()
    rig.assert_nothing_is_left()
