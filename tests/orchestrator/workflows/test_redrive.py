"""`orchestrator redrive`, at a real terminal and from Python."""

import contextlib
import os
import re
import sys
import tarfile
import termios
import time
from dataclasses import replace

import pexpect
import pytest

import orchestrator
from orchestrator.report.clip import make_clip
from orchestrator.study.folder import StudyFolder
from orchestrator.study.results import read_comparison
from orchestrator.workflows.redrive.stored_episode import arm_and_task, choose_episode
from routekit.errors import InputError
from routekit.routes.route_xml import routes_xml
from tests import gridley_scenarios
from tests.orchestrator.rig import Rig
from tests.support import ROOT, checkouts_section

TIMEOUT_S = 1.0
SHORT_TIMEOUTS = [f"--set=timeouts.{key}={TIMEOUT_S}" for key in ("tick_s", "agent_s")]


@pytest.fixture(scope="module")
def driven(tmp_path_factory):
    """Seed 0 is scored. Seed 1 met a breakpoint that its agent swallowed, which stopped the run."""
    swallowing = "import contextlib; exec('with contextlib.suppress(BaseException): breakpoint()')"
    rig = Rig(tmp_path_factory.mktemp("redrive"), agent=["", swallowing], seeds=2, traffic="seeded")
    rig.config["engines"] = {}
    rig.refusal = rig.run()
    return rig


@contextlib.contextmanager
def at_a_terminal(rig, line, *options):
    """The command, with an agent that runs that line on its fifth tick."""
    rig.script(agent=[line])
    command = ["-m", "orchestrator", "redrive", "study", *options]
    env = {**os.environ, **rig.env, "TERM": "xterm"}
    with pexpect.spawn(
        sys.executable, command, cwd=rig.folder, env=env, encoding="utf-8", timeout=120
    ) as user:
        modes = termios.tcgetattr(user.child_fd)
        yield user
        user.expect(pexpect.EOF)
        assert "Traceback" not in user.before
        assert termios.tcgetattr(user.child_fd) == modes
        assert user.wait() == 0


def files_of(study):
    return {
        file: file.read_bytes()
        for file in study.rglob("*")
        if file.is_file() and "redrives" not in file.parts
    }


def test_in_a_run_a_breakpoint_is_refused_even_if_the_agent_catches_everything(driven):
    assert driven.refusal.returncode == 2
    assert (
        "<string>:1: a breakpoint" in driven.refusal.stderr
        and "orchestrator redrive" in driven.refusal.stderr
    )
    assert (driven.outcomes(0), driven.outcomes(1)) == (["scored"], ["refused"])


def test_a_breakpoint_outlasts_the_timeouts_and_the_drive_is_then_the_stored_one(driven):
    before = files_of(driven.study)
    line = "print('on a terminal:', os.isatty(0), os.isatty(1)); breakpoint()"
    with at_a_terminal(driven, line, "--seed=0", *SHORT_TIMEOUTS) as user:
        user.expect("on a terminal: True True")
        user.expect_exact("(Pdb) ")
        time.sleep(3 * TIMEOUT_S)
        user.sendintr()
        user.expect_exact("--KeyboardInterrupt--")
        user.sendline("p self.ticks * 111")
        user.expect("555")
        user.sendline("continue")
        user.expect("The drives are identical.* all 30 ticks")
        user.expect(r"orchestrator clip (\S+) --route 0 --seed 0")
        folder = StudyFolder(driven.folder / user.match[1])
    assert files_of(driven.study) == before
    assert list(make_clip(read_comparison(folder), "0", 0).playbacks) == ["stored", "redrive"]
    with pytest.raises(InputError, match="holds a redrive"):
        orchestrator.redrive(folder.folder)
    with pytest.raises(InputError, match="holds a redrive"):
        orchestrator.run(out=folder.folder)
    driven.assert_nothing_is_left()


def test_quitting_the_debugger_of_a_bridged_agent_is_no_crash(driven):
    with at_a_terminal(
        driven, "breakpoint()", "--seed=0", f"--set=agent.bridge.python={sys.executable}"
    ) as user:
        user.expect_exact("(Pdb) ")
        user.sendline("p 'bridge' in __import__('sys').argv[0]")
        user.expect("True")
        user.sendline("quit")
        user.expect("redrive  No score after 0.20 s: stopped by you")
        user.expect("The drives agree on all 4 ticks")
        user.expect("agent.bridged: was False, is now True")


