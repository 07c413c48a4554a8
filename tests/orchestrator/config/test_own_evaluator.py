"""Which evaluator counts as the agent's own."""

import pytest

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.study.identity import settings_identity
from orchestrator.workflows.init_agent import agent_lines, find_agent
from tests.executor_ue5.drives import agent_file
from tests.forks import fork
from tests.orchestrator.config.agent_arms import arm_of, official

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_a_version_1_evaluator_gives_its_profile_and_never_drives(tmp_path):
    evaluator = fork(tmp_path / "fork", version_1=True, spacing=50)
    real = {"simulator": "carla", "routes": "town10hd-10", "engine": "ue4"}
    options = {
        "agent": str(agent_file(tmp_path / "agent", "")),
        "checkouts": {"leaderboard": evaluator},
        **real,
    }
    [arm] = resolve_arms(load_config(None, options)).values()
    assert (arm.profile.name, arm.setup.rules) == ("leaderboard-1.0", "leaderboard-1.0")
    assert (arm.harness, arm.setup.checkouts, arm.setup.agent.interface.evaluator) == (
        "executor",
        None,
        str(evaluator),
    )


def test_a_clone_beside_the_agents_own_repository_is_not_its_evaluator(tmp_path):
    fork(tmp_path, rate=10.0)
    (tmp_path / "mine/.git").mkdir(parents=True)
    assert arm_of(agent_file(tmp_path / "mine", "")).profile.evaluator is None
    assert arm_of(agent_file(tmp_path / "mine", ""), evaluator=tmp_path).setup.tick_s == 0.1


@pytest.mark.parametrize("key", ["file", "option", "set"])
def test_an_agent_that_is_linked_into_an_evaluators_team_code_gets_that_evaluator(tmp_path, key):
    evaluator, file = fork(tmp_path / "bench", rate=10.0), agent_file(tmp_path / "zoo", "")
    (tmp_path / "zoo/.git").mkdir()
    (tmp_path / "bench/zoo").symlink_to(tmp_path / "zoo")
    (evaluator / "team_code").mkdir()
    (evaluator / "team_code" / file.name).symlink_to(file)
    link = find_agent("bench")
    options = {
        "file": {"agent": {"file": link}},
        "option": {"agent": link},
        "set": {"overrides": f"agent={link}"},
    }
    arm = resolve_arms(load_config(None, options[key]))["ue5"]
    assert (arm.agent.file, arm.profile.evaluator, arm.setup.tick_s) == (str(file), evaluator, 0.1)
    assert "  # tick_hz: 10" in agent_lines(link, None, False)
    (tmp_path / "linked.yaml").write_text(f"agent: {link}")
    [other] = load_config("linked.yaml", {"agent": str(file)}).agents.values()
    assert other.evaluator is None


def test_two_agents_of_different_forks_each_get_their_own(tmp_path):
    for name, rate in (("a", 10.0), ("b", 25.0)):
        fork(tmp_path / name, rate=rate)
    agents = {name: {"file": agent_file(tmp_path / name, "")} for name in "ab"}
    arms = resolve_arms(load_config(None, {"agents": agents, "engine": "ue5"}))
    identity = settings_identity(list(arms.values()))
    assert (identity["agents.a.tick_hz"], identity["agents.b.tick_hz"]) == (10, 25)


def test_the_evaluator_that_holds_the_agent_is_its_own_and_a_doubtful_choice_is_said(tmp_path):
    (tmp_path / ".git").mkdir()
    fork(tmp_path, rate=25.0)
    inner = fork(tmp_path / "Bench2Drive", rate=10.0)
    (tmp_path / "leaderboard/leaderboard/leaderboard_evaluator_local.py").touch()
    inside = arm_of(agent_file(inner, "def setup(self, config, traffic_manager=None): pass")).profile
    assert (inside.evaluator, inside.repository, inside.notes) == (inner, inner.parent, ())
    [note] = arm_of(agent_file(tmp_path, "")).profile.notes
    assert f"has another, with a different tick_hz ({inner}/" in note
    assert arm_of(agent_file(tmp_path, ""), evaluator=inner).profile.notes == ()


def test_an_old_evaluator_in_the_repository_does_not_overrule_the_checkout_in_silence(tmp_path):
    fork(tmp_path, version_1=True, spacing=50)
    [note] = arm_of(agent_file(tmp_path, ""), config=official()).profile.notes
    assert "has the leaderboard-1.0 profile" in note and "set `agent.profile`" in note
    assert arm_of(agent_file(tmp_path, ""), profile="leaderboard-1.0", config=official()).profile.notes == ()


def test_naming_an_evaluator_elsewhere_exposes_no_folder_above_the_agent(tmp_path):
    arm = arm_of(agent_file(tmp_path / "home", ""), evaluator=fork(tmp_path / "fork", rate=10.0))
    assert (arm.setup.tick_s, arm.setup.agent.interface.import_folders) == (0.1, [])
