"""What the agent's container gets, and the client's then does not."""

import sys

import yaml

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.runtimes.slot_spec import slot_spec
from tests.executor_ue5.drives import agent_file
from tests.support import orchestrator


def config_file(folder):
    (folder / "weights").mkdir()
    bridge = {"python": sys.executable, "image": "my-agent"}
    agent = {"file": str(agent_file(folder, "")), "mounts": ["weights"], "env": {"HUB_TOKEN": "do-not-store"}}
    (folder / "orchestrator.yaml").write_text(yaml.safe_dump({"agent": {**agent, "bridge": bridge}}))
    return folder / "orchestrator.yaml"


def test_the_gpu_the_variables_and_the_mounts_go_to_the_agents_container_alone(tmp_path):
    config = load_config(config_file(tmp_path))
    ue4, ue5 = (
        slot_spec(arm, config.execution, tmp_path).on_gpu("GPU-a") for arm in resolve_arms(config).values()
    )
    assert ue4.agent == ue5.agent
    assert (ue4.agent.gpu, ue4.agent.env) == ("GPU-a", {"HUB_TOKEN": "do-not-store"})
    assert tmp_path / "weights" in ue4.agent.read_only
    assert (ue4.client.gpu, ue4.client.env, ue4.client.read_only) == (None, {}, ())


def test_a_compose_file_withholds_the_agents_secrets_and_gives_it_no_network_of_its_own(tmp_path):
    text = orchestrator("compose", "--config", config_file(tmp_path)).stdout
    service = yaml.safe_load(text)["services"]["ue5-agent"]
    assert (service["image"], service["network_mode"]) == ("my-agent", "service:ue5-client")
    assert "do-not-store" not in text and "HUB_TOKEN" in service["environment"]
