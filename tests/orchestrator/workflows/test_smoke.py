"""`orchestrator smoke` with more than two arms."""

import json

from tests.orchestrator.studies import STOPPING_AGENT
from tests.support import orchestrator


def test_each_arm_has_its_own_checks_and_one_that_fails_fails_it(tmp_path):
    (tmp_path / "b.py").write_text(STOPPING_AGENT.format(stops="True", meanwhile="raise RuntimeError"))
    agents = {"a": "reference", "b": "b.py"}
    config = {"agents": agents, "engine": ["ue4", "ue5", "twin"], "engines": {"twin": {"profile": "0.10.0"}}}
    settings = {"traffic": "none", "limits": {"max_ticks": 60}, "attempts": 1}
    (tmp_path / "orchestrator.yaml").write_text(json.dumps(config | settings))
    done = orchestrator("smoke", "--json", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    passed = {
        (name, arm["agent"], arm["engine"]): all(check["passed"] for check in arm["checks"])
        for name, arm in json.loads(done.stdout)["engines"].items()
    }
    assert passed == {
        (f"{agent}/{engine}", agent, engine): agent == "a" for agent in agents for engine in config["engine"]
    }
