"""The config that `init --agent` writes from a repository."""

import shutil

import pytest

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.workflows.init_agent import agent_lines, find_agent
from routekit.errors import InputError
from tests.executor_ue5.drives import agent_file
from tests.forks import fork
from tests.support import orchestrator

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_init_writes_a_config_from_the_repository(tmp_path):
    fork(tmp_path / "repository", version_1=True, rate=10.0, spacing=50)
    agent_file(tmp_path / "repository/leaderboard", "")
    assert orchestrator("init", "--agent", "repository", cwd=tmp_path).returncode == 0
    assert "# tick_hz: 10\n" in (tmp_path / "orchestrator.yaml").read_text()
    arm = resolve_arms(load_config(None))["ue5"]
    assert (arm.agent.profile, arm.agent.workdir, arm.setup.tick_s) == (
        "leaderboard-1.0",
        tmp_path / "repository",
        0.1,
    )


def test_init_takes_the_agent_that_the_scripts_launch_and_finds_its_config_in_the_repository(tmp_path):
    evaluator = fork(tmp_path / "repository")
    file = agent_file(evaluator, "")
    shutil.copy(file, file.with_name("expert.py"))
    with pytest.raises(InputError, match="holds 2 agents"):
        find_agent("repository")
    (evaluator / "run_evaluation.sh").write_text("export TEAM_AGENT=team_code/my_agent.py # agent")
    assert find_agent("repository") == "repository/leaderboard/team_code/my_agent.py"
    assert any("workdir:" in line for line in agent_lines(str(file), "model.py+weights.pth", False))
    (tmp_path / "weights.pth").touch()
    assert not any("workdir:" in line for line in agent_lines(str(file), "model.py+weights.pth", False))
