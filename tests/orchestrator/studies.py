"""A short study with a deterministic agent, so that every way of running it must give the same table."""

import functools
import json
import tempfile

from tests.support import orchestrator

SHORT = ("--agent", "reference", "--route", "0", "--route", "1", "--seeds", "1", "--reruns", "0")

STOPPING_AGENT = """
import os, carla
from routekit.agents.reference import ReferenceAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

def get_entry_point():
    return "Agent"

class Agent(ReferenceAgent):
    ticks = 0

    def run_step(self, *_):
        self.ticks += 1
        on_ue5 = CarlaDataProvider.get_hero_actor().type_id.endswith("mkz")
        if self.ticks > 40 and {stops}:
            {meanwhile}
            return carla.VehicleControl(brake=1)
        return super().run_step()
"""


def assert_two_agents_interact(folder, config, env=None):
    """Two agents on two engines in one command, with these further config keys. Agent b stops on ue5 alone."""
    (folder / "code").mkdir()
    for name, stops in {"a": "False", "b": "on_ue5"}.items():
        (folder / f"code/{name}.py").write_text(STOPPING_AGENT.format(stops=stops, meanwhile="pass"))
    agents = {"agents": {"a": "code/a.py", "b": "code/b.py"}, "limits": {"blocked_s": 3}}
    design = {"route_ids": [0], "seeds": 3, "reruns": 0, "traffic": "none", "design": {"estimand": "these"}}
    (folder / "orchestrator.yaml").write_text(json.dumps(agents | design | config))
    summary = summary_of(orchestrator("run", "--json", cwd=folder, env=env, timeout=600))
    passed = {arm["name"]: arm["mean"] > 99 for arm in summary["arms"]}
    assert passed == {"a/ue4": True, "a/ue5": True, "b/ue4": True, "b/ue5": False}
    [interaction] = summary["interactions"]
    assert interaction["verdict"] == "different" and interaction["high"] < 0


def scores(summary):
    return {row["id"]: (row["baseline"]["runs"], row["candidate"]["runs"]) for row in summary["routes"]}


def summary_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@functools.cache
def scores_of_run(*options):
    with tempfile.TemporaryDirectory() as folder:
        return scores(summary_of(orchestrator("run", *options, "--json", cwd=folder)))
