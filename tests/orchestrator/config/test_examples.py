"""The example configs for published agents."""

import re
from pathlib import Path

import pytest

from orchestrator.config.agent_section import shipped_profiles
from orchestrator.config.loading import load_config
from tests.support import ROOT


@pytest.mark.parametrize("name", ["bench2drive", "pdm-lite", "simlingo", "transfuser"])
def test_an_example_config_loads_once_the_users_files_are_there(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    file = ROOT / "configs" / f"{name}.yaml"
    for path in (Path(text).expanduser() for text in re.findall(r"~/[^\s,\]}]+", file.read_text())):
        if path.suffix in (".py", ".xml") or path.name == "python":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o755)
        else:
            path.mkdir(parents=True, exist_ok=True)
    config = load_config(file)
    [agent] = config.agents.values()
    assert config.real and agent.profile in (None, *shipped_profiles()) and config.routes.is_file()