def test_ctrl_c_ends_a_drive_under_the_official_evaluator_with_a_scenario(tmp_path):
    checkouts = checkouts_section()
    rig = Rig(tmp_path, checkouts=checkouts, routes="routes.xml", traffic="official")
    (tmp_path / "routes.xml").write_text(routes_xml([replace(gridley_scenarios.PARKED, id="0")]))
    assert rig.run().returncode == 0
    with at_a_terminal(rig, "print('waiting'); time.sleep(600)") as user:
        user.expect("waiting")
        user.sendintr()
        user.expect("stopped by you")
        user.expect("The drives agree on all 4 ticks")


@pytest.mark.docker
def test_the_terminal_reaches_into_a_container(driven):
    options = ("--seed=0", "--runtime=docker")
    (driven.folder / "edited.py").write_text("breakpoint()\nimport puppet\n")
    with at_a_terminal(driven, "", *options, "--agent=edited.py") as user:
        user.expect_exact("(Pdb) ")
        user.sendline("p __import__('os').path.exists('/.dockerenv'), __import__('os').isatty(0)")
        user.expect_exact("(True, True)")
        user.sendline("quit")
        user.expect("stopped by you")


def test_an_edited_agent_drives_and_is_told_from_the_stored_one(driven, capsys):
    driven.script(agent=["print('hello')"])
    steer = "steer=0.5 * (timestamp > 0.52)"
    code = driven.agent_file.read_text()
    driven.agent_file.write_text(code.replace("throttle=0.8", f"throttle=0.8, {steer}"))
    try:
        done = orchestrator.redrive(driven.study, seed=0)
    finally:
        driven.agent_file.write_text(code)
    assert "hello" in capsys.readouterr().out
    found = done.comparison.divergence
    assert (found.subject, found.detail, round(found.time_s, 2)) == ("control", "steer is 0.5, was 0", 0.6)
    assert found.step_s == pytest.approx(0.55), "the first timestamp at which the agent steers"
    assert not done.identical and done.stored.ds == driven.results()[0]["record"]["scores"]["score_composed"]
    assert [change.partition(":")[0] for change in done.changes] == [f"the file {driven.agent_file}"]


def test_a_key_can_be_set_by_the_agents_name(driven):
    stored = choose_episode(StudyFolder(driven.study), None, None, 0, 0)
    _, arm, _ = arm_and_task(stored, {"overrides": ["agents.puppet.config=new"]})
    assert arm.agent.config == "new"


def test_an_episode_that_a_study_of_format_1_never_drove(tmp_path):
    with tarfile.open(ROOT / "tests/orchestrator/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    study = StudyFolder(tmp_path / "unfinished")
    arm, route, seed, rerun, _ = next(
        e for e in study.manifest().episodes if not study.attempts.folder(e).exists()
    )
    moved = [f"agent.workdir={tmp_path}", "limits.max_ticks=10"]
    done = orchestrator.redrive(
        study.folder, arm, route, seed, rerun=rerun, agent=tmp_path / "agent.py", overrides=moved
    )
    assert (done.stored.ds, done.comparison, done.identical) == (None, None, False)
    assert done.new.ending == "Failed - TickRuntime"
    assert list(make_clip(read_comparison(StudyFolder(done.folder)), route, seed, rerun).playbacks) == [
        "redrive"
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "has several seeds; give --seed with one of 0, 1"),
        ({"arm": "ue5"}, "has no episode with arm ue5; give --arm with one of ue4"),
        ({"route": 7}, "has no episode with route 7; give --route with one of 0"),
        ({"seed": 1, "rerun": 1}, "has no episode with rerun 1; give --rerun with one of 0"),
        ({"seed": 0, "agent_config": ["a", "b"]}, "one agent on one engine"),
    ],
)
def test_a_wrong_or_absent_option_lists_the_choices(driven, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        orchestrator.redrive(driven.study, **options)
