"""The agent in lingo/, with its weights in a folder of their own, driven through the real command."""

import json
from pathlib import Path

import numpy as np
import yaml

from tests.orchestrator.studies import summary_of
from tests.support import checkout, orchestrator

AGENT = Path(__file__).parent / "lingo/team_code/agent_lingo.py"


def write_config(folder, bridge, **settings):
    outputs = folder / "outputs é"
    checkpoint = outputs / "checkpoints/epoch=013.ckpt/model.npy"
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    np.save(checkpoint, [5.0, 1.1])
    (outputs / ".hydra").mkdir(exist_ok=True)
    (outputs / ".hydra/config.yaml").write_text("speed: 7.0")
    agent = {
        "file": str(AGENT),
        "config": str(checkpoint),
        "profile": "bench2drive",
        "mounts": [str(outputs)],
    }
    config = {
        "agent": {**agent, "bridge": bridge},
        "checkouts": {
            "leaderboard": str(checkout("b2d/leaderboard")),
            "scenario_runner": str(checkout("b2d/scenario_runner")),
            "carla": str(checkout("carla")),
        },
        **{"route_ids": ["0"], "seeds": 1, "reruns": 0, "limits": {"max_ticks": 1000}, **settings},
    }
    (folder / "orchestrator.yaml").write_text(yaml.safe_dump(config))


def run(folder, name, bridge, **settings):
    write_config(folder, bridge, **settings)
    return summary_of(orchestrator("run", "--out", name, "--json", cwd=folder))


def seen(study, engine):
    """What the agent wrote down about its drive."""
    (file,) = study.glob(f"episodes/{engine}/route-0/*/*/agent/*/metric_info.json")
    return json.loads(file.read_text())
