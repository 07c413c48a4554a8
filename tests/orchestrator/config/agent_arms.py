"""Resolves the arm of one agent, with or without the upstream checkouts."""

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from tests.support import checkout


def arm_of(file, *overrides, config=None, **section):
    options = {
        "agent": {"file": file, **section},
        "engine": "ue5",
        "overrides": list(overrides),
        **(config or {}),
    }
    return resolve_arms(load_config(None, options))["ue5"]


def official(leaderboard="leaderboard", scenario_runner="scenario_runner"):
    folders = {"leaderboard": leaderboard, "scenario_runner": scenario_runner, "carla": "carla"}
    return {"checkouts": {key: checkout(name) for key, name in folders.items()}}
